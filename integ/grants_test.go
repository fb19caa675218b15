package integ

import (
	"slices"
	"strings"
	"testing"

	"github.com/cfn-eks/cfn-eks/integ/sim"
)

// Every scenario runs under provider.yaml's policy, so a missing grant fails those.
func TestProviderGrantsNothingUnused(t *testing.T) {
	e := newEnv(t, direct, quick)
	e.sim.NeedsCDKReads, e.sim.NeedsAccessEntry = true, true
	all, _ := everything()
	e.profile(props{"tags.a": "1"})
	e.mustDeploy(accessEntries, props{"tags.gone": "x", ingress: "10.9.0.0/16"})
	e.profile(props{"tags.b": "1"})
	e.sim.SetAddon("prod", "coredns", "")
	e.sim.SetInsights("prod", sim.Insight{Name: "for later", Version: "1.36"})
	e.mustRollBack(all, props{"version": "1.35"})
	e.once("CreateCluster", fails)
	e.expect(e.deploy(all, props{"name": nil, "Confirm": "replace:prod", "bootstrapSelfManagedAddons": false, "AssumeRoleArn": rolePrefix + "creation"}), rolledBack)
	e.expect(e.redeploy(object{"Renamed": e.clusterResource()}), rolledBack, "restore the logical id")
	e.sim.AddNodegroup("prod", "workers")
	e.expect(e.stack.Destroy(), "DELETE_FAILED", "workers")

	// Lambda writes the log, and the simulator has no part in that.
	granted := slices.DeleteFunc(e.provider.Grants(), func(g sim.Grant) bool { return strings.HasPrefix(g.Action, "logs:") })
	allUsed(t, granted, e.sim.UsedGrants())
}

func allUsed(t *testing.T, granted, used []sim.Grant) {
	t.Helper()
	if len(granted) == 0 {
		t.Errorf("there are no grants to check")
	}
	for _, g := range granted {
		if !slices.Contains(used, g) {
			t.Errorf("nothing uses %s on %s, granted to %s", g.Action, g.Resource, g.Role)
		}
	}
}

func TestARoleThatCannotBeAssumedIsNamed(t *testing.T) {
	e := started(t, direct, quick)
	e.inject("sts:AssumeRole", sim.Deny, -1)
	e.expect(e.deploy(props{"AssumeRoleArn": rolePrefix + "creation"}), rolledBack, "sts:AssumeRole on "+rolePrefix+"creation was denied")
}

func TestADeniedCallNamesItsRole(t *testing.T) {
	e := started(t, framework, quick)
	e.sim.SetPolicy(rolePrefix+"creation", []sim.Statement{{Actions: []string{"eks:Describe*", "eks:List*"}, Resources: []string{"*"}}})
	e.expect(e.deploy(props{groups: "sg-2"}), rolledBack, "eks:UpdateClusterConfig on cluster prod was denied to "+rolePrefix+"creation")
	contains(t, e.log.String(), "code=not-checked", "ec2:DescribeSecurityGroups")
}
