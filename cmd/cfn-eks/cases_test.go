package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	cases = "cmd/cfn-eks/testdata/cases/"
	apps  = "cmd/cfn-eks/testdata/apps/"
)

// editedApp writes a copy of a cloud assembly with each odd text replaced by the next, in all its files.
func editedApp(t testing.TB, dir string, pairs ...string) string {
	t.Helper()
	copied, all := t.TempDir(), ""
	must(0, os.CopyFS(copied, os.DirFS(dir)))
	must(0, filepath.WalkDir(copied, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text := string(must(os.ReadFile(path)))
		all += text
		return os.WriteFile(path, []byte(strings.NewReplacer(pairs...).Replace(text)), 0o644)
	}))
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(all, pairs[i]) {
			t.Fatalf("%s lacks %q", dir, pairs[i])
		}
	}
	return copied
}

// both wants one exit code and the same words of plan and rehearse.
func both(t *testing.T, exit int, old, updated string, says ...string) (planned, rehearsed string) {
	t.Helper()
	planned, rehearsed = run(t, exit, "plan", old, updated), run(t, exit, "rehearse", old, updated)
	contains(t, planned, says...)
	contains(t, rehearsed, says...)
	return planned, rehearsed
}

func TestReportedCases(t *testing.T) {
	both(t, 3, cases+"key.yaml", cases+"key-removed.yaml", "loses what it needs", "the cluster's key, Key, will be deleted", "key.yaml:14")
	both(t, 2, cases+"vpc.yaml", cases+"vpc-overlap.yaml", "the remote network 10.0.0.0/16 overlaps the VPC")
	both(t, 0, cases+"vpc.yaml", edited(t, cases+"vpc-overlap.yaml", "[10.0.0.0/16]", "[10.1.0.0/16]"), "RemoteNetworkConfigUpdate")
	both(t, 0, cases+"base.yaml", cases+"native-logging.yaml", "LoggingUpdate")
	both(t, 0, cases+"oidc-issuer.yaml", edited(t, cases+"oidc-issuer.yaml", "1.33", "1.34"), "VersionUpdate 1.34")
	contains(t, run(t, 0, "plan", cases+"base.yaml", cases+"duplicate-key.yaml"), "warning: ",
		`duplicate-key.yaml:2: the key "Description" is given twice`)

	const warning = "warning: the access entry Admin will fail: it needs accessConfig.authenticationMode"
	contains(t, run(t, 0, "plan", cases+"base.yaml", cases+"access-entry.yaml"), warning)
	allowed := edited(t, cases+"access-entry.yaml", "name: prod",
		"name: prod\n        accessConfig: {authenticationMode: API_AND_CONFIG_MAP}")
	lacks(t, run(t, 0, "plan", cases+"base.yaml", allowed), warning)
}

func TestAnEmptyStack(t *testing.T) {
	const app = cases + "empty-stack.out"
	both(t, 0, app, editedApp(t, app, "1.33", "1.34"), "VersionUpdate 1.34")

	emptied := editedApp(t, app, "Main.template", "Spare.template")
	contains(t, run(t, 3, "plan", app, emptied), "Main has no resources left, so the CDK deletes it")
	contains(t, run(t, 0, "rehearse", app, emptied), "DeleteCluster")

	planned, rehearsed := both(t, 0, app, editedApp(t, app, `"Main":`, `"Next":`), "CreateCluster")
	contains(t, planned, "Main has left the app, and stays")
	lacks(t, rehearsed, "DeleteCluster")
}

func TestSynthesizedApps(t *testing.T) {
	for app, clusters := range map[string]int{
		"workloads": 1, "exported-vpc": 1, "output-vpc": 1, "imported-vpc": 1, "ssm-vpc": 1, "nested": 1, "pipeline": 2,
	} {
		t.Run(app, func(t *testing.T) {
			t.Parallel()
			contains(t, run(t, 0, "plan", apps+app, apps+app, "--fail-on", "any", "--format", "json"), "{\n  \"verdict\": \"no change\"")
			planned, rehearsed := both(t, 0, apps+app, editedApp(t, apps+app, `"1.33"`, `"1.34"`))
			for text, parts := range map[string][]string{
				planned:   {"in place, 1 step", "handler: cfn-eks", "/Cluster/Resource/Resource/Default\n"},
				rehearsed: {"VersionUpdate 1.34", "UPDATE_COMPLETE", "the same cluster as before, as the stack's template declares it"},
			} {
				for _, part := range parts {
					if strings.Count(text, part) != clusters {
						t.Errorf("%q is not %d times in:\n%s", part, clusters, text)
					}
				}
			}
		})
	}
}

var otherRange = []string{"10.0.", "10.1."}

