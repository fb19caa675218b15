package integ

import (
	"fmt"
	"testing"
	"time"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/integ/sim"
)

// withHours puts the env's extra hours in front of its cluster.
func (e *env) withHours(resources object) {
	cluster := resources["Cluster"].(object)
	var last any
	for i := 1; i <= e.extraHours; i++ {
		hour := object{"Type": diff.ExtraHourType, "Properties": with(cluster["Properties"].(object), props{"Cluster": "Cluster"})}
		if last != nil {
			hour["DependsOn"] = last
		}
		last = fmt.Sprint("Hour", i)
		resources[last.(string)], cluster["DependsOn"] = hour, last
	}
}

// short makes each "hour" 80 seconds of work, so that a queue of a few minutes needs several.
var short = props{"ServiceTimeout": 120}

func startedWithHours(t tester, via entry, o sim.Options, extra int, changes ...props) *env {
	t.Helper()
	e, pace := newEnv(t, via, o), o.Pace
	e.extraHours, e.sim.Pace = extra, time.Second
	e.mustDeploy(changes...)
	e.sim.Pace = pace
	return e
}

func TestThreeVersionsAtTwentyMinutesEach(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := startedWithHours(t, via, sim.Options{}, 1)
		e.nodegroup("workers", "", "")
		e.on("VersionUpdate", takes(20*time.Minute))
		change := with(threeSteps, props{"version": "1.36", cidrs: office})
		o := e.mustDeploy(change)
		equal(t, "steps", e.steps(), "LoggingUpdate, VpcConfigUpdate, EndpointAccessUpdate, VersionUpdate 1.34, VersionUpdate 1.35, VersionUpdate 1.36")
		equal(t, "ids and attributes", list{o.Requests[0].ReportedID, o.Requests[1].Data}, list{"cfn-eks::EXTRA_HOUR", e.attributes()})
		e.converged(change)
	})
}

func TestAKeyThatTakesNinetyMinutes(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := startedWithHours(t, via, sim.Options{ShowEarly: true}, 1)
		e.sim.AddHistory("prod", 40)
		e.on("AssociateEncryptionConfig", takes(90*time.Minute))
		o := e.mustDeploy(props{"encryptionConfig": key("key/1")})
		equal(t, "steps, and that the cluster answered last", list{e.steps(), o.Requests[1].Ended.After(e.sim.Work()[1].End())}, list{"AssociateEncryptionConfig", true})
	})
}

func TestAStepThatFailsAfterItsHandOverIsNotSentAgain(t *testing.T) {
	howeverEventsShow(t, func(t *testing.T, via entry, o sim.Options) {
		for _, history := range []int{0, 40} {
			e := startedWithHours(t, via, o, 2, props{"ServiceTimeout": 600})
			e.sim.AddHistory("prod", history)
			e.onRequest(2, func() { e.world.Wait(5 * time.Minute) }) // it fails between the two
			e.once("LoggingUpdate", func(w *sim.Work) { w.Duration, w.Outcome = 9*time.Minute, sim.Failed })
			e.expect(e.deploy(props{"ServiceTimeout": 600, logs: logging("api")}), rolledBack, "simulated failure")
			equal(t, "steps", e.steps(), "LoggingUpdate")
		}
	})
}

func TestOnlyTheClusterRunsOutOfTime(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := startedWithHours(t, via, quick, 2, short)
		e.once("VersionUpdate", takes(time.Hour))
		o := e.expect(e.deploy(short, props{"version": "1.34"}), rolledBack, "out of time", "only from the next one on")
		equal(t, "answers", list{o.Requests[0].Status, o.Requests[1].Status, o.Requests[2].Status}, list{"SUCCESS", "SUCCESS", "FAILED"})
	})
}

