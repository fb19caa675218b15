package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// StepID tells a step from the others of its request. As text, it is "VersionUpdate 1.34".
type StepID struct {
	Type Type
	To   string // the version, mode, CIDR or name, where a type can need several calls
}

func (id StepID) String() string { return strings.TrimSpace(string(id.Type) + " " + id.To) }

// MarshalText writes the form that a waiter's state holds.
func (id StepID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads that form.
func (id *StepID) UnmarshalText(text []byte) error {
	typ, to, _ := strings.Cut(string(text), " ")
	*id = StepID{Type(typ), to}
	return nil
}

// Step is one call.
type Step struct {
	ID      StepID
	Changes []Change

	RuleID string // the ingress rule to revoke
	Force  bool   // an upgrade goes ahead in spite of EKS's insights
	send   Values
}

// NewStep is a step that sends no leaves, such as a deletion.
func NewStep(t Type, to string) Step { return Step{ID: StepID{t, to}} }

// Call is the AWS operation that starts the step. It is empty for an unknown type.
func (s Step) Call() string {
	if !s.ID.Type.Known() {
		return ""
	}
	return cmp.Or(s.ID.Type.rule().call, "UpdateClusterConfig")
}

// Typical is how long the step usually takes.
func (s Step) Typical() time.Duration { return s.ID.Type.Typical() }

func unknownType(t Type) error {
	return fmt.Errorf("this version of cfn-eks cannot run a step of type %q", t)
}

func (r *rule) plan(g Goal, live *Live, want Values) []Step {
	if r.steps != nil {
		return r.steps(r, g, live, want)
	}
	return oneStep(r, g, live, want)
}

func (r *rule) changes(live, want Values) (changes []Change) {
	for _, f := range r.fields {
		before := live[f.path]
		if !f.active(live) && before == want[f.path] && before != f.def {
			before = "" // it comes into force with this step
		}
		if f.active(want) && before != want[f.path] {
			changes = append(changes, Change{f.path, before, want[f.path]})
		}
	}
	return changes
}

func oneStep(r *rule, g Goal, live *Live, want Values) []Step {
	step := Step{ID: StepID{Type: r.typ}, Changes: r.changes(live.Values, want), send: Values{}}
	forced := slices.Contains(g.Force, r.typ)
	if len(step.Changes) == 0 && !forced {
		return nil
	}
	moving := map[string]bool{} // the leaves that change, and their parents
	parent := func(path string) string { return path[:strings.LastIndex(path, ".")+1] }
	for _, f := range r.fields {
		value, aimed := g.Set[f.path]
		if live.Values[f.path] != want[f.path] || forced && aimed || value != "" && !f.active(live.Values) {
			moving[f.path], moving[parent(f.path)] = true, true
		}
	}
	for _, f := range r.fields {
		carried := want[f.path] != "" && (!f.sparse || moving[parent(f.path)])
		if f.active(want) && (moving[f.path] || carried) {
			step.send[f.path] = want[f.path]
		}
	}
	return []Step{step}
}

func hop(t Type, path, from, to string) Step {
	return Step{ID: StepID{t, to}, Changes: []Change{{path, from, to}}, send: Values{path: to}}
}
