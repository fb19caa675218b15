package integ

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/template"
)

// These tests are about what a rollback and a retry take their deployment to have done.

// inConsole makes an update as someone else would, and lets it end.
func (e *env) inConsole(in eks.UpdateClusterConfigInput) {
	e.console(in)
	e.world.Wait(10 * time.Minute)
}

func endpoint(vpc types.VpcConfigRequest) eks.UpdateClusterConfigInput {
	return eks.UpdateClusterConfigInput{ResourcesVpcConfig: &vpc}
}

func logsOn(on ...types.LogType) eks.UpdateClusterConfigInput {
	return eks.UpdateClusterConfigInput{Logging: &types.Logging{ClusterLogging: []types.LogSetup{{Enabled: new(true), Types: on}}}}
}

// Someone changes the cluster in the console, and the template follows.
var followedEdits = map[string]struct {
	old, new props
	edit     func(*env)
}{
	"endpoint": {props{cidrs: office, private: false}, props{cidrs: list{office, vpn}}, func(e *env) {
		e.inConsole(endpoint(types.VpcConfigRequest{EndpointPrivateAccess: new(true), PublicAccessCidrs: []string{office, vpn}}))
	}},
	"audit log": {nil, props{logs: logging("audit")}, func(e *env) { e.inConsole(logsOn("audit")) }},
	"groups":    {nil, props{groups: "sg-2"}, func(e *env) { e.inConsole(endpoint(types.VpcConfigRequest{SecurityGroupIds: []string{"sg-2"}})) }},
	"pools": {with(accessEntries, pools("node", "system")), with(accessEntries, pools("node", "system", "general-purpose")), func(e *env) {
		e.edit(func(c *sim.Cluster) { c.Compute.Pools = []string{"general-purpose", "system"} })
	}},
}

func TestARollbackLeavesWhatTheConsoleDid(t *testing.T) {
	for name, c := range followedEdits {
		t.Run(name, func(t *testing.T) {
			howeverEventsShow(t, func(t *testing.T, via entry, o sim.Options) {
				e := started(t, via, o, c.old)
				c.edit(e)
				arn := e.attributes()["Arn"]
				must(eks.NewFromConfig(e.sim.Config("admin")).TagResource(context.Background(), &eks.TagResourceInput{ResourceArn: &arn, Tags: map[string]string{"a": "b"}}))
				before := e.state()
				e.expect(e.deploy(c.new, props{"tags.a": "b", "vesion": "1.34"}), rolledBack, "Refused, and nothing was changed")
				equal(t, "writes of a refusal and its rollback", len(e.writes()), 0)

				e.mustRollBack(c.new, props{"deletionProtection": true})
				equal(t, "steps", e.steps(), "DeletionProtectionUpdate, DeletionProtectionUpdate")
				equal(t, "the cluster", e.state(), before)
			})
		})
	}
}

func TestARollbackReturnsToWhatItsDeploymentFound(t *testing.T) {
	narrow := endpoint(types.VpcConfigRequest{PublicAccessCidrs: []string{vpn}})
	for name, c := range map[string]struct {
		old, new props
		console  eks.UpdateClusterConfigInput
	}{
		"CIDRs that were right":    {props{private: false}, props{cidrs: vpn}, narrow},
		"other CIDRs":              {nil, props{cidrs: office}, narrow},
		"CIDRs while it was off":   {props{cidrs: office}, props{cidrs: office, public: false}, narrow},
		"CIDRs that it reconciled": {props{cidrs: "0.0.0.0/0"}, props{cidrs: "0.0.0.0/0", "Reconcile": 1}, narrow},
		"a log that was on":        {nil, props{logs: logging("api", "audit")}, logsOn("audit")},
	} {
		t.Run(name, func(t *testing.T) {
			bothEntries(t, func(t *testing.T, via entry) {
				e := started(t, via, quick, c.old)
				e.inConsole(c.console)
				before := e.state()
				e.mustRollBack(c.new)
				equal(t, "writes", len(e.writes()), 2)
				equal(t, "the cluster", e.state(), before)
			})
		})
	}
}

