package integ

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cfn-eks/cfn-eks/integ/sim"
)

func TestRefusals(t *testing.T) {
	says := func(parts ...string) []string { return parts }
	const line = `onfirm: ["replace:prod"]`
	otherVPC := props{subnets: list{"subnet-other-a1", "subnet-other-b1"}, groups: list{"sg-other"}}
	runScenarios(t, []scenario{
		{name: "another VPC", new: with(otherVPC, props{"name": nil}), refused: says(subnets, "vpc-2", line)},
		{name: "name", new: props{"name": "next"}, refused: says("Config.name", line)},
		{name: "role", new: props{"name": nil, "roleArn": rolePrefix + "other"}, refused: says("Config.roleArn", line)},
		{name: "IP family", new: props{"kubernetesNetworkConfig.ipFamily": "ipv6"}, refused: says("ipFamily", line)},
		{name: "service range", new: props{"kubernetesNetworkConfig.serviceIpv4Cidr": "10.200.0.0/16"}, refused: says("serviceIpv4Cidr", line)},
		{name: "Outpost", new: props{"outpostConfig.outpostArns": list{"arn:outpost"}}, refused: says("outpostArns", line)},
		{name: "add-ons flag", new: props{"bootstrapSelfManagedAddons": false}, refused: says("bootstrapSelfManagedAddons", line)},
		{name: "creator flag", old: accessEntries, new: with(accessEntries, props{admin: false}), refused: says(admin, line)},
		{name: "confirmed for another cluster", new: props{"name": "next", "Confirm": "replace:staging"}, refused: says(line)},
		{name: "confirmed under the same name", new: with(otherVPC, props{"Confirm": "replace:prod"}), refused: says("cannot have the name")},
		{name: "misspelled confirmation", new: props{"Confirm": "replcae:prod"}, refused: says("did you mean replace:")},
		{name: "downgrade", new: props{"version": "1.32"}, refused: says(`onfirm: ["downgrade:1.33"]`)},
		{name: "downgrade by two", new: props{"version": "1.31", "Confirm": "downgrade:1.33"}, refused: says("one version at most")},
		{name: "Auto Mode off", old: with(accessEntries, autoMode(true)), new: accessEntries, refused: says(`onfirm: ["disable-auto-mode:prod"]`)},
		{name: "straight to API", new: props{authMode: "API"}, refused: says(`onfirm: ["api-only-auth:prod"]`)},
		{name: "a remote network in the VPC's second range", new: with(accessEntries, props{nodeNets: networks("10.80.0.0/16")}), // aws-cdk#33767
			arrange: func(e *env) { e.sim.SetRanges("vpc-1", "10.0.0.0/16", "10.80.4.0/22") }, refused: says("10.80.0.0/16 overlaps the VPC")},
		{name: "a remote network beside the VPC", old: accessEntries, new: with(accessEntries, props{nodeNets: networks("10.80.0.0/16")}),
			arrange: func(e *env) { e.sim.SetRanges("vpc-1", "10.0.0.0/16", "10.81.0.0/22") }, steps: "RemoteNetworkConfigUpdate"},
		{name: "authentication backwards", old: accessEntries, refused: says("cannot go back from API_AND_CONFIG_MAP")},
		{name: "egress backwards", old: props{egress: "CUSTOMER_ROUTED"}, refused: says("cannot go back to AWS_MANAGED")},
		{name: "key removed", old: props{"encryptionConfig": key("key/1")}, refused: says("cannot change or remove a key")},
		{name: "key changed", old: props{"encryptionConfig": key("key/1")}, new: props{"encryptionConfig": key("alias/two")}, refused: says("cannot change or remove a key")},
		{name: "node role changed", old: with(accessEntries, pools("a", "system")), new: with(accessEntries, pools("b", "system")), refused: says("nodeRoleArn")},
		{name: "a node role without pools", old: with(accessEntries, autoMode(true)), new: with(accessEntries, pools("a")), refused: says("needs nodePools")},
		{name: "a third of Auto Mode", old: accessEntries, new: with(accessEntries, props{"computeConfig.enabled": true}), refused: says("three settings")},
		{name: "Auto Mode without access entries", new: autoMode(true), refused: says("Auto Mode needs accessConfig")},
		{name: "STANDARD in extended support", old: props{"version": "1.31"}, new: props{"version": "1.32", policy: "STANDARD"}, refused: says("1.32 is in extended support")},
		{name: "sync period without a tier", new: props{syncEvery: "10s"}, refused: says("only 15s")},
		{name: "components on 1.30", old: props{"version": "1.30"}, new: props{"version": "1.30", eventTTL: "20m"}, refused: says("1.31 or later")},
		{name: "a version that is not offered", new: props{"version": "1.40"}, refused: says("does not offer 1.40", "1.36")},
		{name: "a subnet that does not exist", new: props{subnets: list{"subnet-a1", "subnet-typo"}, "Confirm": "replace:prod", "name": nil}, refused: says("does not know subnet-typo")},
		{name: "subnets of two VPCs", new: props{subnets: list{"subnet-a1", "subnet-other-b1"}, "Confirm": "replace:prod", "name": nil}, refused: says("several VPCs")},
		{name: "a zone is dropped", old: props{subnets: list{"subnet-a1", "subnet-b1", "subnet-c1"}}, refused: says("exactly the zones")},
		{name: "a group that does not exist", new: props{groups: list{"sg-typo"}}, refused: says("does not know sg-typo")},
		{name: "no endpoint", new: props{public: false, private: false}, refused: says("both be off")},
		{name: "blank CIDRs", old: props{cidrs: list{"52.95.20.0/24"}}, new: props{cidrs: list{""}}, refused: says("is blank")},
		{name: "blank CIDRs meet public access", old: props{cidrs: "", public: false}, new: props{cidrs: ""}, refused: says("is blank")},
		{name: "a blank switch", old: props{public: false}, new: props{public: ""}, refused: says(public, "is blank")},
		{name: "a documentation range", new: props{cidrs: "203.0.113.0/24"}, refused: says("reserved range")},
		{name: "50 tags", new: manyTags("t", 50), refused: says("49 fit")},
		{name: "the owner tag", new: props{"tags": object{"cfn-eks:owner": "me"}}, refused: says("sets this tag itself")},
		{name: "every problem at once", new: props{logs: logging("api"), "vesion": "1.34", "Confrim": "x", tier: "xl", cidrs: list{"52.95.20.7"}, "tags": object{"aws:a": "b"}, public: "yes please"},
			refused: says("Config.vesion: unknown key", "did you mean version?", "did you mean Confirm?", tier, "write 52.95.20.7/32", "Config.tags.aws:a", "must be true or false")},
		{name: "the history is denied", new: props{logs: logging("api")}, arrange: func(e *env) { e.inject("eks:ListUpdates", sim.Deny, -1) }, refused: says("eks:ListUpdates on cluster prod was denied")},
		{name: "a rename has moved the policy", new: props{"name": "next"}, arrange: func(e *env) { e.inject("eks:DescribeCluster", sim.Deny, 3) }, refused: says(line)},
	})
}

