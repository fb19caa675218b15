package preview

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/diff/leaf"
	"github.com/cfn-eks/cfn-eks/template"
)

// This file tells the planner what the templates know of what runs on a cluster.

const nodegroupType, addonType = "AWS::EKS::Nodegroup", "AWS::EKS::Addon"

// known is a property's text, or nothing if only a deployment can tell it.
func known(r *template.Resource, property string) string {
	text, _ := template.Reveal(r.Property(property)).(string)
	return text
}

// upgrades reports whether a request changes the version of a cluster that exists.
func upgrades(in *diff.Input) bool { return in.Name != "" && in.Old.Version() != in.New.Version() }

// assumeMembers takes the node groups, add-ons and profiles to be those that the old app declares.
func (c *comparison) assumeMembers(old *template.Resource, in *diff.Input) {
	for _, lookup := range []diff.Lookup{diff.Nodegroups, diff.Addons, diff.FargateProfiles} {
		in.Facts.Tried[lookup] = ""
	}
	for _, r := range c.membersOf(old) {
		switch {
		case r.Type == nodegroupType:
			g := diff.Nodegroup{Name: c.memberName(r), Version: known(r, "Version"), AMIType: amiType(r)}
			if r.Property("Version") == nil || follows(r, old) {
				g.Version = diff.NewestNodes(in.Old.Version(), g.AMIType)
			} else if leaf.LostZero(g.Version) {
				g.Version += "0"
			}
			in.Facts.Nodegroups = append(in.Facts.Nodegroups, g)
		case r.Type == addonType:
			in.Facts.Addons = append(in.Facts.Addons, diff.Addon{Name: c.memberName(r), Version: known(r, "AddonVersion")})
		case kindOf(r) == diff.Profile:
			in.Facts.FargateProfiles = append(in.Facts.FargateProfiles, cmp.Or(c.currentName(r), label(r)))
		}
	}
}

// memberName is what EKS calls an old node group or add-on, or else its place in the app.
func (c *comparison) memberName(r *template.Resource) string {
	if id := c.physicalID(r); id != "" && r.Type == nodegroupType {
		return path.Base(id) // it follows the cluster's name
	}
	return cmp.Or(known(r, "NodegroupName"), known(r, "AddonName"), label(r))
}

func follows(group, cluster *template.Resource) bool {
	return plain(group.Property("Version")) == fmt.Sprint(symbol(cluster, "Version", ""))
}

func amiType(group *template.Resource) string {
	hasImage := func(r *template.Resource) bool {
		return template.Field(r.Property("LaunchTemplateData"), "ImageId") != nil
	}
	if slices.ContainsFunc(group.Needs(), hasImage) {
		return "CUSTOM"
	}
	return known(group, "AmiType")
}

// addMemberChanges marks the node groups and add-ons that the new app moves on by itself.
func (c *comparison) addMemberChanges(old *template.Resource, in *diff.Input) {
	groups, addons := map[string]*template.Resource{}, map[string]*template.Resource{}
	for _, was := range c.membersOf(old) {
		switch r := c.after[was.Key()]; {
		case r != nil && r.Type == nodegroupType:
			groups[c.memberName(was)] = r
		case r != nil && r.Type == addonType && known(r, "AddonVersion") != known(was, "AddonVersion"):
			addons[c.memberName(was)] = r
		}
	}
	for i, g := range in.Facts.Nodegroups {
		if r := groups[g.Name]; r != nil {
			g.Follows = follows(r, old) || known(r, "Version") == in.New.Version()
			g.AMIType = cmp.Or(amiType(r), g.AMIType)
			in.Facts.Nodegroups[i] = g
		}
	}
	for i, addon := range in.Facts.Addons {
		if r := addons[addon.Name]; r != nil {
			in.Facts.Addons[i].Next = known(r, "AddonVersion")
		}
	}
}

// hasSecretMember reports whether a secret names a node group, an add-on or a profile, or gives its version.
func (c *comparison) hasSecretMember(old *template.Resource) bool {
	return slices.ContainsFunc(c.membersOf(old), func(was *template.Resource) bool {
		return HasSecretIdentity(was) || HasSecretIdentity(cmp.Or(c.after[was.Key()], was))
	})
}

// HasSecretIdentity reports whether a secret is in what the checks of an upgrade say of a resource.
func HasSecretIdentity(r *template.Resource) bool {
	isSecret := func(property string) bool { return template.HoldsSecret(r.Property(property)) }
	if kindOf(r) == diff.Profile {
		return r.HasSecretName()
	}
	return slices.ContainsFunc([]string{"NodegroupName", "Version", "AmiType", "AddonName", "AddonVersion"}, isSecret)
}

// noteAssumedMembers says what an offline plan of an upgrade rests on.
func (c *comparison) noteAssumedMembers(e *Entry) {
	if c.deployed != nil || !slices.ContainsFunc(e.Steps, func(s Step) bool { return s.typ == diff.Upgrade }) {
		return
	}
	e.note(diff.NotChecked, pVersion, "node groups, add-ons and Fargate profiles outside these templates")
	unversioned := func(r *template.Resource) bool {
		return r.Type == nodegroupType && known(r, "Version") == "" && !follows(r, e.old)
	}
	if slices.ContainsFunc(c.membersOf(e.old), unversioned) {
		e.note(diff.NotChecked, pVersion, "whether a node group without a known Version is further behind: `plan --stack` reads that")
	}
}
