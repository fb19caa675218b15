package integ

import (
	"strings"
	"testing"
	"time"

	"github.com/cfn-eks/cfn-eks/integ/sim"
)

// Each of these went wrong for someone who manages a cluster. The name is the public report.

func TestReportedUpdates(t *testing.T) {
	five := props{logs: logging("api", "audit", "authenticator", "controllerManager", "scheduler")}
	oneCIDR := with(five, props{cidrs: list{"52.95.20.0/24"}})
	runScenarios(t, []scenario{
		{name: "aws-cdk#21439 to private", old: five, new: with(five, props{public: false}), steps: "EndpointAccessUpdate"},
		{name: "aws-cdk#21439 three CIDRs", old: oneCIDR, new: with(five, props{cidrs: list{"52.95.20.0/24", "52.96.30.0/24", "52.94.10.0/24"}}), steps: "EndpointAccessUpdate"},
		{name: "aws-cdk#21439 another CIDR", old: oneCIDR, new: with(five, props{cidrs: list{"52.96.30.0/24"}}), steps: "EndpointAccessUpdate"},
		{name: "aws-cdk#21439 with logging", old: five, new: props{logs: logging("api"), public: false}, steps: "LoggingUpdate, EndpointAccessUpdate"},
		{name: "a security group is added", new: props{groups: list{"sg-1", "sg-2"}}, steps: "VpcConfigUpdate"},
		{name: "a security group is swapped", new: props{groups: list{"sg-2"}}, steps: "VpcConfigUpdate"},
		{name: "subnets are swapped", new: props{subnets: list{"subnet-a2", "subnet-b2"}}, steps: "VpcConfigUpdate"},
		{name: "terraform-provider-aws#37722", old: props{"version": "1.29"}, new: props{"version": 1.3}, steps: "VersionUpdate 1.30", logged: "read as 1.30"},
		{name: "aws-cdk#24162", new: props{subnets: list{"subnet-b1", "subnet-a1"}}},
		{name: "terraform-provider-aws#35824", new: with(accessEntries, props{admin: true}), steps: "AccessConfigUpdate API_AND_CONFIG_MAP"},
		{name: "cloudformation-coverage-roadmap#1931", new: props{"encryptionConfig": key("key/1")}, steps: "AssociateEncryptionConfig", differs: func(e *env) {
			equal(e.t, "the attribute", e.stack.Attributes("Cluster")["EncryptionConfigKeyArn"], keyPrefix+"key/1")
		}},
		{name: "aws-cdk#20157", new: props{"roleArn": rolePrefix + "other"}, refused: []string{"Config.roleArn", "cannot have the name"}},
		{name: "aws-cdk#21515", old: five, new: props{logs: append(five[logs].(list), object{"enabled": false, "types": list{}})}},
		{name: "aws-cdk#14698", new: props{private: false}, arrange: func(e *env) { e.edit(func(c *sim.Cluster) { c.VPC.Private = new(false) }) }},
		{name: "rancher#28939", new: props{"tags.a": "b"}, steps: "TagResource", arrange: func(e *env) { e.edit(func(c *sim.Cluster) { c.Version = "1.34" }) },
			differs: func(e *env) { equal(e.t, "version", e.cluster().Version, "1.34") }},
		{name: "aws-controllers-k8s/community#3046 off", new: autoMode(false)},
		{name: "aws-controllers-k8s/community#3046 on", old: accessEntries, new: with(accessEntries, autoMode(true)), steps: "AutoModeUpdate"},
		{name: "aws-cdk#19898 removed", old: five, steps: "LoggingUpdate"},
		{name: "aws-cdk#19898 four", old: five, new: props{logs: logging("api", "audit", "authenticator", "scheduler")}, steps: "LoggingUpdate"},
		{name: "cdk-eks-blueprints#1110", old: props{"tags.a": "1", "tags.b": "2"}, new: props{"tags.a": "1"}, steps: "UntagResource"},
		{name: "aws-cdk#33452", new: with(accessEntries, props{"version": "1.34"}), steps: "AccessConfigUpdate API_AND_CONFIG_MAP, VersionUpdate 1.34"},
		{name: "aws-controllers-k8s/community#1855", new: props{groups: list{"sg-2"}, public: false}, steps: "VpcConfigUpdate, EndpointAccessUpdate"},
		{name: "containers-roadmap#2258", new: props{subnets: list{"subnet-a1", "subnet-b1", "subnet-c1"}, "Confirm": "replace:prod"},
			refused: []string{"us-east-1a, us-east-1b, us-east-1c", "created in: us-east-1a, us-east-1b"}},
		{name: "containers-roadmap#2677", options: sim.Options{Pace: time.Minute, HiddenBusy: 5 * time.Minute}, new: props{"version": "1.35"}, steps: "VersionUpdate 1.34, VersionUpdate 1.35",
			logged: "currently has an update in progress"},
		{name: "aws-cdk#7794", new: props{"AttributesRevision": 6}},
	})
}

func TestFailedUpgradeKeepsItsID(t *testing.T) { // aws-cdk#4310
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, quick, props{"name": nil})
		name := e.name()
		e.inject("eks:UpdateClusterVersion", sim.Deny, -1)
		o := e.expect(e.deploy(props{"name": nil, "version": "1.34"}), "UPDATE_ROLLBACK_COMPLETE", "eks:UpdateClusterVersion", "was denied to")
		equal(t, "reported id", o.Requests[0].ReportedID, name)
		equal(t, "version", e.cluster().Version, "1.33")
	})
}

