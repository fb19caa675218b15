package integ

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cfn-eks/cfn-eks/integ/sim"
)

// A scenario is old properties, new properties and an expectation.
type scenario struct {
	name     string
	old, new props // laid over base
	options  sim.Options
	arrange  func(*env)

	steps   string   // the accepted writes, in order
	refused []string // what the reason must say, if the change is refused
	logged  string
	// differs is set where the result is rightly not what creating new would give.
	differs func(*env)
}

func runScenarios(t *testing.T, scenarios []scenario) {
	t.Helper()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) { bothEntries(t, s.run) })
	}
}

func (s scenario) run(t *testing.T, via entry) {
	if s.options.Pace == 0 {
		s.options.Pace, s.options.HiddenBusy = 5*time.Second, 15*time.Second
	}
	e := started(t, via, s.options, s.old)
	if s.arrange != nil {
		s.arrange(e)
	}
	name, before := e.name(), e.state()
	o := e.deploy(s.new)
	equal(t, "physical id", e.name(), name)
	contains(t, e.log.String(), s.logged)
	if s.refused != nil {
		e.expect(o, "UPDATE_ROLLBACK_COMPLETE", s.refused...)
		equal(t, "writes of the refusal and its rollback", len(e.writes()), 0)
		equal(t, "the cluster", e.state(), before)
		return
	}
	e.expect(o, "")
	equal(t, "steps", e.steps(), s.steps)
	equal(t, "attributes", o.Requests[0].Data, e.attributes())
	e.noRejections()
	if s.differs != nil {
		s.differs(e)
	} else {
		e.converged(s.new)
	}
}

func unchecked(*env) {}

// One change of each type, in the order in which they run from a cluster with access entries.
var updateTypes = []struct {
	step   string
	change props
}{
	{"TagResource", props{"tags.team": "payments"}},
	{"AuthorizeSecurityGroupIngress", props{ingress: list{"10.1.0.0/16"}}},
	{"DeletionProtectionUpdate", props{"deletionProtection": true}},
	{"LoggingUpdate", props{logs: logging("api", "audit")}},
	{"UpgradePolicyUpdate", props{policy: "STANDARD"}},
	{"ZonalShiftConfigUpdate", props{"zonalShiftConfig.enabled": true}},
	{"VpcConfigUpdate", props{subnets: list{"subnet-a2", "subnet-b2"}, groups: list{"sg-2"}}},
	{"EndpointAccessUpdate", props{cidrs: list{"52.95.20.0/24"}}},
	{"ControlPlaneScalingConfigUpdate", props{tier: "tier-xl"}},
	{"ControlPlaneComponentConfigUpdate", props{eventTTL: "30m"}},
	{"RemoteNetworkConfigUpdate", props{nodeNets: networks("10.80.0.0/16")}},
	{"AutoModeUpdate", pools("node", "system")},
	{"AccessConfigUpdate API", props{authMode: "API"}},
	{"ControlPlaneEgressUpdate", props{egress: "CUSTOMER_ROUTED"}},
	{"VersionUpdate 1.34", props{"version": "1.34"}},
	{"AssociateEncryptionConfig", props{"encryptionConfig": key("key/1")}},
}

var accessEntries = props{authMode: "API_AND_CONFIG_MAP"}

func everything() (all props, steps string) {
	var names []string
	for _, u := range updateTypes {
		all, names = with(all, u.change), append(names, u.step)
	}
	return all, strings.Join(names, ", ")
}

func TestEveryPairAndAllAtOnce(t *testing.T) {
	all, steps := everything()
	scenarios := []scenario{{name: "all", old: accessEntries, new: all, steps: steps}}
	for i, a := range updateTypes {
		for _, b := range updateTypes[i+1:] {
			scenarios = append(scenarios, scenario{
				name: a.step + "+" + b.step, old: accessEntries, new: with(accessEntries, a.change, b.change), steps: a.step + ", " + b.step,
			})
		}
	}
	runScenarios(t, scenarios)
}

