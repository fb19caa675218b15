package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/preview"
)

var seeds = flag.Int("seeds", 18, "how many pairs of random templates to plan and rehearse")

// runQuietly runs a command whose exit code is not known beforehand, and which must print no secret.
func runQuietly(t *testing.T, args ...string) (string, int) {
	t.Helper()
	var out bytes.Buffer
	exit := newCLI(&out).run(args)
	lacks(t, out.String(), secretParts...)
	return out.String(), exit
}

func planQuietly(t *testing.T, args ...string) (report preview.Report) {
	t.Helper()
	for _, format := range formats {
		out, exit := runQuietly(t, append([]string{"plan", "--format", format}, args...)...)
		if exit == exitError {
			t.Fatal(out)
		}
		if format == "json" {
			must(0, json.Unmarshal([]byte(out), &report))
		}
	}
	return report
}

// randomPair gives an old design that can be created, and a new one with up to five changes.
func randomPair(t *testing.T, seed int, oldSecrets bool) pair {
	r := rand.New(rand.NewPCG(uint64(seed), 0))
	plain, layout := design{}, layouts[seed%len(layouts)]
	for name := range choices {
		plain[name] = choices[name][0]
	}
	for {
		old := plain.changed(r, 12)
		if !oldSecrets && isSecret(fmt.Sprint(old)) {
			continue
		}
		p := pair{old.write(t, r, layout)}
		nothing := files(t, "empty.yaml", "Resources: {}")
		if layout == "two stacks" {
			nothing = twoStacks(t, "{}", "{}")
		}
		if old["key"] != "false" && planQuietly(t, nothing, p[0]).Verdict == preview.Changes {
			updated := old.changed(r, 1+r.IntN(5))
			t.Logf("%s, from\n%v to\n%v", layout, old, updated)
			p[1] = updated.write(t, r, layout)
			return p
		}
	}
}

// calls lists the types of the steps, in no order: CloudFormation deletes in its cleanup, after all the updates.
func calls(report preview.Report) (all []string) {
	for _, e := range report.Resources {
		for _, s := range e.Steps {
			all = append(all, strings.Fields(s.Name)[0])
		}
	}
	return slices.Sorted(slices.Values(all))
}

func TestPlanAndRehearseAgreeAndKeepSecrets(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			p := randomPair(t, seed, true)
			report := planQuietly(t, p[0], p[1])
			rehearsed, exit := runQuietly(t, "rehearse", p[0], p[1])
			var done []string
			for _, m := range rehearsedStep.FindAllStringSubmatch(rehearsed, -1) {
				done = append(done, strings.Fields(m[1])[0])
			}
			slices.Sort(done)

			has := func(f func(*preview.Entry) bool) bool { return slices.ContainsFunc(report.Resources, f) }
			var agree bool
			switch {
			case report.Verdict == preview.Undecided:
				t.Error("these templates leave nothing unknown")
			case has(func(e *preview.Entry) bool { return len(e.Harms) > 0 }):
				agree = exit == exitDestroys
			case has(func(e *preview.Entry) bool { return e.Verdict == diff.Refused }):
				agree = exit == exitRefused && !slices.Contains(done, string(diff.DeleteCluster))
			case has(isAbandoned):
				agree = exit == exitDestroys && slices.Equal(calls(report), done)
			case report.Has(preview.TooLong):
				agree = exit != exitError
			default:
				agree = exit == 0 && slices.Equal(calls(report), done)
			}
			t.Logf("verdict %s", report.Verdict)
			if !agree {
				planned, _ := runQuietly(t, "plan", p[0], p[1])
				t.Errorf("the plan is\n%s\nand the rehearsal exits with %d:\n%s", planned, exit, rehearsed)
			}
			if seed%4 == 0 {
				runQuietly(t, "rehearse", p[0], p[1], "--rollback")
			}
		})
	}
}

// CloudFormation does not tell a secret's deployed value, so the two plans know the same only of an old design without one.
func TestPlanAgainstAStackAgreesAndKeepsSecrets(t *testing.T) {
	outline := func(report preview.Report) (lines []string) {
		for _, e := range report.Resources {
			lines = append(lines, fmt.Sprint(e.Resource, e.Verdict, len(e.Harms)))
		}
		return append(append(lines, string(report.Verdict)), calls(report)...)
	}
	for seed := range *seeds / 2 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			withSecrets := seed%2 == 0
			p := randomPair(t, seed, withSecrets)
			deployed(t, p[0], nil)
			stack := "prod"
			if layouts[seed%len(layouts)] == "two stacks" {
				stack = "prod-1"
			}
			offline, live := planQuietly(t, p[0], p[1]), planQuietly(t, "--stack", stack, p[1])
			if !withSecrets && !slices.Equal(outline(offline), outline(live)) {
				t.Errorf("offline:\n%s\nagainst the stack:\n%s", must(json.Marshal(offline)), must(json.Marshal(live)))
			}
		})
	}
}

func TestReportedSecrets(t *testing.T) {
	for _, name := range []string{"nested-equals", "via-role"} {
		old, updated := cases+"secret/"+name+".old.json", cases+"secret/"+name+".new.json"
		if report := planQuietly(t, old, updated); len(report.Resources[0].Steps) != 1 {
			t.Errorf("%s: the change is missing from %+v", name, report.Resources[0])
		}
		runQuietly(t, "rehearse", old, updated)
	}
	deployed(t, cases+"secret/via-role.old.json", nil)
	planQuietly(t, "--stack", "prod", cases+"secret/via-role.new.json")
}
