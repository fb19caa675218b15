package diff

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Values maps the path of each leaf to its canonical text, so that equal means ==.
type Values map[string]string

const separator = ", "

func (v Values) list(path string) []string { return split(v[path]) }
func (v Values) on(path string) bool       { return v[path] == "true" }

func split(text string) []string {
	if text == "" {
		return []string{}
	}
	return strings.Split(text, separator)
}

func sortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }
func join(items []string) string        { return strings.Join(sortedSet(items), separator) }

func without(all, drop []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return slices.Contains(drop, s) })
}

// A kind is how one sort of leaf is read and sent. Beside an error, read still returns
// its best text: EKS may report a value that we would refuse in a template.
type kind struct {
	read func(raw any) (string, error)
	wire func(text string) any // nil sends the text
}

func scalar(raw any) (string, error) {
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

// word makes a kind for a scalar; parse never sees an empty text.
func word(parse func(string) (string, error), wire func(string) any) kind {
	return kind{wire: wire, read: func(raw any) (string, error) {
		s, err := scalar(raw)
		s = strings.TrimSpace(s)
		if s == "" {
			return "", err
		}
		return parse(s)
	}}
}

// set makes a kind for a list whose order and repeats mean nothing.
func set(item kind) kind {
	return kind{wire: func(text string) any { return split(text) }, read: func(raw any) (string, error) {
		var out []string
		var errs error
		for _, element := range flatten(raw) {
			s, err := item.read(element)
			errs = errors.Join(errs, err)
			if s != "" {
				out = append(out, s)
			}
		}
		return join(out), errs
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

var text = word(func(s string) (string, error) { return s, nil }, nil)

var anything = kind{read: func(raw any) (string, error) { return fmt.Sprint(raw), nil }}

var boolean = word(func(s string) (string, error) {
	if lower := strings.ToLower(s); lower == "true" || lower == "false" {
		return lower, nil
	}
	return s, fmt.Errorf("%q must be true or false", s)
}, func(s string) any { return s == "true" })

func oneOf[T ~string](values ...T) kind {
	names := make([]string, len(values))
	for i, v := range values {
		names[i] = string(v)
	}
	return word(func(s string) (string, error) {
		if name, ok := match(s, names); ok {
			return name, nil
		}
		return s, fmt.Errorf("%q must be one of %s", s, strings.Join(names, separator))
	}, nil)
}

func between(low, high int) kind {
	return word(func(s string) (string, error) {
		n, err := strconv.Atoi(s)
		if err != nil || n < low || n > high {
			return s, fmt.Errorf("%q must be a whole number from %d to %d", s, low, high)
		}
		return strconv.Itoa(n), nil
	}, func(s string) any { return json.Number(s) })
}

// duration compares by value and is written in one unit, as EKS wants it.
func duration(low, high time.Duration) kind {
	show := func(d time.Duration) string {
		if d%time.Minute == 0 {
			return fmt.Sprintf("%dm", d/time.Minute)
		}
		return fmt.Sprintf("%ds", d/time.Second)
	}
	return word(func(s string) (string, error) {
		d, err := time.ParseDuration(s)
		if err != nil || d < low || d > high || d%time.Second != 0 {
			return s, fmt.Errorf("%q must be a duration from %s to %s", s, show(low), show(high))
		}
		return show(d), nil
	}, nil)
}

var validName = regexp.MustCompile(`^[0-9A-Za-z][A-Za-z0-9_-]*$`)

func name(limit int) kind {
	return word(func(s string) (string, error) {
		if len(s) > limit || !validName.MatchString(s) {
			return s, fmt.Errorf("%q must be at most %d letters, digits, - and _, starting with a letter or digit", s, limit)
		}
		return s, nil
	}, nil)
}

var version = word(func(s string) (string, error) {
	bare := strings.TrimPrefix(s, "v")
	if lostZero(bare) {
		bare += "0"
	}
	if minor(bare) < 0 {
		return s, fmt.Errorf(`%q must be a major and minor version in quotes, such as "1.33"`, s)
	}
	return bare, nil
}, nil)

// EKS never offered a one-digit minor version: 1.3 is 1.30 read as a number.
func lostZero(version string) bool { return len(version) == 3 && minor(version+"0") >= 0 }

// minor is the 33 of "1.33", or -1.
func minor(version string) int {
	digits, ok := strings.CutPrefix(version, "1.")
	n, err := strconv.Atoi(digits)
	if !ok || err != nil || len(digits) != 2 || n < 10 {
		return -1
	}
	return n
}

// cidr is stored with its host bits cleared, as EC2 stores it.
func cidr(check func(netip.Prefix) error) kind {
	return word(func(s string) (string, error) {
		if addr, err := netip.ParseAddr(s); err == nil {
			return s, fmt.Errorf("%q is an address, not a CIDR: write %s/%d", s, s, addr.BitLen())
		}
		prefix, err := netip.ParsePrefix(s)
		if err != nil {
			return s, fmt.Errorf("%q is not a CIDR such as 10.0.0.0/16", s)
		}
		return prefix.Masked().String(), check(prefix.Masked())
	}, nil)
}

var privateRanges = []string{"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"}

func within(cidr string, ranges []string) bool {
	inner, err := netip.ParsePrefix(cidr)
	return err == nil && slices.ContainsFunc(ranges, func(r string) bool {
		outer, err := netip.ParsePrefix(r)
		return err == nil && outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())
	})
}

var anyCIDR = cidr(func(netip.Prefix) error { return nil })

var publicCIDR = cidr(func(p netip.Prefix) error {
	if within(p.String(), privateRanges) {
		return fmt.Errorf("%s is a private range, which EKS refuses here: put it in PrivateAccessCidrs", p)
	}
	return nil
})

var serviceCIDR = cidr(func(p netip.Prefix) error {
	if !within(p.String(), privateRanges) || p.Bits() < 12 || p.Bits() > 24 {
		return fmt.Errorf("%s must be a /12 to /24 inside %s", p, join(privateRanges))
	}
	return nil
})

var remoteCIDR = cidr(func(p netip.Prefix) error {
	if !p.Addr().Is4() || p.Bits() < 8 {
		return fmt.Errorf("%s must be an IPv4 range from /8 to /32", p)
	}
	return nil
})
