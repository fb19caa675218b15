//go:build cdk

package integ

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/integ/stack"
	"github.com/cfn-eks/cfn-eks/preview"
	"github.com/cfn-eks/cfn-eks/template"
)

// These tests deploy real cloud assemblies. The provider framework and the CDK's handler are
// the code in those assemblies, run by Node.js, and every role is limited to its synthesized policy.

const (
	cdkCluster = "Cluster9EE0221C"
	cdkProfile = "ClusterfargateprofiledefaultEFC59F14"
)

func newCDKEnv(t testing.TB, binary string, o sim.Options) *env {
	e := &env{t: t, sim: newSim(t, o)}
	e.world = stack.NewWorld(e.sim, func(spec stack.Spec) stack.Function { return newProcess(t, e.sim, binary, spec).invoke })
	e.stack = e.world.NewStack("Demo")
	e.stack.EnforceIAM = true
	t.Cleanup(func() { equal(t, "faults", len(e.world.Faults), 0) })
	return e
}

// assembly loads "<version of the CDK>/<app>", or the newest version's "<app>".
func assembly(name string) *template.App {
	if !strings.Contains(name, "/") {
		name = "newest/" + name
	}
	return must(template.Load(filepath.Join(assemblies, name)))
}

// onEveryVersion gives the test a prefix for the names of apps.
func onEveryVersion(t *testing.T, test func(t *testing.T, cdk string)) {
	for _, version := range []string{"oldest", "middle", "newest"} {
		t.Run(version, func(t *testing.T) { test(t, version+"/") })
	}
}

func (e *env) deployApp(name string, thenFail bool) stack.Outcome {
	e.mark = len(e.sim.Calls())
	return must(e.stack.Deploy(assembly(name), thenFail))
}

func (e *env) only() sim.Cluster {
	e.t.Helper()
	names := e.clusterNames()
	if len(names) != 1 {
		e.t.Fatalf("the clusters are %v", names)
	}
	return e.sim.Clusters()[names[0]]
}

const manyChanges = "UntagResource, TagResource, DeletionProtectionUpdate, LoggingUpdate, VpcConfigUpdate, EndpointAccessUpdate, " +
	"AccessConfigUpdate API_AND_CONFIG_MAP, VersionUpdate 1.34"

func TestCDKFrameworkDrivesTheBinary(t *testing.T) {
	binary := buildBootstrap(t)
	onEveryVersion(t, func(t *testing.T, cdk string) {
		e := newCDKEnv(t, binary, quick)
		e.expect(e.deployApp(cdk+"swapped", false), "")
		before := e.only()

		e.once("EndpointAccessUpdate", fails)
		e.expect(e.deployApp(cdk+"swapped-after", false), rolledBack, "simulated failure", "Logs: /aws/lambda/")
		equal(t, "the cluster after the rollback", e.only(), before)

		e.expect(e.deployApp(cdk+"swapped-after", false), "")
		equal(t, "steps", e.steps(), manyChanges)
		equal(t, "name", e.only().Name, before.Name)

		e.expect(e.stack.Destroy(), "DELETE_FAILED", "turn deletionProtection off")
		e.expect(e.deployApp(cdk+"swapped-unprotected", false), "")
		e.expect(e.stack.Destroy(), "")
		equal(t, "clusters", len(e.sim.Clusters()), 0)
	})
}

func TestCDKNestedStack(t *testing.T) {
	report := must(preview.Offline(assembly("swapped-nested"), assembly("swapped-nested-after")))
	equal(t, "planned steps", len(report.Resources[0].Steps), 8)

	e := newCDKEnv(t, buildBootstrap(t), quick)
	e.expect(e.deployApp("swapped-nested", false), "")
	e.expect(e.deployApp("swapped-nested-after", true), rolledBack)
	equal(t, "protection and version", list{*e.only().DeletionProtection, e.only().Version}, list{false, "1.34"})
}

func TestCDKHandlerCannotTakeTheSameChange(t *testing.T) {
	e := newCDKEnv(t, "", quick)
	e.expect(e.deployApp("plain", false), "")
	e.expect(e.deployApp("plain-after", false), "UPDATE_ROLLBACK_FAILED", "Only one type of update")
}

func TestCDKAdoptingAndGoingBack(t *testing.T) {
	binary := buildBootstrap(t)
	t.Run("ours takes over theirs", func(t *testing.T) {
		onEveryVersion(t, func(t *testing.T, cdk string) {
			e := newCDKEnv(t, binary, quick)
			e.expect(e.deployApp(cdk+"plain-named", false), "")
			cluster, profile := e.stack.Attributes(cdkCluster), e.stack.Attributes(cdkProfile)
			equal(t, "requests of the swap", len(e.expect(e.deployApp(cdk+"swapped-named", false), "").Requests), 0)
			equal(t, "the plan of the swap", must(preview.Offline(assembly(cdk+"plain-named"), assembly(cdk+"swapped-named"))).Resources[0].Notes, nil)

			e.expect(e.deployApp(cdk+"swapped-named-options", false), "")
			cluster["EncryptionConfigKeyArn"] = e.only().Encryption[0].Provider.Key
			equal(t, "the cluster's attributes", e.stack.Attributes(cdkCluster), cluster)
			equal(t, "the profile's attributes", e.stack.Attributes(cdkProfile), profile)
			equal(t, "the profile's tags", e.sim.Profiles("prod")[e.stack.PhysicalID(cdkProfile)].Tags, map[string]string{"second": "yes"})
			e.expect(e.stack.Destroy(), "")
			equal(t, "clusters", len(e.sim.Clusters()), 0)
		})
	})
	t.Run("theirs takes over ours", func(t *testing.T) {
		e := newCDKEnv(t, binary, quick)
		e.expect(e.deployApp("swapped", false), "")
		ours := e.stack.Attributes(cdkCluster)
		equal(t, "requests of the swap", len(e.expect(e.deployApp("plain", false), "").Requests), 0)
		e.expect(e.deployApp("plain-logging", false), "")
		equal(t, "log types", e.only().Logs(), []string{"audit"})
		equal(t, "attributes", e.stack.Attributes(cdkCluster), ours)
	})
}