func TestEachFieldAndItsRemoval(t *testing.T) {
	scoring := "kubeSchedulerConfig.nodeResourcesFit.scoringStrategy"
	var scenarios []scenario
	for _, f := range []struct {
		step       string
		old, field props
	}{
		{"DeletionProtectionUpdate", nil, props{"deletionProtection": true}},
		{"LoggingUpdate", nil, props{logs: logging("scheduler", "controllerManager", "authenticator")}},
		{"UpgradePolicyUpdate", nil, props{policy: "STANDARD"}},
		{"ZonalShiftConfigUpdate", nil, props{"zonalShiftConfig.enabled": true}},
		{"VpcConfigUpdate", props{groups: nil}, props{groups: list{"sg-1", "sg-2"}}},
		{"EndpointAccessUpdate", props{public: nil}, props{public: false}},
		{"EndpointAccessUpdate", props{private: nil}, props{private: true}},
		{"EndpointAccessUpdate", nil, props{cidrs: list{"52.95.20.0/24"}}},
		{"EndpointAccessUpdate", props{"kubernetesNetworkConfig.ipFamily": "ipv6"}, props{cidrs: list{"2600:1f18::/32", "52.95.20.0/24"}}},
		{"ControlPlaneScalingConfigUpdate", nil, props{tier: "tier-2xl"}},
		{"ControlPlaneComponentConfigUpdate", nil, props{eventTTL: "10m"}},
		{"ControlPlaneComponentConfigUpdate", nil, props{"kubeApiServerConfig.serviceNodePortRange.minPort": 20000}},
		{"ControlPlaneComponentConfigUpdate", nil, props{"kubeApiServerConfig.serviceNodePortRange.maxPort": 31000}},
		{"ControlPlaneComponentConfigUpdate", nil, props{scoring + ".type": "MostAllocated"}},
		{"ControlPlaneComponentConfigUpdate", nil, props{scoring + ".resources": list{object{"name": "cpu", "weight": 7}}}},
		{"ControlPlaneComponentConfigUpdate", props{tier: "tier-xl"}, props{syncEvery: "10s"}},
		{"ControlPlaneComponentConfigUpdate", nil, props{podGC: 500}},
		{"RemoteNetworkConfigUpdate", accessEntries, props{nodeNets: networks("10.80.0.0/16", "10.81.0.0/16")}},
		{"RemoteNetworkConfigUpdate", with(accessEntries, props{nodeNets: networks("10.80.0.0/16")}), props{podNets: networks("10.85.0.0/16")}},
		{"AutoModeUpdate", accessEntries, autoMode(true)},
		{"AutoModeUpdate", with(accessEntries, autoMode(true)), pools("node", "system", "general-purpose")},
		{"AutoModeUpdate", with(accessEntries, autoMode(true)), props{"kubernetesNetworkConfig.elasticLoadBalancing.gatewayApi.crds.managed": true}},
	} {
		name := slices.Min(slices.Collect(maps.Keys(f.field)))
		scenarios = append(scenarios,
			scenario{name: "set " + name, old: f.old, new: with(f.old, f.field), steps: f.step},
			scenario{name: "remove " + name, old: with(f.old, f.field), new: with(f.old, props{"Confirm": "disable-auto-mode:prod"}), steps: f.step})
	}
	runScenarios(t, scenarios)
}

