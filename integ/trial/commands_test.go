package trial

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cfn-eks/cfn-eks/integ/sim"
)

// command is a line for the shell, at the root of the repository, that can reach the simulator and no other AWS.
func (s *simulated) command(t *testing.T, line string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
	cmd.Dir = "../.."
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "AWS_") {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	tools, _ := filepath.Abs("../../build") // the working directory exists
	path := strings.Join([]string{tools, filepath.Dir(os.Getenv("AWS_CLI")), os.Getenv("PATH")}, string(os.PathListSeparator))
	cmd.Env = append(cmd.Env, s.Env("admin")...)
	cmd.Env = append(cmd.Env, "PATH="+path, "NO_PROXY=127.0.0.1", "AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull)
	return cmd
}

func (s *simulated) shell(t *testing.T, line, says string) {
	t.Helper()
	if out, err := s.command(t, line).CombinedOutput(); err != nil || !strings.Contains(string(out), says) {
		t.Fatalf("%s: %v, want %q in:\n%s", line, err, says, out)
	}
}

// tick moves the clock for other processes, whose waits are real, unless it is held.
func (s *simulated) tick(t *testing.T, held func() bool) {
	done := make(chan struct{})
	t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		for ; t.Context().Err() == nil; time.Sleep(10 * time.Millisecond) {
			if !held() {
				s.server.Pass(5 * time.Second)
			}
		}
	}()
}

func TestTheMakeTargets(t *testing.T) {
	long(t)
	s := simulate(t, sim.Options{})
	for _, target := range []string{"test-aws", "clean-aws"} {
		s.shell(t, "! make -o package "+target+" ACCOUNT= BUCKET=artifacts", "give ACCOUNT")
		s.shell(t, "! make -o package "+target+" ACCOUNT=444455556666 BUCKET=artifacts", "nothing was changed")
	}
	s.noWrites(t)
	if _, err := s.killedAfter(t.Context(), 30, "create"); err == nil || len(s.Remains()) == 0 {
		t.Fatalf("the run was not killed midway: %v", err)
	}
	s.tick(t, func() bool { return false })
	s.shell(t, "make clean-aws BUCKET=artifacts ACCOUNT="+sim.Account, "Nothing of the trial is left")
	s.nothingRemains(t)
}

func TestAnInterruptedCommandCleansUpAndLeavesItsReport(t *testing.T) {
	long(t)
	s, report := simulate(t, sim.Options{}), filepath.Join(t.TempDir(), "report.json")
	s.tick(t, func() bool { return false })
	var out bytes.Buffer
	trial := s.command(t, "exec build/trial -run changes -bucket artifacts -account "+sim.Account+" -report "+report)
	trial.Stdout, trial.Stderr = &out, &out
	if err := trial.Start(); err != nil {
		t.Fatal(err)
	}
	for limit := time.Now().Add(3 * time.Minute); len(s.Work()) < 2 && time.Now().Before(limit); {
		time.Sleep(50 * time.Millisecond)
	}
	if err := trial.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := trial.Wait(); err == nil || !strings.Contains(out.String(), "Nothing of the trial is left") {
		t.Fatalf("the command ended with %v:\n%s", err, &out)
	}
	s.nothingRemains(t)
	if r := readReport(t, report); len(r.Parts) != 3 || r.Parts[1].Result != "passed" || len(r.Disagreements()) > 0 {
		t.Errorf("the report has the parts %v, and disagrees in %q", r.Parts, r.Disagreements())
	}
}

func TestTheAWSCLIFollowsThePage(t *testing.T) {
	long(t)
	page, err := os.ReadFile("../../docs/cloudformation.md")
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "cluster.yaml")
	line := func(start string) string {
		found := regexp.MustCompile(`(?m)^` + start + `.*`).FindString(string(page))
		return strings.ReplaceAll(cmp.Or(found, "false"), "cluster.yaml", file)
	}
	write := func(logType string) {
		properties := "{ServiceToken: !ImportValue cfn-eks-ServiceToken, Config: {name: prod, roleArn: 'arn:aws:iam::" + sim.Account +
			":role/r', resourcesVpcConfig: {subnetIds: [subnet-a, subnet-b]}, " +
			"logging: {clusterLogging: [{enabled: true, types: [" + logType + "]}]}}}"
		body := "Resources:\n  Cluster: {Type: 'Custom::EKSCluster', Properties: " + properties + "}\n"
		if err := os.WriteFile(file, []byte(body), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s := simulate(t, sim.Options{})
	s.AddBucket("my-artifacts")
	s.AddSubnet("subnet-a", "vpc-1", "a")
	s.AddSubnet("subnet-b", "vpc-1", "b")
	// The update stands still until watch has seen it running.
	s.tick(t, func() bool {
		for _, c := range s.Calls() {
			if c.Action == "eks:DescribeUpdate" && c.Role == "admin" {
				return false
			}
		}
		return len(s.Work()) > 1
	})

	s.shell(t, line("make deploy")+" -o package", "Successfully created/updated stack - cfn-eks")
	s.shell(t, line("make deploy")+" -o package", "No changes to deploy")
	write("api")
	s.shell(t, line("aws cloudformation deploy"), "Successfully created/updated")
	write("audit")
	s.shell(t, line("cfn-eks plan"), "LoggingUpdate")

	var out bytes.Buffer
	deploy := s.command(t, line("aws cloudformation deploy"))
	deploy.Stdout, deploy.Stderr = &out, &out
	if err := deploy.Start(); err != nil {
		t.Fatal(err)
	}
	for limit := time.Now().Add(time.Minute); len(s.Work()) < 2 && time.Now().Before(limit); {
		time.Sleep(50 * time.Millisecond)
	}
	s.shell(t, line("cfn-eks watch"), "InProgress")
	if err := deploy.Wait(); err != nil || strings.Join(s.Clusters()["prod"].Logs(), ",") != "audit" {
		t.Errorf("the update did not arrive: %v\n%s", err, &out)
	}
}
