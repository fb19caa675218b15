// Package preview shows what a deployment will do, or is doing, with the handler's own
// planner. It adds what the handler never gets to see.
package preview

import (
	"slices"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/template"
)

// Report is the plan of a whole deployment. Every output format is a view of it.
type Report struct {
	Verdict   Verdict   `json:"verdict"`
	Resources []*Entry  `json:"resources"`
	Problems  []Finding `json:"problems,omitempty"` // of the templates as a whole
	Hazards   []Hazard  `json:"hazards,omitempty"`
	Notes     []Finding `json:"notes,omitempty"`
}

// Entry is the plan for one cluster or profile.
type Entry struct {
	Resource  string        `json:"resource"`
	Construct string        `json:"construct,omitempty"`
	Handler   Handler       `json:"handler,omitempty"`
	Kind      diff.Resource `json:"kind"`
	Name      string        `json:"name,omitempty"` // the present one, if known
	Verdict   diff.Verdict  `json:"verdict"`
	// MayDestroy marks an unknown verdict that could turn out to replace or delete.
	MayDestroy     bool   `json:"mayDestroy,omitempty"`
	Steps          []Step `json:"steps,omitempty"`
	TypicalSeconds int    `json:"typicalSeconds"`
	LimitSeconds   int    `json:"limitSeconds"`
	// ExtraHours counts those that work in this deployment. LimitSeconds includes them.
	ExtraHours int `json:"extraHours,omitempty"`
	// Deployments lists those that will reach a version which one cannot.
	Deployments []string  `json:"deployments,omitempty"`
	Causes      []Change  `json:"replacedBecause,omitempty"`
	Problems    []Finding `json:"problems,omitempty"`
	Confirm     string    `json:"confirm,omitempty"`
	ConfirmIn   string    `json:"confirmIn,omitempty"` // where that line goes
	Notes       []Finding `json:"notes,omitempty"`
	Drift       []Drift   `json:"drift,omitempty"`
	Hazards     []Hazard  `json:"hazards,omitempty"`
	// Harms is what the deployment takes away from a cluster that still needs it.
	Harms []Finding `json:"harms,omitempty"`
	// GoesWith lists the resources that are deleted along with a removed cluster.
	GoesWith []string `json:"deletedWith,omitempty"`

	// AssumedName is the generated name that a confirmation has told. It may be secret.
	AssumedName string `json:"-"`
	// Lost marks the clusters that make the verdict Destroys.
	Lost bool `json:"-"`
	// RefusedUnasked marks a refusal that does not come from cfn-eks's handler.
	RefusedUnasked bool `json:"-"`

	old, updated *template.Resource // either may be nil
	notDeployed  bool
	live         diff.Live
}

// Step is one call in the queue.
type Step struct {
	Name           string        `json:"name"`
	Call           string        `json:"call"`
	OneWay         bool          `json:"oneWay"`
	TypicalSeconds int           `json:"typicalSeconds"`
	Changes        []diff.Change `json:"changes,omitempty"`

	typ diff.Type
}

// Place is a line of a template.
type Place struct {
	File      string `json:"file,omitempty"`
	Line      int    `json:"line,omitempty"`
	Construct string `json:"construct,omitempty"`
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
	DuplicateKey       diff.Code = "duplicate-key"
	NeedDeleted        diff.Code = "deletes-dependency"
	NeedReplaced       diff.Code = "replaces-dependency"
	NeedDisabled       diff.Code = "disables-dependency"
)

// Verdict is the worst that a deployment does.
type Verdict string

// The verdicts, from the mildest.
const (
	NoChange  Verdict = "no change"
	Changes   Verdict = "changes"
	Undecided Verdict = "unknown"
	Refused   Verdict = "refused"
	Destroys  Verdict = "destroys" // it would, or might, replace, delete or break a cluster
)

var bySeverity = []Verdict{NoChange, Changes, Undecided, Refused, Destroys}

// conclude sets the verdict. A stack that is refused never reaches its cleanup, where clusters are deleted.
func (r *Report) conclude(refused map[string]bool) {
	r.Verdict = NoChange
	raise := func(to Verdict, when bool) {
		if when && slices.Index(bySeverity, to) > slices.Index(bySeverity, r.Verdict) {
			r.Verdict = to
		}
	}
	raise(Refused, len(r.Problems) > 0)
	for _, e := range r.Resources {
		ends := e.Kind == diff.Cluster && (e.Verdict == diff.Replace || e.Verdict == diff.Delete || e.MayDestroy)
		e.Lost = ends && !refused[e.stack()] || len(e.Harms) > 0
		raise(Changes, e.Verdict != diff.NoChange)
		raise(Undecided, e.Verdict == diff.Undecided)
		raise(Refused, e.Verdict == diff.Refused)
		raise(Destroys, e.Lost)
	}
}

// Has reports whether there is a hazard with this code.
func (r *Report) Has(code diff.Code) bool {
	matches := func(h Hazard) bool { return h.Code == code }
	inEntry := func(e *Entry) bool { return slices.ContainsFunc(e.Hazards, matches) }
	return slices.ContainsFunc(r.Hazards, matches) || slices.ContainsFunc(r.Resources, inEntry)
}
