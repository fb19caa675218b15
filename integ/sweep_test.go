package integ

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/integ/stack"
)

var (
	stride     = flag.Int("sweep.stride", 37, "inject each fault at every nth call; 1 is the whole sweep")
	eachSwitch = flag.Bool("sweep.switches", false, "also flip each unconfirmed switch alone")
	sweepRuns  atomic.Int64
)

type setting struct {
	sim.Options
	undoByUpdate bool
}

// settings has every unconfirmed switch off, and every one on.
func settings() map[string]setting {
	flips := map[string]func(*setting){
		"ReplayTokens":        func(s *setting) { s.ReplayTokens = true },
		"AcceptNoOps":         func(s *setting) { s.AcceptNoOps = true },
		"IgnoreEmptyGroups":   func(s *setting) { s.IgnoreEmptyGroups = true },
		"QuickUpdatesHide":    func(s *setting) { s.QuickUpdatesHide = true },
		"ShowEarly":           func(s *setting) { s.ShowEarly = true },
		"StrictSkew":          func(s *setting) { s.StrictSkew = true },
		"TwoCertificates":     func(s *setting) { s.TwoCertificates = true },
		"ResolveAliases":      func(s *setting) { s.ResolveAliases = true },
		"GatewayByDefault":    func(s *setting) { s.GatewayByDefault = true },
		"NoDeleteWhileMaking": func(s *setting) { s.NoDeleteWhileMaking = true },
		"StaleReads":          func(s *setting) { s.StaleReads = 15 * time.Second },
		"HiddenBusy":          func(s *setting) { s.HiddenBusy = 45 * time.Second },
		"CallsPerSecond":      func(s *setting) { s.CallsPerSecond = 5 },
		"UndoByUpdate":        func(s *setting) { s.undoByUpdate = true },
	}
	off := setting{Options: sim.Options{Pace: 15 * time.Second, HiddenBusy: time.Second}}
	all, on := map[string]setting{"off": off}, off
	for name, flip := range flips {
		one := off
		flip(&one)
		flip(&on)
		if *eachSwitch {
			all[name] = one
		}
	}
	all["on"] = on
	// A replayed token would hide a repeated step, so that switch is also off among the rest.
	on.ReplayTokens = false
	all["on-but-replay"] = on
	return all
}

// An operation takes the stack from one template to another. A nil side is no stack.
type operation struct {
	old, new   props
	hasProfile bool
	thenFail   bool
}

func operations() map[string]operation {
	all, _ := everything()
	old := with(accessEntries, props{"tags.gone": "x", ingress: "10.9.0.0/16"})
	return map[string]operation{
		"update":           {old: old, new: all},
		"rollback":         {old: old, new: all, thenFail: true},
		"hops":             {old: props{}, new: props{"version": "1.35", authMode: "API", "Confirm": "api-only-auth:prod"}},
		"create":           {new: with(all, props{"deletionProtection": nil})},
		"replace":          {old: old, new: rename},
		"replace-unnamed":  {old: old, new: with(rename, props{"name": nil, "roleArn": rolePrefix + "other"})},
		"replace-rollback": {old: old, new: rename, thenFail: true},
		"delete":           {old: old, hasProfile: true},
		"profile":          {old: props{}, new: props{}, hasProfile: true},
	}
}

// Faults that the simulator does not inject by itself.
const (
	crash     sim.Fault = "crash"
	duplicate sim.Fault = "duplicate"
)

var (
	callFaults = []sim.Fault{sim.Throttle, sim.ServerError, sim.LoseReply, sim.StaleRead, crash, duplicate}
	stepFaults = []string{"failed", "cancelled", "deadline"}
)

// trial is one run of an operation with at most one fault.
type trial struct {
	*env
	operation
	wanted    *state
	calls     []string // the handler's calls, in order
	works     int
	crashed   bool
	mayRepeat bool // the fault was on the answer itself
	mustPass  bool
}

