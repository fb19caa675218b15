package diff

import (
	"cmp"
	"slices"
)

// rollBack plans the undo. Whatever would refuse a forward request is kept instead.
func (p *planner) rollBack() {
	if p.Live == nil {
		p.note(Warning, "", "cluster %s is gone, so there is nothing to undo", p.Name)
		return
	}
	p.buildGoal(p.Old, p.Live)
	for _, c := range p.replacementCauses() {
		if !writeOnly(c.Path) {
			p.note(Kept, c.Path, "stays %s: a rollback never replaces a cluster", Shown(c.Before))
		}
	}
	p.keepOneWay()
	keepIngress := p.keepHarmful()
	for p.keepRefused() {
	}
	p.queue()

	goal := &p.plan.Goal
	if keepIngress {
		goal.Order = slices.DeleteFunc(goal.Order, func(t Type) bool { return t == RevokeIngress })
	}
	for _, t := range goal.Order {
		// An even count is an update and its undo, as after continue-update-rollback.
		if p.Facts.Applied[t]%2 == 1 {
			goal.Force = append(goal.Force, t)
		}
	}
}

// keep takes a rule out of the goal.
func (p *planner) keep(r *rule) {
	for _, path := range r.leavesIn(p.plan.Goal) {
		delete(p.plan.Goal.Set, path)
	}
	for _, f := range r.fields {
		p.want[f.path] = p.live[f.path]
	}
}

func (p *planner) keepOneWay() {
	for _, r := range rules {
		if !r.oneWay || !p.inGoal(r) {
			continue
		}
		// A step that still runs does not show yet, and later checks must reckon with it.
		path := r.fields[0].path
		applied := p.Facts.Applied[r.typ] > 0 || r.typ == Upgrade && p.Facts.Applied[Downgrade] > 0
		kept := p.live[path]
		if applied && kept == p.want[path] {
			kept = cmp.Or(p.Old.Values[path], kept)
		}
		if kept != p.want[path] {
			p.note(Kept, path, "stays %s: this cannot be undone", Shown(kept))
			if path == pKey {
				p.note(Warning, path, "the cluster needs this key for good: if the rollback schedules its deletion, cancel that and enable the key")
			}
		}
		p.keep(r)
		p.want[path] = kept
	}
}

// keepHarmful holds back a harmful undo unless this deployment made the change that it undoes.
func (p *planner) keepHarmful() (endpointKept bool) {
	for _, r := range rules {
		if r.harm == nil || !p.inGoal(r) || p.Facts.Applied[r.typ] > 0 {
			continue
		}
		changes := r.changes(p.live, p.want)
		if len(changes) == 0 {
			p.keep(r)
		} else if harm := r.harm(p.live, p.want); harm != "" {
			p.note(Kept, changes[0].Path, "stays %s: undoing it would %s, and the update history does not show that this deployment changed it",
				Shown(changes[0].Before), harm)
			p.keep(r)
			endpointKept = endpointKept || r.typ == Endpoint
		}
	}
	return endpointKept
}

// keepRefused drops the first rule that fails its check, which may rule out others in turn.
func (p *planner) keepRefused() (again bool) {
	p.keepProblems()
	for _, r := range rules {
		p.check(r)
		if p.keepProblems() {
			p.keep(r)
			return true
		}
	}
	return false
}

func (p *planner) keepProblems() (found bool) {
	for _, f := range p.plan.Problems {
		p.note(Kept, f.Path, "not undone: %s", f.Message)
	}
	found, p.plan.Problems = len(p.plan.Problems) > 0, nil
	return found
}