func TestARollbackFirstClosesWhatWasOpened(t *testing.T) {
	e := started(t, direct, quick, props{cidrs: office})
	e.mustRollBack(props{logs: logging("api"), groups: "sg-2"})
	equal(t, "steps", e.steps(), "LoggingUpdate, VpcConfigUpdate, EndpointAccessUpdate, EndpointAccessUpdate, LoggingUpdate, VpcConfigUpdate")
}

func TestARollbackWithoutAHistory(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, quick)
		e.onRequest(2, func() { e.inject("eks:ListUpdates", sim.Deny, -1) })
		e.mustRollBack(props{logs: logging("api"), cidrs: office, "deletionProtection": true})
		c := e.cluster()
		equal(t, "logs, CIDRs and protection", list{len(c.Logs()), c.VPC.Cidrs, *c.DeletionProtection}, list{0, []string{office}, true})
		contains(t, e.log.String(), "the update history is unreadable")
	})
}

func TestAFailedUndoIsSentOnceByColdPolls(t *testing.T) {
	for _, unreadable := range []string{"nothing", "eks:ListUpdates", "eks:DescribeUpdate"} {
		for _, lasts := range []time.Duration{5 * time.Second, 3 * time.Minute} {
			bothEntries(t, func(t *testing.T, via entry) {
				e, updates := started(t, via, quick), 0
				e.world.AlwaysCold = true
				e.on("LoggingUpdate", func(w *sim.Work) {
					if updates++; updates > 1 {
						fails(w)
					}
				})
				e.onRequest(2, func() { e.outage(unreadable, sim.Deny, lasts) })
				e.expect(e.run(true, props{logs: logging("api")}), "UPDATE_ROLLBACK_FAILED", "simulated failure")
				equal(t, "updates", updates, 2)
			})
		}
	}
}

func TestAnUpdateUnderAnotherName(t *testing.T) {
	const typ = "ControlPlaneScalingConfigUpdate"
	change := props{logs: logging("api"), tier: "tier-8xl", eventTTL: "20m"}
	for _, name := range []string{"ScalingTierConfigUpdate", "NameThatNobodyKnows"} {
		start := func(t *testing.T, via entry) *env {
			e := started(t, via, sim.Options{Pace: time.Minute, StaleReads: 30 * time.Second, AcceptNoOps: true})
			e.world.AlwaysCold = true
			e.sim.RenameType = func(reported string) string { return strings.Replace(reported, typ, name, 1) }
			return e
		}
		bothEntries(t, func(t *testing.T, via entry) {
			e := start(t, via)
			e.mustDeploy(change)
			equal(t, "steps", e.steps(), "LoggingUpdate, "+typ+", ControlPlaneComponentConfigUpdate")

			e = start(t, via)
			e.once(typ, fails)
			e.expect(e.deploy(props{tier: "tier-8xl"}), rolledBack, "simulated failure")
			equal(t, "steps when it fails", e.steps(), typ)

			e.once(typ, func(*sim.Work) { e.stack.Cancel() })
			e.expect(e.deploy(props{tier: "tier-8xl"}), rolledBack)
			e.world.Wait(time.Hour)
			equal(t, "steps and tier when it is cancelled", list{e.steps(), e.cluster().Scaling.Tier}, list{typ + ", " + typ, "standard"})
		})
	}
}

func TestTheDeadlineGivesAWSsError(t *testing.T) { // eksctl#7124
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, quick)
		e.world.AlwaysCold = true
		e.inject("eks:UpdateClusterVersion", sim.ServerError, -1)
		o := e.expect(e.deploy(props{"version": "1.34", "ServiceTimeout": 300}), rolledBack, "out of time", "eks:UpdateClusterVersion", "An internal error occurred")
		if strings.Contains(o.Reasons(), "Split") {
			t.Errorf("one step cannot be split: %s", o.Reasons())
		}
	})
}

// withoutRollback runs a test with rollback disabled, under both readings of a retry's old properties.
func withoutRollback(t *testing.T, first props, test func(*testing.T, *env)) {
	t.Helper()
	for _, fromFailed := range []bool{false, true} {
		howeverEventsShow(t, func(t *testing.T, via entry, o sim.Options) {
			o.RetryFromFailed = fromFailed
			e := started(t, via, o, first)
			e.stack.NoRollback = true
			test(t, e)
		})
	}
}

const leftInPlace = "UPDATE_FAILED"