func TestSweep(t *testing.T) {
	t.Cleanup(func() { t.Logf("%d runs", sweepRuns.Load()) })
	for opName, op := range operations() {
		for settingName, s := range settings() {
			t.Run(opName+"/"+settingName, func(t *testing.T) {
				bothEntries(t, func(t *testing.T, via entry) { sweep(t, via, op, s, len(opName+settingName+string(via))) })
			})
		}
	}
}

func sweep(t *testing.T, via entry, op operation, s setting, offset int) {
	var wanted *state
	if op.new != nil {
		wanted = new(started(t, direct, s.Options, op.new).state())
	}
	run := func(name string, atCall int, fault sim.Fault, atStep int, stepFault string) (tr *trial) {
		t.Run(name, func(t *testing.T) {
			sweepRuns.Add(1)
			tr = &trial{env: newEnv(t, via, s.Options), operation: op, wanted: wanted, mustPass: stepFault == ""}
			tr.sim.UndoReplacementByUpdate = s.undoByUpdate
			tr.run(atCall, fault, atStep, stepFault)
		})
		return tr
	}
	clean := run("clean", -1, sim.None, -1, "")
	if clean == nil { // filtered out
		return
	}
	for f, fault := range callFaults {
		for i := (offset + 5*f) % *stride; i < len(clean.calls); i += *stride {
			if fault == sim.StaleRead && clean.calls[i] == "cloudformation:DescribeStacks" {
				continue // the handler takes its direction from this one read
			}
			run(fmt.Sprintf("%s-at-%d-%s", fault, i, clean.calls[i]), i, fault, -1, "")
		}
	}
	// With a failure in the rollback as well, EKS has refused an undo.
	for f, fault := range stepFaults {
		for i := (offset + f) % min(*stride, 3); i < clean.works && !op.thenFail; i += min(*stride, 3) {
			run(fmt.Sprintf("%s-at-step-%d", fault, i), -1, sim.None, i, fault)
		}
	}
}

func (tr *trial) run(atCall int, fault sim.Fault, atStep int, stepFault string) {
	var before state
	if tr.hasProfile {
		tr.profile()
	}
	if tr.old != nil {
		tr.mustDeploy(tr.old)
		before = tr.state()
	}
	if tr.hasProfile {
		tr.profile(jobsSelector)
	}
	earlier := len(tr.sim.Work())
	tr.arm(atCall, fault, atStep, stepFault)
	o := tr.perform(tr.thenFail)
	tr.world.Wait(3 * time.Hour) // for waiters that were left behind
	tr.sim.Intercept, tr.sim.OnStart = nil, nil

	tr.checkAnswers(o)
	tr.checkStepsRanOnce(o, tr.sim.Work()[earlier:])
	tr.checkOutcome(o, before)
	tr.checkNothingLeaks(o)
	if !o.OK() {
		tr.expect(tr.perform(false), "")
	}
	if tr.wanted != nil {
		equal(tr.t, "the cluster after deploying again", tr.state(), *tr.wanted)
	} else {
		equal(tr.t, "clusters after deleting again", len(tr.sim.Clusters()), 0)
	}
}

func (tr *trial) perform(thenFail bool) stack.Outcome {
	if tr.new == nil {
		return tr.stack.Destroy()
	}
	return tr.env.run(thenFail, tr.new)
}

func (tr *trial) arm(atCall int, fault sim.Fault, atStep int, stepFault string) {
	tr.sim.Intercept = func(c sim.Call) sim.Fault {
		if tr.via == framework && (c.Role == frameworkRole || c.Action == "s3:PutObject") {
			return sim.None // the framework's own calls
		}
		tr.calls = append(tr.calls, c.Action)
		if len(tr.calls)-1 != atCall {
			return sim.None
		}
		tr.mayRepeat = c.Action == "s3:PutObject"
		switch fault {
		case crash:
			tr.crashed = true
			tr.world.Crash()
			return sim.None
		case duplicate:
			tr.stack.Redeliver()
			return sim.None
		}
		return fault
	}
	tr.sim.OnStart = func(w *sim.Work) {
		tr.works++
		if tr.works-1 != atStep {
			return
		}
		switch stepFault {
		case "failed":
			fails(w)
		case "cancelled":
			tr.stack.Cancel()
		case "deadline":
			w.Duration = 61 * time.Minute
		}
	}
}