func TestHarmInSynthesizedApps(t *testing.T) {
	for _, app := range []string{"exported-vpc", "output-vpc"} {
		both(t, 3, apps+app, editedApp(t, apps+app, otherRange...), "VPC, Net/Vpc/Resource, will be replaced", "needs a new, empty one")
	}
	// Within one stack, the refusal comes before anything is deleted.
	both(t, 2, apps+"nested", editedApp(t, apps+"nested", otherRange...), "needs a new, empty one")

	const app = apps + "workloads"
	both(t, 3, app, editedApp(t, app, `"Enabled": true`, `"Enabled": false`), "key, Prod/Key/Resource, will be disabled")

	rename := []string{`"Config": {"version"`, `"Config": {"name": "next", "version"`}
	dropped := editedApp(t, app, `"Handler": "onEvent", "Runtime": "provided.al2023"`, `"Handler": "index.onEvent", "Runtime": "nodejs22.x"`)
	both(t, 2, app, editedApp(t, app, rename...), "needs a new, empty one")
	both(t, 3, app, editedApp(t, dropped, rename...), "handler: the CDK's own", "the CDK's own handler will replace the cluster")
}

func TestARemovedClusterListsWhatGoesWithIt(t *testing.T) {
	const app = apps + "workloads"
	emptied := editedApp(t, app)
	must(0, os.WriteFile(filepath.Join(emptied, "Prod.template.json"), []byte("{}"), 0o644))
	contains(t, run(t, 3, "plan", app, emptied), "deleted with it: Prod/Cluster/NodegroupDefaultCapacity/Resource (AWS::EKS::Nodegroup)",
		"(AWS::EKS::Addon)", "(Custom::AWSCDK-EKS-HelmChart)", "(AWS::KMS::Key)", "(AWS::EC2::VPC)")
}

func TestALostClusterOutranksARefusalInAnotherStack(t *testing.T) {
	app := func(a, b string) string { return twoStacks(t, "Resources:\n"+a, "Resources:\n"+b) }
	const native, other = "  N: {Type: AWS::EKS::Cluster}\n", "  Other: {Type: AWS::SNS::Topic}\n"
	old := app(clusterWith("C", ""), native)
	both(t, 2, old, app(clusterWith("C", "typo: 1"), native), "typo")
	both(t, 3, old, app(clusterWith("C", "typo: 1"), other), "typo", "prod-1/N (cluster): delete")
	both(t, 3, old, app(clusterWith("C", "")+"  X: {Type: T, DependsOn: X}\n", other), "cycle: X -> X", "prod-1/N (cluster): delete")
}

func TestRehearsingLeavesTheRestOfATemplateAlone(t *testing.T) {
	const rest = `  Topic: {Type: AWS::SNS::Topic}
  Role: {Type: AWS::IAM::Role, Properties: {Path: &path !FindInMap [Paths, !Ref AWS::Region, Path]}}
Mappings: {Paths: {eu-west-1: {Path: /}}}
Outputs: {Path: {Value: *path, Export: {Name: path}}}`
	p := versions(t, tagged("!Select [5, !Split [':', !Ref Topic]]")+rest)
	both(t, 0, p[0], p[1], "VersionUpdate 1.34")
}

func TestRehearsingAProfileOfSomeoneElsesCluster(t *testing.T) {
	p := versions(t, `Resources:
  P:
    Type: Custom::EKSFargateProfile
    Properties:
      Config: {clusterName: !ImportValue name, podExecutionRoleArn: !ImportValue role, selectors: [{namespace: a}], tags: {v: "VERSION"}}`)
	_, rehearsed := both(t, 0, p[0], p[1], "tags.v: 1.33 -> 1.34")
	contains(t, rehearsed, "${ImportValue(name)} as assumed-0", "the cluster assumed-0")
}

func TestTheGate(t *testing.T) {
	opened := edited(t, before, "publicAccessCidrs:", "# ")
	for _, format := range formats {
		contains(t, run(t, 4, "plan", before, opened, "--fail-on", "stops-logs, opens-endpoint", "--format", format), "opens-endpoint",
			"0.0.0.0/0")
	}
	run(t, 0, "plan", before, opened)
	run(t, 0, "plan", before, opened, "--fail-on", "stops-logs", "--fail-on", "one-way")
	run(t, 4, "plan", before, opened, "--fail-on", "any")
	run(t, 2, "plan", before, edited(t, opened, "name: demo", "name: next"), "--fail-on", "any")
	run(t, 3, "plan", cases+"key.yaml", edited(t, cases+"key-removed.yaml", "1.33", "1.34"), "--fail-on", "any")
	for _, misspelled := range []string{"open-endpoint", "", "one-way,"} {
		contains(t, run(t, 1, "plan", before, before, "--fail-on", misspelled), "the codes are opens-endpoint, narrows-access")
	}
}
