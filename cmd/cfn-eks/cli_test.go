package main

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cfn-eks/cfn-eks/preview"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const (
	fixtures = "integ/testdata/cdk/"
	// Tests edit these, which have no open parameter and keep their versions when the examples move on.
	before = "cmd/cfn-eks/testdata/before.yaml"
	after  = "cmd/cfn-eks/testdata/after.yaml"

	exampleBefore = "examples/before.yaml"
	exampleAfter  = "examples/after.yaml"
)

// Paths are printed, so the tests run where a user would: at the top of the repository.
func TestMain(m *testing.M) {
	must(0, os.Chdir("../.."))
	os.Exit(m.Run())
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newCLI(out *bytes.Buffer) *cli {
	return &cli{out: out, errOut: out, now: time.Now, sleep: func(context.Context, time.Duration) error { return nil }}
}

func run(t testing.TB, wantExit int, args ...string) string {
	t.Helper()
	var out bytes.Buffer
	if exit := newCLI(&out).run(args); exit != wantExit {
		t.Fatalf("%v exits with %d, want %d:\n%.5000s", args, exit, wantExit, &out)
	}
	return out.String()
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("cmd/cfn-eks/testdata", name)
	if *update {
		must(0, os.WriteFile(path, []byte(got), 0o644))
	}
	if d := cmp.Diff(string(must(os.ReadFile(path))), got); d != "" {
		t.Errorf("%s (-want +got; -update rewrites it):\n%s", name, d)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.5000s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%.5000s", part, text)
		}
	}
}

// edited writes a copy of a file with each odd text replaced by the next.
func edited(t testing.TB, path string, pairs ...string) string {
	t.Helper()
	text := string(must(os.ReadFile(path)))
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(text, pairs[i]) {
			t.Fatalf("%s lacks %q", path, pairs[i])
		}
		text = strings.ReplaceAll(text, pairs[i], pairs[i+1])
	}
	copied := filepath.Join(t.TempDir(), filepath.Base(path))
	must(0, os.WriteFile(copied, []byte(text), 0o644))
	return copied
}

var rehearsedStep = regexp.MustCompile(`(?m)^ *\d+:\d\d    (\S+(?: \S+)?)  `)

func TestFixtures(t *testing.T) {
	for _, c := range []struct {
		name, old, new string
		exit           int
	}{
		{"example", exampleBefore, exampleAfter, 0},
		{"upgrade", upgradeBefore, upgradeAfter, 0},
		{"after", fixtures + "before.json", fixtures + "after.json", 0},
		{"other-vpc", fixtures + "before.json", fixtures + "other-vpc.json", 2},
		{"new-az", fixtures + "before.json", fixtures + "new-az.json", 2},
		{"all-options", fixtures + "before.json", fixtures + "all-options.json", 2},
		{"all-options-same", fixtures + "all-options.json", fixtures + "all-options.json", 0},
		{"fargate", fixtures + "new-az.json", fixtures + "fargate.json", 0},
		{"fargate-removed", fixtures + "fargate.json", fixtures + "new-az.json", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			rehearsed := run(t, c.exit, "rehearse", c.old, c.new)
			golden(t, c.name+".plan.txt", run(t, c.exit, "plan", c.old, c.new))
			golden(t, c.name+".rehearse.txt", rehearsed)

			var report preview.Report
			must(0, json.Unmarshal([]byte(run(t, c.exit, "plan", c.old, c.new, "--format", "json")), &report))
			var planned, done []string
			for _, e := range report.Resources {
				for _, s := range e.Steps {
					planned = append(planned, s.Name)
				}
			}
			for _, m := range rehearsedStep.FindAllStringSubmatch(rehearsed, -1) {
				done = append(done, m[1])
			}
			if d := cmp.Diff(planned, done); d != "" {
				t.Errorf("plan and rehearse disagree:\n%s", d)
			}
		})
	}
}

func TestFormats(t *testing.T) {
	golden(t, "example.plan.json", run(t, 0, "plan", exampleBefore, exampleAfter, "--format", "json"))
	golden(t, "example.plan.md", run(t, 0, "plan", exampleBefore, exampleAfter, "--format", "markdown"))
	golden(t, "other-vpc.plan.md", run(t, 2, "plan", fixtures+"before.json", fixtures+"other-vpc.json", "--format", "markdown"))
}

func TestTheREADMEShowsRealOutput(t *testing.T) {
	contains(t, string(must(os.ReadFile("README.md"))), run(t, 0, "plan", exampleBefore, exampleAfter))
}

