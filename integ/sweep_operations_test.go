package integ

import (
	"reflect"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/integ/stack"
)

// This file has what the sweep runs: the operations, and the settings of the simulator.

type setting struct {
	sim.Options
	cold bool // every poll is a cold start
}

// switchedOn is the sweep's setting with just these switches on.
func switchedOn(names ...string) setting {
	s := setting{Options: sim.Options{Pace: 15 * time.Second, HiddenBusy: time.Second}}
	amounts := map[string]int64{
		"StaleReads": int64(15 * time.Second), "HiddenBusy": int64(25 * time.Second), "CallsPerSecond": 5,
		"SignedEarly": int64(5 * time.Second), "EventLag": int64(5 * time.Second),
	}
	for _, name := range names {
		if field := reflect.ValueOf(&s.Options).Elem().FieldByName(name); field.Kind() == reflect.Bool {
			field.SetBool(true)
		} else {
			field.SetInt(amounts[name])
		}
	}
	return s
}

// An operation takes the stack from one template to another. A nil side is no stack.
type operation struct {
	old, new   props
	hasProfile bool
	extraHours int
	thenFail   bool
	// arrange runs once old is deployed: edits in the console, or an attempt that is left in place.
	arrange func(*env)
	// perform, if set, replaces the deployment of new.
	perform func(*env) stack.Outcome
	// mayFail marks an operation that is refused, or that some switch makes EKS or CloudFormation fail.
	mayFail bool
}

func operations() map[string]operation {
	all, _ := everything()
	old := with(accessEntries, props{"tags.gone": "x", ingress: "10.9.0.0/16"})
	// The console narrows the endpoint and turns a log on. The template declares that log, and other CIDRs.
	console := func(e *env) {
		e.inConsole(endpoint(types.VpcConfigRequest{PublicAccessCidrs: []string{vpn}}))
		e.inConsole(logsOn("audit"))
	}
	followed := props{cidrs: office, logs: logging("api", "audit"), "tags.a": "b"}
	failedAttempt := func(e *env) {
		e.stack.NoRollback = true
		e.once("ControlPlaneScalingConfigUpdate", fails)
		e.expect(e.deploy(props{cidrs: "0.0.0.0/0", "deletionProtection": true, tier: "tier-xl"}), leftInPlace)
	}
	// Each of the three requests has eight minutes. Hops span both hand-overs, and the policy has to wait for the last.
	behind := props{"ServiceTimeout": 600, "version": "1.30"}
	caughtUp := props{"ServiceTimeout": 600, logs: logging("api"), policy: "STANDARD"}
	nodes := func(version string) object {
		properties := object{"ClusterName": object{"Ref": "Cluster"}, "NodegroupName": "workers", "Version": version}
		return object{"Nodes": object{"Type": "AWS::EKS::Nodegroup", "Properties": properties}}
	}

	return map[string]operation{
		"update":           {old: old, new: all},
		"rollback":         {old: old, new: all, thenFail: true},
		"hops":             {old: props{}, new: props{"version": "1.35", authMode: "API", "Confirm": "api-only-auth:prod"}},
		"create":           {new: with(all, props{"deletionProtection": nil, "encryptionConfig": key("alias/eks")})},
		"replace":          {old: old, new: rename},
		"replace-unnamed":  {old: old, new: with(rename, props{"name": nil, "roleArn": rolePrefix + "other"})},
		"replace-rollback": {old: old, new: rename, thenFail: true},
		"delete":           {old: old, hasProfile: true},
		"profile":          {old: props{}, new: props{}, hasProfile: true},
		"console-rollback": {old: props{}, arrange: console, new: followed, thenFail: true},
		"console-refused":  {old: props{}, arrange: console, new: with(followed, props{"typo": "x"}), mayFail: true},
		"retry":            {old: props{cidrs: office}, arrange: failedAttempt, new: props{cidrs: office, tier: "tier-xl"}},
		"rollback-stack": {old: props{cidrs: office}, arrange: failedAttempt, new: props{}, thenFail: true, perform: func(e *env) stack.Outcome {
			return e.stack.RollbackStack()
		}},
		"hours":          {old: behind, new: caughtUp, extraHours: 2},
		"hours-rollback": {old: behind, new: caughtUp, extraHours: 2, thenFail: true},
		"renamed": {old: props{}, new: props{}, mayFail: true, perform: func(e *env) stack.Outcome {
			return e.redeploy(object{"Main": e.clusterResource(unnamed)})
		}},
		"last-group": {old: props{}, new: props{groups: nil}, mayFail: true},
		"lagging-nodes": {old: props{}, new: props{"version": "1.35"}, mayFail: true, arrange: func(e *env) {
			e.nodegroup("workers", "1.31", "")
			e.sim.SetInsights("prod", sim.Insight{Name: "Deprecated APIs", Version: "1.35"})
			e.denied = []string{"eks:ListNodegroups", "eks:ListInsights"} // so that EKS has to judge
		}},
		"nodes-rollback": {old: props{}, new: props{"version": "1.34"}, thenFail: true, mayFail: true, arrange: func(e *env) {
			e.extra = nodes("1.33")
			e.mustDeploy()
			e.extra = nodes("1.34")
		}},
		"removed": {new: props{}, mayFail: true, arrange: func(e *env) {
			e.expect(e.redeploy(object{"Topic": topic, "Cluster": object(with(e.clusterResource(), props{"DependsOn": "Topic"}))}), "")
		}, perform: func(e *env) stack.Outcome { return e.redeploy(object{"Other": topic}) }},
		"nested-removed": {new: props{}, mayFail: true, arrange: func(e *env) {
			e.expect(e.redeploy(object{"Platform": nestedStack(object{"Cluster": e.clusterResource()})}), "")
		}, perform: func(e *env) stack.Outcome { return e.redeploy(object{"Topic": topic}) }},
		"create-retry": {new: unnamed, arrange: func(e *env) {
			e.stack.NoRollback = true
			e.once("CreateCluster", fails)
			e.expect(e.deploy(unnamed), "CREATE_FAILED")
		}},
	}
}

