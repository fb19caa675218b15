package integ

import (
	"flag"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cfn-eks/cfn-eks/integ/sim"
)

var (
	stride    = flag.Int("sweep.stride", 149, "make one in so many of the sweep's runs; 1 is the whole sweep")
	sweepRuns atomic.Int64
)

// Faults that the simulator does not inject by itself.
const (
	// At a call.
	crash     sim.Fault = "crash"
	duplicate sim.Fault = "duplicate"
	// At a step.
	failed    sim.Fault = "failed"
	cancelled sim.Fault = "cancelled"
	tooSlow   sim.Fault = "deadline"
	// As a request is sent.
	cancelledAtOnce sim.Fault = "cancelled-at-request"
	asleep          sim.Fault = "asleep"
)

// fault is one thing that goes wrong, at the nth call, step or request. The zero value is none.
type fault struct {
	kind   sim.Fault
	at     int
	action string // if set, only calls of this action count
}

func (f fault) String() string { return fmt.Sprint(f.kind, "-at-", f.at) }

// midWait reports whether call i lies between two equal rounds of reads. A wait's first and last rounds stand for the others.
func midWait(calls []sim.Call, i int) bool {
	sameRead := func(a, b sim.Call) bool { return !a.Write && a.Action == b.Action && a.Body == b.Body }
	for round := 1; round <= min(6, i, len(calls)-1-i); round++ {
		if slices.EqualFunc(calls[i-round:i+1], calls[i:i+round+1], sameRead) {
			return true
		}
	}
	return false
}

// faults lists all that can go wrong in a run like this one, which had no fault.
func (tr *trial) faults() (all []fault) {
	for i, c := range tr.calls {
		if midWait(tr.calls, i) || i < tr.firstSwept {
			continue
		}
		kinds := []sim.Fault{sim.Throttle, sim.ServerError, sim.StaleRead, crash}
		if c.Write {
			kinds = []sim.Fault{sim.Throttle, sim.ServerError, sim.LoseReply, crash, duplicate}
		}
		for _, kind := range kinds {
			all = append(all, fault{kind: kind, at: i})
		}
	}
	// An operation that fails by itself has a twin that does not, which meets these faults.
	for i := 0; i < tr.works && !tr.thenFail; i++ {
		all = append(all, fault{kind: failed, at: i}, fault{kind: cancelled, at: i}, fault{kind: tooSlow, at: i})
	}
	for i := range tr.requests {
		all = append(all, fault{kind: asleep, at: i})
		if !tr.thenFail && !tr.mayFail {
			all = append(all, fault{kind: cancelledAtOnce, at: i})
		}
	}
	return all
}

// sampled picks one name in every so many, the same in each run.
func sampled(name string, every int) bool {
	h := fnv.New32a()
	h.Write([]byte(name))
	return int(h.Sum32())%every == 0
}

// sweep runs an operation without a fault, and then with one in every so many of those that it can meet.
func sweep(t *testing.T, via entry, op operation, s setting, every int) {
	wanted := op.wanted(t, s)
	run := func(f fault) (tr *trial) {
		t.Run(f.String(), func(t *testing.T) {
			sweepRuns.Add(1)
			tr = runTrial(t, via, op, s, f, wanted)
		})
		return tr
	}
	if clean := run(fault{kind: "none"}); clean != nil {
		for _, f := range clean.faults() {
			if sampled(t.Name()+f.String(), every) {
				run(f)
			}
		}
	}
}

func TestSweep(t *testing.T) {
	t.Cleanup(func() { t.Logf("%d runs", sweepRuns.Load()) })
	// A replayed token would hide a repeated step, so the cold setting has every switch on but that.
	cold := switchedOn(slices.DeleteFunc(sim.Switches(), func(name string) bool { return name == "ReplayTokens" })...)
	cold.cold = true
	for opName, op := range operations() {
		run := func(name string, s setting, every int) {
			t.Run(opName+"/"+name, func(t *testing.T) { bothEntries(t, func(t *testing.T, via entry) { sweep(t, via, op, s, every) }) })
		}
		run("off", switchedOn(), *stride)
		run("cold", cold, *stride)
		if *stride > 1 {
			continue
		}
		run("on", switchedOn(sim.Switches()...), 10)
		for _, name := range sim.Switches() {
			run(name, switchedOn(name), 300)
		}
	}
}

func TestEachSwitchTakesEffect(t *testing.T) {
	for _, name := range sim.Switches() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, s, want := witnesses[name], switchedOn(name), true
			switch name {
			case "HideExtended": // it applies only to a caller that omits includeAll, which the handler must never be
				w.operation, want = "hours", false
			case "AcceptNoOps": // emptying the groups is a no-op only where EKS ignores it
				s.IgnoreEmptyGroups = true
			case "InsightsBlock": // or the lag is refused first
				s.AllowWideSkew = true
			}
			op, found := operations()[w.operation]
			if !found {
				t.Fatal("no operation is named for it")
			}
			effects := runTrial(t, direct, op, s, w.fault, op.wanted(t, s)).sim.Effects()
			if slices.Contains(effects, name) != want {
				t.Errorf("the switches that took effect in %s are: %s", w.operation, strings.Join(effects, ", "))
			}
		})
	}
}
