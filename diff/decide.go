package diff

import (
	"maps"
	"slices"
	"strings"
)

// planner holds one decision in the making.
type planner struct {
	Input
	plan             Plan
	base             Props  // the properties that New is compared with; empty when creating
	from             *Live  // the resource that the steps start from; all defaults when creating
	live             Values // from.Values
	want             Values // live with the goal laid over it
	creating         bool
	dependsOnUnknown bool     // the verdict hangs on an unknown value
	needed           []string // the confirmations that this plan calls for
}

// Decide plans a Create or an Update. If the plan lists Needs, it is provisional.
func Decide(in Input) Plan {
	p := &planner{Input: in}
	p.reportFaults()
	switch {
	case in.Direction == Rollback && in.Deployment.ChangedNothing:
		p.note(Note, "", "the deployment changed nothing here, so there is nothing to undo")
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
		return Plan{Verdict: Delete, Steps: []Step{NewStep(DeleteProfile, "")}}
	}
	return Plan{Verdict: Delete, Steps: []Step{NewStep(DeleteCluster, "")}}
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
	old := map[fault]bool{}
	for _, f := range p.Old.faults {
		old[f] = true
	}
	for _, f := range p.New.faults {
		if p.Direction == Rollback || old[f] && !p.retrying() {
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
	if p.movesAccount() {
		return
	}
	if p.Live != nil {
		p.buildGoal(p.Old, p.Live)
	}
	p.plan.Causes = p.replacementCauses()
	if len(p.plan.Causes) > 0 {
		p.replace()
		return
	}
	if p.retrying() {
		p.checkRetry()
	}
	p.checkAll()
	p.queue()
}

func (p *planner) checkAll() {
	p.checkBlanks()
	for _, r := range rules {
		p.check(r)
		for _, f := range r.fields {
			if p.setButInactive(f) {
				p.note(Note, f.path, "takes effect when what it belongs to is turned on")
			}
		}
	}
}

func (p *planner) unknown(path string) bool { return p.New.unknown[path] || p.from.unknown[path] }

// check runs a rule's check if the rule has work to do and its values are known.
func (p *planner) check(r *rule) {
	changes := r.changes(p.live, p.want)
	// A leaf that means nothing yet changes nothing, and may still be wrong.
	idle := len(r.fields) > 0 && len(changes) == 0 && !slices.ContainsFunc(r.fields, p.setButInactive)
	hasWork := p.creating || p.inGoal(r) && !idle
	if r.check == nil || !hasWork {
		return
	}
	for _, c := range changes {
		if p.unknown(c.Path) {
			p.note(NotChecked, c.Path, "the value is not known before the deployment")
			p.dependsOnUnknown = p.dependsOnUnknown || !p.creating && (r.oneWay || p.New.schema.fields[c.Path].decisive)
			return
		}
	}
	r.check(p)
}

// queue orders the goal's rules: as in the table, but each after those that it needs.
func (p *planner) queue() {
	goal := &p.plan.Goal
	waiting := slices.DeleteFunc(slices.Clone(rules), func(r *rule) bool { return !p.inGoal(r) })
	for len(waiting) > 0 {
		i := slices.IndexFunc(waiting, func(r *rule) bool {
			return r.after == nil || !slices.ContainsFunc(r.after(p), func(t Type) bool { return slices.Contains(waiting, t.rule()) })
		})
		if i < 0 {
			p.refuse(Illegal, "", "EKS's ordering rules contradict each other at %s: split the change", waiting[0].typ)
			return
		}
		goal.Order = append(goal.Order, waiting[i].typ)
		waiting = slices.Delete(waiting, i, i+1)
	}
}

func (p *planner) steps(from *Live) []Step {
	steps, _ := p.plan.Goal.Steps(from) // the order comes from the table, so every type is known
	return steps
}

func (p *planner) finish() Plan {
	plan := &p.plan
	if p.from != nil && !p.creating {
		plan.Steps = p.steps(p.from)
		p.noteDrift()
	}
	p.settleConfirmations()
	plan.Problems, plan.Notes = withoutRepeats(plan.Problems), withoutRepeats(plan.Notes)
	switch {
	case len(plan.Problems) > 0:
		plan.Verdict, plan.Steps, plan.Goal = Refused, nil, Goal{}
		plan.Notes = slices.DeleteFunc(plan.Notes, func(f Finding) bool { return f.Code == Afterwards })
	case plan.Verdict != "":
	case p.dependsOnUnknown:
		plan.Verdict = Undecided
		plan.MayReplace = p.New.Replaces(p.Name)
	case len(plan.Steps) > 0:
		plan.Verdict = InPlace
	default:
		plan.Verdict = NoChange
	}
	if plan.Verdict == InPlace {
		p.noteTooLong()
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
		readable := under(path, "Config") && !writeOnly(path) && !p.New.broken(path)
		known := !declared.unknown[path] && !p.unknown(path)
		mayBeResolved := path == pKey && strings.Contains(value, "alias/")
		compares := readable && known && !mayBeResolved && p.New.schema.fields[path].active(p.want)
		leftAlone := !aimed && !p.changed(p.Old, path)
		if compares && leftAlone && value != p.live[path] {
			p.plan.Drift = append(p.plan.Drift, Change{path, value, p.live[path]})
		}
	}
}
