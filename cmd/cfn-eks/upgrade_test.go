package main

import (
	"os"
	"strings"
	"testing"

	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/template"
)

const upgradeBefore, upgradeAfter = "examples/upgrade-before.yaml", "examples/upgrade-after.yaml"

const following = "Version: !GetAtt Cluster.Version"

// withoutTheHour turns the example's extra hour into a resource that means nothing.
func withoutTheHour(t *testing.T, path string) string {
	return edited(t, path, "Custom::EKSExtraHour", "AWS::SNS::Topic", "SecondHour", "Topic")
}

func TestTheUpgradeGuideShowsRealOutput(t *testing.T) {
	tooFar := edited(t, upgradeBefore, following, `Version: "1.31"`)
	refusal := run(t, 2, "plan", tooFar, edited(t, upgradeAfter, following, `Version: "1.31"`))
	contains(t, string(must(os.ReadFile("docs/upgrades.md"))), run(t, 0, "plan", upgradeBefore, upgradeAfter),
		refusal[strings.Index(refusal, "  deployment 1"):strings.Index(refusal, "  not checked")])
}

func TestTheItinerary(t *testing.T) {
	with := func(pairs ...string) (old, updated string) {
		return edited(t, upgradeBefore, pairs...), edited(t, upgradeAfter, pairs...)
	}
	old, updated := with(following, "NodegroupName: workers")
	planned, _ := both(t, 0, old, updated, "node group workers stays at 1.33 until its Version is 1.36", "add-on coredns stays as it is")
	contains(t, planned, "whether a node group without a known Version is further behind")

	moved := edited(t, updated, "NodegroupName: workers", "NodegroupName: workers\n      Version: '1.36'",
		"AddonName: coredns", "AddonName: coredns\n      AddonVersion: v9")
	contains(t, run(t, 0, "plan", old, moved), "workers follows to 1.36 in this deployment", "coredns goes to v9 in this deployment")

	old, updated = with(following, "", "AL2023_x86_64_STANDARD", "AL2_x86_64")
	both(t, 2, old, updated, "Workers (1.32) would be more than three versions behind 1.36")
	both(t, 0, old, edited(t, updated, `"1.36"`, `"1.35"`), "AL2_x86_64, which ends with 1.32")
	for _, format := range formats {
		contains(t, run(t, 2, "plan", old, updated, "--format", format), "version 1.35, and Version 1.35 on every node group")
		contains(t, strings.ToLower(run(t, 0, "plan", upgradeBefore, upgradeAfter, "--format", format)), "afterwards", "follows to 1.36")
	}

	old, updated = with("AmiType:", "NodegroupName: !Ref Name\n      AmiType:",
		"Parameters:\n", "Parameters:\n  Name: {Type: String, NoEcho: true, Default: hunter2}\n")
	planned, rehearsed := both(t, 0, old, updated, "VersionUpdate")
	lacks(t, planned+rehearsed, "hunter2")
}

func TestExtraHours(t *testing.T) {
	const advice = "the steps need 2 hours and have 1: give the cluster 1 of Custom::EKSExtraHour"
	gate := []string{"--fail-on", "too-long"}
	plan := func(exit int, old, updated string) string {
		return run(t, exit, append([]string{"plan", old, updated}, gate...)...)
	}
	contains(t, plan(0, upgradeBefore, upgradeAfter), "of the 120 min allowed")
	old := withoutTheHour(t, upgradeBefore)
	contains(t, plan(4, old, withoutTheHour(t, upgradeAfter)), advice)
	contains(t, plan(4, old, upgradeAfter), "of the 60 min allowed", "new extra hours (1 here) work only from the next deployment on")
	contains(t, run(t, 2, "rehearse", old, upgradeAfter), "UPDATE_ROLLBACK_COMPLETE")

	loose := edited(t, upgradeBefore, "    DependsOn: SecondHour\n", "", "[api]", "[audit]")
	both(t, 2, upgradeBefore, loose, "Cluster must depend on it")
	const hour = "      Cluster: Cluster\n"
	both(t, 2, upgradeBefore, edited(t, upgradeAfter, hour, hour+"      Reconcile: 1\n"), "they differ at Reconcile")
	// A link that stays as it is gets no request, so it refuses nothing and gives no hour.
	const cluster = "    DependsOn: SecondHour\n    Properties:\n"
	planned, _ := both(t, 0, upgradeBefore, edited(t, upgradeBefore, cluster, cluster+"      PrivateAccessCidrs: 10.9.0.0/16\n"), "Ingress")
	contains(t, planned, "warning: the extra hour SecondHour: give it the same properties")
}

func TestAnUpgradeOfADeployedStack(t *testing.T) {
	params := map[string]string{"VpcId": "vpc-outside", "SubnetIds": "subnet-a,subnet-b", "OfficeCidr": "52.94.10.0/24"}
	prod := deployed(t, upgradeBefore, params)
	must(0, prod.Sim.CreateNodegroup("demo", sim.Nodegroup{Name: "by-hand"}))
	out := run(t, 0, "plan", "--stack", "prod", upgradeAfter)
	contains(t, out, "of the 120 min allowed", "Workers follows to 1.36", "by-hand stays at 1.33", "add-on coredns is at")
	lacks(t, out, "not checked")

	app := must(template.Load(upgradeAfter))
	app.Params = params
	must(prod.Deploy(app, false))
	contains(t, run(t, 0, "watch", "--stack", "prod"), "SecondHour (extra hour): UPDATE_COMPLETE", "LoggingUpdate", "VersionUpdate 1.36")
}