func TestARetryTakesBackWhatAnAttemptDid(t *testing.T) {
	first := props{cidrs: office}
	withoutRollback(t, first, func(t *testing.T, e *env) {
		e.once("ControlPlaneScalingConfigUpdate", fails)
		e.expect(e.deploy(props{cidrs: "0.0.0.0/0", logs: logging("api"), tier: "tier-xl"}), leftInPlace)
		e.mustDeploy(first, props{tier: "tier-xl"})
		e.converged(first, props{tier: "tier-xl"})
	})
}

func TestARetryAppliesWhatWasRefused(t *testing.T) {
	change := with(threeSteps, props{cidrs: office, "tags.a": "b"})
	withoutRollback(t, nil, func(t *testing.T, e *env) {
		e.expect(e.deploy(change, props{"typo": "x"}), leftInPlace, "Config.typo")
		e.expect(e.deploy(change, props{"typo": "x", "tags.c": "d"}), leftInPlace, "Config.typo")
		e.expect(e.deploy(change, props{"roleArn": rolePrefix + "other"}), leftInPlace, "Config.roleArn")
		e.expect(e.deploy(change, props{"roleArn": rolePrefix + "other", "tags.c": "d"}), leftInPlace, "Config.roleArn")
		e.mustDeploy(change)
		e.converged(change)
	})
}

func TestAMaskedValueHidesNothingElseOfAnAttempt(t *testing.T) {
	for _, fromFailed := range []bool{false, true} {
		masked := props{"tags.token": template.Masked} // as events show a NoEcho value
		e := started(t, direct, sim.Options{Pace: quick.Pace, RetryFromFailed: fromFailed}, masked, props{logs: logging("api")})
		e.stack.NoRollback = true
		e.once("VpcConfigUpdate", fails)
		e.expect(e.deploy(masked, props{logs: logging("api"), groups: "sg-2", "tags.trial": "yes"}), leftInPlace)
		e.expect(e.deploy(masked, props{"typo": "x"}), leftInPlace, "Refused")
		e.mustDeploy(masked)
		e.converged(masked)
	}
}

func TestARetryDoesNotReopenWhatTheConsoleClosed(t *testing.T) {
	withoutRollback(t, nil, func(t *testing.T, e *env) {
		e.inConsole(endpoint(types.VpcConfigRequest{EndpointPublicAccess: new(false)}))
		e.once("LoggingUpdate", fails)
		e.expect(e.deploy(props{logs: logging("api")}), leftInPlace)
		e.expect(e.deploy(props{logs: logging("api")}), leftInPlace, public, "would loosen it")
		e.mustDeploy(props{logs: logging("api"), public: false})
		equal(t, "steps", e.steps(), "LoggingUpdate")
	})
}

func TestRollingBackSeveralAttempts(t *testing.T) {
	withoutRollback(t, nil, func(t *testing.T, e *env) {
		before := e.state()
		e.once("ControlPlaneScalingConfigUpdate", fails)
		e.expect(e.deploy(props{public: false, "deletionProtection": true, tier: "tier-xl"}), leftInPlace)
		e.expect(e.deploy(props{"typo": "x"}), leftInPlace, "Refused")
		e.expect(e.stack.RollbackStack(), rolledBack)
		equal(t, "the cluster", e.state(), before)
	})
}

func TestRollingBackAttemptsThatWereAllRefused(t *testing.T) {
	withoutRollback(t, nil, func(t *testing.T, e *env) {
		change := props{logs: logging("audit"), "typo": "x"}
		e.expect(e.deploy(change), leftInPlace)
		e.inConsole(logsOn("audit")) // so as not to wait for the fix
		e.expect(e.deploy(change, props{"tags.a": "b"}), leftInPlace)
		e.expect(e.stack.RollbackStack(), rolledBack)
		equal(t, "writes", len(e.writes()), 0)
	})
}

func TestADeploymentAfterASkippedRollback(t *testing.T) { // aws-cdk#31032
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, quick)
		e.onRequest(2, func() { e.once("LoggingUpdate", fails) })
		e.expect(e.run(true, threeSteps), "UPDATE_ROLLBACK_FAILED")
		e.expect(e.stack.ContinueRollback("Cluster"), rolledBack)
		e.mustDeploy(threeSteps)
		e.converged(threeSteps)
	})
}
