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
	// Exports holds the values that stacks outside the app export. The app's own come first.
	Exports map[string]string
	// Only, if set, limits Resources to those that it accepts.
	Only func(*Resource) bool

	aside       []*Stack // the top-level stacks that Narrow has left out
	several     bool     // a path needs its stack's name
	err         error
	usage       usage
	depth, work int
	exports     map[string][]export
}

// Err is the first fault that evaluation has met.
func (a *App) Err() error { return a.err }

// Forget drops what has been evaluated, after a change to the fields.
func (a *App) Forget() {
	a.exports, a.work = nil, 0
	for _, s := range withNested(a.readable()) {
		clear(s.conditions)
		clear(s.exposures)
	}
}

// Stack is a template in its place in an app.
type Stack struct {
	App    *App
	Name   string // empty for a lone template and a nested stack
	Env    Env    // of a top-level stack
	File   string
	Source []byte
	Parent *Resource // of a nested stack
	// Params overrides the parameters of this stack alone.
	Params map[string]string
	// Unexpanded lists the transforms and loops that CloudFormation would expand first.
	Unexpanded []string
	// Warnings are the faults that CloudFormation lets pass.
	Warnings []*Error
	// DependsOn lists the stacks that the CDK deploys before this one.
	DependsOn []*Stack

	root       *node
	fromCDK    bool
	suffix     string // tells it from another stack of its name
	declared   []*Resource
	byID       map[string]*Resource
	conditions map[string]any
	exposures  map[*Resource]exposure
	order      []*Resource
	cycles     [][]*Resource
}

// Parse reads a lone template.
func Parse(file string, data []byte) (*App, error) {
	a := &App{}
	_, err := a.Add(file, data)
	return a, err
}

// Add reads the template of one more top-level stack.
func (a *App) Add(file string, data []byte) (*Stack, error) {
	s, err := a.newStack(file, data, false)
	if err == nil {
		a.Stacks = append(a.Stacks, s)
	}
	return s, err
}

// newStack reads a template. Only the CDK writes one without resources on purpose.
func (a *App) newStack(file string, data []byte, fromCDK bool) (*Stack, error) {
	s := &Stack{App: a, File: file, Source: data, fromCDK: fromCDK}
	s.byID, s.conditions, s.exposures = map[string]*Resource{}, map[string]any{}, map[*Resource]exposure{}
	a.usage.stacks++
	r := &reader{usage: &a.usage}
	var err error
	if s.root, err = r.parse(data); err == nil {
		err = s.readResources()
	}
	s.Warnings = r.warnings
	for _, warning := range s.Warnings {
		warning.File = file
	}
	return s, inFile(file, err)
}

func inFile(file string, err error) error {
	if e, ok := errors.AsType[*Error](err); ok {
		e.File = file
	}
	return err
}

func (s *Stack) readResources() error {
	resources := s.root.get("Resources")
	if resources == nil && s.fromCDK && s.root != nil && s.root.kind == mapNode {
		return nil
	}
	if resources == nil || resources.kind != mapNode {
		return errorAt(cmp.Or(resources, &node{}).line, "not a CloudFormation template: it has no map of Resources")
	}
	s.App.usage.resources += len(resources.keys)
	if err := s.App.usage.check(resources.line); err != nil {
		return err
	}
	if s.root.get("Transform") != nil {
		s.Unexpanded = append(s.Unexpanded, "Transform")
	}
	for id, n := range resources.each {
		r := &Resource{Stack: s, ID: id, Type: n.get("Type").str(), Line: n.line, node: n}
		r.setConstruct(n.get("Metadata").get("aws:cdk:path").str())
		switch {
		case strings.HasPrefix(id, "Fn::"):
			s.Unexpanded = append(s.Unexpanded, id)
		case len(id) > maxName:
			return errorAt(n.line, "this logical id is longer than %d characters", maxName)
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
		if p.Stack.File == file {
			return &Error{r.Stack.File, r.Line, "the nested stack " + r.ID + " contains itself"}
		}
	}
	if depth > maxNesting {
		return inFile(r.Stack.File, errorAt(r.Line, "stacks are nested more than %d deep", maxNesting))
	}
	r.Nested, err = r.Stack.App.newStack(file, data, r.Stack.fromCDK)
	r.Nested.Parent = r
	return err
}

// Key tells a stack from all others of its app, and finds it in another version of the app.
func (s *Stack) Key() string {
	if s.Parent != nil {
		return s.Parent.Key()
	}
	return s.Name + s.suffix
}

// Top is the top-level stack that holds s.
func (s *Stack) Top() *Stack {
	for s.Parent != nil {
		s = s.Parent.Stack
	}
	return s
}

// IsEmptied reports whether it is a stack of a CDK app that has no resources. The CDK skips such a stack, or deletes it.
func (s *Stack) IsEmptied() bool { return s.fromCDK && len(s.declared)+len(s.Unexpanded) == 0 }

// Declared lists the stack's own resources as written, whatever their conditions.
func (s *Stack) Declared() []*Resource { return s.declared }

// All lists the app's stacks, nested ones too.
func (a *App) All() []*Stack { return withNested(a.Stacks) }

func withNested(stacks []*Stack) []*Stack {
	all := slices.Clone(stacks)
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
			if a.Only != nil && !a.Only(r) || r.Condition() == false {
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
