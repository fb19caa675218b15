package diff

import (
	"maps"
	"slices"
	"strings"

	"github.com/cfn-eks/cfn-eks/diff/leaf"
)

// planner holds one decision in the making.
type planner struct {
	Input
	plan     Plan
	from     *Live  // the resource that the steps start from; all defaults when creating
	live     Values // from.Values
	want     Values // live with the goal laid over it
	creating bool
	unsure   bool     // the verdict hangs on an unknown value
	needed   []string // the confirmations that this plan calls for
}

// Decide plans a Create or an Update. If the plan lists Needs, it is provisional.
func Decide(in Input) Plan {
	p := &planner{Input: in}
	p.reportFaults()
	switch {
	case in.New.schema == profileSchema:
		p.decideProfile()
	case in.Name == "":
		p.create(Create)
	case in.Direction == Rollback:
		p.rollBack()
	default:
		p.goForward()
	}
	return p.finish()
}

// Removal plans the deletion of a resource.
func Removal(resource Resource) Plan {
	if resource == Profile {
		return Plan{Verdict: Delete, Steps: []Step{{Type: DeleteProfile}}}
	}
	return Plan{Verdict: Delete, Steps: []Step{{Type: DeleteCluster}}}
}

func (p *planner) refuse(code Code, path, format string, args ...any) {
	addFinding(&p.plan.Problems, code, path, format, args...)
}

func (p *planner) note(code Code, path, format string, args ...any) {
	addFinding(&p.plan.Notes, code, path, format, args...)
}

// have reports whether a lookup has its answer. If not, it notes what goes unchecked.
func (p *planner) have(lookup Lookup, path, what string) bool {
	failure, tried := p.Facts.Tried[lookup]
	switch {
	case !tried:
		if !slices.Contains(p.plan.Needs, lookup) {
			p.plan.Needs = append(p.plan.Needs, lookup)
		}
		p.note(NotChecked, path, "%s", what)
	case failure != "":
		p.note(NotChecked, path, "%s (%s)", what, failure)
	}
	return tried && failure == ""
}

func (p *planner) reportFaults() {
	for _, f := range p.New.faults {
		if p.Direction == Rollback || slices.Contains(p.Old.faults, f) {
			p.note(Warning, f.Path, "ignored: %s", f.Message)
		} else {
			p.refuse(f.Code, f.Path, "%s", f.Message)
		}
	}
	if p.New.lostZero {
		p.note(Note, pVersion, "read as %s, since YAML drops the zero of a number: put it in quotes", p.New.Values[pVersion])
	}
}

func (p *planner) goForward() {
	if p.Live != nil {
		p.aim(p.Old, p.Live)
	}
	p.plan.Causes = p.replacementCauses()
	if len(p.plan.Causes) > 0 {
		p.replace()
		return
	}
	p.checkAll()
	p.queue()
}

func (p *planner) checkAll() {
	p.checkBlankCidrs()
	for _, r := range rules {
		p.check(r)
		for _, f := range r.fields {
			if p.dormant(f) {
				p.note(Note, f.path, "takes effect when what it belongs to is turned on")
			}
		}
	}
}

// changed reports whether this request touches a leaf.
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

// aim sets the goal: each touched leaf goes to its declared value, or back to its default.
func (p *planner) aim(old Props, from *Live) {
	p.from, p.live = from, from.Values
	goal := Goal{Set: Values{}}
	reconcile := p.Direction != Rollback && p.changed(old, pReconcile)
	touched := func(path string) bool {
		_, declared := p.New.Values[path]
		return p.changed(old, path) || reconcile && declared && !p.New.broken(path)
	}
	for _, path := range leaf.SortedSet(slices.Concat(tagPaths(old.Values), tagPaths(p.New.Values))) {
		if value, declared := p.New.Values[path]; touched(path) && declared {
			goal.Set[path] = value
		} else if touched(path) {
			goal.Untag = append(goal.Untag, path)
		}
	}
	if !p.New.broken(pIngress) && (p.New.Values[pIngress] != "" && !p.New.unknown[pIngress] || touched(pIngress)) {
		goal.Set[pIngress] = p.New.Values[pIngress]
	}
	p.plan.Goal, p.want = goal, goal.over(p.live)
	if p.New.schema == profileSchema {
		return
	}
	// Versions come last in the table, and the defaults of components depend on them.
	for _, r := range slices.Backward(rules) {
		for _, f := range r.fields {
			if touched(f.path) || p.comesIntoForce(r, f) {
				p.aimAt(r, f)
			}
		}
	}
}

// A leaf that starts to mean something travels as declared: public CIDRs, Auto Mode's pools.
func (p *planner) comesIntoForce(r *rule, f field) bool {
	// The step that a rollback undoes may still be running, and not show yet.
	wasOff := !f.active(p.live) || p.Facts.Applied[r.typ] > 0 && !f.active(Assume(p.Old, "").Values)
	if !wasOff || !f.active(p.want) || p.New.broken(f.path) {
		return false
	}
	// Undeclared, a sparse leaf is EKS's to choose, and a rollback has no cause to discard a list.
	return p.New.Values[f.path] != "" || !f.sparse && p.Direction != Rollback
}

