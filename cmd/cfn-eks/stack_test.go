package main

import (
	"bytes"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/integ/stack"
	"github.com/cfn-eks/cfn-eks/template"
)

// deployed makes the stack "prod" in a simulator, and points the CLI's SDK at it.
func deployed(t *testing.T, path string, params map[string]string) *stack.Stack {
	s := sim.Start(sim.Options{})
	t.Cleanup(s.Close)
	for _, pair := range append(s.Env("reader"), "AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull, "AWS_PROFILE=") {
		key, value, _ := strings.Cut(pair, "=")
		t.Setenv(key, value)
	}
	s.SetPolicy("reader", []sim.Statement{{Actions: []string{"*:Describe*", "*:List*", "cloudformation:GetTemplate"}, Resources: []string{"*"}}})
	s.AddSubnet("subnet-a", "vpc-outside", "us-east-1a")
	s.AddSubnet("subnet-b", "vpc-outside", "us-east-1b")
	world := stack.NewWorld(s, stack.InProcess(s, slog.New(slog.DiscardHandler), nil))
	_, token, err := world.InstallProvider(true)
	prod := world.NewStack("prod")
	prod.Via = must(token, err)
	app := must(template.Load(path))
	app.Params = params
	if o := must(prod.Deploy(app, false)); !o.OK() {
		t.Fatal(o.Reasons())
	}
	return prod
}

func TestPlanAgainstAStack(t *testing.T) {
	prod := deployed(t, before, nil)
	prod.Sim.Edit("demo", func(c *sim.Cluster) { c.Version, c.VPC.Private = "1.34", new(false) })
	start := len(prod.Sim.Calls())
	golden(t, "stack.plan.txt", run(t, 0, "plan", "--stack", "prod", after))
	contains(t, run(t, 0, "plan", "--stack", "prod", before), "no change", "drift, left alone: version is 1.34, declared 1.33")
	for _, c := range prod.Sim.Calls()[start:] {
		if c.Write || c.Error != "" {
			t.Errorf("plan made the call %+v", c)
		}
	}

	contains(t, run(t, 1, "plan", "--stack", "nope", after), "nope does not exist")
	contains(t, run(t, 1, "plan", "--stack", "prod", after, "--profile", "nope"), "nope")
	prod.Sim.Remove("demo")
	contains(t, run(t, 2, "plan", "--stack", "prod", after), "no longer exists", `Confirm: ["replace:demo"]`)
}

func TestPlanAgainstAStackKnowsGeneratedNames(t *testing.T) {
	name := deployed(t, fixtures+"before.json", nil).PhysicalID("Cluster9EE0221C")
	contains(t, run(t, 2, "plan", "--stack", "prod", fixtures+"other-vpc.json"), `confirm: ["replace:`+name+`"]`)
	contains(t, run(t, 2, "plan", "--stack", "prod", fixtures+"new-az.json"), "us-east-1c")
	contains(t, run(t, 0, "plan", "--stack", "prod", fixtures+"after.json"), "in place, 8 steps")
}

func TestPlanAgainstAStackPlacesSubnetsYetToBeMade(t *testing.T) {
	deployed(t, before, nil)
	moved := edited(t, before, "10.0.16.0/20", "10.0.32.0/20", "first group", "only group")
	out := run(t, 0, "plan", "--stack", "prod", moved)
	contains(t, out, "VpcConfigUpdate", "SubnetB, which is itself replaced as its CidrBlock changes", "BlueGroup, which is itself replaced")
	if strings.Contains(out, "not checked") {
		t.Errorf("zones and VPC can be known here:\n%s", out)
	}
	contains(t, run(t, 2, "plan", "--stack", "prod", edited(t, before, "10.0.0.0/16", "10.0.0.0/17")), "forces replacement", "Vpc, which is itself replaced")
}

func TestPlanAgainstAStackKeepsParametersAndSecrets(t *testing.T) {
	secret := edited(t, before, `version: "1.33"`, "version: !Ref Version\n        tags: {token: !Ref Token}", "      Config:", "      PrivateAccessCidrs: !Ref Office\n      Config:",
		"Parameters:\n", "Parameters:\n  Version: {Type: String, Default: '1.30'}\n  Token: {Type: String, NoEcho: true}\n  Office: {Type: String, NoEcho: true}\n")
	deployed(t, secret, map[string]string{"Version": "1.33", "Token": "hunter2", "Office": "10.77.0.0/16"})
	contains(t, run(t, 0, "plan", "--stack", "prod", secret), "no change")
	for _, args := range [][]string{{secret, "--param", "Version=1.34"}, {secret, "--param", "Token=hunter3"}, {before}} {
		out := run(t, 0, append([]string{"plan", "--stack", "prod"}, args...)...)
		contains(t, out, "in place")
		if strings.Contains(out, "hunter") || strings.Contains(out, "10.77.") {
			t.Errorf("a secret is printed:\n%s", out)
		}
	}
}

