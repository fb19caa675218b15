package preview

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/template"
)

// newEntry takes a plan that is fit to print. Either resource may be nil.
func (c *comparison) newEntry(old, updated *template.Resource, plan diff.Plan) *Entry {
	source := cmp.Or(updated, old)
	e := &Entry{
		Resource: source.Path(), Construct: source.Construct, Kind: kindOf(source), Handler: c.handlerOf(source, c.after),
		Verdict: plan.Verdict, MayDestroy: plan.MayReplace, Confirm: plan.Confirm, ConfirmIn: plan.ConfirmIn, Deployments: plan.Deployments,
		TypicalSeconds: int(plan.Typical().Seconds()), LimitSeconds: int(c.declaration(source).props.Timeout().Seconds()),
		old: old, updated: updated,
	}
	if old != nil {
		e.Kind, e.Name = cmp.Or(kindOf(old), e.Kind), strings.TrimPrefix(c.nameOf(old).shown, unnamed)
	}
	if isNative(source) {
		e.Handler = NativeHandler
	}
	for _, s := range plan.Steps {
		e.Steps = append(e.Steps, Step{s.ID.String(), s.Call(), s.ID.Type.OneWay(), int(s.Typical().Seconds()), s.Changes, s.ID.Type})
	}
	e.setCauses(plan.Causes)
	for _, f := range plan.Problems {
		e.Problems = append(e.Problems, Finding{f, e.place(f.Path)})
	}
	for _, f := range plan.Notes {
		e.note(f.Code, f.Path, f.Message)
	}
	for _, d := range plan.Drift {
		e.Drift = append(e.Drift, Drift{d.Path, d.Before, d.After})
	}
	if old != nil && c.nameOf(old).assumed {
		e.AssumedName = c.nameOf(old).actual
		e.note(diff.NotChecked, pConfirm, "whether the cluster's name is", e.Name)
	}
	if strings.Contains(e.Confirm, unnamed) {
		e.note(diff.Note, "", "the cluster's name was generated: `cfn-eks plan --stack` fills it in")
	}
	return e
}

func (e *Entry) setCauses(causes []diff.Change) {
	e.Causes = nil
	for _, c := range causes {
		e.Causes = append(e.Causes, Change{c, e.place(c.Path)})
	}
}

// restart drops what cfn-eks would have done, for a request that another handler gets.
func (e *Entry) restart(verdict diff.Verdict, causes []diff.Change) {
	e.Verdict, e.Steps, e.TypicalSeconds, e.Problems, e.Notes, e.Hazards = verdict, nil, 0, nil, nil, nil
	e.Confirm, e.ConfirmIn, e.Deployments = "", "", nil
	e.setCauses(causes)
}

// isListed leaves out a cluster that is not ours to plan, or not being deployed, unless it is at stake.
func (e *Entry) isListed() bool {
	isBystander := e.Handler == NativeHandler || e.notDeployed
	return !isBystander || e.Verdict != diff.NoChange || len(e.Harms)+len(e.Hazards)+len(e.Notes) > 0
}

// stack is the key of the top-level stack, which is deployed and rolled back as a whole.
func (e *Entry) stack() string { return cmp.Or(e.updated, e.old).Stack.Top().Key() }

func (e *Entry) place(path string) Place { return placeOf(cmp.Or(e.updated, e.old), path) }

func placeOf(r *template.Resource, path string) Place {
	if path == "" {
		return Place{r.Stack.File, r.Line, r.Construct}
	}
	return Place{r.Stack.File, r.LineOf(path), r.Construct}
}

func (e *Entry) finding(code diff.Code, path string, words []string) Finding {
	return Finding{diff.Finding{Code: code, Path: path, Message: strings.Join(words, " ")}, e.place(path)}
}

func (e *Entry) note(code diff.Code, path string, words ...string) {
	e.Notes = append(e.Notes, e.finding(code, path, words))
}

func (e *Entry) hazard(code diff.Code, path string, words ...string) {
	e.Hazards = append(e.Hazards, Hazard{Finding: e.finding(code, path, words)})
}

// refuse adds a problem that cfn-eks's handler is not the one to find.
func (e *Entry) refuse(path string, words ...string) {
	e.Problems = append(e.Problems, e.finding(diff.Illegal, path, words))
	e.RefusedUnasked = true
	e.cancel()
}

// cancel drops what a refused deployment will not come to.
func (e *Entry) cancel() {
	e.Verdict, e.Steps, e.TypicalSeconds, e.Hazards, e.MayDestroy = diff.Refused, nil, 0, nil, false
	e.Notes = slices.DeleteFunc(e.Notes, func(f Finding) bool { return f.Code == diff.Afterwards })
}

func finding(code diff.Code, s *template.Stack, line int, words ...string) Finding {
	return Finding{diff.Finding{Code: code, Message: strings.Join(words, " ")}, Place{File: s.File, Line: line}}
}