// The CDK's framework fails a request as soon as a handler dies, and no handler can prevent that.
func (tr *trial) frameworkGaveUp() bool { return tr.crashed && tr.via == framework }

func (tr *trial) checkAnswers(o stack.Outcome) {
	for _, r := range o.Requests {
		switch {
		case r.Reason == stack.TimedOut || strings.Contains(r.Reason, "Operation timed out"):
			tr.t.Errorf("%s got no answer in time", r.Type)
		case tr.via == direct && r.Answers != 1 && !tr.mayRepeat:
			tr.t.Errorf("%s got %d answers", r.Type, r.Answers)
		case tr.mustPass && !r.OK() && !tr.frameworkGaveUp():
			tr.t.Errorf("%s failed over a passing fault: %s", r.Type, r.Reason)
		}
	}
}

func (tr *trial) checkStepsRanOnce(o stack.Outcome, work []sim.Work) {
	seen := map[string]bool{}
	for _, w := range work {
		sent := slices.IndexFunc(o.Requests, func(r *request) bool { return r.Sent.After(w.Start) })
		step := fmt.Sprint(sent, w.Cluster, w.Type, w.Target)
		if seen[step] {
			tr.t.Errorf("EKS accepted %s %s twice in one request", w.Type, w.Target)
		}
		seen[step] = true
	}
}

func (tr *trial) checkOutcome(o stack.Outcome, before state) {
	failedAfter := func(r *request) bool { return strings.Contains(r.Reason, stack.ErrCrashed.Error()) }
	switch {
	case o.OK():
	case o.Status == "DELETE_FAILED" && (!tr.mustPass || tr.frameworkGaveUp()):
	case o.Status == "UPDATE_ROLLBACK_FAILED" && tr.frameworkGaveUp() && failedAfter(o.Requests[len(o.Requests)-1]):
		tr.checkOutcome(tr.expect(tr.stack.ContinueRollback(), rolledBack), before)
	case o.Status == "UPDATE_ROLLBACK_COMPLETE":
		equal(tr.t, "physical id", tr.name(), "prod")
		equal(tr.t, "the cluster after the rollback", tr.state(), undone(before, tr.state()))
	case o.Status != "ROLLBACK_COMPLETE":
		tr.t.Fatalf("the stack is %s: %s\n%s", o.Status, o.Reasons(), tr.log.String())
	}
}

// What is left outside the stack must be named. It is then removed, as its owner would.
func (tr *trial) checkNothingLeaks(o stack.Outcome) {
	named := o.Reasons()
	for line := range strings.Lines(tr.log.String()) {
		// A cancelled request's reason reaches only the log, and a dead function gives none.
		if strings.Contains(line, `msg="request failed"`) || tr.frameworkGaveUp() && (tr.old == nil || tr.hasProfile) {
			named += line
		}
	}
	for _, name := range slices.Sorted(maps.Keys(tr.sim.Clusters())) {
		if name == tr.name() {
			continue
		}
		// CloudFormation itself names a resource that it failed to delete.
		if !strings.Contains(named, name) && !slices.ContainsFunc(o.Requests, func(r *request) bool { return !r.OK() && r.PhysicalID == name }) {
			tr.t.Errorf("cluster %s is left and nothing names it: %s\n%s", name, o.Reasons(), tr.log.String())
		}
		tr.sim.Remove(name)
	}
	for _, name := range tr.profileNames() {
		if name != tr.stack.PhysicalID("Profile") && !strings.Contains(named, name) && !slices.ContainsFunc(o.Requests, func(r *request) bool { return !r.OK() && r.PhysicalID == name }) {
			tr.t.Errorf("profile %s is left and nothing names it\n%s", name, tr.log.String())
		}
	}
}
