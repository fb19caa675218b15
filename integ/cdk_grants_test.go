//go:build cdk

package integ

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cfn-eks/cfn-eks/integ/sim"
)

// Every test of the construct runs under its policies, so a missing grant fails those. These look for needless ones.

// added lists what the construct grants and the CDK does not.
func added(t *testing.T, e *env, plain string) []sim.Grant {
	without := newCDKEnv(t, quick)
	without.expect(without.deployApp(plain, false), "")
	theirs := without.stack.Grants()
	return slices.DeleteFunc(e.stack.Grants(), func(g sim.Grant) bool {
		return slices.Contains(theirs, g) || strings.HasPrefix(g.Action, "kms:") // the CDK's own, for the key
	})
}

// holdDeletion gives a cluster a node group just before its deletion, which goes once it has been listed.
func (e *env) holdDeletion(cluster string) {
	e.sim.Intercept = func(c sim.Call) sim.Fault {
		if c.Action == "eks:DeleteCluster" {
			e.sim.Intercept = nil
			e.sim.AddNodegroup(cluster, "leaving")
			e.sim.DeleteNodegroup(cluster, "leaving", 20*time.Second)
		}
		return sim.None
	}
}

func TestCDKGrantsAreAllUsed(t *testing.T) {
	t.Parallel()
	onEveryVersion(t, func(t *testing.T, cdk string) {
		e := newCDKEnv(t, quick)
		e.sim.NeedsAccessEntry = true
		e.expect(e.deployApp(cdk+"swapped-named", false), "")
		e.expect(e.deployApp(cdk+"new-id", false), rolledBack, "replace:prod")

		e.holdDeletion("next")
		e.expect(e.deployApp(cdk+"swapped-renamed", true), rolledBack)
		e.once("CreateCluster", fails)
		e.expect(e.deployApp(cdk+"swapped-unnamed", false), rolledBack, "is FAILED")

		e.sim.AddNodegroup("prod", "workers")
		e.sim.SetAddon("prod", "coredns", "")
		e.sim.SetInsights("prod", sim.Insight{Name: "Deprecated APIs", Version: "1.34"})
		e.expect(e.deployApp(cdk+"swapped-named-options", false), rolledBack, `confirm: ["force-upgrade:1.34"]`)
		e.sim.SetInsights("prod")
		e.expect(e.deployApp(cdk+"swapped-named-options", true), rolledBack)
		e.expect(e.deployApp(cdk+"swapped-named-options", false), "")

		granted := added(t, e, cdk+"plain-named")
		e.expect(e.stack.Destroy(), "DELETE_FAILED", "node group workers")
		allUsed(t, granted, e.sim.UsedGrants())
	})
}

func TestCDKGrantsForAFormerNameAreAllUsed(t *testing.T) {
	t.Parallel()
	e := adopted(t)
	e.expect(e.deployApp("swapped-renamed-unconfirmed", false), rolledBack, `confirm: ["replace:prod"]`)
	e.holdDeletion("prod")
	e.expect(e.deployApp("swapped-renamed", false), "")
	equal(t, "clusters", e.clusterNames(), []string{"next"})
	allUsed(t, slices.DeleteFunc(e.stack.Grants(), func(g sim.Grant) bool { return !strings.Contains(g.Resource, "/prod") }), e.sim.UsedGrants())
}

func TestCDKUnnamedClusterIsReplaced(t *testing.T) {
	t.Parallel()
	e := newCDKEnv(t, quick)
	e.stack.Prepare = func(r *request, _ object) { r.ID = "original" } // for a generated name that an app can confirm
	e.expect(e.deployApp("swapped", false), "")
	e.stack.Prepare = nil
	e.once("CreateCluster", fails)
	e.expect(e.deployApp("swapped-replaced", false), rolledBack, "is FAILED")
	equal(t, "the cluster", e.only().Name, cdkCluster+"-original")
	e.expect(e.deployApp("swapped-replaced", false), "")
	equal(t, "whether the cluster is new", e.only().Name != cdkCluster+"-original", true)
}
