package template

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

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
	defer s.leave()
	if !s.enter(n) {
		return nil
	}
	s.spend(n, len(n.text))

	if name, argument := n.intrinsic(); name != "" {
		value := s.call(name, argument)
		bytes := size(value)
		if bytes > maxValueBytes {
			return s.tooLong(n)
		}
		s.spend(n, bytes)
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
		s.spend(n, mapCost)
		m := make(map[string]any, len(n.keys))
		for key, item := range n.each {
			if value := s.eval(item); value != nil {
				m[key] = value
				s.spend(item, len(key))
			}
		}
		if n.get("Fn::Transform") != nil {
			return opaque("Transform", m)
		}
		return m
	}
	return text(n.text, true)
}

var arities = map[string]int{
	"Fn::If": 3, "Fn::Join": 2, "Fn::Select": 2, "Fn::Split": 2, "Fn::Equals": 2, "Fn::Not": 1, "Fn::FindInMap": 3,
}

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
		return derive(func(v []any) any { return s.onList(name, n, v[0], v[1]) }, s.eval(n.items[0]), s.eval(n.items[1]))
	case "Fn::FindInMap":
		keys := []any{s.eval(n.items[0]), s.eval(n.items[1]), s.eval(n.items[2])}
		value := s.findInMap(n, Reveal(keys))
		if HoldsSecret(keys) { // not derived, since the mapping's keys would show what the secret can be
			return conceal(Unknown(Text(opaque(name, keys...))), value)
		}
		return value
	case "Fn::ImportValue":
		s.spend(n, len(s.App.Stacks)) // for the search
		return derive(func(v []any) any { return s.imported(v[0]) }, s.eval(n))
	case "Fn::GetStackOutput":
		s.spend(n, len(s.App.Stacks))
		return derive(func(v []any) any { return s.stackOutput(v[0]) }, s.eval(n))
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
	case name == "Fn::Join" && len(list)*size(how) > maxValueBytes:
		return s.tooLong(n)
	case name == "Fn::Join" && isList:
		return text(strings.Join(texts(list), Text(how)), Known(list))
	case name == "Fn::Select" && isList:
		if i, err := strconv.Atoi(Text(how)); err == nil && i >= 0 && i < len(list) {
			return list[i]
		}
		if strings.Contains(Text(list), "${") { // a stand-in for an id lacks the parts of a real one
			return opaque(name, how, subject)
		}
		return s.fail(n, "Fn::Select has no such item in its list")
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
	format, values := first(n).text, map[string]any{}
	s.spend(n, len(format))
	for _, match := range variable.FindAllString(format, -1) {
		name := strings.TrimSpace(match[2 : len(match)-1])
		switch _, done := values[match]; {
		case done:
		case strings.HasPrefix(name, "!"):
			values[match] = "${" + match[3:]
		case own.get(name) != nil:
			values[match] = s.eval(own.get(name))
		case strings.Contains(name, "."):
			values[match] = s.attribute(n, name)
		default:
			values[match] = s.ref(n, name)
		}
	}
	return derive(func(v []any) any {
		bytes := 0
		return text(variable.ReplaceAllStringFunc(format, func(match string) string {
			if bytes > maxValueBytes {
				return "" // eval refuses what is this long
			}
			part := Text(Field(v[0], match))
			bytes += len(part)
			return part
		}), Known(v[0]))
	}, values)
}

func (s *Stack) findInMap(n *node, keys []any) any {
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