func TestPlanAgainstAStackHidesASecretName(t *testing.T) {
	secret := edited(t, before, "name: demo", "name: !Ref Name", "Parameters:\n", "Parameters:\n  Name: {Type: String, NoEcho: true}\n", "  Vpc:\n", `  Profile:
    Type: Custom::EKSFargateProfile
    Properties: {Config: {clusterName: !Ref Cluster, podExecutionRoleArn: "arn:aws:iam::111122223333:role/pods", selectors: [{namespace: a}], tags: {t: old}}}
  Vpc:
`)
	deployed(t, secret, map[string]string{"Name": "hunter2"})
	inPlace := run(t, 0, "plan", "--stack", "prod", edited(t, secret, "[api]", "[audit]", "t: old", "t: new"))
	refused := run(t, 2, "plan", "--stack", "prod", edited(t, secret, "10.0.0.0/16", "10.0.0.0/17"))
	contains(t, inPlace, "LoggingUpdate", "tags.t: old -> new")
	contains(t, refused, `Confirm: ["replace:${NoEcho Name}"]`)
	if strings.Contains(inPlace+refused, "hunter2") {
		t.Errorf("the secret is printed:\n%s%s", inPlace, refused)
	}
}

// parent writes a template that has the file as a nested stack.
func parent(t *testing.T, child string) string {
	path := filepath.Join(filepath.Dir(edited(t, child)), "parent.yaml")
	must(0, os.WriteFile(path, []byte("Resources:\n  Platform:\n    Type: AWS::CloudFormation::Stack\n    Properties: {TemplateURL: "+filepath.Base(child)+"}\n"), 0o644))
	return path
}

func TestPlanAgainstANestedStack(t *testing.T) {
	deployed(t, parent(t, before), nil)
	contains(t, run(t, 0, "plan", "--stack", "prod", parent(t, after)), "Platform/Cluster (cluster demo): in place, 6 steps")
}

func TestPlanAgainstAStackWhoseNestedTemplateIsNotAtHand(t *testing.T) {
	top := edited(t, before, "!GetAtt ClusterRole.Arn", "!GetAtt Roles.Outputs.Arn", "  Vpc:\n", "  Roles: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: roles.yaml}}\n  Vpc:\n")
	roles := "Resources: {Role: {Type: AWS::IAM::Role}}\nOutputs: {Arn: {Value: !GetAtt Role.Arn}}"
	must(0, os.WriteFile(filepath.Join(filepath.Dir(top), "roles.yaml"), []byte(roles), 0o644))
	deployed(t, top, nil)
	contains(t, run(t, 0, "plan", "--stack", "prod", edited(t, top, "[api]", "[audit]")), "in place, 1 step", "the nested stack Roles, whose template was not found")
}

// watchDeployment runs watch beside a deployment. The two take turns, so the output is always the same.
func watchDeployment(t *testing.T, terminal, thenFail bool) (string, int) {
	prod := deployed(t, parent(t, before), nil)
	prod.Sim.AddHistory("demo", 3)
	turn, done := make(chan struct{}), make(chan struct{})
	prod.Sim.Intercept = func(c sim.Call) sim.Fault {
		if c.Role != "reader" && (c.Action == "eks:DescribeUpdate" || c.Action == "cloudformation:DescribeStackEvents") {
			turn <- struct{}{}
			<-turn
		}
		return sim.None
	}
	go func() {
		defer close(done)
		must(prod.Deploy(must(template.Load(parent(t, after))), thenFail))
	}()

	var out bytes.Buffer
	c := newCLI(&out)
	c.terminal, c.now = terminal, prod.Sim.Now
	c.sleep = func(context.Context, time.Duration) error {
		turn <- struct{}{}
		select {
		case <-turn:
		case <-done:
		}
		return nil
	}
	<-turn
	exit := c.run([]string{"watch", "--stack", "prod"})
	return out.String(), exit
}

func TestWatch(t *testing.T) {
	out, exit := watchDeployment(t, false, false)
	golden(t, "watch.txt", out)
	if exit != 0 {
		t.Errorf("watch exits with %d", exit)
	}

	out, exit = watchDeployment(t, true, true)
	frames := strings.Split(out, "\x1b[J")
	contains(t, frames[len(frames)-1], "UPDATE_ROLLBACK_COMPLETE", "VersionUpdate 1.34")
	contains(t, frames[len(frames)/2], "InProgress", "typically")
	if exit != exitRefused {
		t.Errorf("watch exits with %d after a rollback", exit)
	}
}
