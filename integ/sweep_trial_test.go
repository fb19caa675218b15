package integ

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/integ/stack"
)

// trial is one run of an operation with at most one fault, and the checks on it.
type trial struct {
	*env
	operation
	fault fault

	calls           []sim.Call // the handler's, in order
	firstSwept      int        // the calls before this one are those of another operation too
	works, requests int        // of the steps, only those that go forward count: an undo that EKS fails has no good end
	undoing         bool
	crashed         bool
	mayRepeat       bool // the fault was on the answer itself
}

// wanted is the cluster that the operation declares. It is nil if there is none to compare with.
func (op operation) wanted(t *testing.T, s setting) *state {
	if op.new == nil || op.mayFail && op.perform != nil || op.new["typo"] != nil {
		return nil
	}
	s.Pace = time.Second
	return new(started(t, direct, s.Options, op.new).state())
}

func runTrial(t *testing.T, via entry, op operation, s setting, f fault, wanted *state) *trial {
	tr := &trial{env: newEnv(t, via, s.Options), operation: op, fault: f}
	before := tr.prepare()
	tr.sim.Pace, tr.world.AlwaysCold = s.Pace, s.cold
	earlier := len(tr.sim.Work())
	tr.arm()
	o := tr.perform(tr.thenFail)
	tr.world.Wait(3 * time.Hour) // for waiters that were left behind
	tr.sim.Intercept, tr.sim.OnStart, tr.stack.Prepare, tr.sim.Pace, tr.world.AlwaysCold = nil, nil, nil, time.Second, false

	tr.checkAnswers(o)
	tr.checkStepsRanOnce(tr.sim.Work()[earlier:])
	if strings.HasPrefix(o.Reasons(), "Refused, and nothing") {
		equal(t, "the writes of a refusal and its rollback", len(tr.writes()), 0)
	}
	tr.checkOutcome(o, before)
	if tr.mayFail {
		_, runs := tr.sim.Clusters()["prod"]
		equal(t, "the cluster runs", runs, true)
	} else {
		tr.checkNothingLeaks(o)
		if tr.operation.perform = nil; !o.OK() {
			o = tr.expect(tr.perform(false), "")
		}
		tr.operation = op
	}
	if wanted != nil && o.OK() {
		equal(t, "the cluster after a success", tr.state(), *wanted)
	} else if tr.new == nil {
		equal(t, "clusters after deleting again", len(tr.sim.Clusters()), 0)
	}
	return tr
}

// prepare builds what the operation starts from. It returns the cluster as the deployment finds it.
func (tr *trial) prepare() (before state) {
	tr.sim.Pace, tr.env.extraHours = time.Second, tr.operation.extraHours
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
	if tr.arrange != nil {
		tr.arrange(tr.env)
		if tr.old != nil && !tr.stack.NoRollback {
			before = tr.state()
		}
	}
	tr.stack.NoRollback = false
	tr.world.Wait(time.Minute)
	return before
}

func (tr *trial) perform(thenFail bool) stack.Outcome {
	tr.mark = len(tr.sim.Calls())
	switch {
	case tr.operation.perform != nil:
		return tr.operation.perform(tr.env)
	case tr.new == nil:
		return tr.stack.Destroy()
	}
	return tr.run(thenFail, tr.new)
}

func (tr *trial) strikes(n int, kinds ...sim.Fault) bool {
	return n == tr.fault.at && slices.Contains(kinds, tr.fault.kind)
}

func (tr *trial) arm() {
	tr.sim.Intercept = tr.atCall
	began := tr.sim.Now()
	tr.sim.OnStart = func(w *sim.Work) {
		if tr.operation.extraHours > 0 && w.Type == "VersionUpdate" {
			w.Duration = 330 * time.Second
		}
		if tr.undoing {
			return
		}
		switch tr.works++; {
		case tr.strikes(tr.works-1, failed):
			fails(w)
		case tr.strikes(tr.works-1, cancelled):
			tr.stack.Cancel()
		case tr.strikes(tr.works-1, tooSlow) && tr.operation.extraHours > 0:
			w.Duration = began.Add(26 * time.Minute).Sub(w.Start) // just longer than all three requests
		case tr.strikes(tr.works-1, tooSlow):
			w.Duration = 61 * time.Minute
		}
	}
	tr.stack.Prepare = func(*request, object) {
		tr.undoing = tr.sim.Stack("app").Status == "UPDATE_ROLLBACK_IN_PROGRESS"
		if tr.thenFail && tr.firstSwept == 0 && tr.undoing {
			tr.firstSwept = len(tr.calls)
		}
		switch tr.requests++; {
		case tr.strikes(tr.requests-1, cancelledAtOnce):
			tr.world.After(3*time.Second, tr.stack.Cancel)
		case tr.strikes(tr.requests-1, asleep):
			tr.world.Idle(map[entry]string{direct: "cfn.isComplete", framework: "isComplete"}[tr.via], 106*time.Second)
		}
	}
}

