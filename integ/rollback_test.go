package integ

import (
	"strings"
	"testing"
	"time"

	"github.com/cfn-eks/cfn-eks/integ/sim"
)

func TestRollbackOfEverything(t *testing.T) {
	all, _ := everything()
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, quick, accessEntries)
		before := e.state()
		e.mustRollBack(all)
		after := e.state()
		equal(t, "the cluster", after, undone(before, after))
		equal(t, "what is kept", list{after.Version, after.Access.Mode, after.VPC.Egress, len(after.Encryption)}, list{"1.34", "API", "CUSTOMER_ROUTED", 1})
		equal(t, "warnings", strings.Count(e.log.String(), "code=kept"), 4)
		e.noRejections()
		e.mustDeploy(all)
		e.converged(all)
	})
}

func TestRollbackKeepsWhatADowngradeRulesOut(t *testing.T) {
	e := started(t, direct, quick, props{policy: "STANDARD"})
	e.sim.MarkUpgraded("prod")
	e.once("VersionRollback", func(w *sim.Work) { w.Duration = 5 * time.Minute; e.stack.Cancel() })
	e.expect(e.deploy(props{"version": "1.32", "Confirm": "downgrade:1.33"}), rolledBack)
	equal(t, "steps", e.steps(), "UpgradePolicyUpdate, VersionRollback 1.32")
	contains(t, e.log.String(), "not undone: 1.32 is in extended support")
}

// Someone closes the cluster in the console, the template follows, and the stack rolls back.
func TestRollbackDoesNoHarmThatItDidNotCause(t *testing.T) {
	for name, c := range map[string]struct {
		old, new props
		console  func(*sim.Cluster)
	}{
		"public access": {props{private: false}, props{public: false, ingress: "10.1.0.0/16"}, func(c *sim.Cluster) { c.VPC.Public, c.VPC.Private = new(false), new(true) }},
		"CIDRs":         {nil, props{cidrs: "52.95.20.0/24"}, func(c *sim.Cluster) { c.VPC.Cidrs = []string{"52.95.20.0/24"} }},
		"protection":    {nil, props{"deletionProtection": true}, func(c *sim.Cluster) { c.DeletionProtection = new(true) }},
		"Auto Mode": {accessEntries, with(accessEntries, autoMode(true)), func(c *sim.Cluster) {
			on := sim.Switch{Enabled: new(true)}
			c.Compute, c.Storage, c.Network.Balancing.Switch = &sim.Compute{Switch: on}, &sim.Storage{Block: &on}, on
		}},
	} {
		t.Run(name, func(t *testing.T) {
			bothEntries(t, func(t *testing.T, via entry) {
				// An update of the same type in an earlier deployment is no licence.
				e := started(t, via, quick, c.old)
				e.mustRollBack(c.new)
				equal(t, "the cluster after undoing its own change", e.state(), fresh(t, c.old))

				e.edit(c.console)
				e.mustRollBack(c.new)
				equal(t, "the cluster", e.state(), fresh(t, c.new))
				contains(t, e.log.String(), "does not show that this deployment changed it")
			})
		})
	}
}

func TestRollbackDistrustsAStaleRead(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, sim.Options{Pace: 5 * time.Second, StaleReads: 2 * time.Minute})
		before := e.state()
		e.once("LoggingUpdate", func(*sim.Work) { e.stack.Cancel() })
		e.expect(e.deploy(props{logs: logging("api")}), rolledBack)
		equal(t, "the cluster", e.state(), before)
	})
}

func TestRollbackFindsAStepBehindActive(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, sim.Options{Pace: 3 * time.Minute, QuickUpdatesHide: true})
		e.sim.AddHistory("prod", 120)
		before := e.state()
		e.once("LoggingUpdate", func(*sim.Work) { e.stack.Cancel() })
		e.expect(e.deploy(props{logs: logging("api")}), rolledBack)
		e.world.Wait(time.Hour)
		equal(t, "the cluster", e.state(), before)
		equal(t, "writes, refused ones included", len(e.writes()), 2)
	})
}

func TestRollbackFindsAStepThatWasNotListedYet(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, quick)
		before := e.state()
		e.once("LoggingUpdate", func(*sim.Work) { e.stack.Cancel() })
		e.stack.Prepare = func(*request, object) { e.inject("eks:ListUpdates", sim.StaleRead, len(e.sim.Work())-1) }
		e.expect(e.deploy(props{logs: logging("api")}), rolledBack)
		e.world.Wait(time.Hour)
		equal(t, "the cluster", e.state(), before)
	})
}

func TestRollbackDoesNotWaitForWhatItKeeps(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, quick)
		change := props{"encryptionConfig": key("key/1"), "tags.a": "b", ingress: "10.1.0.0/16"}
		e.on("AssociateEncryptionConfig", takes(150*time.Minute))
		e.expect(e.deploy(change), rolledBack, "out of time")
		equal(t, "tags and rules", len(e.state().Tags)+len(e.state().Ingress), 0)
		e.world.Wait(time.Hour)
		e.mustDeploy(change)
		e.converged(change)
	})
}

func TestRollbackWithALongHistoryUnderARateLimit(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, sim.Options{Pace: 25 * time.Second, CallsPerSecond: 5})
		e.sim.AddHistory("prod", 500)
		before := e.state()
		e.mustRollBack(props{"deletionProtection": true})
		equal(t, "the cluster", e.state(), before)
	})
}

func TestRollbackWhenTheClusterIsGone(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, quick, props{"Confirm": "replace:prod"})
		e.sim.Remove("prod")
		e.expect(e.deploy(threeSteps), rolledBack, "no longer exists", `onfirm: ["replace:prod"]`)
		equal(t, "writes", len(e.writes()), 0)
		e.mustDeploy(threeSteps, props{"Confirm": "replace:prod"})
		equal(t, "steps", e.steps(), "CreateCluster")
	})
}

func TestRollbackOfTheFirstSecurityGroup(t *testing.T) {
	for _, o := range []sim.Options{{}, {IgnoreEmptyGroups: true}, {IgnoreEmptyGroups: true, AcceptNoOps: true}} {
		o.Pace = 25 * time.Second
		e := started(t, direct, o, props{groups: nil})
		e.mustRollBack()
		equal(t, "a group is left", len(e.cluster().VPC.Groups) > 0, o.IgnoreEmptyGroups)

		// Going forward, a removal that does not happen is a failure.
		e.mustDeploy()
		equal(t, "the removal succeeds", e.deploy(props{groups: nil}).OK(), !o.IgnoreEmptyGroups)
	}
}

func TestContinuingAFailedRollback(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, quick)
		before, undos := e.state(), 0
		e.on("VpcConfigUpdate", func(w *sim.Work) {
			if undos++; undos == 2 {
				fails(w)
			}
		})
		e.expect(e.run(true, threeSteps, props{"deletionProtection": true, cidrs: "52.95.20.0/24"}), "UPDATE_ROLLBACK_FAILED")
		e.mark = len(e.sim.Calls())
		e.expect(e.stack.ContinueRollback(), rolledBack)
		equal(t, "steps", e.steps(), "VpcConfigUpdate, EndpointAccessUpdate")
		e.noRejections()
		equal(t, "the cluster", e.state(), undone(before, e.state()))
	})
}
