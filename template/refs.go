package template

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// SecretMark is in the symbol of every NoEcho parameter.
const SecretMark = "NoEcho "

// Masked is how CloudFormation reports the value of a NoEcho parameter.
const Masked = "****"

func (s *Stack) ref(n *node, name string) any {
	switch {
	case name == "AWS::NoValue":
		return nil
	case strings.HasPrefix(name, "AWS::"):
		if value, ok := s.given(name); ok {
			return value
		}
		return Symbol(name)
	case s.Declares(name):
		return s.hideSecret(name, s.parameter(name))
	}
	return s.attribute(n, name)
}

func (s *Stack) given(name string) (string, bool) {
	value, ok := s.Params[name]
	if !ok && (s.Parent == nil || strings.HasPrefix(name, "AWS::") && !strings.HasPrefix(name, "AWS::Stack")) {
		value, ok = s.App.Params[name]
	}
	return value, ok
}

func (s *Stack) parameter(name string) any {
	declared := s.root.get("Parameters").get(name)
	var value any
	if given, ok := s.given(name); ok {
		value = text(given, true)
	} else if s.Parent != nil {
		value = s.Parent.Stack.eval(s.Parent.node.get("Properties").get("Parameters").get(name))
	}
	if value == nil {
		value = s.eval(declared.get("Default"))
	}
	typ := declared.get("Type").str()
	whole, isText := value.(string)
	switch {
	case value == nil || whole == Masked:
		value = Symbol(name)
	case strings.HasPrefix(typ, "AWS::SSM::Parameter::Value"):
		value = opaque("SSM", value)
	case isText && (typ == "CommaDelimitedList" || strings.HasPrefix(typ, "List<")):
		items := splitList(whole, ",")
		for i := range items {
			items[i] = strings.TrimSpace(Text(items[i]))
		}
		value = items
	}
	return value
}

func (s *Stack) isSecret(parameter string) bool {
	return strings.EqualFold(s.root.get("Parameters").get(parameter).get("NoEcho").str(), "true")
}

func (s *Stack) hideSecret(name string, value any) any {
	if !s.isSecret(name) {
		return value
	}
	if s.App.Secrets == nil {
		s.App.SecretReads++
		return value
	}
	if !slices.Contains(s.App.Secrets[name], Text(value)) {
		s.App.Secrets[name] = append(s.App.Secrets[name], Text(value))
	}
	if i := slices.Index(s.App.Secrets[name], Text(value)); i > 0 {
		name += " value " + strconv.Itoa(i+1)
	}
	return Symbol(SecretMark + name)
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
		all = append(all, Parameter{name, s.parameter(name), s.isSecret(name)})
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
	if s.App.Resolve != nil {
		if value := s.App.Resolve(r, attribute); value != nil {
			return value
		}
	}
	return Symbol(strings.TrimSuffix(r.Path()+"."+attribute, "."))
}

// Output evaluates the attribute Outputs.X of a nested stack. It is nil if there is none to read.
func (r *Resource) Output(attribute string) any {
	if name, ok := strings.CutPrefix(attribute, "Outputs."); ok && r.Nested != nil {
		return r.Nested.eval(r.Nested.root.get("Outputs").get(name).get("Value"))
	}
	return nil
}

// Exported lists the app's exports by name. Each is evaluated when called.
func (a *App) Exported() map[string]func() any {
	if a.exports == nil {
		a.exports = map[string]func() any{}
		for _, s := range a.All() {
			for _, output := range s.root.get("Outputs").each {
				if name := output.get("Export").get("Name"); name != nil {
					a.exports[Text(s.eval(name))] = func() any { return s.eval(output.get("Value")) }
				}
			}
		}
	}
	return a.exports
}

func (a *App) imported(name any) any {
	if value, ok := a.Exports[Text(name)]; ok {
		return value
	}
	if export := a.Exported()[Text(name)]; export != nil && len(a.Stacks) > 1 {
		return export()
	}
	return opaque("ImportValue", name)
}

// condition is true, false or Unknown.
func (s *Stack) condition(name *node) any {
	if value, ok := s.conditions[name.text]; ok {
		return value
	}
	definition := s.root.get("Conditions").get(name.text)
	if definition == nil {
		return s.fail(name, "the condition %q is not declared", name.text)
	}
	s.App.depth += 10
	if s.App.depth > 10*MaxDepth {
		s.fail(name, "the condition %q depends on itself", name.text)
	}
	defer func() { s.App.depth -= 10 }()
	s.conditions[name.text] = s.truth(definition)
	return s.conditions[name.text]
}

func (s *Stack) truth(n *node) any {
	if name := n.get("Condition"); name != nil && s.App.err == nil {
		return s.condition(name)
	}
	switch value := s.eval(n); value.(type) {
	case bool, Unknown:
		return value
	default:
		return Text(value) == "true"
	}
}

func (s *Stack) logic(name string, n *node) any {
	if name == "Fn::Equals" {
		return s.equals(n.items[0], n.items[1])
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
func (s *Stack) equals(left, right *node) any {
	secrets, reads := s.App.Secrets, s.App.SecretReads
	s.App.Secrets = nil
	a, b := s.eval(left), s.eval(right)
	s.App.Secrets, s.App.SecretReads = secrets, reads
	if same := Text(a) == Text(b); same || Known(a) && Known(b) {
		return same
	}
	return opaque("Equals", s.eval(left), s.eval(right))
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