func TestAnExtraHourNeverHandsOverARollback(t *testing.T) {
	for _, reversed := range []bool{false, true} {
		e := startedWithHours(t, direct, sim.Options{Pace: quick.Pace, ReverseRollback: reversed}, 2, short)
		before := e.state()
		e.onRequest(4, func() { e.once("LoggingUpdate", takes(5*time.Minute)) })
		o := e.expect(e.run(true, short, props{logs: logging("api")}), "UPDATE_ROLLBACK_FAILED", "continue the rollback")
		equal(t, "requests", len(o.Requests), 4)
		e.world.Wait(5 * time.Minute)
		e.expect(e.stack.ContinueRollback(), rolledBack)
		equal(t, "steps and the cluster", list{e.steps(), e.state()}, list{"LoggingUpdate, LoggingUpdate", before})
	}
}

func TestAnExtraHourRefusesAsItsClusterWould(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := startedWithHours(t, via, quick, 2)
		line := map[entry]string{direct: `properties: Confirm: ["replace:prod"]`, framework: `useCfnEks: confirm: ["replace:prod"]`}[via]
		o := e.expect(e.deploy(props{"name": "next", logs: logging("api")}), rolledBack, "Refused, and nothing was changed", line)
		equal(t, "who refused, and writes", list{o.Requests[0].Resource, len(e.writes())}, list{"Hour1", 0})

		for _, e.sim.UndoReplacementByUpdate = range []bool{false, true} {
			e.mustRollBack(rename, props{logs: logging("api")})
			equal(t, "steps of a replacement that rolls back", e.steps(), "CreateCluster, AuthorizeSecurityGroupIngress, DeleteCluster")
		}
		e.mustDeploy(rename, props{logs: logging("api")})
		equal(t, "steps and clusters", list{e.steps(), e.clusterNames()}, list{"CreateCluster, AuthorizeSecurityGroupIngress, DeleteCluster", []string{"next"}})
	})
}

func TestABrokenChainIsRefused(t *testing.T) {
	for says, spoil := range map[string]func(hour, cluster object){
		"they differ at Config.version": func(hour, _ object) {
			hour["Properties"] = with(with(base, props{"version": "1.35", "ServiceToken": "token"}).nested(), props{"Cluster": "Cluster"})
		},
		"Cluster must depend on it": func(_, cluster object) { delete(cluster, "DependsOn") },
	} {
		e := startedWithHours(t, direct, quick, 1)
		resources := object{"Cluster": e.clusterResource(props{"version": "1.34"})}
		e.withHours(resources)
		spoil(resources["Hour1"].(object), resources["Cluster"].(object))
		e.expect(e.redeploy(resources), rolledBack, "Hour1: ", says)
	}
}

func TestExtraHoursComeAndGoWithoutAWrite(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, quick)
		for _, e.extraHours = range []int{2, 0} {
			equal(t, "requests and writes", []int{len(e.mustDeploy().Requests), len(e.writes())}, []int{2, 0})
		}
	})
}

func TestARetryAcrossExtraHours(t *testing.T) {
	howeverEventsShow(t, func(t *testing.T, via entry, o sim.Options) {
		timeout := props{"ServiceTimeout": 600}
		e := startedWithHours(t, via, o, 1, timeout)
		e.stack.NoRollback = true
		e.once("VpcConfigUpdate", func(w *sim.Work) { w.Duration, w.Outcome = 9*time.Minute, sim.Failed })
		e.expect(e.deploy(timeout, threeSteps), leftInPlace, "simulated failure")
		e.mustDeploy(timeout, props{groups: "sg-2"})
		e.converged(timeout, props{groups: "sg-2"})
	})
}

func TestAnExtraHourBeginsNothingWithoutTheStack(t *testing.T) {
	for _, name := range []props{nil, unnamed} {
		e := startedWithHours(t, direct, quick, 1, name)
		e.outage("cloudformation:", sim.NoRoute, 24*time.Hour)
		e.expect(e.deploy(name, threeSteps), rolledBack, "a route or a VPC endpoint")
		equal(t, "writes", len(e.writes()), 0)
	}
}