func TestCreateSparesAnotherStacksCluster(t *testing.T) { // aws-cdk#5501
	bothEntries(t, func(t *testing.T, via entry) {
		for _, lookup := range []int{0, 1} { // the name is found taken before the call, or by it
			e := started(t, via, quick)
			first := e.stack
			e.stack = e.world.NewStack("second")
			e.stack.Via = first.Via
			e.inject("eks:DescribeCluster", sim.Deny, lookup)
			o := e.expect(e.deploy(), "ROLLBACK_COMPLETE", "exists already")
			if o.Requests[0].ReportedID == "prod" || len(e.sim.Clusters()) != 1 || e.steps() != "" {
				t.Errorf("reported %q, left %d clusters, wrote %q", o.Requests[0].ReportedID, len(e.sim.Clusters()), e.steps())
			}
		}
	})
}

func TestRollbackKeepsTheVersion(t *testing.T) { // containers-roadmap#497
	bothEntries(t, func(t *testing.T, via entry) {
		// A line that was left in the template must not turn the rollback into a downgrade.
		e := started(t, via, quick, props{"Confirm": "downgrade:1.34"})
		change := props{"version": "1.34", logs: logging("api")}
		e.mustRollBack(change)
		equal(t, "steps", e.steps(), "LoggingUpdate, VersionUpdate 1.34, LoggingUpdate")
		contains(t, e.log.String(), "Config.version: stays 1.34")
		e.mustDeploy(change)
		equal(t, "steps of the second deployment", e.steps(), "LoggingUpdate")
	})
}

func TestActiveIsNotDone(t *testing.T) { // aws-cdk#7457
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, sim.Options{ShowEarly: true, Pace: 3 * time.Minute})
		e.sim.Intercept = func(sim.Call) sim.Fault { e.world.ColdStart(); return sim.None }
		o := e.mustDeploy(props{"version": "1.34"})
		if end := e.sim.Work()[1].End(); o.Requests[0].Ended.Before(end) {
			t.Errorf("answered at %s, before the update ended at %s", o.Requests[0].Ended, end)
		}
	})
}

func TestCreateDeliveredTwice(t *testing.T) { // aws-cdk#18542
	bothEntries(t, func(t *testing.T, via entry) {
		for _, name := range []any{"prod", nil} {
			e := newEnv(t, via, quick)
			e.sim.Intercept = func(c sim.Call) sim.Fault {
				if c.Action == "eks:CreateCluster" && len(e.sim.Work()) == 0 {
					e.stack.Redeliver()
				}
				return sim.None
			}
			o := e.mustDeploy(props{"name": name})
			e.stack.Redeliver() // and once more, long after
			e.world.Wait(time.Hour)
			equal(t, "clusters and creations", []int{len(e.sim.Clusters()), len(e.sim.Work())}, []int{1, 1})
			equal(t, "answers", o.Requests[0].Answers, map[entry]int{direct: 1, framework: 3}[via])
			if strings.Contains(e.log.String(), "request failed") {
				t.Errorf("a delivery failed:\n%s", e.log.String())
			}
		}
	})
}

func TestNewRoleIsRetriedForAWhile(t *testing.T) { // aws-cdk#16037
	bothEntries(t, func(t *testing.T, via entry) {
		e := newEnv(t, via, quick)
		e.sim.DelayRole(rolePrefix+"cluster", 24*time.Hour)
		e.expect(e.deploy(), "ROLLBACK_COMPLETE", "Role could not be assumed")
		e.sim.DelayRole(rolePrefix+"cluster", time.Minute)
		e.mustDeploy()
	})
}

func TestDeniedDeleteOfTheOldCluster(t *testing.T) { // aws-cdk#29282
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, quick)
		e.inject("eks:DeleteCluster", sim.Deny, -1)
		e.expect(e.deploy(props{"name": "next", "Confirm": "replace:prod"}), "UPDATE_COMPLETE", "eks:DeleteCluster on cluster prod was denied")
	})
}

func TestDeleteWithNodegroups(t *testing.T) { // aws-controllers-k8s/community#1191
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, quick)
		e.sim.AddNodegroup("prod", "workers")
		e.expect(e.stack.Destroy(), "DELETE_FAILED", "node group workers")
		e.sim.DeleteNodegroup("prod", "workers", 4*time.Minute)
		e.expect(e.stack.Destroy(), "")
		equal(t, "clusters", len(e.sim.Clusters()), 0)
	})
}

func TestOtherPartitions(t *testing.T) { // aws-cdk#15579
	for region, partition := range map[string]string{"cn-north-1": "aws-cn", "us-gov-west-1": "aws-us-gov", "af-south-1": "aws"} {
		role := props{"roleArn": "arn:" + partition + ":iam::" + sim.Account + ":role/cluster", "AssumeRoleArn": "arn:" + partition + ":iam::" + sim.Account + ":role/creation"}
		e := started(t, direct, sim.Options{Pace: time.Second, Region: region, Partition: partition}, role)
		e.mustDeploy(role, props{"tags.a": "b", ingress: "10.1.0.0/16", "version": "1.34"})
		equal(t, "ARN", e.stack.Attributes("Cluster")["Arn"], "arn:"+partition+":eks:"+region+":"+sim.Account+":cluster/prod")
		e.expect(e.stack.Destroy(), "")
	}
}
