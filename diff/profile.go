package diff

import "github.com/cfn-eks/cfn-eks/diff/leaf"

const (
	pClusterName    = "Config.clusterName"
	pProfileName    = "Config.fargateProfileName"
	pPodRole        = "Config.podExecutionRoleArn"
	pSelectors      = "Config.selectors"
	pProfileSubnets = "Config.subnets"
)

// Only a profile's tags can change in place.
var profileFields = []field{
	{path: pClusterName, kind: leaf.Text},
	{path: pProfileName, kind: leaf.Name(100)},
	{path: pPodRole, kind: leaf.Text},
	{path: pSelectors, kind: leaf.Selectors},
	{path: pProfileSubnets, kind: leaf.Set(leaf.Text)},
}

// Matches reports whether a live profile has the settings that p declares, tags aside.
func (p Props) Matches(live *Live) bool {
	for _, path := range []string{pPodRole, pSelectors, pProfileSubnets} {
		if value := p.Values[path]; value != "" && value != live.Values[path] {
			return false
		}
	}
	return true
}

func (p *planner) decideProfile() {
	moved := p.Name != "" && p.Old.ClusterName() != p.New.ClusterName()
	switch {
	case p.Name == "":
		p.createProfile(Create)
	case p.Live == nil && p.Direction == Rollback && !moved:
		p.note(Warning, "", "profile %s is gone, so there is nothing to undo", p.Name)
	case p.Live == nil && moved:
		p.plan.Causes = []Change{{pClusterName, p.Old.ClusterName(), p.New.ClusterName()}}
		p.replaceProfile()
	case p.Live == nil:
		p.plan.Causes = []Change{{pProfileName, p.Name + " (gone)", p.New.Name()}}
		p.createProfile(Replace)
	default:
		p.buildGoal(p.Old, p.Live)
		p.plan.Causes = p.profileCauses()
		if len(p.plan.Causes) > 0 {
			p.replaceProfile()
			break
		}
		p.check(Tag.rule())
		p.queue()
	}
	if p.Direction == Rollback && p.keepProblems() {
		p.plan, p.from = Plan{Notes: p.plan.Notes, Needs: p.plan.Needs}, nil
	}
}

func (p *planner) profileCauses() (causes []Change) {
	for _, f := range profileFields {
		c := Change{f.path, p.live[f.path], p.New.Values[f.path]}
		switch {
		case !p.compares(f.path), c.Before == c.After:
		case f.path == pProfileName && c.After == "":
		case f.path == pProfileSubnets && c.After == "" && c.Before != p.Old.Values[f.path]: // the old list was never applied
		case p.unknown(f.path) && !plainlyDiffers(c):
			p.dependsOnUnknown = true
			p.note(NotChecked, f.path, "whether %s differs from %s, which would need a new profile", Shown(c.After), Shown(c.Before))
		default:
			causes = append(causes, c)
		}
	}
	return causes
}

func (p *planner) replaceProfile() {
	if p.New.Name() == p.Name {
		p.refuse(NameTaken, pProfileName, "changing %s needs a new profile, which cannot keep the name %s: change or remove the name as well",
			Short(p.plan.Causes[0].Path), p.Name)
	}
	p.createProfile(Replace)
	p.plan.Steps = append(p.plan.Steps, Step{ID: StepID{DeleteProfile, p.Name}})
}

func (p *planner) createProfile(verdict Verdict) {
	p.creating, p.plan.Verdict = true, verdict
	p.buildGoal(Props{}, newLive(p.New.schema, Values{}))
	p.require(pClusterName, pPodRole, pSelectors)
	p.check(Tag.rule())
	switch name := p.New.Name(); {
	case name == "" || name == p.Name || p.unknown(pProfileName):
	case p.have(NameInUse, pProfileName, "whether the name is free") && p.Facts.NameInUse != nil:
		// A rollback may go back to the profile that was replaced. Any other, a later cleanup would delete from under this resource.
		if p.Direction != Rollback || !p.New.Matches(p.Facts.NameInUse) {
			p.refuse(NameTaken, pProfileName, "%s", Taken(Profile, name))
		}
	}
	p.queue()
	p.plan.Steps = []Step{p.New.Creation()}
}
