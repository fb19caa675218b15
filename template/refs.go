package template

import (
	"slices"
	"strings"
)

func (s *Stack) ref(n *node, name string) any {
	switch {
	case name == "AWS::NoValue":
		return nil
	case strings.HasPrefix(name, "AWS::"):
		if value, ok := s.given(name); ok {
			return value
		}
		return Symbol(name)
	case s.isSecret(name):
		return conceal(Symbol("NoEcho "+name), s.parameter(name))
	case s.Declares(name):
		return s.parameter(name)
	}
	return s.attribute(n, name)
}

func (s *Stack) given(name string) (string, bool) {
	if value := s.Top().pseudo(name); value != "" && (s.Parent == nil || name != "AWS::StackName") {
		return value, true
	}
	value, ok := s.Params[name]
	if !ok && (s.Parent == nil || strings.HasPrefix(name, "AWS::") && !strings.HasPrefix(name, "AWS::Stack")) {
		value, ok = s.App.Params[name]
	}
	return value, ok
}

// pseudo is a pseudo parameter that a cloud assembly settles.
func (s *Stack) pseudo(name string) string {
	switch name {
	case "AWS::AccountId":
		return s.Env.Account
	case "AWS::Region":
		return s.Env.Region
	case "AWS::StackName":
		return s.Name
	}
	return ""
}

func (s *Stack) parameter(name string) any {
	declared := s.root.get("Parameters").get(name)
	var value any
	if given, ok := s.given(name); ok {
		value = text(given, true)
		s.spend(declared, len(given))
	} else if s.Parent != nil {
		value = s.Parent.Stack.eval(s.Parent.node.get("Properties").get("Parameters").get(name))
	}
	if value == nil {
		value = s.eval(declared.get("Default"))
	}
	return derive(func(v []any) any { return typed(name, declared.get("Type").str(), v[0]) }, value)
}

// typed reads a parameter's value as its type says.
func typed(name, typ string, value any) any {
	whole, isText := value.(string)
	switch {
	case value == nil || whole == Masked:
		return Symbol(name)
	case strings.HasPrefix(typ, "AWS::SSM::Parameter::Value"):
		return opaque("SSM", value)
	case isText && (typ == "CommaDelimitedList" || strings.HasPrefix(typ, "List<")):
		items := splitList(whole, ",")
		for i := range items {
			items[i] = strings.TrimSpace(Text(items[i]))
		}
		return items
	}
	return value
}

func (s *Stack) isSecret(parameter string) bool {
	return strings.EqualFold(s.root.get("Parameters").get(parameter).get("NoEcho").str(), "true")
}

// Declares reports whether the stack has a parameter.
func (s *Stack) Declares(parameter string) bool {
	return s.root.get("Parameters").get(parameter) != nil
}

// Parameter is a parameter that a stack declares.
type Parameter struct {
	Name   string
	Value  any
	Secret bool
}

// Parameters evaluates the stack's parameters, secrets included.
func (s *Stack) Parameters() (all []Parameter) {
	for name := range s.root.get("Parameters").each {
		all = append(all, Parameter{name, Reveal(s.parameter(name)), s.isSecret(name)})
	}
	return all
}

func (s *Stack) attribute(n *node, name string) any {
	id, attribute, _ := strings.Cut(name, ".")
	r := s.byID[id]
	if r == nil && len(s.Unexpanded) > 0 {
		return Symbol(name)
	} else if r == nil {
		return s.fail(n, "%q is neither a parameter nor a resource of this template", id)
	}
	if value := r.Output(attribute); value != nil {
		return value
	}
	// These attributes repeat the property of the same name.
	if strings.HasPrefix(r.Type, "AWS::EC2::") && slices.Contains([]string{"CidrBlock", "VpcId", "AvailabilityZone"}, attribute) {
		if value := r.Property(attribute); value != nil {
			return value
		}
	}
	symbol := Symbol(strings.TrimSuffix(r.Path()+"."+attribute, "."))
	var value any = symbol
	if s.App.Resolve != nil {
		if resolved := s.App.Resolve(r, attribute); resolved != nil {
			value = resolved
		}
	}
	if r.exposes(attribute) {
		return conceal(symbol, value)
	}
	return value
}

// Output evaluates the attribute Outputs.X of a nested stack. It is nil if there is none to read.
func (r *Resource) Output(attribute string) any {
	if name, ok := strings.CutPrefix(attribute, "Outputs."); ok && r.Nested != nil {
		return r.Nested.output(name)
	}
	return nil
}

func (s *Stack) output(name string) any { return s.eval(s.root.get("Outputs").get(name).get("Value")) }
