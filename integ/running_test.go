package integ

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/integ/stack"
)

type request = stack.Request

const rolledBack = "UPDATE_ROLLBACK_COMPLETE"

var threeSteps = props{logs: logging("api"), groups: list{"sg-2"}, "version": "1.34"}

func TestTheLogShowsTheQueueAndEachUpdate(t *testing.T) {
	e := started(t, direct, quick)
	e.mustDeploy(threeSteps)
	contains(t, e.log.String(), `queue="[LoggingUpdate VpcConfigUpdate VersionUpdate 1.34]"`,
		"step=LoggingUpdate call=UpdateClusterConfig update="+e.sim.Work()[1].ID, "update="+e.sim.Work()[3].ID+" status=Successful")
}

func TestAFailedStepFailsAtOnce(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		for outcome, details := range map[sim.Outcome]string{sim.Failed: "Unknown: simulated failure (prod)", sim.Cancelled: "simulated cancellation"} {
			e := started(t, via, quick)
			before := e.state()
			e.on("VpcConfigUpdate", func(w *sim.Work) { w.Outcome = outcome })
			o := e.expect(e.deploy(threeSteps), rolledBack, details, "Done: LoggingUpdate. Not done: VpcConfigUpdate, VersionUpdate 1.34")
			equal(t, "steps", e.steps(), "LoggingUpdate, VpcConfigUpdate, LoggingUpdate")
			equal(t, "the cluster", e.state(), before)
			failed := e.sim.Work()[2]
			contains(t, o.Reasons(), failed.ID)
			if late := o.Requests[0].Ended.Sub(failed.End()); late > 11*time.Second {
				t.Errorf("answered %s after the failure", late)
			}
		}
	})
}

func TestAStepThatSucceedsWithoutEffect(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, quick)
		e.on("LoggingUpdate", func(w *sim.Work) { w.Outcome = sim.NoEffect })
		o := e.expect(e.deploy(threeSteps), rolledBack, "succeeded, but Config.logging.api still reads false")
		if took := o.Requests[0].Ended.Sub(o.Requests[0].Sent); took < 5*time.Minute || took > 6*time.Minute {
			t.Errorf("gave up after %s", took)
		}
		equal(t, "version, which waits for proof", e.cluster().Version, "1.33")
	})
}

func TestStaleReadsRepeatNothing(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, sim.Options{Pace: 25 * time.Second, StaleReads: 3 * time.Minute, AcceptNoOps: true})
		change := with(threeSteps, props{"version": "1.35"})
		e.mustDeploy(change)
		equal(t, "steps", e.steps(), "LoggingUpdate, VpcConfigUpdate, VersionUpdate 1.34, VersionUpdate 1.35")
		e.noRejections()
		e.converged(change)
	})
}

func TestASlowStepMayBeReadStaleToo(t *testing.T) {
	e := started(t, direct, sim.Options{Pace: 25 * time.Second, StaleReads: 25 * time.Second})
	e.on("LoggingUpdate", takes(10*time.Minute))
	e.mustDeploy(props{logs: logging("api")})
	equal(t, "steps", e.steps(), "LoggingUpdate")
}

func TestNoChangeCountsAsDone(t *testing.T) {
	e := started(t, direct, sim.Options{Pace: 25 * time.Second, StaleReads: 10 * time.Minute})
	e.console(eks.UpdateClusterConfigInput{Logging: &types.Logging{ClusterLogging: []types.LogSetup{{Enabled: new(true), Types: []types.LogType{"api"}}}}})
	e.world.Wait(time.Minute)
	e.mustDeploy(threeSteps)
	writes := e.writes()
	equal(t, "the first write's error", writes[0].Error, "InvalidParameterException")
	equal(t, "the time of the second write", writes[1].At, writes[0].At)
}

func TestAHopThatIsRefusedOverAStaleReadIsNoFailure(t *testing.T) {
	e := started(t, direct, sim.Options{Pace: 25 * time.Second, HiddenBusy: time.Second, StaleReads: 5 * time.Minute})
	must(eks.NewFromConfig(e.sim.Config("admin")).UpdateClusterVersion(t.Context(), &eks.UpdateClusterVersionInput{Name: new("prod"), Version: new("1.34")}))
	e.world.Wait(time.Minute)
	e.mustDeploy(props{"version": "1.34"})
	contains(t, e.log.String(), "from 1.34 to 1.34")
}

func TestNoStepStartsWhileTheStackMayBeRollingBack(t *testing.T) {
	e := started(t, direct, quick)
	var outageEnds time.Time
	e.once("LoggingUpdate", func(w *sim.Work) { outageEnds = w.Start.Add(5 * time.Minute) })
	e.sim.Intercept = func(c sim.Call) sim.Fault {
		if c.Action == "cloudformation:DescribeStacks" && c.At.Before(outageEnds) {
			return sim.ServerError
		}
		return sim.None
	}
	e.mustDeploy(threeSteps)
	if second := e.writes()[1]; second.At.Before(outageEnds) {
		t.Errorf("%s was called without knowing the stack's status", second.Action)
	}
}

func TestSomeoneElsesUpdateIsWaitedFor(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, quick)
		e.once("ZonalShiftConfigUpdate", func(w *sim.Work) { w.Duration, w.Outcome = 10*time.Minute, sim.Failed })
		e.console(eks.UpdateClusterConfigInput{ZonalShiftConfig: &types.ZonalShiftConfigRequest{Enabled: new(true)}})
		e.mustDeploy(props{"zonalShiftConfig.enabled": true}) // that its type failed is not our failure
		equal(t, "steps", e.steps(), "ZonalShiftConfigUpdate")
	})
}

