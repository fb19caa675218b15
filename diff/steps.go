package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cfn-eks/cfn-eks/diff/leaf"
)

// Goal is a decision in the form that the polls follow. It is part of a waiter's state.
type Goal struct {
	Set       Values   `json:"set,omitempty"`   // the leaves to bring to these values
	Untag     []string `json:"untag,omitempty"` // paths of the tags to remove
	Order     []Type   `json:"order,omitempty"`
	Force     []Type   `json:"force,omitempty"` // sent even if the cluster reads right, since the read may be stale
	Downgrade bool     `json:"downgrade,omitempty"`
}

// Step is one call.
type Step struct {
	Type    Type
	Hop     string // the target, where a type can need several calls
	Changes []Change

	RuleID string // the ingress rule to revoke
	send   Values
}

// Name tells the step from the others of its request.
func (s Step) Name() string { return strings.TrimSpace(string(s.Type) + " " + s.Hop) }

// Call is the AWS operation that starts the step.
func (s Step) Call() string { return cmp.Or(s.Type.rule().call, "UpdateClusterConfig") }

// Typical is how long the step usually takes.
func (s Step) Typical() time.Duration { return s.Type.Typical() }

// Immediate reports whether the step is done when its call returns.
func (s Step) Immediate() bool { return s.Typical() == 0 }

// Doubtful reports whether all that the step does is empty the security groups.
// AWS does not say whether an empty list does that.
func (s Step) Doubtful() bool {
	return len(s.Changes) == 1 && s.Changes[0].Path == pGroups && s.Changes[0].After == ""
}

// UsesHistory reports whether any step could show up in EKS's update history.
func (g Goal) UsesHistory() bool {
	return slices.ContainsFunc(g.Order, func(t Type) bool { return t.Typical() > 0 })
}

// UsesIngress reports whether Steps needs Live.Ingress.
func (g Goal) UsesIngress() bool { return slices.Contains(g.Order, AddIngress) }

// Steps derives what remains to be done, in order.
func (g Goal) Steps(live *Live) (steps []Step) {
	want := g.over(live.Values)
	for _, t := range g.Order {
		steps = append(steps, t.rule().plan(g, live, want)...)
	}
	return steps
}

// over is the values that the goal leads to.
func (g Goal) over(live Values) Values {
	want := maps.Clone(live)
	maps.Copy(want, g.Set)
	for _, path := range g.Untag {
		delete(want, path)
	}
	return want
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
	step := Step{Type: r.typ, Changes: r.changes(live.Values, want), send: Values{}}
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

// EKS removes remote networks only if both lists are present.
func remoteSteps(r *rule, g Goal, live *Live, want Values) []Step {
	steps := oneStep(r, g, live, want)
	for _, s := range steps {
		s.send[pRemoteNodes], s.send[pRemotePods] = want[pRemoteNodes], want[pRemotePods]
	}
	return steps
}

// lacksComponents reports whether a version is known to have no control-plane settings to read or send.
func lacksComponents(v Values) bool {
	return leaf.Minor(v[pVersion]) >= 0 && leaf.Minor(v[pVersion]) < componentsSince
}

func componentSteps(r *rule, g Goal, live *Live, want Values) []Step {
	if lacksComponents(live.Values) && lacksComponents(want) {
		return nil
	}
	return oneStep(r, g, live, want)
}

// A key can only be added, and EKS may report an alias as the key behind it.
func encryptionSteps(r *rule, g Goal, live *Live, want Values) []Step {
	if live.Values[pKey] != "" {
		return nil
	}
	return oneStep(r, g, live, want)
}

func hop(t Type, path, from, to string) Step {
	return Step{Type: t, Hop: to, Changes: []Change{{path, from, to}}, send: Values{path: to}}
}

func authSteps(r *rule, g Goal, live *Live, want Values) (steps []Step) {
	from, to := slices.Index(authModes, live.Values[pAuth]), slices.Index(authModes, want[pAuth])
	if from < 0 || to < 0 {
		return oneStep(r, g, live, want)
	}
	for i := from; i < to; i++ {
		steps = append(steps, hop(r.typ, pAuth, authModes[i], authModes[i+1]))
	}
	return steps
}

// A lower version really downgrades, so a cluster that others moved past the goal is left there.
func versionSteps(r *rule, g Goal, live *Live, want Values) (steps []Step) {
	from, to := leaf.Minor(live.Values[pVersion]), leaf.Minor(want[pVersion])
	switch {
	case from < 0 || to < 0:
		return oneStep(r, g, live, want)
	case g.Downgrade && from > to:
		return []Step{hop(Downgrade, pVersion, live.Values[pVersion], want[pVersion])}
	}
	for n := from; n < to; n++ {
		steps = append(steps, hop(Upgrade, pVersion, fmt.Sprintf("1.%d", n), fmt.Sprintf("1.%d", n+1)))
	}
	return steps
}

func tagPaths(v Values) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(v)), func(path string) bool { return !strings.HasPrefix(path, tagPrefix) })
}

func tagSteps(r *rule, g Goal, live *Live, _ Values) []Step {
	step := Step{Type: r.typ, send: Values{}}
	for _, path := range tagPaths(g.Set) {
		if before, ok := live.Values[path]; !ok || before != g.Set[path] {
			step.Changes = append(step.Changes, Change{path, before, cmp.Or(g.Set[path], `""`)})
			step.send[path] = g.Set[path]
		}
	}
	return unlessIdle(step)
}

func untagSteps(r *rule, g Goal, live *Live, _ Values) []Step {
	step := Step{Type: r.typ}
	for _, path := range g.Untag {
		if before, ok := live.Values[path]; ok {
			step.Changes = append(step.Changes, Change{path, cmp.Or(before, `""`), ""})
		}
	}
	return unlessIdle(step)
}

func unlessIdle(step Step) []Step {
	if len(step.Changes) == 0 {
		return nil
	}
	return []Step{step}
}

// Each rule has its own call: a batch may be refused whole over one duplicate.
func addIngressSteps(r *rule, g Goal, live *Live, _ Values) (steps []Step) {
	for _, cidr := range g.Set.list(pIngress) {
		if !slices.ContainsFunc(live.Ingress, func(rule IngressRule) bool { return rule.CIDR == cidr }) {
			steps = append(steps, Step{Type: r.typ, Hop: cidr, Changes: []Change{{pIngress, "", cidr}}})
		}
	}
	return steps
}

func revokeIngressSteps(r *rule, g Goal, live *Live, _ Values) (steps []Step) {
	wanted := g.Set.list(pIngress)
	for _, rule := range live.Ingress {
		if rule.Ours && !slices.Contains(wanted, rule.CIDR) {
			steps = append(steps, Step{Type: r.typ, Hop: rule.CIDR, RuleID: rule.ID, Changes: []Change{{pIngress, rule.CIDR, ""}}})
		}
	}
	return steps
}
