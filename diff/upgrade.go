package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/cfn-eks/cfn-eks/diff/leaf"
)

// This file checks an upgrade against what runs on the cluster.

// Nodegroup is a managed node group. Its version is empty if that is not known.
type Nodegroup struct {
	Name, Version, AMIType string
	Follows                bool // the template moves it to the new version; only the preview knows
}

// Addon is an installed add-on, and what EKS lists of it for the version that the cluster is going to.
type Addon struct {
	Name, Version string
	Listed        []string // nil if that is not known
	Default       string
	Next          string // the version that the template moves it to; only the preview knows
}

// Insight is an upgrade insight in ERROR.
type Insight struct{ Name, Version, Recommendation string }

const (
	// maxLag is how many minor versions a node group may be behind its cluster.
	maxLag = 3
	// lastAL2 is the last minor version with Amazon Linux 2 images.
	lastAL2 = 32
)

func versionOf(minor int) string { return fmt.Sprint("1.", minor) }

// NewestNodes is the highest version that a node group of an AMI type can have on a cluster. It is empty if that is not known.
func NewestNodes(cluster, amiType string) string {
	minor := leaf.Minor(cluster)
	if minor < 0 {
		return ""
	}
	if isAL2(amiType) {
		minor = min(minor, lastAL2)
	}
	return versionOf(minor)
}

func isAL2(amiType string) bool { return strings.HasPrefix(amiType, "AL2_") }

func (p *planner) checkUpgrade(from, to int) {
	if p.have(Nodegroups, pVersion, "whether the node groups stay within three versions") {
		p.checkLag(from, to)
		for _, g := range p.Facts.Nodegroups {
			p.noteNodegroup(g, to)
		}
	}
	p.checkInsights(from, to)
	if p.have(Addons, pVersion, "whether the add-ons suit the new version") {
		for _, addon := range p.Facts.Addons {
			p.noteAddon(addon, to)
		}
	}
	if p.have(FargateProfiles, pVersion, "whether pods run on Fargate") && len(p.Facts.FargateProfiles) > 0 {
		p.note(Afterwards, "", "the pods of the Fargate profiles %s keep their version until they are replaced: run kubectl rollout restart",
			leaf.Join(p.Facts.FargateProfiles))
	}
}

func (p *planner) checkLag(from, to int) {
	reach, lagging := to, []string{}
	for _, g := range p.Facts.Nodegroups {
		if n := leaf.Minor(g.Version); n >= 0 && n+maxLag < to {
			reach, lagging = min(reach, max(n+maxLag, from)), append(lagging, g.Name+" ("+g.Version+")")
		}
	}
	if len(lagging) == 0 {
		return
	}
	p.refuse(Illegal, pVersion, "the node groups %s would be more than three versions behind %s. "+
		"The highest version that can be reached now is %s: declare that, and upgrade them before going on",
		leaf.Join(lagging), versionOf(to), versionOf(reach))
	for ; reach < to; reach += maxLag {
		p.plan.Deployments = append(p.plan.Deployments, fmt.Sprintf("version %s, and Version %[1]s on every node group", versionOf(reach)))
	}
	p.plan.Deployments = append(p.plan.Deployments, "version "+versionOf(to))
}

func (p *planner) noteNodegroup(g Nodegroup, to int) {
	switch target := versionOf(to); {
	case g.Version == target:
	case isAL2(g.AMIType) && to > lastAL2 && g.Follows:
		p.note(Warning, "", "node group %s will fail to follow, after the last hop: its AMI type %s ends with %s",
			g.Name, g.AMIType, versionOf(lastAL2))
	case isAL2(g.AMIType) && to > lastAL2:
		p.note(Afterwards, "", "node group %s has the AMI type %s, which ends with %s: "+
			"set an AL2023 or Bottlerocket AmiType, which replaces the group", g.Name, g.AMIType, versionOf(lastAL2))
	case g.AMIType == "CUSTOM":
		p.note(Afterwards, "", "node group %s has an image of its own: set a LaunchTemplate version with an image for %s", g.Name, target)
	case g.Follows:
		p.note(Afterwards, "", "node group %s follows to %s in this deployment, which replaces its nodes", g.Name, target)
	default:
		p.note(Afterwards, "", "node group %s stays at %s until its Version is %s", g.Name, cmp.Or(g.Version, "its version"), target)
	}
}

func (p *planner) checkInsights(from, to int) {
	var blocking []Insight
	if p.have(Insights, pVersion, "whether EKS's upgrade insights report an error") {
		blocking = slices.DeleteFunc(slices.Clone(p.Facts.Insights), func(i Insight) bool {
			return leaf.Minor(i.Version) <= from || leaf.Minor(i.Version) > to
		})
	}
	// The entry is of use without an insight too: EKS may find one on the way.
	if (len(blocking) > 0 || p.plan.Goal.ForceUpgrade) && p.confirmed(confirmForce, versionOf(to)) {
		for _, i := range blocking {
			p.note(Warning, pVersion, "going ahead in spite of the insight %q for %s", i.Name, i.Version)
		}
		return
	}
	for _, i := range blocking {
		p.refuse(NeedsConfirm, pVersion, "resolve the upgrade insight %q, which is in ERROR for %s: %s",
			i.Name, i.Version, cmp.Or(i.Recommendation, "see `aws eks list-insights`"))
	}
}

func (p *planner) noteAddon(a Addon, to int) {
	switch target := versionOf(to); {
	case a.Next != "" && (a.Listed == nil || slices.Contains(a.Listed, a.Next)):
		p.note(Afterwards, "", "add-on %s goes to %s in this deployment", a.Name, a.Next)
	case a.Listed == nil:
		p.note(Afterwards, "", "add-on %s stays as it is: set its AddonVersion to one that %s lists", a.Name, target)
	case len(a.Listed) == 0:
		p.note(Afterwards, "", "add-on %s has no version for %s", a.Name, target)
	case a.Next != "":
		p.note(Warning, "", "add-on %s is to go to %s, which %s does not list: it lists %s", a.Name, a.Next, target, leaf.Join(a.Listed))
	case !slices.Contains(a.Listed, a.Version):
		suggested := a.Default
		if suggested == "" || compareReleases(suggested, a.Version) < 0 {
			suggested = slices.MaxFunc(a.Listed, compareReleases)
		}
		p.note(Afterwards, "", "add-on %s is at %s, which %s does not list: set its AddonVersion to %s", a.Name, a.Version, target, suggested)
	}
}

// compareReleases orders versions such as v1.11.4-eksbuild.2 by their numbers.
func compareReleases(a, b string) int {
	numbers := func(s string) []string {
		return strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsDigit(r) })
	}
	return slices.CompareFunc(numbers(a), numbers(b), func(x, y string) int { return cmp.Or(len(x)-len(y), strings.Compare(x, y)) })
}
