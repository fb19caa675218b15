package template

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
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

// Text writes any evaluated value as text.
func Text(value any) string {
	var parts []string
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	case []any:
		for _, item := range v {
			parts = append(parts, Text(item))
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, key+": "+Text(v[key]))
		}
	default:
		return fmt.Sprint(v)
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

// Known reports whether a value is free of Unknown at every depth.
func Known(value any) bool {
	switch v := value.(type) {
	case Unknown:
		return false
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return !Known(item) })
	case map[string]any:
		return Known(slices.Collect(maps.Values(v)))
	}
	return true
}

func opaque(function string, arguments ...any) Unknown {
	text := Text(arguments)
	return Symbol(strings.TrimPrefix(function, "Fn::") + "(" + text[1:len(text)-1] + ")")
}

func (s *Stack) fail(n *node, format string, args ...any) any {
	if s.App.err == nil {
		s.App.err = &Error{s.File, n.line, fmt.Sprintf(format, args...)}
	}
	return Symbol("error")
}

// eval gives nil for AWS::NoValue, which takes its key or item with it.
func (s *Stack) eval(n *node) any {
	if n == nil || n.kind == nullNode || s.App.err != nil {
		return nil
	}
	s.App.depth++
	if s.App.depth > 10*MaxDepth {
		s.fail(n, "this value depends on itself")
	}
	defer func() { s.App.depth-- }()
	s.App.work++
	if s.App.work > 2*MaxNodes {
		s.fail(n, "evaluating the template takes more than %d steps", 2*MaxNodes)
	}

	if name, argument := n.intrinsic(); name != "" {
		value := s.call(name, argument)
		if len(Text(value)) > MaxBytes/16 {
			return s.fail(n, "this value is longer than 1 MB")
		}
		return value
	}
	switch n.kind {
	case listNode:
		list := make([]any, 0, len(n.items))
		for _, item := range n.items {
			if value := s.eval(item); value != nil {
				list = append(list, value)
			}
		}
		return list
	case mapNode:
		m := make(map[string]any, len(n.keys))
		for key, item := range n.each {
			if value := s.eval(item); value != nil {
				m[key] = value
			}
		}
		if n.get("Fn::Transform") != nil {
			return opaque("Transform", m)
		}
		return m
	}
	return text(n.text, true)
}

// text is a string if all its parts are known and it holds no dynamic reference.
func text(s string, known bool) any {
	if !known {
		return Unknown(s)
	}
	if strings.Contains(s, "{{resolve:") {
		return Symbol(strings.ReplaceAll(s, "{{", ""))
	}
	return s
}

var arities = map[string]int{"Fn::If": 3, "Fn::Join": 2, "Fn::Select": 2, "Fn::Split": 2, "Fn::Equals": 2, "Fn::Not": 1, "Fn::FindInMap": 3}

func (s *Stack) call(name string, n *node) any {
	arity := arities[name]
	if arity > 0 && (n.kind != listNode || len(n.items) < arity || len(n.items) > arity && name != "Fn::FindInMap") {
		return s.fail(n, "%s takes a list of %d", name, arity)
	}
	switch name {
	case "Ref":
		return s.ref(n, Text(s.eval(n)))
	case "Fn::GetAtt":
		if parts, ok := s.eval(n).([]any); ok {
			return s.attribute(n, strings.Join(texts(parts), "."))
		}
		return s.attribute(n, n.text)
	case "Fn::Sub":
		return s.sub(n)
	case "Fn::If":
		return s.choose(n)
	case "Fn::Equals", "Fn::Not", "Fn::And", "Fn::Or":
		return s.logic(name, n)
	case "Fn::Join", "Fn::Select", "Fn::Split":
		return s.onList(name, n, s.eval(n.items[0]), s.eval(n.items[1]))
	case "Fn::FindInMap":
		return s.findInMap(n)
	case "Fn::ImportValue":
		return s.App.imported(s.eval(n))
	case "Fn::GetAZs":
		if s.App.Params[Zones] != "" {
			return splitList(s.App.Params[Zones], ",")
		}
		return opaque(name)
	}
	if !slices.Contains(shortForms, strings.TrimPrefix(name, "Fn::")) && !strings.HasPrefix(name, "Fn::ForEach") {
		return s.fail(n, "%s is no function that CloudFormation knows", name)
	}
	return opaque(name, s.eval(n))
}

// Zones is the key in App.Params for what Fn::GetAZs returns, comma-separated.
const Zones = "Fn::GetAZs"

func texts(values []any) []string {
	out := make([]string, len(values))
	for i, v := range values {
		out[i] = Text(v)
	}
	return out
}

func splitList(s, separator string) (items []any) {
	for part := range strings.SplitSeq(s, separator) {
		items = append(items, part)
	}
	return items
}

func (s *Stack) onList(name string, n *node, how, subject any) any {
	list, isList := subject.([]any)
	whole, isText := subject.(string)
	switch {
	case !Known(how) || !isList && !Known(subject):
		return opaque(name, how, subject)
	case name == "Fn::Split" && isText:
		return splitList(whole, Text(how))
	case name == "Fn::Join" && isList:
		return text(strings.Join(texts(list), Text(how)), Known(list))
	case name == "Fn::Select" && isList:
		if i, err := strconv.Atoi(Text(how)); err == nil && i >= 0 && i < len(list) {
			return list[i]
		}
		return s.fail(n, "Fn::Select has no such item in a list of %d", len(list))
	}
	return s.fail(n, "the second argument of %s has the wrong type", name)
}

var variable = regexp.MustCompile(`\$\{([^}]*)}`)

func (s *Stack) sub(n *node) any {
	var own *node
	if len(n.items) == 2 {
		own = n.items[1]
	}
	if first(n).kind != textNode {
		return s.fail(n, "Fn::Sub takes text, or a list of text and a map")
	}
	known, size, values := true, 0, map[string]any{}
	out := variable.ReplaceAllStringFunc(first(n).text, func(match string) string {
		name := strings.TrimSpace(match[2 : len(match)-1])
		value, done := values[name]
		switch {
		case done:
		case strings.HasPrefix(name, "!"):
			value = "${" + match[3:]
		case own.get(name) != nil:
			value = s.eval(own.get(name))
		case strings.Contains(name, "."):
			value = s.attribute(n, name)
		default:
			value = s.ref(n, name)
		}
		values[name], known = value, known && Known(value)
		size += len(Text(value))
		if size > MaxBytes {
			return "" // eval refuses what is this long
		}
		return Text(value)
	})
	return text(out, known)
}

func (s *Stack) findInMap(n *node) any {
	keys := []any{s.eval(n.items[0]), s.eval(n.items[1]), s.eval(n.items[2])}
	found := s.root.get("Mappings")
	for i, key := range keys {
		if !Known(key) {
			// What could be chosen is part of the symbol, so that an edit to the mapping shows.
			return opaque("FindInMap", keys, candidates(s.eval(found), keys[i:]))
		}
		found = found.get(Text(key))
	}
	if len(n.items) > 3 {
		found = cmp.Or(found, n.items[3].get("DefaultValue"))
	}
	if found == nil {
		return s.fail(n, "Mappings has no entry for these keys of Fn::FindInMap: check the parameters, AWS::Region among them")
	}
	return s.eval(found)
}

func candidates(value any, keys []any) any {
	m, ok := value.(map[string]any)
	if !ok || len(keys) == 0 {
		return value
	}
	if Known(keys[0]) {
		return candidates(m[Text(keys[0])], keys[1:])
	}
	for key := range m {
		m[key] = candidates(m[key], keys[1:])
	}
	return m
}
