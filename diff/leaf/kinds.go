// Package leaf reads one setting, as people write it, into a canonical text, so that equal means ==.
// It knows nothing of planning.
package leaf

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A Kind is how one sort of leaf is read and sent. Beside an error, Read still returns
// its best text: EKS may report a value that we would refuse in a template.
type Kind struct {
	Read func(raw any) (string, error)
	wire func(text string) any // nil sends the text
}

func Scalar(raw any) (string, error) {
	switch v := raw.(type) {
	case nil:
		return "", nil
	case string:
		return v, nil
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64), nil
	case bool, int, json.Number:
		return fmt.Sprint(v), nil
	}
	return "", errors.New("must be a single value, not a list or a map")
}

// Word makes a kind for a scalar; parse never sees an empty text.
func Word(parse func(string) (string, error), wire func(string) any) Kind {
	return Kind{wire: wire, Read: func(raw any) (string, error) {
		s, err := Scalar(raw)
		s = strings.TrimSpace(s)
		if s == "" {
			return "", err
		}
		return parse(s)
	}}
}

// Set makes a kind for a list whose order and repeats mean nothing.
func Set(item Kind) Kind {
	return Kind{wire: func(text string) any { return Split(text) }, Read: func(raw any) (string, error) {
		var out []string
		var shape Shape
		for _, element := range flatten(raw) {
			s, err := item.Read(element)
			shape.Fail(err)
			if s != "" {
				out = append(out, s)
			}
		}
		return Join(out), shape.Err
	}}
}

// flatten opens nested lists, as `[!Ref ListParameter]` makes, and comma-separated text.
func flatten(raw any) (out []any) {
	switch v := raw.(type) {
	case []any:
		for _, item := range v {
			out = append(out, flatten(item)...)
		}
	case string:
		for part := range strings.SplitSeq(v, ",") {
			out = append(out, part)
		}
	default:
		out = append(out, raw)
	}
	return out
}

// Text is any single value.
var Text = Word(func(s string) (string, error) { return s, nil }, nil)

var Anything = Kind{Read: func(raw any) (string, error) { return fmt.Sprint(raw), nil }}

var Boolean = Word(func(s string) (string, error) {
	if lower := strings.ToLower(s); lower == "true" || lower == "false" {
		return lower, nil
	}
	return s, fmt.Errorf("%q must be true or false", s)
}, func(s string) any { return s == "true" })

func OneOf[T ~string](values ...T) Kind {
	names := make([]string, len(values))
	for i, v := range values {
		names[i] = string(v)
	}
	return Word(func(s string) (string, error) {
		if name, ok := Match(s, names); ok {
			return name, nil
		}
		return s, fmt.Errorf("%q must be one of %s", s, strings.Join(names, separator))
	}, nil)
}

func Between(low, high int) Kind {
	return Word(func(s string) (string, error) {
		n, err := strconv.Atoi(s)
		if err != nil || n < low || n > high {
			return s, fmt.Errorf("%q must be a whole number from %d to %d", s, low, high)
		}
		return strconv.Itoa(n), nil
	}, func(s string) any { return json.Number(s) })
}

// Duration compares by value and is written in one unit, as EKS wants it.
func Duration(low, high time.Duration) Kind {
	show := func(d time.Duration) string {
		if d%time.Minute == 0 {
			return fmt.Sprintf("%dm", d/time.Minute)
		}
		return fmt.Sprintf("%ds", d/time.Second)
	}
	return Word(func(s string) (string, error) {
		d, err := time.ParseDuration(s)
		if err != nil || d < low || d > high || d%time.Second != 0 {
			return s, fmt.Errorf("%q must be a duration from %s to %s", s, show(low), show(high))
		}
		return show(d), nil
	}, nil)
}

var validName = regexp.MustCompile(`^[0-9A-Za-z][A-Za-z0-9_-]*$`)

// ValidName reports whether EKS could have something of this name.
func ValidName(name string) bool { return len(name) <= 100 && validName.MatchString(name) }

// Name is the name of a cluster or profile.
func Name(limit int) Kind {
	return Word(func(s string) (string, error) {
		if len(s) > limit || !validName.MatchString(s) {
			return s, fmt.Errorf("%q must be at most %d letters, digits, - and _, starting with a letter or digit", s, limit)
		}
		return s, nil
	}, nil)
}

// Version is a Kubernetes version.
var Version = Word(func(s string) (string, error) {
	bare := strings.TrimPrefix(s, "v")
	if LostZero(bare) {
		bare += "0"
	}
	if Minor(bare) < 0 {
		return s, fmt.Errorf(`%q must be a major and minor version in quotes, such as "1.33"`, s)
	}
	return bare, nil
}, nil)

// EKS never offered a one-digit minor version: 1.3 is 1.30 read as a number.
func LostZero(version string) bool { return len(version) == 3 && Minor(version+"0") >= 0 }

// Minor is the 33 of "1.33", or -1.
func Minor(version string) int {
	digits, ok := strings.CutPrefix(version, "1.")
	n, err := strconv.Atoi(digits)
	if !ok || err != nil || len(digits) != 2 || n < 10 {
		return -1
	}
	return n
}

// Encode is the text as the SDK wants it.
func (k Kind) Encode(text string) any {
	if k.wire == nil {
		return text
	}
	return k.wire(text)
}
