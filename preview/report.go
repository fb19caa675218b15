// Package preview shows what a deployment will do, or is doing, with the handler's own
// planner. It adds what the handler never gets to see.
package preview

import (
	"slices"
	"strings"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/template"
)

// Report is the plan of a whole deployment. Every output format is a view of it.
type Report struct {
	Resources []*Entry  `json:"resources"`
	Problems  []Finding `json:"problems,omitempty"` // of the templates as a whole
	Notes     []Finding `json:"notes,omitempty"`
}

// Entry is the plan for one cluster or profile.
type Entry struct {
	Resource string        `json:"resource"`
	Kind     diff.Resource `json:"kind"`
	Name     string        `json:"name,omitempty"` // the present one, if known
	Verdict  diff.Verdict  `json:"verdict"`
	// MayDestroy marks an unknown verdict that could turn out to replace or delete.
	MayDestroy     bool      `json:"mayDestroy,omitempty"`
	Steps          []Step    `json:"steps,omitempty"`
	TypicalSeconds int       `json:"typicalSeconds"`
	LimitSeconds   int       `json:"limitSeconds"`
	Causes         []Change  `json:"replacedBecause,omitempty"`
	Problems       []Finding `json:"problems,omitempty"`
	Confirm        string    `json:"confirm,omitempty"`
	Notes          []Finding `json:"notes,omitempty"`
	Drift          []Drift   `json:"drift,omitempty"`

	source *template.Resource
}

// Step is one call in the queue.
type Step struct {
	Name           string        `json:"name"`
	Call           string        `json:"call"`
	OneWay         bool          `json:"oneWay"`
	TypicalSeconds int           `json:"typicalSeconds"`
	Changes        []diff.Change `json:"changes,omitempty"`
}

// Place is a line of a template.
type Place struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// Change is a changed leaf and where it stands.
type Change struct {
	diff.Change
	Place
}

// Finding is a problem or note and where it stands.
type Finding struct {
	diff.Finding
	Place
}

// Drift is a leaf that differs from the template and is left alone.
type Drift struct {
	Path     string `json:"path"`
	Declared string `json:"declared"`
	Live     string `json:"live"`
}

// The codes of the findings that only a preview makes.
const (
	Cycle              diff.Code = "cycle"
	ReplacedDependency diff.Code = "replaced-dependency"
)

// Refused reports whether the deployment would fail before it changes a cluster.
func (r *Report) Refused() bool {
	return len(r.Problems) > 0 || slices.ContainsFunc(r.Resources, func(e *Entry) bool { return e.Verdict == diff.Refused })
}

// Destroys reports whether the deployment would, or might, replace or delete a cluster.
func (r *Report) Destroys() bool {
	return slices.ContainsFunc(r.Resources, func(e *Entry) bool {
		return e.Kind == diff.Cluster && (e.Verdict == diff.Replace || e.Verdict == diff.Delete || e.MayDestroy)
	})
}

func newEntry(source *template.Resource, kind diff.Resource, name string, props diff.Props, plan diff.Plan) *Entry {
	e := &Entry{
		Resource: source.Path(), Kind: kind, Name: name, Verdict: plan.Verdict, MayDestroy: plan.MayReplace, Confirm: plan.Confirm,
		TypicalSeconds: int(plan.Typical().Seconds()), LimitSeconds: int(props.Timeout().Seconds()), source: source,
	}
	for _, s := range plan.Steps {
		e.Steps = append(e.Steps, Step{s.Name(), s.Call(), s.Type.OneWay(), int(s.Typical().Seconds()), s.Changes})
	}
	for _, c := range plan.Causes {
		e.Causes = append(e.Causes, Change{c, e.place(c.Path)})
	}
	for _, f := range plan.Problems {
		e.Problems = append(e.Problems, Finding{f, e.place(f.Path)})
	}
	for _, f := range plan.Notes {
		e.note(f.Code, f.Path, f.Message)
	}
	for _, d := range plan.Drift {
		e.Drift = append(e.Drift, Drift{d.Path, d.Before, d.After})
	}
	return e
}

func (e *Entry) place(path string) Place {
	if path == "" {
		return Place{e.source.Stack.File, e.source.Line}
	}
	return Place{e.source.Stack.File, e.source.LineOf(path)}
}

func (e *Entry) note(code diff.Code, path string, words ...string) {
	e.Notes = append(e.Notes, Finding{diff.Finding{Code: code, Path: path, Message: strings.Join(words, " ")}, e.place(path)})
}

func (e *Entry) refuse(path string, words ...string) {
	e.Problems = append(e.Problems, Finding{diff.Finding{Code: diff.Illegal, Path: path, Message: strings.Join(words, " ")}, e.place(path)})
	e.Verdict, e.Steps, e.TypicalSeconds = diff.Refused, nil, 0
}

func finding(code diff.Code, s *template.Stack, line int, words ...string) Finding {
	return Finding{diff.Finding{Code: code, Message: strings.Join(words, " ")}, Place{s.File, line}}
}