func TestRehearsingAFailure(t *testing.T) {
	byName := run(t, 2, "rehearse", before, after, "--fail-at", "versionupdate")
	golden(t, "fail-at.rehearse.txt", byName)
	golden(t, "fail-at.rehearse.txt", run(t, 2, "rehearse", before, after, "--fail-at", "6"))
	golden(t, "no-rollback.rehearse.txt", run(t, 2, "rehearse", before, after, "--fail-at", "4", "--no-rollback"))
	contains(t, run(t, 0, "rehearse", before, after, "--no-rollback"), "UPDATE_COMPLETE")
	contains(t, run(t, 1, "rehearse", before, after, "--no-rollback", "--rollback"), "no-rollback rollback")
	golden(t, "rollback.rehearse.txt", run(t, 2, "rehearse", before, after, "--rollback"))
	contains(t, run(t, 2, "rehearse", fixtures+"before.json", fixtures+"after.json", "--fail-at", "2"), "eks:TagResource", "Done: UntagResource.", "UPDATE_ROLLBACK_COMPLETE")
	contains(t, run(t, 1, "rehearse", before, after, "--fail-at", "7"), "matches no step", "LoggingUpdate")
}

func TestConfirmedReplacementOfAGeneratedName(t *testing.T) {
	confirmed := edited(t, fixtures+"other-vpc.json", `"AttributesRevision": 5`, `"AttributesRevision": 5, "Confirm": ["replace:Cluster9EE0221C-0a1b"]`)
	contains(t, run(t, 3, "plan", fixtures+"before.json", confirmed), ": replace, 2 steps", "whether the cluster's name is Cluster9EE0221C-0a1b")
	contains(t, run(t, 0, "rehearse", fixtures+"before.json", confirmed), "CreateCluster", "DeleteCluster", "a new cluster")
}

func TestRehearsingSubnetsFromElsewhere(t *testing.T) {
	subnets := func(list string) string { return edited(t, before, "[!Ref SubnetA, !Ref SubnetB]", list) }
	for _, pair := range [][2]string{
		{"[subnet-1, subnet-2]", "[subnet-2, subnet-3]"},
		{"[subnet-1, subnet-2, subnet-3]", "[subnet-1, subnet-3]"},
		{"[!Ref SubnetA, !Ref SubnetB]", "[!Ref SubnetA, !ImportValue b]"},
		{"!Split [',', !ImportValue blue]", "!Split [',', !ImportValue green]"},
	} {
		old := edited(t, subnets(pair[0]), "[!Ref BlueGroup]", "[sg-1]")
		contains(t, run(t, 0, "rehearse", old, edited(t, subnets(pair[1]), "[!Ref BlueGroup]", "[sg-1]")), "VpcConfigUpdate", "Assumed to exist")
	}
	contains(t, run(t, 0, "rehearse", subnets("[subnet-1, subnet-2]"), subnets("[subnet-1, subnet-3]")), "VpcConfigUpdate")
}

func TestRehearsingValuesOfARealAccount(t *testing.T) {
	real := func(path, cidr string) string {
		return edited(t, path, "!GetAtt ClusterRole.Arn", "arn:aws:iam::444455556666:role/eks", cidr, "!ImportValue office, !Sub '${Vpc.DefaultNetworkAcl}/32', "+cidr)
	}
	out := run(t, 0, "rehearse", real(before, "52.94.10.0/24"), real(after, "52.95.20.0/24"))
	contains(t, out, "52.93.0.0/24, 52.93.1.0/24, 52.95.20.0/24", "${ImportValue(office)} as 52.93.0.0/24", "as the stack's template declares it")
}

func TestParameters(t *testing.T) {
	template := edited(t, before, `version: "1.33"`, "version: !Ref Version", "Parameters:\n", "Parameters:\n  Version: {Type: String}\n")
	contains(t, run(t, 0, "plan", template, template, "--old-param", "Version=1.29", "--param", "Version=1.30"), "VersionUpdate 1.30")
	contains(t, run(t, 0, "plan", template, template), "no change", "not checked", "version")
	contains(t, run(t, 0, "plan", before, template), "unknown")
	contains(t, run(t, 1, "rehearse", before, after, "--param", "Vesion=1.34"), "no template here has a parameter Vesion")
	contains(t, run(t, 0, "rehearse", template, template), "Assumed", "${Version} for version")
	contains(t, run(t, 1, "rehearse", before, template), "${Version}", "--param")
}

