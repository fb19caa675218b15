package integ

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cfn-eks/cfn-eks/integ/sim"
)

// These tests are about how a request learns where its stack stands.

// unsure has the ways in which a stack's events may tell less, or tell it later.
var unsure = map[string]sim.Options{
	"plain":         {},
	"no properties": {HideProperties: true, CutReasons: true},
	"no opening":    {NoRollbackOpening: true, NoCleanupOpening: true, CutProperties: true, UndoUnstarted: true},
	"late events":   {EventLag: 20 * time.Second, HideProperties: true, RetryFromFailed: true},
}

func howeverEventsShow(t *testing.T, test func(*testing.T, entry, sim.Options)) {
	t.Helper()
	for name, o := range unsure {
		o.Pace, o.HiddenBusy = quick.Pace, quick.HiddenBusy
		t.Run(name, func(t *testing.T) { bothEntries(t, func(t *testing.T, via entry) { test(t, via, o) }) })
	}
}

// onRequest runs f as the nth request of the next operation is sent, counting from 1.
func (e *env) onRequest(n int, f func()) {
	e.stack.Prepare = func(*request, object) {
		if n--; n == 0 {
			f()
		}
	}
}

// outage gives every call whose action has the prefix a fault, for a time from now.
func (e *env) outage(prefix string, fault sim.Fault, d time.Duration) {
	ends := e.sim.Now().Add(d)
	e.sim.Intercept = func(c sim.Call) sim.Fault {
		if strings.HasPrefix(c.Action, prefix) && c.At.Before(ends) {
			return fault
		}
		return sim.None
	}
}

func TestARollbackIsRecognisedDespiteBadReads(t *testing.T) { // aws-cdk-cli#1802
	for name, trouble := range map[string]func(*env){
		"stale status":   func(e *env) { e.inject("cloudformation:DescribeStacks", sim.StaleRead, 1) },
		"stale events":   func(e *env) { e.inject("cloudformation:DescribeStackEvents", sim.StaleRead, 1) },
		"stale template": func(e *env) { e.inject("cloudformation:GetTemplate", sim.StaleRead, 1) },
		"all stale":      func(e *env) { e.outage("cloudformation:", sim.StaleRead, 40*time.Second) },
		"throttled":      func(e *env) { e.outage("cloudformation:", sim.Throttle, 7*time.Second) },
		"long throttled": func(e *env) { e.outage("cloudformation:", sim.Throttle, 6*time.Minute) },
	} {
		t.Run(name, func(t *testing.T) {
			howeverEventsShow(t, func(t *testing.T, via entry, o sim.Options) {
				e := started(t, via, o)
				e.onRequest(2, func() { trouble(e) })
				e.expect(e.deploy(props{"bootstrapSelfManagedAddons": false}), rolledBack, "Refused")
				e.onRequest(2, func() { trouble(e) })
				e.mustRollBack(props{"version": "1.34", groups: "sg-2"})
				equal(t, "steps", e.steps(), "VpcConfigUpdate, VersionUpdate 1.34, VpcConfigUpdate")
			})
		})
	}
}

func TestACancelledUpdateStopsDespiteBadReads(t *testing.T) {
	for _, fault := range []sim.Fault{sim.Throttle, sim.StaleRead} {
		howeverEventsShow(t, func(t *testing.T, via entry, o sim.Options) {
			e := started(t, via, o, props{cidrs: office})
			before := e.state()
			e.onRequest(1, func() { e.outage("cloudformation:", fault, 7*time.Second) })
			e.once("LoggingUpdate", func(*sim.Work) { e.stack.Cancel() })
			e.expect(e.deploy(props{logs: logging("api")}), rolledBack)
			e.world.Wait(time.Hour)
			equal(t, "steps", e.steps(), "LoggingUpdate, LoggingUpdate")
			equal(t, "the cluster", e.state(), before)
		})
	}
}

func TestAnEarlySignatureFailsNothing(t *testing.T) {
	for _, early := range []time.Duration{5 * time.Second, 3 * time.Hour} {
		howeverEventsShow(t, func(t *testing.T, via entry, o sim.Options) {
			o.SignedEarly = early
			e := started(t, via, o)
			e.mustRollBack(threeSteps)
			equal(t, "steps", e.steps(), "LoggingUpdate, VpcConfigUpdate, VersionUpdate 1.34, LoggingUpdate, VpcConfigUpdate")
		})
	}
}

func TestNothingBeginsWithoutTheStack(t *testing.T) { // aws-cdk#28955
	for fault, says := range map[sim.Fault]string{sim.NoRoute: "a route or a VPC endpoint to CloudFormation", sim.Deny: "grant that action"} {
		bothEntries(t, func(t *testing.T, via entry) {
			e := newEnv(t, via, quick)
			e.profile()
			e.mustDeploy()
			e.outage("cloudformation:", fault, 24*time.Hour)
			e.expect(e.run(true, props{"version": "1.34"}), rolledBack, says, "cloudformation:DescribeStackEvents", "nothing was changed")
			equal(t, "writes", len(e.writes()), 0)
			e.mustDeploy(props{"deletionProtection": false}) // needs no write

			e.expect(e.stack.Destroy(), "DELETE_FAILED", says)
			equal(t, "profiles, whose Delete needs no stack", len(e.profileNames()), 0)
			e.sim.Remove("prod")
			e.expect(e.stack.Destroy(), "")
		})
	}
}

func TestARecognisedRollbackNeedsNoStack(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, quick)
		before, updates := e.state(), 0
		e.on("LoggingUpdate", func(*sim.Work) { updates++ })
		e.sim.Intercept = func(c sim.Call) sim.Fault {
			if updates == 2 && strings.HasPrefix(c.Action, "cloudformation:") {
				return sim.NoRoute
			}
			return sim.None
		}
		e.mustRollBack(props{logs: logging("api"), groups: "sg-2"})
		equal(t, "the cluster", e.state(), before)
	})
}

