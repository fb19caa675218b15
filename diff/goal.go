package diff

import (
	"maps"
	"slices"
)

// Goal is a decision in the form that the polls follow. It is part of a waiter's state.
type Goal struct {
	Set          Values   `json:"set,omitempty"`   // the leaves to bring to these values
	Untag        []string `json:"untag,omitempty"` // paths of the tags to remove
	Order        []Type   `json:"order,omitempty"`
	Force        []Type   `json:"force,omitempty"` // sent even if the cluster reads right, since the read may be stale
	Downgrade    bool     `json:"downgrade,omitempty"`
	ForceUpgrade bool     `json:"forceUpgrade,omitempty"`
}

// UsesHistory reports whether any step could show up in EKS's update history.
func (g Goal) UsesHistory() bool {
	return slices.ContainsFunc(g.Order, func(t Type) bool { return !t.Immediate() })
}

// Steps derives what remains to be done, in order. A goal that a later version made may hold a type that this one cannot run.
func (g Goal) Steps(live *Live) (steps []Step, err error) {
	want := g.over(live.Values)
	for _, t := range g.Order {
		if !t.Known() {
			return nil, unknownType(t)
		}
		steps = append(steps, t.rule().plan(g, live, want)...)
	}
	return steps, nil
}

// among lists path if the goal sets it.
func (g Goal) among(path string) []string {
	if _, ok := g.Set[path]; ok {
		return []string{path}
	}
	return nil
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

// buildGoal sets the goal: each touched leaf goes to its declared value, or back to its default.
func (p *planner) buildGoal(base Props, from *Live) {
	p.base, p.from, p.live, p.want = base, from, from.Values, maps.Clone(from.Values)
	p.plan.Goal = Goal{Set: Values{}}
	// Versions come last in the table, and the defaults of components depend on them.
	for _, r := range slices.Backward(p.New.schema.rules) {
		for _, f := range r.fields {
			if p.touched(f.path) || p.becomesActive(r, f) {
				p.setTarget(f)
			}
		}
		if r.target != nil {
			r.target(p)
		}
	}
}

// changed reports whether the properties differ at a leaf.
func (p *planner) changed(old Props, path string) bool {
	before, had := old.Values[path]
	after, has := p.New.Values[path]
	switch {
	case p.New.broken(path):
		return false
	case old.broken(path):
		return has || had || slices.ContainsFunc(old.faults, func(f fault) bool { return f.Path == path })
	}
	return had != has || before != after
}

// touched reports whether this request sets a leaf.
func (p *planner) touched(path string) bool {
	_, declared := p.New.Values[path]
	retried := declared && p.retrying()
	return p.edited(path) || !p.New.broken(path) && (p.reconciles(path) || retried || p.changedUnseen(path))
}

// reconciles reports whether a change of Reconcile sets a leaf again. A rollback takes that back where it knows what was found.
func (p *planner) reconciles(path string) bool {
	_, declared := p.New.Values[path]
	_, found := p.found(path)
	return declared && p.edited(pReconcile) && (p.Direction != Rollback || found)
}

// found is the value that a rollback returns a leaf to, if EKS's history shows it. Otherwise the old template stands for it.
func (p *planner) found(path string) (string, bool) {
	value, shown := p.Deployment.History.found[path]
	return value, shown && p.Direction == Rollback
}

// becomesActive reports whether a leaf starts to mean something, and so travels as declared: public CIDRs, Auto Mode's pools.
func (p *planner) becomesActive(r *rule, f field) bool {
	beingTurnedOff := p.Direction == Rollback && p.Deployment.History.stands(r) && !f.active(p.deployed())
	if wasOff := !f.active(p.live) || beingTurnedOff; !wasOff || !f.active(p.want) || p.New.broken(f.path) {
		return false
	}
	// Undeclared, a sparse leaf is EKS's to choose, and a rollback has no cause to discard a list.
	return p.New.Values[f.path] != "" || !f.sparse && p.Direction != Rollback
}

func (p *planner) setTarget(f field) {
	value, declared := p.New.Values[f.path]
	switch found, shown := p.found(f.path); {
	case shown:
		p.set(f.path, found)
	case declared:
		p.set(f.path, value)
	case f.removed == nil:
		p.set(f.path, f.def)
	default:
		if value = f.removed(p, f); value != "" {
			p.set(f.path, value)
		}
	}
}

func (p *planner) set(path, value string) { p.plan.Goal.Set[path], p.want[path] = value, value }

// inGoal reports whether the goal gives the rule anything to watch.
func (p *planner) inGoal(r *rule) bool { return len(r.leavesIn(p.plan.Goal)) > 0 }

// setButInactive reports whether the goal sets a leaf that has no effect as things stand.
func (p *planner) setButInactive(f field) bool {
	return p.New.Values[f.path] != "" && p.plan.Goal.Set[f.path] != "" && !f.active(p.want)
}
