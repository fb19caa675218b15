//go:build cdk

package integ

import (
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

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

// newCDKEnv runs our handler in this process, on the simulator's clock. The binary sleeps and keeps deadlines by the wall's.
func newCDKEnv(t testing.TB, o sim.Options) *env {
	e := &env{t: t, sim: newSim(t, o)}
	inProcess := stack.InProcess(e.sim, slog.New(slog.NewTextHandler(&e.log, nil)), nil)
	e.world = stack.NewWorld(e.sim, func(spec stack.Spec) stack.Function {
		if spec.Runtime == ourRuntime {
			return inProcess(spec)
		}
		return newProcess(t, e.sim, "", spec).invoke
	})
	e.stack = e.world.NewStack("Demo")
	e.stack.EnforceIAM = true
	t.Cleanup(func() { equal(t, "faults", e.world.Faults, nil) })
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
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			test(t, version+"/")
		})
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
	t.Parallel()
	binary := buildBootstrap(t)
	onEveryVersion(t, func(t *testing.T, cdk string) {
		e := newCDKEnv(t, quick)
		e.world.Launch = func(spec stack.Spec) stack.Function { return newProcess(t, e.sim, binary, spec).invoke }
		e.expect(e.deployApp(cdk+"swapped", false), "")
		before := e.only()

		e.once("EndpointAccessUpdate", fails)
		e.expect(e.deployApp(cdk+"swapped-after", false), rolledBack, "simulated failure", "Logs: /aws/lambda/")
		equal(t, "the cluster after the rollback", e.only(), before)

		e.expect(e.deployApp(cdk+"swapped-after", false), "")
		equal(t, "steps", e.steps(), manyChanges)
		equal(t, "name", e.only().Name, before.Name)
	})
}

func TestCDKDeletionProtection(t *testing.T) {
	t.Parallel()
	e := newCDKEnv(t, quick)
	e.expect(e.deployApp("swapped-after", false), "")
	e.expect(e.stack.Destroy(), "DELETE_FAILED", "turn deletionProtection off")
	e.expect(e.deployApp("swapped-unprotected", false), "")
	e.expect(e.stack.Destroy(), "")
	equal(t, "clusters", len(e.sim.Clusters()), 0)
}

func TestCDKNestedStack(t *testing.T) {
	t.Parallel()
	report := must(preview.Offline(assembly("swapped-nested"), assembly("swapped-nested-after")))
	equal(t, "planned steps", len(report.Resources[0].Steps), 8)

	e := newCDKEnv(t, quick)
	e.expect(e.deployApp("swapped-nested", false), "")
	e.expect(e.deployApp("swapped-nested-after", true), rolledBack)
	equal(t, "protection and version", list{*e.only().DeletionProtection, e.only().Version}, list{false, "1.34"})
}

func TestCDKHandlerCannotTakeTheSameChange(t *testing.T) {
	t.Parallel()
	e := newCDKEnv(t, quick)
	e.expect(e.deployApp("plain", false), "")
	e.expect(e.deployApp("plain-after", false), "UPDATE_ROLLBACK_FAILED", "Only one type of update")
}

func TestCDKAdoptingAndGoingBack(t *testing.T) {
	t.Parallel()
	t.Run("ours takes over theirs", func(t *testing.T) {
		onEveryVersion(t, func(t *testing.T, cdk string) {
			e := newCDKEnv(t, quick)
			e.expect(e.deployApp(cdk+"plain-named", false), "")
			cluster, profile := e.stack.Attributes(cdkCluster), e.stack.Attributes(cdkProfile)
			equal(t, "requests of the swap", len(e.expect(e.deployApp(cdk+"swapped-named", false), "").Requests), 0)
			equal(t, "the plan of the swap", must(preview.Offline(assembly(cdk+"plain-named"), assembly(cdk+"swapped-named"))).Resources[0].Notes, nil)

			e.expect(e.deployApp(cdk+"swapped-named-options", false), "")
			cluster["EncryptionConfigKeyArn"], cluster["Version"] = e.only().Encryption[0].Provider.Key, "1.34"
			equal(t, "the cluster's attributes", e.stack.Attributes(cdkCluster), cluster)
			equal(t, "the profile's attributes", e.stack.Attributes(cdkProfile), profile)
			equal(t, "the profile's tags", e.sim.Profiles("prod")[e.stack.PhysicalID(cdkProfile)].Tags, map[string]string{"second": "yes"})
			e.expect(e.stack.Destroy(), "")
			equal(t, "clusters", len(e.sim.Clusters()), 0)
		})
	})
	t.Run("theirs takes over ours", func(t *testing.T) {
		e := newCDKEnv(t, quick)
		e.expect(e.deployApp("swapped", false), "")
		ours := e.stack.Attributes(cdkCluster)
		equal(t, "requests of the swap", len(e.expect(e.deployApp("plain", false), "").Requests), 0)
		e.expect(e.deployApp("plain-logging", false), "")
		equal(t, "log types", e.only().Logs(), []string{"audit"})
		delete(ours, "Version") // the one that the CDK's handler lacks
		equal(t, "attributes", e.stack.Attributes(cdkCluster), ours)
	})
}
