package template

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Unknown is a value that only a deployment can tell. Its text has a ${...} for each such part.
type Unknown string

// Symbol is the text.
func (u Unknown) Symbol() string { return string(u) }

// A symbol has no comma, so that it stays one item of a comma-separated list.
var unnest = strings.NewReplacer("${", "", "}", "", ", ", " ", ",", ";")

// Symbol makes an Unknown that stands for what the words describe.
func Symbol(words string) Unknown { return Unknown("${" + unnest.Replace(words) + "}") }

func opaque(function string, arguments ...any) any {
	return derive(func(arguments []any) any {
		text := Text(arguments)
		return Symbol(strings.TrimPrefix(function, "Fn::") + "(" + text[1:len(text)-1] + ")")
	}, arguments...)
}

// Text writes any evaluated value as text, with a symbol for each secret.
func Text(value any) string {
	var parts []string
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	case []any:
		parts = texts(v)
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, key+": "+Text(v[key]))
		}
	default:
		return fmt.Sprint(v)
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func texts(values []any) []string {
	out := make([]string, len(values))
	for i, v := range values {
		out[i] = Text(v)
	}
	return out
}

// Known reports whether a value is free of Unknown and Secret at every depth.
func Known(value any) bool { return !holds[interface{ Symbol() string }](value) }

// holds reports whether a value has a T at any depth.
func holds[T any](value any) bool {
	switch v := value.(type) {
	case []any:
		return slices.ContainsFunc(v, holds[T])
	case map[string]any:
		for _, item := range v {
			if holds[T](item) {
				return true
			}
		}
	}
	_, found := value.(T)
	return found
}

// Field reads a path of keys from an evaluated map. It is nil if any is missing.
func Field(value any, keys ...string) any {
	for _, key := range keys {
		m, _ := value.(map[string]any)
		value = m[key]
	}
	return value
}
