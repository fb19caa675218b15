package diff

import "slices"

// Deployment is what a request knows of the deployment that it is part of.
type Deployment struct {
	// Resumed is set if an attempt has failed and was left in place. The request's old properties
	// may then be that attempt's or the last good ones, so they do not tell what has happened.
	Resumed bool
	// Attempts has the properties of the earlier attempts that were not refused, as far as the stack's events show them.
	Attempts     []Props
	SomeNotShown bool
	// ChangedNothing is set if every attempt was refused.
	ChangedNothing bool

	History History // read for a rollback, and if Resumed
}

// retrying reports whether this is a forward request after a failed attempt.
func (p *planner) retrying() bool { return p.Deployment.Resumed && p.Direction != Rollback }

// earlier lists the properties that the resource may have been moved towards before this request.
func (p *planner) earlier() []Props {
	if p.creating {
		return []Props{p.base}
	}
	return append([]Props{p.base}, p.Deployment.Attempts...)
}

// edited reports whether the new properties differ at a leaf from any earlier ones.
func (p *planner) edited(path string) bool {
	return slices.ContainsFunc(p.earlier(), func(old Props) bool { return p.changed(old, path) })
}

// changedUnseen reports whether an attempt whose properties are not known may have changed a leaf.
func (p *planner) changedUnseen(path string) bool {
	r := p.New.schema.ruleOf[path]
	return !p.creating && p.Deployment.SomeNotShown && r != nil && p.Deployment.History.mayHaveChanged(r, path)
}

// checkRetry holds back the part of a retry's wider comparison that nobody asked for.
func (p *planner) checkRetry() {
	for _, r := range rules {
		for _, f := range r.fields {
			asked := p.edited(f.path) || p.reconciles(f.path)
			if r.oneWay && p.inGoal(r) && r.behind(p.live[f.path], p.want[f.path]) {
				p.leaveAhead(r, asked)
			} else if !asked && !p.changedUnseen(f.path) && f.loosened(p.live, p.want) {
				p.refuse(Illegal, f.path, "the cluster has %s, which no attempt of this deployment set, and %s would loosen it: "+
					"declare the cluster's value, or change Reconcile to apply yours", Shown(p.live[f.path]), Shown(p.want[f.path]))
			}
		}
	}
}

// leaveAhead leaves a one-way leaf that an earlier attempt, or someone else, has moved past its declared value.
func (p *planner) leaveAhead(r *rule, asked bool) {
	path := r.fields[0].path
	downgrades := r.typ == Upgrade && p.New.confirms(confirmDowngrade, p.live[path])
	if downgrades || asked && !p.Deployment.History.updated(r) {
		return
	}
	p.note(Kept, path, "stays %s: this cannot be undone", Shown(p.live[path]))
	p.keep(r)
	p.plan.Goal.Downgrade = p.plan.Goal.Downgrade && r.typ != Upgrade
}