func TestALongRefusalFitsAndNamesEveryPath(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, quick)
		bad, paths := props{"name": "next", "version": strings.Repeat("<é>", 5000)}, []string{`onfirm: ["replace:prod"]`, "Config.version"}
		for i := range 60 {
			bad[fmt.Sprint("typo", i)], paths = "x", append(paths, fmt.Sprint("Config.typo", i))
		}
		e.expect(e.deploy(bad), "UPDATE_ROLLBACK_COMPLETE", paths...)

		for i := range 2000 {
			bad[fmt.Sprint("typo", i)] = "x"
		}
		e.expect(e.deploy(bad), "UPDATE_ROLLBACK_COMPLETE", paths[0], "the log has the rest")
	})
}

func TestBadCreateLeavesNothing(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := newEnv(t, via, quick)
		e.expect(e.deploy(props{"roleArn": nil, subnets: list{"subnet-a1", "subnet-a2"}, admin: false, cidrs: list{}}), "ROLLBACK_COMPLETE",
			"Config.roleArn: is required", "at least two zones", "must be true with CONFIG_MAP", "is blank")
		equal(t, "writes", len(e.writes()), 0)
	})
}

func TestBadOldPropertiesNeverBlock(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, quick, props{logs: logging("api")})
		junk := props{"legacy": "x", tier: "huge"}
		e.stack.Prepare = func(_ *request, event object) {
			old := with(base, junk, props{logs: "all", "deletionProtection": list{1}, "bootstrapSelfManagedAddons": "?"}).nested()
			event[map[any]string{"Update": "OldResourceProperties", "Delete": "ResourceProperties"}[event["RequestType"]]] = old
		}
		e.mustDeploy(junk, props{logs: logging("audit"), "bootstrapSelfManagedAddons": true})
		equal(t, "steps", e.steps(), "LoggingUpdate")
		e.expect(e.stack.Destroy(), "")
		equal(t, "clusters", len(e.sim.Clusters()), 0)
	})
}