func TestOrderFlipsWithDirection(t *testing.T) {
	upgraded := func(e *env) { e.sim.MarkUpgraded(e.name()) }
	runScenarios(t, []scenario{
		{name: "leave extended support, then STANDARD", old: props{"version": "1.32"}, new: props{policy: "STANDARD"}, steps: "VersionUpdate 1.33, UpgradePolicyUpdate"},
		{name: "EXTENDED, then downgrade into it", old: props{policy: "STANDARD"}, new: props{"version": "1.32", "Confirm": list{"downgrade:1.33"}},
			arrange: upgraded, steps: "UpgradePolicyUpdate, VersionRollback 1.32"},
		{name: "tier, then sync period", new: props{tier: "tier-xl", syncEvery: "10s"}, steps: "ControlPlaneScalingConfigUpdate, ControlPlaneComponentConfigUpdate"},
		{name: "sync period, then standard tier", old: props{tier: "tier-xl", syncEvery: "10s"}, steps: "ControlPlaneComponentConfigUpdate, ControlPlaneScalingConfigUpdate"},
		{name: "1.31, then components", old: props{"version": "1.30"}, new: props{"version": "1.31", eventTTL: "20m"}, steps: "VersionUpdate 1.31, ControlPlaneComponentConfigUpdate"},
		{name: "components reset, then 1.30", old: props{"version": "1.31", eventTTL: "20m", podGC: 9}, new: props{"version": "1.30", "Confirm": "downgrade:1.31"},
			arrange: upgraded, steps: "ControlPlaneComponentConfigUpdate, VersionRollback 1.30"},
		{name: "access entries, then what needs them, then the version", new: with(accessEntries, autoMode(true), props{nodeNets: networks("10.80.0.0/16"), "version": "1.34"}),
			steps: "AccessConfigUpdate API_AND_CONFIG_MAP, RemoteNetworkConfigUpdate, AutoModeUpdate, VersionUpdate 1.34"},
		{name: "1.29, then Auto Mode", old: with(accessEntries, props{"version": "1.28"}), new: with(accessEntries, autoMode(true), props{"version": "1.29"}), steps: "VersionUpdate 1.29, AutoModeUpdate"},
		{name: "three versions", new: props{"version": "1.36"}, steps: "VersionUpdate 1.34, VersionUpdate 1.35, VersionUpdate 1.36"},
		{name: "two authentication hops", new: props{authMode: "API", "Confirm": list{"api-only-auth:prod"}}, steps: "AccessConfigUpdate API_AND_CONFIG_MAP, AccessConfigUpdate API"},
		{name: "untag, then tag, at the limit", old: manyTags("old", 49), new: manyTags("new", 49), steps: "UntagResource, TagResource"},
		{name: "rules around the endpoint", old: props{ingress: list{"10.1.0.0/16"}}, new: props{ingress: list{"10.2.0.0/16"}, public: false},
			steps: "AuthorizeSecurityGroupIngress, EndpointAccessUpdate, RevokeSecurityGroupIngress"},
	})
}

func manyTags(prefix string, n int) props {
	tags := object{}
	for i := range n {
		tags[fmt.Sprint(prefix, i)] = "v"
	}
	return props{"tags": tags}
}

func TestOnlyWhatChangedIsTouched(t *testing.T) {
	drift := func(e *env) {
		e.edit(func(c *sim.Cluster) {
			c.Tags["theirs"], c.DeletionProtection, c.VPC.Cidrs = "x", new(true), []string{"52.94.10.0/24"}
			c.Logging = &sim.Logging{Groups: []sim.LogGroup{{Types: []string{"api", "scheduler"}, Enabled: new(true)}}}
		})
	}
	declared := props{logs: logging("api", "audit"), "tags.team": "a", cidrs: list{"52.95.20.0/24"}, "deletionProtection": false}
	runScenarios(t, []scenario{
		{name: "drift stays", old: declared, arrange: drift, new: with(declared, props{logs: nil, "tags.team": nil, private: false}),
			steps: "UntagResource, LoggingUpdate, EndpointAccessUpdate", logged: "drift left alone", differs: func(e *env) {
				c := e.state()
				equal(e.t, "drifted values", list{c.Tags, c.Logs(), c.VPC.Cidrs, *c.DeletionProtection},
					list{map[string]string{"theirs": "x"}, []string{"scheduler"}, []string{"52.94.10.0/24"}, true})
			}},
		{name: "Reconcile repairs what is declared", old: declared, arrange: drift, new: with(declared, props{"Reconcile": 1}),
			steps: "DeletionProtectionUpdate, LoggingUpdate, EndpointAccessUpdate", differs: func(e *env) {
				c := e.state()
				equal(e.t, "values", list{c.Tags["theirs"], c.Logs(), c.VPC.Cidrs}, list{"x", []string{"api", "audit", "scheduler"}, []string{"52.95.20.0/24"}})
			}},
		{name: "a default newly spelled out", new: props{"deletionProtection": false}, steps: "DeletionProtectionUpdate",
			arrange: func(e *env) { e.edit(func(c *sim.Cluster) { c.DeletionProtection = new(true) }) }},
		{name: "a default that the version cannot set", old: props{"version": "1.30"}, new: props{"version": "1.30", eventTTL: "1h"}},
		{name: "version and name removed", new: props{"version": nil, "name": nil}, differs: unchecked},
		{name: "the live service range written down", new: props{"kubernetesNetworkConfig.serviceIpv4Cidr": "172.20.0.0/16"}},
		{name: "CIDRs while public access is off", old: props{public: false}, new: props{public: false, cidrs: list{"52.95.20.0/24"}}},
		{name: "unchanged CIDRs travel with public access", old: props{public: false, cidrs: list{"52.95.20.0/24"}}, new: props{cidrs: list{"52.95.20.0/24"}}, steps: "EndpointAccessUpdate"},
		{name: "a key's alias", options: sim.Options{ResolveAliases: true}, new: props{"encryptionConfig": key("alias/eks")}, steps: "AssociateEncryptionConfig", differs: func(e *env) {
			e.mustDeploy(props{"encryptionConfig": key("alias/eks"), "Reconcile": 1})
			equal(e.t, "writes", len(e.writes()), 0)
		}},
		{name: "one of the cluster's subnets is gone", new: props{subnets: list{"subnet-a2", "subnet-b1"}}, steps: "VpcConfigUpdate",
			arrange: func(e *env) { e.sim.RemoveSubnet("subnet-a1") }, logged: "not-checked"},
		{name: "a lookup is denied", new: props{subnets: list{"subnet-a2", "subnet-b1"}}, steps: "VpcConfigUpdate", logged: "ec2:DescribeSubnets on the subnets was denied",
			arrange: func(e *env) { e.inject("ec2:DescribeSubnets", sim.Deny, -1) }},
		{name: "EKS's own choice for the Gateway API", options: sim.Options{GatewayByDefault: true}, old: accessEntries, new: with(accessEntries, autoMode(true)),
			steps: "AutoModeUpdate", differs: func(e *env) { equal(e.t, "managed", e.cluster().Network.Balancing.Gateway.Crds.Managed, true) }},
		{name: "our choice for the Gateway API", options: sim.Options{GatewayByDefault: true}, old: accessEntries, steps: "AutoModeUpdate",
			new: with(accessEntries, autoMode(true), props{"kubernetesNetworkConfig.elasticLoadBalancing.gatewayApi.crds.managed": false})},
		{name: "an unused confirmation", new: props{"Confirm": list{"replace:prod"}}, logged: "allows nothing"},
	})
}

