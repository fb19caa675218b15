package diff

import (
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/diff/leaf"
)

const (
	pVersion = "Config.version"
	pPolicy  = "Config.upgradePolicy.supportType"
)

func versionRule() *rule {
	stay := func(*planner, field) string { return "" } // there is no default version to go to
	return &rule{
		typ: Upgrade, call: "UpdateClusterVersion", oneWay: true, typical: 15 * time.Minute,
		target: targetVersion, check: checkVersion, steps: versionSteps,
		behind: func(live, want string) bool { return leaf.Minor(want) < leaf.Minor(live) },
		fields: []field{{path: pVersion, kind: leaf.Version, removed: stay}},
	}
}

func policyRule() *rule {
	return &rule{typ: UpgradePolicy, typical: 20 * time.Second, check: checkPolicy, checkVersion: checkPolicy, after: policyAfter,
		fields: []field{
			{path: pPolicy, kind: leaf.OneOf(types.SupportType("").Values()...), def: "EXTENDED"},
		}}
}

// targetVersion marks a lower version as meant. Without the mark, polls take it that others have upgraded the cluster.
func targetVersion(p *planner) {
	to := leaf.Minor(p.want[pVersion])
	p.plan.Goal.Downgrade = p.Direction != Rollback && to >= 0 && to < leaf.Minor(p.live[pVersion])
	p.plan.Goal.ForceUpgrade = p.Direction != Rollback && p.counts(confirmForce, p.want[pVersion])
}

func (p *planner) haveVersions() bool {
	return p.have(Versions, pVersion, "which versions EKS offers, and which are in extended support")
}

func checkVersion(p *planner) {
	from, to := leaf.Minor(p.live[pVersion]), leaf.Minor(p.want[pVersion])
	if to < 0 {
		return
	}
	if p.haveVersions() && !offered(p.Facts.Versions[p.want[pVersion]]) {
		all := maps.Clone(p.Facts.Versions)
		maps.DeleteFunc(all, func(_ string, v types.ClusterVersionInformation) bool { return !offered(v) })
		p.refuse(Invalid, pVersion, "EKS does not offer %s: it offers %s", p.want[pVersion], leaf.Join(slices.Collect(maps.Keys(all))))
		return
	}
	switch {
	case p.creating:
	case to < from:
		checkDowngrade(p, from-to)
	case from >= 0 && to > from:
		p.checkUpgrade(from, to)
	}
}

func offered(v types.ClusterVersionInformation) bool {
	return v.ClusterVersion != nil && v.VersionStatus != types.VersionStatusUnsupported
}

func checkDowngrade(p *planner, hops int) {
	live := p.live[pVersion]
	if hops > 1 {
		p.refuse(Illegal, pVersion, "the cluster is at %s and EKS goes back one version at most: declare %[1]s", live)
		return
	}
	// A template that has only fallen behind its cluster is offered no downgrade.
	lowered := leaf.Minor(p.New.Values[pVersion]) < leaf.Minor(p.Old.Values[pVersion])
	if !lowered && !p.New.confirms(confirmDowngrade, live) {
		p.refuse(Illegal, pVersion, "declare %s: the cluster is there already, ahead of the template's %s", live, p.want[pVersion])
		return
	}
	if !p.confirmed(confirmDowngrade, live) {
		p.refuse(NeedsConfirm, pVersion, "declare %s to stay there: %s would downgrade the cluster", live, p.want[pVersion])
	}
	p.note(NotChecked, pVersion, "whether EKS allows the downgrade: it wants an upgrade in the last 7 days and no blocking insights")
	for _, r := range rules {
		if r.checkVersion != nil {
			r.checkVersion(p)
		}
	}
}

func (p *planner) needVersion(atLeast int, path, what string) {
	if n := leaf.Minor(p.want[pVersion]); n >= 0 && n < atLeast {
		p.refuse(Illegal, path, "%s version 1.%d or later, not %s", what, atLeast, p.want[pVersion])
	}
}

func afterVersion(atLeast int) func(*planner) []Type {
	return func(p *planner) []Type {
		if leaf.Minor(p.live[pVersion]) < atLeast {
			return []Type{Upgrade}
		}
		return nil
	}
}

func (p *planner) support(version string) types.VersionStatus {
	return p.Facts.Versions[version].VersionStatus
}

func checkPolicy(p *planner) {
	if p.want[pPolicy] == "STANDARD" && p.haveVersions() && p.support(p.want[pVersion]) == types.VersionStatusExtendedSupport {
		p.refuse(Illegal, pPolicy, "%s is in extended support, which needs the EXTENDED policy", p.want[pVersion])
	}
}

// STANDARD is refused until the cluster has left extended support.
func policyAfter(p *planner) []Type {
	if p.want[pPolicy] == "STANDARD" && p.support(p.live[pVersion]) != types.VersionStatusStandardSupport {
		return []Type{Upgrade}
	}
	return nil
}

// A lower version really downgrades, so a cluster that others moved past the goal is left there.
func versionSteps(r *rule, g Goal, live *Live, want Values) (steps []Step) {
	from, to := leaf.Minor(live.Values[pVersion]), leaf.Minor(want[pVersion])
	switch {
	case from < 0 || to < 0:
		return oneStep(r, g, live, want)
	case g.Downgrade && from > to:
		return []Step{hop(Downgrade, pVersion, live.Values[pVersion], want[pVersion])}
	}
	for n := from; n < to; n++ {
		step := hop(Upgrade, pVersion, versionOf(n), versionOf(n+1))
		step.Force = g.ForceUpgrade
		steps = append(steps, step)
	}
	return steps
}