// added lists what the construct grants and the CDK does not.
func added(t *testing.T, e *env, plain string) []sim.Grant {
	without := newCDKEnv(t, "", quick)
	without.expect(without.deployApp(plain, false), "")
	theirs := without.stack.Grants()
	return slices.DeleteFunc(e.stack.Grants(), func(g sim.Grant) bool {
		return slices.Contains(theirs, g) || strings.HasPrefix(g.Action, "kms:") // the CDK's own, for the key
	})
}

// byStackName drops the ids of stacks: one whose creation was rolled back is made again under a new id.
func byStackName(grants []sim.Grant) []sim.Grant {
	for i, g := range grants {
		if strings.Contains(g.Resource, ":stack/") {
			grants[i].Resource = path.Dir(g.Resource)
		}
	}
	return grants
}

func TestCDKGrantsAreAllUsed(t *testing.T) {
	binary := buildBootstrap(t)
	// Creating is cancelled with the cluster ACTIVE, which is when isComplete reads the stack's events.
	cancelledCreate := func(e *env, app string) {
		e.sim.Intercept = func(c sim.Call) sim.Fault {
			if c.Action != "ec2:AuthorizeSecurityGroupIngress" {
				return sim.None
			}
			e.stack.Cancel()
			return sim.ServerError
		}
		e.stack.Prepare = func(*request, object) { e.world.Wait(20 * time.Second) }
		e.expect(e.deployApp(app, false), "ROLLBACK_COMPLETE")
		e.sim.Intercept, e.stack.Prepare = nil, nil
		e.world.Wait(time.Minute)
		equal(e.t, "clusters after a cancelled Create", len(e.sim.Clusters()), 0)
	}

	t.Run("named", func(t *testing.T) {
		onEveryVersion(t, func(t *testing.T, cdk string) {
			e := newCDKEnv(t, binary, quick)
			cancelledCreate(e, cdk+"swapped-named-options")
			e.expect(e.deployApp(cdk+"swapped-named", false), "")
			e.expect(e.deployApp(cdk+"swapped-named-options", true), rolledBack)
			e.sim.Edit("prod", func(c *sim.Cluster) { c.Encryption = nil }) // the next deployment makes another key
			e.expect(e.deployApp(cdk+"swapped-named-options", false), "")
			granted := added(t, e, cdk+"plain-named")
			e.sim.AddNodegroup("prod", "workers")
			e.expect(e.stack.Destroy(), "DELETE_FAILED", "node group workers")
			allUsed(t, byStackName(granted), byStackName(e.sim.UsedGrants()))
		})
	})
	t.Run("renamed", func(t *testing.T) {
		e := newCDKEnv(t, binary, quick)
		e.expect(e.deployApp("swapped-named", false), "")
		e.expect(e.deployApp("swapped-renamed-unconfirmed", false), rolledBack, `Confirm: ["replace:prod"]`)
		e.sim.AddNodegroup("prod", "workers")
		e.sim.Intercept = func(c sim.Call) sim.Fault {
			if c.Action == "eks:ListNodegroups" {
				e.sim.Intercept = nil
				e.sim.DeleteNodegroup("prod", "workers", time.Second)
			}
			return sim.None
		}
		e.expect(e.deployApp("swapped-renamed", false), "")
		equal(t, "clusters", e.clusterNames(), []string{"next"})
		allUsed(t, slices.DeleteFunc(e.stack.Grants(), func(g sim.Grant) bool { return !strings.Contains(g.Resource, "/prod") }), e.sim.UsedGrants())
	})
	t.Run("unnamed", func(t *testing.T) {
		e := newCDKEnv(t, binary, quick)
		e.stack.Prepare = func(r *request, _ object) {
			if r.Type == "Create" {
				r.ID = "original" // for a generated name that an app can confirm
			}
		}
		e.expect(e.deployApp("swapped", false), "")
		e.once("CreateCluster", fails)
		e.expect(e.deployApp("swapped-replaced", false), rolledBack, "is FAILED")
		// The rest of this app's grants are the named app's, with a wildcard for the name.
		allUsed(t, slices.DeleteFunc(added(t, e, "plain"), func(g sim.Grant) bool { return g.Action != "eks:ListClusters" }), e.sim.UsedGrants())
	})
}