// witnesses has, for each switch, a run of the sweep in which it changes what happens.
var witnesses = map[string]struct {
	operation string
	fault     fault
}{
	"ReplayTokens":        {"create", fault{kind: sim.LoseReply, action: "eks:CreateCluster"}},
	"AcceptNoOps":         {"last-group", fault{}},
	"IgnoreEmptyGroups":   {"last-group", fault{}},
	"QuickUpdatesHide":    {"hops", fault{kind: tooSlow}},
	"ShowEarly":           {"retry", fault{kind: tooSlow}},
	"StrictSkew":          {"lagging-nodes", fault{}},
	"AllowWideSkew":       {"lagging-nodes", fault{}},
	"InsightsBlock":       {"lagging-nodes", fault{}},
	"NoNodeDowngrade":     {"nodes-rollback", fault{}},
	"NeedsAccessEntry":    {"create", fault{}},
	"NeedsCDKReads":       {"create", fault{}},
	"TwoCertificates":     {"create", fault{}},
	"ResolveAliases":      {"create", fault{}},
	"GatewayByDefault":    {"create", fault{}},
	"NoDeleteWhileMaking": {"replace", fault{kind: cancelled}},
	"OtherTierName":       {"retry", fault{}},
	"StaleReads":          {"hops", fault{}},
	"HiddenBusy":          {"hops", fault{}},
	"CallsPerSecond":      {"hops", fault{}},

	"UndoReplacementByUpdate": {"replace-rollback", fault{}},
	"RetryFromFailed":         {"retry", fault{}},
	"DeleteFailedLast":        {"create-retry", fault{}},
	"DeleteWithNewProperties": {"replace", fault{}},
	"ReverseRollback":         {"hours-rollback", fault{}},
	"UndoUnstarted":           {"hours", fault{kind: failed}},
	"KeepDependencies":        {"removed", fault{}},
	"SignedEarly":             {"console-rollback", fault{}},

	"NoRollbackOpening":    {"console-rollback", fault{}},
	"NoCleanupOpening":     {"replace", fault{}},
	"GenericCleanupType":   {"replace", fault{}},
	"SwapSameSecond":       {"replace", fault{}},
	"NestedRemovalCleanup": {"nested-removed", fault{}},
	"CutProperties":        {"retry", fault{}},
	"HideProperties":       {"retry", fault{}},
	"CutReasons":           {"hours", fault{kind: failed}},
	"RestingListings":      {"renamed", fault{}},
	"EventLag":             {"console-rollback", fault{}},
}
