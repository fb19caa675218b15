package trial

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"log/slog"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/integ/stack"
)

var (
	full       = flag.Bool("trial.full", false, "run the long tests too")
	reportFile = flag.String("report", "", "a trial's report, for TestReplay")
)

func long(t *testing.T) {
	if !*full {
		t.Skip("make test-trial runs this")
	}
	t.Parallel()
}

type simulated struct {
	*sim.Sim
	server *stack.Server
	report *Report
}

func simulate(t *testing.T, o sim.Options) *simulated {
	o.Pace = 25 * time.Second
	s := sim.Start(o)
	s.AddBucket("artifacts")
	s.OnStart = func(w *sim.Work) {
		if w.Type == "VersionUpdate" {
			w.Duration = 241 * time.Second // longer than the extra hour
		}
	}
	world := stack.NewWorld(s, stack.InProcess(s, slog.New(slog.DiscardHandler), nil))
	t.Cleanup(func() {
		s.Close()
		if len(world.Faults) > 0 {
			t.Errorf("faults: %v", world.Faults)
		}
	})
	return &simulated{Sim: s, server: world.Serve()}
}

func (s *simulated) target() Target {
	return Target{
		Config: s.Config("admin"), Account: sim.Account, Bucket: "artifacts", HTTP: s.HTTP(), Now: s.Now, Out: io.Discard,
		Sleep: func(ctx context.Context, d time.Duration) error { s.server.Pass(d); return ctx.Err() },
	}
}

func (s *simulated) run(ctx context.Context, target Target, parts string) error {
	return Run(ctx, target, parts, []byte("zip"), func(r *Report) error { s.report = r; return nil })
}

func (s *simulated) answer(name string) string {
	return s.report.Answers[slices.IndexFunc(s.report.Answers, func(a Answer) bool { return a.Name == name })].Answer
}

func (s *simulated) nothingRemains(t *testing.T) {
	t.Helper()
	if left := s.Remains(); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func (s *simulated) noWrites(t *testing.T) {
	t.Helper()
	for _, c := range s.Calls() {
		if c.Write {
			t.Errorf("%s was called", c.Action)
		}
	}
}

var unprobed = []string{"InsightsBlock", "NeedsAccessEntry", "GatewayByDefault", "NeedsCDKReads", "ResolveAliases"}

func TestAWholeRunFindsTheSimulatorsDefaults(t *testing.T) {
	long(t)
	s := simulate(t, sim.Options{})
	if err := s.run(t.Context(), s.target(), ""); err != nil {
		t.Fatal(err)
	}
	s.nothingRemains(t)
	for _, a := range s.report.Answers {
		if (a.Answer == notReached) != slices.Contains(unprobed, a.Name) {
			t.Errorf("%s is %s", a.Name, a.Answer)
		}
	}
	text, _ := json.Marshal(s.report)
	if found := s.report.Disagreements(); len(found) > 0 || len(s.report.Errors) < 7 || strings.Contains(string(text), sim.Account) {
		t.Errorf("disagreements %q in %s", found, text)
	}
}

func TestEachFlippedSwitchShowsInTheReport(t *testing.T) {
	long(t)
	for i, name := range sim.Switches() {
		if slices.Contains(unprobed, name) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var o sim.Options
			values := map[string]any{
				"StaleReads": 20 * time.Second, "HiddenBusy": time.Nanosecond, "CallsPerSecond": 10,
				"SignedEarly": time.Minute, "EventLag": 20 * time.Second,
			}
			value, ok := values[name]
			if !ok {
				value = true
			}
			reflect.ValueOf(&o).Elem().FieldByName(name).Set(reflect.ValueOf(value))
			s, part := simulate(t, o), "stacks"
			if i <= slices.Index(sim.Switches(), "CallsPerSecond") {
				part = "eks,nodes"
			}
			if err := s.run(t.Context(), s.target(), part); err != nil {
				t.Fatal(err)
			}
			if found := s.report.Disagreements(); len(found) != 1 || !strings.HasPrefix(found[0], name+":") {
				t.Errorf("the answer is %s, and the disagreements are %q", s.answer(name), found)
			}
			s.nothingRemains(t)
		})
	}
}

// mortal is a process's network, which ends for good after so many calls.
type mortal struct {
	aws.HTTPClient
	left atomic.Int64
}

var errKilled = errors.New("killed")

func (m *mortal) Do(r *http.Request) (*http.Response, error) {
	if m.left.Add(-1) < 0 {
		return nil, errKilled
	}
	return m.HTTPClient.Do(r)
}

func (s *simulated) killedAfter(ctx context.Context, calls int64, parts string) (made int64, err error) {
	target, network := s.target(), &mortal{HTTPClient: s.HTTP()}
	network.left.Store(calls)
	sleep := target.Sleep
	target.Config.HTTPClient, target.HTTP, target.Config.RetryMaxAttempts = network, network, 1
	target.Sleep = func(ctx context.Context, d time.Duration) error {
		if network.left.Load() < 0 {
			return errKilled
		}
		return sleep(ctx, d)
	}
	err = s.run(ctx, target, parts)
	return calls - network.left.Load(), err
}