func TestAClusterThatOthersUpgradedIsNotDowngraded(t *testing.T) {
	e := started(t, direct, quick)
	e.sim.MarkUpgraded("prod")
	e.sim.Intercept = func(c sim.Call) sim.Fault {
		if c.Action == "eks:UpdateClusterConfig" {
			e.edit(func(c *sim.Cluster) { c.Version = "1.35" })
		}
		return sim.None
	}
	e.mustDeploy(threeSteps)
	equal(t, "version", e.cluster().Version, "1.35")
}

func TestPassingTroubleIsOutlasted(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		for _, action := range []string{"eks:DescribeCluster", "eks:ListUpdates", "eks:UpdateClusterConfig", "eks:DescribeUpdate", "sts:AssumeRole", "states:StartExecution"} {
			e := started(t, via, quick)
			if via == framework && action == "states:StartExecution" {
				continue // that call is the framework's own
			}
			e.inject(action, sim.Throttle, 12)
			e.mustDeploy(threeSteps)
			equal(t, "steps", e.steps(), "LoggingUpdate, VpcConfigUpdate, VersionUpdate 1.34")
		}
	})
}

func TestTheDeadline(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, quick)
		before := e.state()
		e.once("VpcConfigUpdate", takes(20*time.Minute))
		e.expect(e.deploy(threeSteps, props{"ServiceTimeout": 600}), rolledBack,
			"out of time", "VpcConfigUpdate (update ", "still running", "Split the change", "Done: LoggingUpdate. Not done: VpcConfigUpdate, VersionUpdate 1.34")
		equal(t, "the cluster, once the running step is undone", e.state(), before)
	})
}

func TestNoSecondOneWayStepWithoutItsTime(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, quick)
		e.once("VersionUpdate", takes(45*time.Minute))
		e.expect(e.deploy(props{"version": "1.35"}), rolledBack, "VersionUpdate 1.35 cannot be undone", "not started")
		equal(t, "steps", e.steps(), "VersionUpdate 1.34")
		e.mustDeploy(props{"version": "1.35"})
	})
}

func TestACancelledUpdateStops(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, quick)
		before := e.state()
		e.once("VpcConfigUpdate", func(*sim.Work) { e.stack.Cancel() })
		e.expect(e.deploy(threeSteps), rolledBack)
		e.world.Wait(time.Hour)
		equal(t, "the cluster", e.state(), before)
		contains(t, e.log.String(), "no longer waits")
	})
}

func TestAFailedCluster(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := newEnv(t, via, quick)
		e.on("CreateCluster", fails)
		e.expect(e.deploy(props{"deletionProtection": true}), "ROLLBACK_COMPLETE", "is FAILED: InternalFailure: The control plane could not be started")
		equal(t, "clusters", len(e.sim.Clusters()), 0)
	})
}

func TestTwoCertificatesStillFit(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		long := props{"name": strings.Repeat("n", 100), "encryptionConfig": key("key/" + strings.Repeat("1", 36))}
		e := started(t, via, sim.Options{Pace: time.Second, TwoCertificates: true}, long)
		equal(t, "the certificate", e.stack.Attributes("Cluster")["CertificateAuthorityData"],
			started(t, via, sim.Options{Pace: time.Second}, long).attributes()["CertificateAuthorityData"])
	})
}

func TestCrashingPollsStillAnswer(t *testing.T) {
	e := started(t, direct, quick)
	e.sim.Intercept = func(c sim.Call) sim.Fault {
		if c.Action == "eks:UpdateClusterConfig" {
			e.world.Crash()
			return sim.ServerError
		}
		return sim.None
	}
	o := e.expect(e.deploy(threeSteps), rolledBack, "kept failing with Runtime.ExitError")
	equal(t, "answers", o.Requests[0].Answers, 1)
}

func TestNoWaiterStillAnswers(t *testing.T) {
	e := started(t, direct, quick)
	e.inject("states:StartExecution", sim.Deny, 1)
	e.expect(e.deploy(props{"name": "next", "Confirm": "replace:prod"}), rolledBack, "states:StartExecution")
	equal(t, "clusters", len(e.sim.Clusters()), 1)
}

func TestCallsOfAWaitingPoll(t *testing.T) {
	count := func(history int, duration time.Duration, action string) int {
		e := started(t, framework, quick)
		e.sim.AddHistory("prod", history)
		e.on("LoggingUpdate", takes(duration))
		e.mustDeploy(props{logs: logging("api")})
		calls := e.calls()
		polls := calls[slices.IndexFunc(calls, func(c sim.Call) bool { return c.Action == "states:StartExecution" }):]
		return len(slices.DeleteFunc(polls, func(c sim.Call) bool { return !strings.HasPrefix(c.Action, action) }))
	}
	const thirtyPolls = 30 * 9300 * time.Millisecond
	equal(t, "calls of 30 more polls", count(0, time.Minute+thirtyPolls, "")-count(0, time.Minute, ""), 30)
	equal(t, "roles assumed by all polls", count(0, time.Minute, "sts:"), 1)
	equal(t, "updates described with a long history", count(500, time.Minute, "eks:DescribeUpdate"), count(0, time.Minute, "eks:DescribeUpdate"))
}