func TestALateDuplicateChangesNothing(t *testing.T) {
	first, second := props{logs: logging("api"), "tags.a": "b"}, props{groups: "sg-2"}
	for name, o := range unsure {
		o.Pace = 4 * time.Minute
		// It arrives as the stack rests, during a later update, and during that update's rollback.
		for during := range 3 {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				e := started(t, framework, o)
				e.firstEvent = nil
				e.mustDeploy(first)
				e.mustDeploy()
				deliver := func() { must(e.world.Invoke(e.stack.Via, e.firstEvent)) }
				if during == 0 {
					deliver()
				}
				e.onRequest(during, func() { e.world.After(2*time.Minute, deliver) })
				e.mustRollBack(second)
				e.world.Wait(time.Hour)
				equal(t, "steps", e.steps(), "VpcConfigUpdate, VpcConfigUpdate")
				contains(t, e.log.String(), "no open request like this one")
			})
		}
	}
}

func TestTheTemplateOverrulesAnEventThatMisquotesTheRequest(t *testing.T) {
	e := started(t, direct, quick)
	id := e.sim.Stack("app").ID
	e.onRequest(1, func() {
		e.world.After(time.Second, func() {
			e.sim.EditStack(id, func(s *sim.Stack) { s.Events[len(s.Events)-1].Properties = `{"Config": {"name": "other"}}` })
		})
	})
	e.mustDeploy(threeSteps)
	contains(t, e.log.String(), "the stack's status decides")
}

func TestANestedStackRollsBackWithItsRoot(t *testing.T) {
	howeverEventsShow(t, func(t *testing.T, via entry, o sim.Options) {
		e := newEnv(t, via, o)
		e.nested = true
		e.mustDeploy()
		e.mustRollBack(threeSteps)
		equal(t, "steps", e.steps(), "LoggingUpdate, VpcConfigUpdate, VersionUpdate 1.34, LoggingUpdate, VpcConfigUpdate")
	})
}

func TestAnIdleFunctionIsWaitedFor(t *testing.T) { // aws-cdk#20123
	for _, c := range []struct {
		via     entry
		handler string
		wake    time.Duration
	}{
		{direct, "cfn.isComplete", 106 * time.Second}, {direct, "cfn.isComplete", 400 * time.Second}, {direct, "cfn.isComplete", 10 * time.Minute},
		{direct, "cfn.onEvent", 10 * time.Minute}, {framework, "isComplete", 106 * time.Second}, {framework, "onEvent", 106 * time.Second},
	} {
		e := started(t, c.via, quick)
		e.world.Idle(c.handler, c.wake)
		equal(t, "answers", e.mustDeploy(threeSteps).Requests[0].Answers, 1)
	}
}

// The polls get the state that 0.1.0 made for the same request, at this request's times and with its earlier updates.
func TestAWaiterOfAnEarlierReleaseCarriesOn(t *testing.T) {
	old := props{"tags.gone": "x", ingress: "10.9.0.0/16", logs: logging("api")}
	change := props{"tags.team": "payments", ingress: "10.1.0.0/16", logs: logging("audit"), cidrs: vpn, "version": "1.34"}
	for file, c := range map[string]struct {
		old, new props
		arrange  func(*env)
		steps    string
	}{
		"create":      {nil, old, unchecked, "CreateCluster, AuthorizeSecurityGroupIngress"},
		"replacement": {props{}, rename, unchecked, "CreateCluster, AuthorizeSecurityGroupIngress, DeleteCluster"},
		"update": {old, change, unchecked, "UntagResource, TagResource, AuthorizeSecurityGroupIngress, LoggingUpdate, EndpointAccessUpdate, " +
			"RevokeSecurityGroupIngress, VersionUpdate 1.34"},
		"downgrade": {props{}, props{"version": "1.32", "Confirm": "downgrade:1.33"}, func(e *env) { e.sim.MarkUpgraded("prod") }, "VersionRollback 1.32"},
		"profile":   {props{}, props{}, func(e *env) { e.profile(namedProfile, props{"tags.a": "1"}) }, "CreateFargateProfile"},
		"rollback": {old, change, func(e *env) { e.once("EndpointAccessUpdate", func(*sim.Work) { e.stack.Cancel() }) },
			"UntagResource, TagResource, AuthorizeSecurityGroupIngress, LoggingUpdate, EndpointAccessUpdate, " +
				"UntagResource, TagResource, LoggingUpdate, EndpointAccessUpdate, RevokeSecurityGroupIngress"},
	} {
		t.Run(file, func(t *testing.T) {
			bothEntries(t, func(t *testing.T, via entry) {
				var stored struct{ Input struct{ CfnEks object } }
				must(0, json.Unmarshal(must(os.ReadFile("../handler/testdata/0.1.0/"+file+".json")), &stored))
				e, swaps := newEnv(t, via, quick), 0
				if c.old != nil {
					e.mustDeploy(c.old)
				}
				c.arrange(e)
				e.editState = func(state object) object {
					if state["direction"] != stored.Input.CfnEks["direction"] || state["name"] != stored.Input.CfnEks["name"] || state["goal"] == nil {
						return state
					}
					swaps++
					return with(stored.Input.CfnEks, props{"issued": state["issued"], "deadline": state["deadline"], "seen": state["seen"], "running": state["running"]})
				}
				o := e.deploy(c.new)
				equal(t, "success, steps and use of the file", list{o.OK() || o.Status == rolledBack, e.steps(), swaps > 0}, list{true, c.steps, true})
			})
		})
	}
}