func TestCleanRemovesWhatAKilledRunLeft(t *testing.T) {
	long(t)
	const parts, points = "changes,cancel,retry,profile,upgrade,nested,eks,nodes,stacks", 12
	total, err := simulate(t, sim.Options{}).killedAfter(t.Context(), 1e9, parts)
	if err != nil {
		t.Fatal(err)
	}
	for point := range int64(points) {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			s := simulate(t, sim.Options{})
			if _, err := s.killedAfter(t.Context(), 10+total*point/points, parts); err == nil || len(s.Remains()) == 0 {
				t.Fatalf("the run was not killed midway: %v", err)
			}
			if err := Clean(t.Context(), s.target(), ""); err != nil {
				t.Error(err)
			}
			s.server.Pass(2 * time.Hour)
			s.nothingRemains(t)
		})
	}
}

func TestAnInterruptedRunRemovesItsOwnAndNoMore(t *testing.T) {
	s := simulate(t, sim.Options{})
	if _, err := s.killedAfter(t.Context(), 10, "create"); err == nil {
		t.Fatal("the other run was not killed")
	}
	others := s.Remains()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	s.OnStart = func(*sim.Work) { interrupt() }
	if err := s.run(ctx, s.target(), "create"); !errors.Is(err, context.Canceled) {
		t.Errorf("the run ended with %v", err)
	}
	if left := s.Remains(); len(others) == 0 || !slices.Equal(left, others) {
		t.Errorf("%v is left, want %v", left, others)
	}
}

func TestAProviderThatCannotDeleteLeavesNothing(t *testing.T) {
	long(t)
	s := simulate(t, sim.Options{})
	s.Intercept = func(c sim.Call) sim.Fault {
		if c.Action == "eks:DeleteCluster" && c.Role != "admin" {
			return sim.Deny
		}
		return sim.None
	}
	if err := s.run(t.Context(), s.target(), "delete,nested"); err == nil || strings.Contains(err.Error(), "something is left") {
		t.Errorf("the run ended with %v", err)
	}
	s.nothingRemains(t)
}

func TestAWrongTargetGetsNoWrite(t *testing.T) {
	s := simulate(t, sim.Options{})
	for says, spoil := range map[string]func(*Target){
		"give ACCOUNT":     func(t *Target) { t.Account = "" },
		"not 444455556666": func(t *Target) { t.Account = "444455556666" },
		"bucket other":     func(t *Target) { t.Bucket = "other" },
	} {
		target := s.target()
		spoil(&target)
		for _, err := range []error{s.run(t.Context(), target, ""), Clean(t.Context(), target, "")} {
			if err == nil || !strings.Contains(err.Error(), says) {
				t.Errorf("got %v, want %q", err, says)
			}
		}
	}
	if err := s.run(t.Context(), s.target(), "creat"); err == nil {
		t.Error("an unknown part was taken")
	}
	s.noWrites(t)
}

func TestEverySwitchIsAQuestionOnThePage(t *testing.T) {
	page, err := os.ReadFile("../../docs/real-account.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range sim.Switches() {
		if !slices.ContainsFunc(questions, func(q question) bool { return q.name == name }) {
			t.Errorf("no question is named %s", name)
		}
	}
	for _, q := range questions {
		if !strings.Contains(string(page), "| `"+q.name+"` | "+q.text+" |") {
			t.Errorf("the page lacks %s", q.name)
		}
	}
}

func TestScrub(t *testing.T) {
	got := scrub("arn:aws:sts::111122223333:assumed-role/a/ann at 52.94.10.1/32, 2600:1f18::1 https://s3.example/x?X-Amz-Signature=1 1.35")
	if want := "arn:aws:sts::<account>:assumed-role/<name> at <address>/32, <address> <url> 1.35"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestUnknownWordingAndTypesDisagree(t *testing.T) {
	r := Report{Updates: []Update{{Type: "Novel"}, {Type: "LoggingUpdate"}}, Errors: []Refusal{
		{Means: "Busy", Status: 409, Code: "ResourceInUseException", Message: "Come back later"},
		{Means: "Busy", Status: 409, Code: "ResourceInUseException", Message: "An update is in progress"},
	}}
	if found := r.Disagreements(); len(found) != 2 || !strings.Contains(found[0], "Novel") || !strings.Contains(found[1], "Come back") {
		t.Errorf("got %q", found)
	}
}

func readReport(t *testing.T, file string) (r *Report) {
	text, err := os.ReadFile(file)
	if err := errors.Join(err, json.Unmarshal(text, &r)); err != nil || r == nil || len(r.Answers) == 0 {
		t.Fatalf("%s is no report: %v", file, err)
	}
	return r
}

func TestReplay(t *testing.T) {
	if *reportFile == "" {
		t.Skip("-report names no report")
	}
	for _, line := range readReport(t, *reportFile).Disagreements() {
		t.Error(line)
	}
}
