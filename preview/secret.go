package preview

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/template"
)

// hidden stands for words that could repeat a secret.
const hidden = "(not shown: it may repeat a secret)"

// hiddenError is AWS's error about a cluster whose name is secret. It keeps its kind and loses its words.
type hiddenError struct {
	cause    error
	resource string
}

func (e hiddenError) Error() string { return "reading " + e.resource + " from EKS failed " + hidden }
func (e hiddenError) Unwrap() error { return e.cause }

// mask makes a plan fit to print.
type mask struct {
	old, new *declaration
	secret   map[string]bool
	// As shown: the name, and the clusters that go beside a Create.
	name    string
	dropped []diff.Dropped

	secretMembers bool // a secret is in the name or version of something that runs on the cluster
}

func newMask(old, updated *declaration) mask {
	m := mask{old: old, new: updated, secret: map[string]bool{}}
	maps.Copy(m.secret, old.secret)
	maps.Copy(m.secret, updated.secret)
	return m
}

// apply keeps the plan's verdict and steps. Its words come from a second decision, which never saw a secret.
func (m mask) apply(plan diff.Plan, in diff.Input) diff.Plan {
	secretAround := m.secretMembers || !slices.Equal(m.dropped, in.Facts.Dropped)
	if !secretAround && !template.HoldsSecret(m.old.marked) && !template.HoldsSecret(m.new.marked) {
		return plan
	}
	in.Facts.Dropped = m.dropped
	if m.secretMembers {
		in.Facts.Nodegroups, in.Facts.Addons, in.Facts.FargateProfiles = nil, nil, nil
	}
	blind := diff.Decide(in.Masked(m.old.shown, m.new.shown, m.name, m.secret))
	plan.Problems, plan.Notes = m.findings(plan.Problems, blind.Problems), m.findings(plan.Notes, blind.Notes)
	if plan.Confirm != "" {
		plan.Confirm = cmp.Or(blind.Confirm, hidden)
	}
	plan.Causes, plan.Deployments = m.changes(plan.Causes), blind.Deployments
	plan.Drift = slices.Clone(plan.Drift)
	for i, d := range plan.Drift {
		if path := m.path(d.Path); m.secret[path] {
			plan.Drift[i] = diff.Change{Path: path, Before: m.new.shown.Values[path], After: template.Masked}
		}
	}
	plan.Steps = slices.Clone(plan.Steps)
	for i, step := range plan.Steps {
		plan.Steps[i] = m.step(step)
	}
	return plan
}

func (m mask) step(step diff.Step) diff.Step {
	shown := diff.Step{ID: step.ID, Changes: m.changes(step.Changes)}
	switch {
	case step.ID.Type == diff.DeleteCluster || step.ID.Type == diff.DeleteProfile:
		shown.ID.To = m.name
	case !slices.Equal(shown.Changes, step.Changes):
		shown.ID.To = ""
	}
	return shown
}

// path hides the key of a tag, if that is what is secret.
func (m mask) path(path string) string {
	if m.secret[pTags+".*"] && strings.HasPrefix(path, pTags+".") {
		return pTags + ".*"
	}
	return path
}

func (m mask) changes(changes []diff.Change) (shown []diff.Change) {
	for _, c := range changes {
		if path := m.path(c.Path); m.secret[path] {
			c = distinct(diff.Change{Path: path, Before: m.old.shown.Values[path], After: m.new.shown.Values[path]})
		}
		shown = append(shown, c)
	}
	return shown
}

// distinct tells two values of one secret apart.
func distinct(c diff.Change) diff.Change {
	if c.Before == c.After {
		c.After += " (changed)"
	}
	return c
}

func (m mask) findings(findings, blind []diff.Finding) (shown []diff.Finding) {
	safe, wording := map[diff.Finding]bool{}, map[diff.Finding]string{}
	for _, f := range blind {
		safe[f], wording[diff.Finding{Code: f.Code, Path: f.Path}] = true, f.Message
	}
	for _, f := range findings {
		if !safe[f] {
			f.Path = m.path(f.Path)
			// The other decision does not know a secret leaf, so what it says of one is not what is true of it.
			other := wording[diff.Finding{Code: f.Code, Path: f.Path}]
			if m.secret[f.Path] && f.Code == diff.NotChecked || f.Code == diff.Afterwards {
				other = ""
			}
			f.Message = cmp.Or(other, hidden)
		}
		shown = append(shown, f)
	}
	return shown
}