func (p *planner) aimAt(r *rule, f field) {
	value, declared := p.New.Values[f.path]
	switch {
	case declared:
	case f.path == pVersion:
		return // there is no default version to go to
	case f.path == pCidrs:
		value = p.from.openCidrs()
	case r.typ == Components:
		value = p.componentDefault(f)
		if value == "" {
			return
		}
	default:
		value = f.def
	}
	p.plan.Goal.Set[f.path], p.want[f.path] = value, value
}

// aims reports whether the goal gives the rule anything to watch.
func (p *planner) aims(r *rule) bool {
	goal := p.plan.Goal
	has := func(path string) bool { _, ok := goal.Set[path]; return ok }
	switch r.typ {
	case Untag:
		return len(goal.Untag) > 0
	case Tag:
		return len(tagPaths(goal.Set)) > 0
	case AddIngress, RevokeIngress:
		return has(pIngress)
	}
	return slices.ContainsFunc(r.fields, func(f field) bool { return has(f.path) })
}

// dormant reports whether the goal sets a leaf that has no effect as things stand.
func (p *planner) dormant(f field) bool {
	return p.New.Values[f.path] != "" && p.plan.Goal.Set[f.path] != "" && !f.active(p.want)
}

func (p *planner) unknown(path string) bool { return p.New.unknown[path] || p.from.unknown[path] }

// check runs a rule's check if the rule has work to do and its values are known.
func (p *planner) check(r *rule) {
	changes := r.changes(p.live, p.want)
	// A leaf that means nothing yet changes nothing, and may still be wrong.
	idle := len(r.fields) > 0 && len(changes) == 0 && !slices.ContainsFunc(r.fields, p.dormant)
	if r.check == nil || !p.creating && (!p.aims(r) || idle) {
		return
	}
	for _, c := range changes {
		if p.unknown(c.Path) {
			p.note(NotChecked, c.Path, "the value is not known before the deployment")
			p.unsure = p.unsure || !p.creating && (r.oneWay || r.typ == AutoMode || c.Path == pSubnets)
			return
		}
	}
	r.check(p)
}

// queue orders the goal's rules: as in the table, but each after those that it needs.
func (p *planner) queue() {
	goal := &p.plan.Goal
	waiting := slices.DeleteFunc(slices.Clone(rules), func(r *rule) bool { return !p.aims(r) })
	for len(waiting) > 0 {
		i := slices.IndexFunc(waiting, func(r *rule) bool {
			return r.after == nil || !slices.ContainsFunc(r.after(p), func(t Type) bool { return slices.Contains(waiting, t.rule()) })
		})
		goal.Order = append(goal.Order, waiting[i].typ)
		waiting = slices.Delete(waiting, i, i+1)
	}
}

func (p *planner) finish() Plan {
	plan := &p.plan
	if p.from != nil && !p.creating {
		plan.Steps = plan.Goal.Steps(p.from)
		p.noteDrift()
	}
	p.settleConfirmations()
	switch {
	case len(plan.Problems) > 0:
		plan.Verdict, plan.Steps, plan.Goal = Refused, nil, Goal{}
	case plan.Verdict != "":
	case p.unsure:
		plan.Verdict = Undecided
		plan.MayReplace = p.New.Replaces(p.Name)
	case len(plan.Steps) > 0:
		plan.Verdict = InPlace
	default:
		plan.Verdict = NoChange
	}
	if limit := p.New.Timeout(); plan.Verdict == InPlace && plan.Typical() > limit {
		p.note(Warning, "", "these steps typically take %.0f minutes and CloudFormation waits %.0f: split the change over several deployments",
			plan.Typical().Minutes(), limit.Minutes())
	}
	return *plan
}

// noteDrift lists the leaves that differ from the template and that this request leaves alone.
func (p *planner) noteDrift() {
	declared := Assume(p.New, p.Name)
	for _, path := range slices.Sorted(maps.Keys(declared.Values)) {
		_, aimed := p.plan.Goal.Set[path]
		value := declared.Values[path]
		if path == pCidrs && p.New.Values[path] == "" {
			value = p.from.openCidrs()
		}
		known := under(path, "Config") && !writeOnly(path) && !declared.unknown[path] && !p.unknown(path) &&
			!p.New.broken(path) && p.New.schema.fields[path].active(p.want) && (path != pKey || !strings.Contains(value, "alias/"))
		if !aimed && known && value != p.live[path] && !p.changed(p.Old, path) {
			p.plan.Drift = append(p.plan.Drift, Change{path, value, p.live[path]})
		}
	}
}
