package template

import "reflect"

// condition is true, false, or else not Known.
func (s *Stack) condition(name *node) any {
	value, begun := s.conditions[name.text]
	definition := s.root.get("Conditions").get(name.text)
	switch {
	case value != nil:
		return value
	case definition == nil:
		return s.fail(name, "the condition %q is not declared", name.text)
	case begun:
		return s.fail(name, "the condition %q depends on itself", name.text)
	}
	defer s.leave()
	if !s.enter(name) {
		return Symbol("error")
	}
	s.conditions[name.text] = nil
	s.conditions[name.text] = s.truth(definition)
	return s.conditions[name.text]
}

func (s *Stack) truth(n *node) any {
	if name := n.get("Condition"); name != nil {
		return s.condition(name)
	}
	value := s.eval(n)
	if revealed := Reveal(value); Known(revealed) {
		return Text(revealed) == "true"
	}
	if _, scalar := Reveal(value).(Unknown); scalar {
		return value
	}
	return opaque("Condition", value) // conditions are compared with ==, whatever a faulty template makes of one
}

func (s *Stack) logic(name string, n *node) any {
	if name == "Fn::Equals" {
		return equals(s.eval(n.items[0]), s.eval(n.items[1]))
	}
	var open []any
	for _, item := range n.items {
		switch value := s.truth(item); {
		case !Known(value):
			open = append(open, value)
		case name == "Fn::Not":
			return value == false
		case value == (name == "Fn::Or"):
			return value
		}
	}
	if open != nil {
		return opaque(name, open...)
	}
	return name == "Fn::And"
}

// equals compares the true values of secrets, which a truth value does not give away.
func equals(left, right any) any {
	a, b := Reveal(left), Reveal(right)
	if same := Text(a) == Text(b); same || Known(a) && Known(b) {
		return same
	}
	return opaque("Equals", left, right)
}

func (s *Stack) choose(n *node) any {
	switch condition := s.condition(n.items[0]); condition {
	case true:
		return s.eval(n.items[1])
	case false:
		return s.eval(n.items[2])
	default:
		a, b := s.eval(n.items[1]), s.eval(n.items[2])
		if reflect.DeepEqual(a, b) {
			return a
		}
		return opaque("If", condition, a, b)
	}
}
