package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cfn-eks/cfn-eks/integ/sim"
)

// inSimulator gives an app's two stacks the names and the region that they get in the simulator.
func inSimulator(t *testing.T, app string) string {
	return editedApp(t, apps+app, "eu-west-1", "us-east-1", `"Net"`, `"prod"`, `"App"`, `"prod-1"`)
}

func TestPlanAgainstStacksThatShareAVPC(t *testing.T) {
	for _, app := range []string{"exported-vpc", "output-vpc"} {
		old := inSimulator(t, app)
		deployed(t, old, nil)
		moved, upgraded := editedApp(t, old, otherRange...), editedApp(t, old, `"1.33"`, `"1.34"`)
		for _, stacks := range []string{"--stack prod-1", "--stack prod --stack prod-1", "--stack prod"} {
			plan := func(exit int, updated string) string {
				return run(t, exit, append([]string{"plan", updated}, strings.Fields(stacks)...)...)
			}
			contains(t, plan(3, moved), "the cluster's VPC", "will be replaced")
			if out := plan(0, upgraded); strings.Contains(out, "in place, 1 step") != strings.Contains(stacks, "prod-1") {
				t.Errorf("%s:\n%s", stacks, out)
			}
		}
		contains(t, run(t, 1, "plan", "--stack", "cfn-eks", old), "no stack named cfn-eks")
	}
}

func TestPlanAgainstAStackWhoseNeighbourCannotBeRead(t *testing.T) {
	old := inSimulator(t, "exported-vpc")
	s := deployed(t, old, nil).Sim
	s.SetPolicy("reader", []sim.Statement{
		{Actions: []string{"eks:*", "ec2:*", "cloudformation:ListExports"}, Resources: []string{"*"}},
		{Actions: []string{"cloudformation:*"}, Resources: []string{"*:stack/prod-*"}},
	})
	args := []string{"plan", "--stack", "prod-1", editedApp(t, old, `"1.33"`, `"1.34"`)}
	contains(t, run(t, 0, args...), "in place, 1 step", "not checked: the stack prod:")
	run(t, 4, append(args, "--fail-on", "unknown")...)
}

func TestPlanAgainstAStackWithANewDependency(t *testing.T) {
	deployed(t, before, nil)
	const manifest = `{"artifacts": {"fresh": {"type": "aws:cloudformation:stack", "properties": {"templateFile": "a"}},
		"prod": {"type": "aws:cloudformation:stack", "dependencies": ["fresh"], "properties": {"templateFile": "b"}}}}`
	const fresh = "Resources: {T: {Type: AWS::SNS::Topic}}\nOutputs: {O: {Value: audit, Export: {Name: log}}}"
	app := files(t, "manifest.json", manifest, "a", fresh, "b",
		string(must(os.ReadFile(edited(t, before, "[api]", "[api, !ImportValue log]")))))
	contains(t, run(t, 0, "plan", "--stack", "prod", filepath.Dir(app)), "logging.audit: false -> true")
}

func TestPlanAgainstAStackTracesPhysicalIDs(t *testing.T) {
	prod := deployed(t, before, nil)
	removed := edited(t, before, "!Ref BlueGroup", prod.PhysicalID("BlueGroup"), "  BlueGroup:\n", "  BlueGroup:\n    Condition: HasAdmin\n")
	contains(t, run(t, 3, "plan", "--stack", "prod", removed), "security group, BlueGroup, will be deleted")
	contains(t, run(t, 4, "plan", before, removed, "--fail-on", "unknown"), "one of the new ids may be its own")
}

func TestPlanAgainstAStackHidesWhatADynamicReferenceGave(t *testing.T) {
	tagged := func(reference string) string {
		return edited(t, before, "name: demo", "name: demo\n        tags: {token: '{{resolve:"+reference+"}}'}")
	}
	prod := deployed(t, tagged("secretsmanager:a"), nil)
	prod.Sim.Edit("demo", func(c *sim.Cluster) { c.Tags["token"] = "hunter2" })
	for updated, says := range map[string]string{
		tagged("secretsmanager:b"): "${resolve:secretsmanager:a} -> ${resolve:secretsmanager:b}", tagged("secretsmanager:a"): "no change",
		before: "UntagResource",
	} {
		planQuietly(t, "--stack", "prod", updated)
		contains(t, run(t, 0, "plan", "--stack", "prod", updated), says)
	}
}

func TestWatchHidesASecretName(t *testing.T) {
	secret := edited(t, before, "name: demo", "name: !Ref Name", "Parameters:\n", "Parameters:\n  Name: {Type: String, NoEcho: true}\n")
	prod := deployed(t, secret, map[string]string{"Name": "hunter2"})
	contains(t, run(t, 0, "watch", "--stack", "prod"), "Cluster (cluster ****)")

	prod.Sim.SetPolicy("reader", []sim.Statement{{Actions: []string{"cloudformation:*"}, Resources: []string{"*"}}})
	for _, args := range [][]string{{"watch", "--stack", "prod"}, {"plan", "--stack", "prod", secret}} {
		out := run(t, 1, args...)
		contains(t, out, "reading Cluster from EKS failed")
		lacks(t, out, "hunter2")
	}
}

func TestTheExamplesDeployWithTheirParameters(t *testing.T) {
	deployed(t, exampleBefore, map[string]string{"OfficeCidr": "52.94.10.0/24", "ZoneIdA": "use1-az1", "ZoneIdB": "use1-az2"})
	out := run(t, 0, "plan", "--stack", "prod", exampleAfter, "--param", "VpnCidr=52.95.20.0/24", "--fail-on", "unknown")
	contains(t, out, "in place, 6 steps", "52.94.10.0/24 -> 52.95.20.0/24")
	lacks(t, out, "not checked")
}
