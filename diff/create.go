package diff

import (
	"cmp"
	"fmt"
	"slices"
)

// create plans a new cluster, as a change from empty properties.
func (p *planner) create(verdict Verdict) {
	p.creating, p.plan.Verdict = true, verdict
	p.buildGoal(Props{}, newLive(p.New.schema, Values{}))
	for _, f := range createOnly {
		p.want[f.path] = cmp.Or(p.New.Values[f.path], f.def)
	}
	p.checkDropped()
	p.require(pRole, pSubnets)
	p.checkAll()
	switch name := p.New.Name(); {
	case name == "" || name == p.Name || p.unknown(pName):
	case slices.ContainsFunc(p.Facts.Dropped, func(d Dropped) bool { return d.Name == name }): // checkDropped has the better advice
	case p.have(NameInUse, pName, "whether the name is free") && p.Facts.NameInUse != nil:
		p.refuse(NameTaken, pName, "%s", Taken(Cluster, name))
	}
	if p.want[pFamily] == "ipv6" && p.want[pServiceCidr] != "" {
		p.refuse(Illegal, pServiceCidr, "an ipv6 cluster takes no IPv4 service range: remove it")
	}
	p.queue()
	made := Assume(p.New, "")
	made.Ingress = nil
	p.plan.Steps = append([]Step{p.New.Creation()}, p.steps(made)...)
}

// checkDropped refuses a Create that is most likely an existing cluster under a new logical id.
func (p *planner) checkDropped() {
	restore := "restore the logical id %s"
	if p.FromCDK {
		restore = "give the construct its old id and scope again, or pin the logical id %s with overrideLogicalId"
	}
	for _, d := range p.Facts.Dropped {
		sameName := d.Name == p.New.Name()
		if sameName || !p.confirmed(confirmReplace, d.Name) {
			code := map[bool]Code{true: NameTaken, false: NeedsConfirm}[sameName]
			p.refuse(code, "", restore+": the new template lacks it, so CloudFormation would make a new, empty cluster "+
				"and then delete %s with all that runs on it", d.LogicalID, d.Name)
		}
	}
}

// Taken words a name that something else has. It never advises deleting that, which may be the user's own under another logical id.
func Taken(kind Resource, name string) string {
	return fmt.Sprintf("a %s named %s exists already and this request did not make it: "+
		"if its resource was renamed or moved, restore the old logical id, and otherwise choose another name", kind, name)
}

// require refuses a new resource that lacks a leaf, or has one that cannot be read.
func (p *planner) require(paths ...string) {
	for _, f := range p.New.faults {
		if f.Code == Invalid {
			p.refuse(f.Code, f.Path, "%s", f.Message)
		}
	}
	for _, path := range paths {
		if p.New.Values[path] == "" && !p.New.broken(path) {
			p.refuse(Invalid, path, "is required")
		}
	}
}
