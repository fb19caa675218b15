package template

import (
	"cmp"
	_ "embed" // for provider.yaml
	"errors"
	"slices"
	"strings"
)

// Provider is the template that installs the provider.
//
//go:embed provider.yaml
var Provider []byte

// App is one template, or the stacks of a cloud assembly. Set its fields before
// evaluating anything, and check Err afterwards.
type App struct {
	Stacks []*Stack // each after those that it depends on

	// Params overrides the defaults of the top-level stacks, and gives pseudo parameters.
	Params map[string]string
	// Resolve gives a resource's Ref (attribute "") or attribute, or nil if it is unknown.
	Resolve func(r *Resource, attribute string) any
	// Exports holds the values that stacks outside the app export.
	Exports map[string]string
	// Secrets, if not nil, makes NoEcho parameters evaluate to symbols. Apps that share
	// it give equal values equal symbols.
	Secrets map[string][]string

	// SecretReads counts the NoEcho values that evaluation has given out in the clear.
	SecretReads int

	err         error
	depth, work int
	exports     map[string]func() any
}

// Err is the first fault that evaluation has met.
func (a *App) Err() error { return a.err }

// Forget drops what has been evaluated, after a change to the fields.
func (a *App) Forget() {
	a.exports, a.work = nil, 0
	for _, s := range a.All() {
		clear(s.conditions)
	}
}

// Stack is a template in its place in an app.
type Stack struct {
	App    *App
	Name   string // empty for a lone template and a nested stack
	File   string
	Source []byte
	Parent *Resource // of a nested stack
	// Params overrides the parameters of this stack alone.
	Params map[string]string
	// Unexpanded lists the transforms and loops that CloudFormation would expand first.
	Unexpanded []string

	root       *node
	declared   []*Resource
	byID       map[string]*Resource
	conditions map[string]any
	order      []*Resource
	cycles     [][]*Resource
}

// Resource is a resource of a stack.
type Resource struct {
	Stack    *Stack
	ID, Type string
	Line     int
	Nested   *Stack // if its template was found

	node *node
}

// Parse reads a lone template.
func Parse(file string, data []byte) (*App, error) {
	a := &App{}
	s, err := a.newStack(file, data)
	a.Stacks = []*Stack{s}
	return a, err
}

func (a *App) newStack(file string, data []byte) (*Stack, error) {
	s := &Stack{App: a, File: file, Source: data, byID: map[string]*Resource{}, conditions: map[string]any{}}
	var err error
	if s.root, err = parse(data); err == nil {
		err = s.readResources()
	}
	if e, ok := errors.AsType[*Error](err); ok {
		e.File = file
	}
	return s, err
}

func (s *Stack) readResources() error {
	resources := s.root.get("Resources")
	if resources == nil || resources.kind != mapNode {
		return errorAt(cmp.Or(resources, &node{}).line, "not a CloudFormation template: it has no map of Resources")
	}
	if s.root.get("Transform") != nil {
		s.Unexpanded = append(s.Unexpanded, "Transform")
	}
	for id, n := range resources.each {
		r := &Resource{Stack: s, ID: id, Type: n.get("Type").str(), Line: n.line, node: n}
		switch {
		case strings.HasPrefix(id, "Fn::"):
			s.Unexpanded = append(s.Unexpanded, id)
		case r.Type == "":
			return errorAt(n.line, "the resource %s has no Type", id)
		default:
			s.declared, s.byID[id] = append(s.declared, r), r
		}
	}
	return nil
}

// Nest reads the template of a nested stack.
func (r *Resource) Nest(file string, data []byte) (err error) {
	depth := 0
	for p := r; p != nil; p = p.Stack.Parent {
		depth++
		if p.Stack.File == file || depth > 20 {
			return &Error{r.Stack.File, r.Line, "the nested stack " + r.ID + " contains itself"}
		}
	}
	r.Nested, err = r.Stack.App.newStack(file, data)
	r.Nested.Parent = r
	return err
}

// IsStack reports whether the resource is a nested stack.
func (r *Resource) IsStack() bool { return r.Type == "AWS::CloudFormation::Stack" }

// Key tells a resource from all others of its app, and finds it in another version of the app.
func (r *Resource) Key() string { return r.Stack.Key() + "/" + r.ID }

// Key is the same for a stack.
func (s *Stack) Key() string {
	if s.Parent != nil {
		return s.Parent.Key()
	}
	return s.Name
}

// Path is Key for people: it names the stack only if there are several.
func (r *Resource) Path() string {
	if len(r.Stack.App.Stacks) == 1 {
		return strings.TrimPrefix(r.Key(), r.Stack.App.Stacks[0].Name+"/")
	}
	return r.Key()
}

// Top is the top-level stack that holds s.
func (s *Stack) Top() *Stack {
	for s.Parent != nil {
		s = s.Parent.Stack
	}
	return s
}

// Declared lists the stack's own resources as written, whatever their conditions.
func (s *Stack) Declared() []*Resource { return s.declared }

// All lists the app's stacks, nested ones too.
func (a *App) All() []*Stack {
	all := slices.Clone(a.Stacks)
	for i := 0; i < len(all); i++ {
		for _, r := range all[i].declared {
			if r.Nested != nil {
				all = append(all, r.Nested)
			}
		}
	}
	return all
}

// Resources lists the resources that may exist, nested ones too, each after those it depends on.
func (a *App) Resources() (all []*Resource) {
	var add func(*Stack)
	add = func(s *Stack) {
		s.sort()
		for _, r := range s.order {
			if r.Condition() == false {
				continue
			}
			if r.Nested != nil {
				add(r.Nested)
			}
			all = append(all, r)
		}
	}
	for _, s := range a.Stacks {
		add(s)
	}
	return all
}

// Condition is true, false or Unknown.
func (r *Resource) Condition() any {
	if c := r.node.get("Condition"); c != nil {
		return r.Stack.condition(c)
	}
	return true
}

// Properties evaluates the properties: to maps, lists, strings and Unknown.
func (r *Resource) Properties() map[string]any {
	switch value := r.Stack.eval(r.node.get("Properties")).(type) {
	case map[string]any:
		return value
	case Unknown:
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
	return cmp.Or(Text(r.Stack.eval(r.node.get(name))), "Delete")
}

// LineOf is the line of a dotted path in the properties, or of the nearest thing that holds it.
func (r *Resource) LineOf(path string) int {
	line, n := r.Line, r.node.get("Properties")
	for n != nil {
		line = n.line
		i := slices.IndexFunc(n.keys, func(key string) bool { return strings.EqualFold(key, path) })
		key, rest, _ := strings.Cut(path, ".")
		if i < 0 {
			i = slices.IndexFunc(n.keys, func(k string) bool { return strings.EqualFold(k, key) })
		}
		if i < 0 {
			break
		}
		n, path = n.items[i], rest
	}
	return line
}

// Align lets a lone template stand for the only stack of the other app.
func Align(before, after *App) error {
	for _, pair := range [][2]*App{{before, after}, {after, before}} {
		if lone, other := pair[0].Stacks[0], pair[1].Stacks; lone.Name == "" {
			if len(other) > 1 {
				return &Error{File: lone.File, Cause: "one template cannot be compared with several stacks: give two folders, or the stack's own template file"}
			}
			lone.Name = other[0].Name
		}
	}
	return nil
}
