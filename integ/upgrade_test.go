package integ

import (
	"slices"
	"testing"

	"github.com/cfn-eks/cfn-eks/integ/sim"
)

func (e *env) nodegroup(name, version, amiType string) {
	must(0, e.sim.CreateNodegroup("prod", sim.Nodegroup{Name: name, Version: version, AMIType: amiType}))
}

func TestAnUpgradeIsCheckedAgainstTheNodeGroups(t *testing.T) {
	at := func(version string) func(*env) {
		return func(e *env) { e.nodegroup("current", "", ""); e.nodegroup("workers", version, "") }
	}
	const hops = "VersionUpdate 1.34, VersionUpdate 1.35, VersionUpdate 1.36"
	runScenarios(t, []scenario{
		{name: "three versions", arrange: at("1.33"), new: props{"version": "1.36"}, steps: hops, logged: "node group workers stays at 1.33 until its Version is 1.36"},
		{name: "a fourth", arrange: at("1.32"), new: props{"version": "1.36"}, refused: []string{"workers (1.32)", "can be reached now is 1.35"}},
		{name: "a single hop, beside a one-way step", arrange: at("1.30"), new: with(accessEntries, props{"version": "1.34"}), refused: []string{"can be reached now is 1.33"}},
		{name: "where EKS would allow it", options: sim.Options{AllowWideSkew: true}, arrange: at("1.30"), new: props{"version": "1.34"}, refused: []string{"workers"}},
		{name: "no upgrade", arrange: at("1.29"), new: props{logs: logging("api")}, steps: "LoggingUpdate"},
		{name: "an AMI type that ends", arrange: func(e *env) { e.nodegroup("old", "1.32", "AL2_x86_64") }, new: props{"version": "1.34"},
			steps: "VersionUpdate 1.34", logged: "AL2_x86_64, which ends with 1.32"},
		{name: "a custom image", arrange: func(e *env) { e.nodegroup("own", "", "CUSTOM") }, new: props{"version": "1.34"},
			steps: "VersionUpdate 1.34", logged: "set a LaunchTemplate version"},
		{name: "a denied lookup", arrange: func(e *env) { e.inject("eks:ListNodegroups", sim.Deny, -1) }, new: props{"version": "1.34"},
			steps: "VersionUpdate 1.34", logged: "whether the node groups stay within three versions"},
		{name: "extended support is offered", options: sim.Options{HideExtended: true}, old: props{"version": "1.30"}, new: props{"version": "1.31"}, steps: "VersionUpdate 1.31"},
	})
}

func TestUnderTheStrictRuleAnUpgradeFailsWithEKSsWords(t *testing.T) {
	e := started(t, direct, sim.Options{Pace: quick.Pace, HiddenBusy: quick.HiddenBusy, StrictSkew: true})
	e.nodegroup("workers", "", "")
	e.expect(e.deploy(props{"version": "1.36"}), rolledBack, "Nodegroups workers must be updated", "Done: VersionUpdate 1.34.")
}

func TestAnInsightInErrorNeedsAConfirmation(t *testing.T) {
	insight := func(version, status string) func(*env) {
		return func(e *env) {
			e.sim.SetInsights("prod", sim.Insight{Name: "Deprecated APIs", Version: version, Status: status, Recommendation: "Update the manifests"})
		}
	}
	forced := func(want bool) func(*env) {
		return func(e *env) {
			for _, w := range e.sim.Work()[1:] {
				equal(e.t, "Force of "+w.Target, w.Force, want)
			}
		}
	}
	const hops = "VersionUpdate 1.34, VersionUpdate 1.35"
	upgrade, force := props{"version": "1.35"}, props{"version": "1.35", "Confirm": "force-upgrade:1.35"}
	says := []string{"Deprecated APIs", "Update the manifests", `["force-upgrade:1.35"]`}
	runScenarios(t, []scenario{
		{name: "for the first hop", arrange: insight("1.34", ""), new: upgrade, refused: says},
		{name: "for the last", arrange: insight("1.35", ""), new: upgrade, refused: says},
		{name: "confirmed for another", arrange: insight("1.34", ""), new: with(upgrade, props{"Confirm": "force-upgrade:1.34"}), refused: says},
		{name: "left over", arrange: insight("1.34", ""), old: props{"Confirm": "force-upgrade:1.35"}, new: force, refused: []string{"left over"}},
		{name: "confirmed", options: sim.Options{InsightsBlock: true}, arrange: insight("1.34", ""), new: force, steps: hops, differs: forced(true)},
		{name: "confirmed with none", new: force, steps: hops, differs: forced(true)},
		{name: "beyond the target", arrange: insight("1.36", ""), new: upgrade, steps: hops, differs: forced(false)},
		{name: "a warning", arrange: insight("1.34", "WARNING"), new: upgrade, steps: hops},
	})
}

func TestWhatAnUpgradeLeavesIsNoted(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := newEnv(t, via, quick)
		e.profile(namedProfile)
		e.mustDeploy()
		e.sim.SetAddon("prod", "coredns", "")
		e.sim.SetAddon("prod", "vpc-cni", "")
		before := e.sim.Addons("prod")
		e.mustDeploy(props{"version": "1.36"})
		contains(t, e.log.String(), "add-on coredns is at "+sim.AddonVersion("coredns", "1.33"), "AddonVersion to "+sim.AddonVersion("coredns", "1.36"), "Fargate profiles apps")
		lacks(t, e.log.String(), "add-on vpc-cni")
		equal(t, "add-ons", e.sim.Addons("prod"), before)
	})
}

func TestANodeGroupFollowsTheVersionAttribute(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := newEnv(t, via, quick)
		e.extra = object{"Nodes": object{"Type": "AWS::EKS::Nodegroup", "Properties": object{
			"ClusterName": object{"Ref": "Cluster"}, "NodegroupName": "workers", "Version": object{"Fn::GetAtt": list{"Cluster", "Version"}},
		}}}
		e.mustDeploy()
		e.mustDeploy(props{"version": "1.36"})
		var work []string
		for _, w := range slices.Clone(e.sim.Work())[1:] {
			work = append(work, w.Target)
		}
		equal(t, "the hops, and then one roll", work, []string{"1.34", "1.35", "1.36", "workers 1.36"})
	})
}
