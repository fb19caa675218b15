package diff

import (
	"cmp"
	"slices"
)

// rollBack plans the undo of what the deployment did. It makes the checks of a forward
// request, and where one would refuse, the setting stays as it is.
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
	if p.Deployment.History.Unreadable {
		p.keepHarmful()
	} else {
		p.keepUntouched()
	}
	for p.keepRefused() {
	}
	p.queue()
	p.orderUndos()
}

// deployed is the cluster as the deployment declared it. A step that still runs is heading there, and does not show yet.
func (p *planner) deployed() Values { return Assume(p.Old, "").Values }

// keep takes a rule out of the goal.
func (p *planner) keep(r *rule) {
	for _, path := range r.leavesIn(p.plan.Goal) {
		p.keepLeaf(path)
	}
}

func (p *planner) keepLeaf(path string) {
	delete(p.plan.Goal.Set, path)
	if value, ok := p.live[path]; ok {
		p.want[path] = value
	} else {
		delete(p.want, path)
	}
}

func (p *planner) keepOneWay() {
	for _, r := range rules {
		if !r.oneWay || !p.inGoal(r) {
			continue
		}
		// Later checks must reckon with a step that still runs.
		path := r.fields[0].path
		kept := p.live[path]
		if p.Deployment.History.stands(r) && kept == p.want[path] {
			kept = cmp.Or(p.Old.Values[path], kept)
		}
		if kept != p.want[path] {
			p.note(Kept, path, "stays %s: this cannot be undone", Shown(kept))
			if path == pKey {
				p.note(Warning, path, "the cluster needs this key for good: never delete or disable it")
			}
		}
		p.keep(r)
		p.want[path] = kept
	}
}

// keepUntouched holds back the undo of each type that the deployment has not updated.
func (p *planner) keepUntouched() {
	for _, r := range rules {
		if r.immediate || !p.inGoal(r) || p.Deployment.History.updated(r) {
			continue
		}
		for _, c := range r.changes(p.live, p.want) {
			p.note(Kept, c.Path, "stays %s: the update history does not show that this deployment changed it", Shown(c.Before))
		}
		p.keep(r)
	}
}

// keepHarmful holds back what could do harm, for a rollback that cannot tell what its deployment did.
func (p *planner) keepHarmful() {
	const why = "stays %s: undoing it would %s, and the update history is unreadable"
	deployed := p.deployed()
	for _, r := range rules {
		if r.harm != nil && p.inGoal(r) {
			if harm := cmp.Or(r.harm(p.live, p.want), r.harm(deployed, p.want)); harm != "" {
				p.note(Kept, r.fields[0].path, why, Shown(p.live[r.fields[0].path]), harm)
				p.keep(r)
			}
		}
		for _, f := range r.fields {
			if _, set := p.plan.Goal.Set[f.path]; set && (f.loosened(p.live, p.want) || f.loosened(deployed, p.want)) {
				p.note(Kept, f.path, why, Shown(p.live[f.path]), "loosen the cluster")
				p.keepLeaf(f.path)
			}
		}
	}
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

// orderUndos first undoes what had loosened the cluster, and marks the undos that are sent whatever the cluster reads.
func (p *planner) orderUndos() {
	goal, deployed := &p.plan.Goal, p.deployed()
	rank := func(t Type) int {
		tightens := func(f field) bool { return f.loosened(p.want, p.live) || f.loosened(p.want, deployed) }
		switch {
		case t.Immediate() && t != RevokeIngress:
			return 0
		case slices.ContainsFunc(t.rule().fields, tightens):
			return 1
		}
		return 2
	}
	slices.SortStableFunc(goal.Order, func(a, b Type) int { return rank(a) - rank(b) })
	if p.staysPrivate() {
		goal.Order = slices.DeleteFunc(goal.Order, func(t Type) bool { return t == RevokeIngress })
	}
	for _, t := range goal.Order {
		if !t.Immediate() && p.Deployment.History.stands(t.rule()) {
			goal.Force = append(goal.Force, t)
		}
	}
}