func TestIngressRules(t *testing.T) {
	theirs := func(e *env) {
		e.sim.EditRules(e.name(), func(rules []sim.Rule) []sim.Rule {
			return append(rules, sim.Rule{ID: "sgr-theirs", Protocol: "tcp", Port: "443", CIDR: "10.2.0.0/16"})
		})
	}
	one, two := props{ingress: list{"10.1.0.0/16"}}, props{ingress: list{"10.1.0.0/16", "10.2.0.0/16"}}
	runScenarios(t, []scenario{
		{name: "terraform-aws-eks#984: a second CIDR", old: one, new: two, steps: "AuthorizeSecurityGroupIngress"},
		{name: "terraform-aws-eks#984: the rule exists", old: one, arrange: theirs, new: two, logged: "someone else made", differs: func(e *env) {
			e.mustDeploy()
			equal(e.t, "rules after removing the property", e.sim.Ingress("prod"), []string{"10.2.0.0/16"})
		}},
		{name: "other forms of the same CIDRs", old: props{ingress: list{"10.1.0.0/16", "2001:db8::/32"}}, new: props{ingress: " 2001:0DB8:0::1/32, 10.1.2.3/16,10.1.0.0/16"}},
		{name: "IPv6", new: props{ingress: list{"2001:db8::/32"}}, steps: "AuthorizeSecurityGroupIngress"},
		{name: "removed", old: two, steps: "RevokeSecurityGroupIngress, RevokeSecurityGroupIngress"},
		{name: "a missing rule is restored by any update", old: one, new: with(one, props{"tags.a": "b"}), steps: "TagResource, AuthorizeSecurityGroupIngress",
			arrange: func(e *env) { e.sim.EditRules("prod", func(rules []sim.Rule) []sim.Rule { return rules[:2] }) }},
	})
}

func TestRevokeWaitsForTheEndpoint(t *testing.T) {
	// Even if the new endpoint settings show before they hold.
	e := started(t, direct, sim.Options{ShowEarly: true}, props{ingress: list{"10.1.0.0/16"}})
	e.sim.Intercept = func(sim.Call) sim.Fault { e.world.ColdStart(); return sim.None }
	e.mustDeploy(props{cidrs: list{"52.95.20.0/24"}})
	work, writes := e.sim.Work(), e.writes()
	if revoke := writes[len(writes)-1]; revoke.Action != "ec2:RevokeSecurityGroupIngress" || revoke.At.Before(work[len(work)-1].End()) {
		t.Errorf("the last write was %s at %s, and the endpoint update ended at %s", revoke.Action, revoke.At, work[len(work)-1].End())
	}
}