func (tr *trial) atCall(c sim.Call) sim.Fault {
	byTheFramework := tr.via == framework && (c.Role == frameworkRole || c.Action == "s3:PutObject")
	switch {
	case slices.Contains(tr.denied, c.Action):
		return sim.Deny
	case byTheFramework, tr.fault.action != "" && c.Action != tr.fault.action:
		return sim.None
	}
	tr.calls = append(tr.calls, c)
	switch n := len(tr.calls) - 1; {
	case tr.strikes(n, duplicate):
		tr.stack.Redeliver()
	case tr.strikes(n, crash):
		tr.crashed, tr.mayRepeat = true, c.Action == "s3:PutObject"
		tr.world.Crash()
	case tr.strikes(n, sim.Throttle, sim.ServerError, sim.LoseReply, sim.StaleRead):
		tr.mayRepeat = c.Action == "s3:PutObject"
		return tr.fault.kind
	}
	return sim.None
}

// The CDK's framework fails a request as soon as a handler dies, and no handler can prevent that.
func (tr *trial) frameworkGaveUp() bool { return tr.crashed && tr.via == framework }

func (tr *trial) mustPass() bool {
	return !tr.mayFail && !tr.frameworkGaveUp() && !slices.Contains([]sim.Fault{failed, cancelled, tooSlow, cancelledAtOnce}, tr.fault.kind)
}

func (tr *trial) checkAnswers(o stack.Outcome) {
	for _, r := range o.Requests {
		switch {
		case r.Reason == stack.TimedOut || strings.Contains(r.Reason, "Operation timed out"):
			tr.t.Errorf("%s got no answer in time", r.Type)
		case tr.via == direct && r.ID != "" && r.Answers != 1 && !tr.mayRepeat:
			tr.t.Errorf("%s got %d answers", r.Type, r.Answers)
		case tr.mustPass() && !r.OK():
			tr.t.Errorf("%s failed over a passing fault: %s", r.Type, r.Reason)
		}
	}
}

// checkStepsRanOnce counts by the stack's phase, so that a hand-over is no excuse.
func (tr *trial) checkStepsRanOnce(work []sim.Work) {
	own, seen := tr.sim.Stack("app"), map[string]bool{}
	for _, w := range work {
		next := slices.IndexFunc(own.Events, func(e sim.StackEvent) bool { return e.PhysicalID == own.ID && e.At.After(w.Start) })
		step := fmt.Sprint(next, w.Cluster, w.Type, w.Target)
		if seen[step] && w.Type != "DeleteFargateProfile" { // CloudFormation tries a failed Delete again
			tr.t.Errorf("EKS accepted %s %s twice in one phase\n%s", w.Type, w.Target, tr.log.String())
		}
		seen[step] = true
	}
}

func (tr *trial) checkOutcome(o stack.Outcome, before state) {
	switch {
	case o.OK():
	case o.Status == "DELETE_FAILED" && !tr.mustPass():
	case o.Status == "UPDATE_ROLLBACK_FAILED" && tr.frameworkGaveUp() && strings.Contains(o.Reasons(), stack.ErrCrashed.Error()):
		tr.checkOutcome(tr.stack.ContinueRollback(), before)
	case o.Status == "UPDATE_ROLLBACK_FAILED" && strings.Contains(o.Reasons(), "A node group cannot go back"):
		tr.checkOutcome(tr.stack.ContinueRollback("Nodes"), before)
	case o.Status == rolledBack && tr.old != nil:
		equal(tr.t, "physical id", tr.name(), "prod")
		equal(tr.t, "where the rollback left the cluster looser", looser(before, tr.state()), nil)
		equal(tr.t, "the cluster after the rollback", tr.state(), undone(before, tr.state()))
	case o.Status != "ROLLBACK_COMPLETE" && o.Status != rolledBack:
		tr.t.Fatalf("the stack is %s: %s\n%s", o.Status, o.Reasons(), tr.log.String())
	}
}

// looser lists the ways in which a cluster is less guarded than it was.
func looser(before, after state) (ways []string) {
	for way, lost := range map[string]bool{
		"public access":  *after.VPC.Public && !*before.VPC.Public,
		"private access": *before.VPC.Private && !*after.VPC.Private,
		"protection":     *before.DeletionProtection && !*after.DeletionProtection,
	} {
		if lost {
			ways = append(ways, way)
		}
	}
	for _, cidr := range after.VPC.Cidrs {
		inner := netip.MustParsePrefix(cidr)
		covers := func(was string) bool {
			outer := netip.MustParsePrefix(was)
			return outer.Bits() <= inner.Bits() && outer.Overlaps(inner)
		}
		if !slices.ContainsFunc(before.VPC.Cidrs, covers) {
			ways = append(ways, cidr)
		}
	}
	return ways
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
	// CloudFormation itself names a resource that it failed to delete.
	isNamed := func(name string) bool {
		return strings.Contains(named, name) || slices.ContainsFunc(o.Requests, func(r *request) bool { return !r.OK() && r.PhysicalID == name })
	}
	for _, name := range slices.Sorted(maps.Keys(tr.sim.Clusters())) {
		if name == tr.name() {
			continue
		}
		if !isNamed(name) {
			tr.t.Errorf("cluster %s is left and nothing names it: %s\n%s", name, o.Reasons(), tr.log.String())
		}
		tr.sim.Remove(name)
	}
	for _, name := range tr.profileNames() {
		if name != tr.stack.PhysicalID("Profile") && !isNamed(name) {
			tr.t.Errorf("profile %s is left and nothing names it\n%s", name, tr.log.String())
		}
	}
}
