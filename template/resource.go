package template

import (
	"cmp"
	"strings"
)

// Resource is a resource of a stack.
type Resource struct {
	Stack    *Stack
	ID, Type string
	Line     int
	Nested   *Stack // if its template was found
	// Construct is its path in a CDK app.
	Construct string

	node *node
}

// setConstruct cuts a huge path short, since each finding repeats it.
func (r *Resource) setConstruct(path string) { r.Construct = path[:min(len(path), 4*maxName)] }

// Resource is the stack's resource with this logical id, or nil.
func (s *Stack) Resource(id string) *Resource { return s.byID[id] }

// IsStack reports whether the resource is a nested stack.
func (r *Resource) IsStack() bool { return r.Type == "AWS::CloudFormation::Stack" }

// Key tells a resource from all others of its app, and finds it in another version of the app.
func (r *Resource) Key() string { return r.Stack.Key() + "/" + r.ID }

// Path is Key for people: it names the stack only if there are several.
func (r *Resource) Path() string {
	if !r.Stack.App.several {
		return strings.TrimPrefix(r.Key(), r.Stack.Top().Key()+"/")
	}
	return r.Key()
}

// Condition is true, false, or else not Known.
func (r *Resource) Condition() any {
	if c := r.node.get("Condition"); c != nil {
		return r.Stack.condition(c)
	}
	return true
}

// Properties evaluates the properties: to maps, lists, strings, Unknown and Secret.
func (r *Resource) Properties() map[string]any {
	value := r.Stack.eval(r.node.get("Properties"))
	if r.Stack.App.err != nil {
		value = nil // what was made before a limit was met can be huge
	}
	switch value := value.(type) {
	case map[string]any:
		return value
	case Unknown, Secret:
		return map[string]any{"Config": value}
	}
	return map[string]any{}
}

// Property evaluates one property. It is nil if absent.
func (r *Resource) Property(name string) any {
	return r.Stack.eval(r.node.get("Properties").get(name))
}

// Policy evaluates DeletionPolicy or UpdateReplacePolicy.
func (r *Resource) Policy(name string) string {
	return cmp.Or(Text(Reveal(r.Stack.eval(r.node.get(name)))), "Delete")
}

// LineOf is the line of a dotted path in the properties, or of the nearest thing that holds it.
func (r *Resource) LineOf(path string) int {
	line, n := r.Line, r.node.get("Properties")
	for n != nil {
		line = n.line
		key, rest, _ := strings.Cut(path, ".")
		i := n.findFold(path)
		if i < 0 {
			i = n.findFold(key)
		}
		if i < 0 {
			break
		}
		n, path = n.items[i], rest
	}
	return line
}