func TestNoEchoIsNeverPrinted(t *testing.T) {
	secret := func(path, cidr string) string {
		return edited(t, path, "["+cidr+"]", "!Ref Office\n        tags: {token: !Select [0, !Split [/, !Select [0, !Ref Office]]]}",
			"Parameters:\n", "Parameters:\n  Office: {Type: CommaDelimitedList, NoEcho: true, Default: 52.96.30.77/24}\n")
	}
	old, updated := secret(before, "52.94.10.0/24"), secret(after, "52.95.20.0/24")
	for _, c := range []struct {
		exit int
		args []string
	}{
		{0, []string{"plan", before, updated}},
		{0, []string{"plan", old, updated, "--format", "json", "--param", "Office=52.96.30.99/32", "--old-param", "Office=52.96.30.77/24"}},
		{0, []string{"rehearse", before, updated}},
		{2, []string{"rehearse", before, updated, "--rollback"}},
		{2, []string{"rehearse", before, updated, "--param", "Office=52.96.30.oops"}},
		{1, []string{"rehearse", old, updated, "--param", "Office=52.96.30.oops"}},
		{1, []string{"plan", old, updated, "--param", "52.96.30.99"}},
	} {
		if out := run(t, c.exit, c.args...); strings.Contains(out, "52.96.30.") {
			t.Errorf("%v prints the secret:\n%s", c.args, out)
		} else if c.exit == 0 {
			contains(t, out, "EndpointAccessUpdate")
		}
	}
}

func TestNoEchoStillShowsWhatARollbackKeeps(t *testing.T) {
	secret := func(path string) string {
		return edited(t, path, "name: demo", "name: !Ref Name", "Parameters:\n", "Parameters:\n  Name: {Type: String, NoEcho: true, Default: demo}\n")
	}
	contains(t, run(t, 2, "rehearse", secret(before), secret(after), "--rollback"), "Cluster is ****, the same cluster as before, and has kept:", "version: ****")
}

func TestUsersTextStaysText(t *testing.T) {
	updated := edited(t, before, "name: demo", "name: demo\n        tags: {note: \"\\e[2J a|b `c` <img> @all\\n# title\"}")
	contains(t, run(t, 0, "plan", before, updated), `\x1b[2J a|b `+"`c`"+` <img> @all\n# title`)
	contains(t, run(t, 0, "plan", before, updated, "--format", "markdown"), "| `` tags.note: (none) -> \\x1b[2J a\\|b `c` <img> @all\\n# title `` |")
}

func TestControlAndDirectionCharactersAreEscaped(t *testing.T) {
	const hostile, invisible = `\e\x7f\x85\u009b\u202e\u2066\u200b\u2028\U000e0041\r`, "\x1b\x7f\u0085\u009b\u202e\u2066\u200b\u2028\U000e0041\r"
	updated := edited(t, before, "name: demo", "name: demo\n        tags: {\"k"+hostile+"\": \"v"+hostile+"\"}")
	outputs := []string{run(t, 1, "plan", before, edited(t, before, "!Ref SubnetA", "{\"Fn::"+hostile+"\\n\": a}"))}
	for _, format := range formats {
		outputs = append(outputs, run(t, 0, "plan", before, updated, "--format", format))
	}
	rehearsed, _ := runQuietly(t, "rehearse", before, updated)
	for _, out := range append(outputs, rehearsed) {
		contains(t, out, `\u202e`)
		lacks(t, out, strings.Split(invisible, "")...)
	}
	if strings.Count(outputs[0], "\n") != 1 {
		t.Errorf("a template adds a line to an error:\n%s", outputs[0])
	}
	var report preview.Report
	must(0, json.Unmarshal([]byte(run(t, 0, "plan", before, updated, "--format", "json")), &report))
	if got := report.Resources[0].Steps[0].Changes[0].After; got != "v"+invisible {
		t.Errorf("JSON reads back as %q", got)
	}
}

func TestColour(t *testing.T) {
	for _, c := range []struct {
		terminal        bool
		noColor, format string
		want            bool
	}{{true, "", "text", true}, {true, "1", "text", false}, {false, "", "text", false}, {true, "", "markdown", false}} {
		t.Setenv("NO_COLOR", c.noColor)
		var out bytes.Buffer
		command := newCLI(&out)
		command.terminal = c.terminal
		command.run([]string{"plan", before, after, "--format", c.format})
		if got := strings.Contains(out.String(), "\x1b["); got != c.want {
			t.Errorf("%+v: colour is %t", c, got)
		}
	}
}

func TestUsage(t *testing.T) {
	contains(t, run(t, 0, "plan", "--help"), "Examples:", "Exit codes")
	contains(t, run(t, 0, "--version"), "cfn-eks version")
	contains(t, run(t, 0, "completion", "bash"), "cfn-eks")
	contains(t, run(t, 1, "plan", before), "OLD and NEW")
	contains(t, run(t, 1, "plan", before, "missing.yaml"), "missing.yaml")
	contains(t, run(t, 1, "plan", before, "docs"), "must be a cdk.out")
	contains(t, run(t, 1, "plan", before, after, "--format", "html"), "text, json or markdown")
}
