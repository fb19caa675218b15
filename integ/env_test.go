package integ

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	gocmp "github.com/google/go-cmp/cmp"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/integ/stack"
	"github.com/cfn-eks/cfn-eks/template"
)

type (
	object = map[string]any
	list   = []any
	// props maps dotted paths to values. A path in lower case lies under Config; nil removes it.
	props map[string]any
)

const (
	subnets   = "resourcesVpcConfig.subnetIds"
	groups    = "resourcesVpcConfig.securityGroupIds"
	public    = "resourcesVpcConfig.endpointPublicAccess"
	private   = "resourcesVpcConfig.endpointPrivateAccess"
	cidrs     = "resourcesVpcConfig.publicAccessCidrs"
	egress    = "resourcesVpcConfig.controlPlaneEgressMode"
	authMode  = "accessConfig.authenticationMode"
	admin     = "accessConfig.bootstrapClusterCreatorAdminPermissions"
	logs      = "logging.clusterLogging"
	policy    = "upgradePolicy.supportType"
	tier      = "controlPlaneScalingConfig.tier"
	eventTTL  = "kubeApiServerConfig.eventTtl"
	syncEvery = "kubeControllerManagerConfig.horizontalPodAutoscalerControllerConfig.horizontalPodAutoscalerSyncPeriod"
	podGC     = "kubeControllerManagerConfig.podGcControllerConfig.terminatedPodGcThreshold"
	nodeNets  = "remoteNetworkConfig.remoteNodeNetworks"
	podNets   = "remoteNetworkConfig.remotePodNetworks"
	ingress   = "PrivateAccessCidrs"

	rolePrefix    = "arn:aws:iam::" + sim.Account + ":role/"
	keyPrefix     = "arn:aws:kms:us-east-1:" + sim.Account + ":"
	frameworkRole = "framework"

	office = "52.94.10.0/24"
	vpn    = "52.95.20.0/24"
)

var base = props{
	"name": "prod", "version": "1.33", "roleArn": rolePrefix + "cluster",
	subnets: list{"subnet-a1", "subnet-b1"}, groups: list{"sg-1"}, public: true, private: true,
}

func with(layers ...props) props {
	merged := props{}
	for _, layer := range layers {
		maps.Copy(merged, layer)
	}
	return merged
}

func logging(types ...any) list { return list{object{"enabled": true, "types": types}} }
func key(id string) list {
	return list{object{"provider": object{"keyArn": keyPrefix + id}, "resources": list{"secrets"}}}
}
func networks(all ...any) list { return list{object{"cidrs": all}} }

func autoMode(on bool) props {
	return props{"computeConfig.enabled": on, "storageConfig.blockStorage.enabled": on, "kubernetesNetworkConfig.elasticLoadBalancing.enabled": on}
}

func pools(role string, names ...any) props {
	return with(autoMode(true), props{"computeConfig.nodePools": names, "computeConfig.nodeRoleArn": rolePrefix + role})
}

func (p props) nested() object {
	root := object{}
	for _, path := range slices.Sorted(maps.Keys(p)) {
		if p[path] == nil {
			continue
		}
		keys := strings.Split(path, ".")
		if path[0] >= 'a' {
			keys = append([]string{"Config"}, keys...)
		}
		at := root
		for _, k := range keys[:len(keys)-1] {
			if at[k] == nil {
				at[k] = object{}
			}
			at = at[k].(object)
		}
		at[keys[len(keys)-1]] = p[path]
	}
	return root
}

// entry is one of the two ways into the handler.
type entry string

const (
	direct    entry = "cfn.onEvent"
	framework entry = "onEvent"
)

func bothEntries(t *testing.T, test func(*testing.T, entry)) {
	t.Helper()
	for _, via := range []entry{direct, framework} {
		t.Run(string(via), func(t *testing.T) {
			t.Parallel()
			test(t, via)
		})
	}
}

// tester is what testing and rapid have in common.
type tester interface {
	Helper()
	Cleanup(func())
	Errorf(string, ...any)
	Fatalf(string, ...any)
}

// env is an account with the provider installed and one stack.
type env struct {
	t        tester
	via      entry
	sim      *sim.Sim
	world    *stack.World
	provider *stack.Stack
	stack    *stack.Stack
	log      bytes.Buffer

	extra      object              // more resources for the template
	denied     []string            // actions, in the sweep
	extraHours int                 // in front of the cluster
	nested     bool                // the resources lie in a nested stack
	editState  func(object) object // changes what polls get
	firstEvent []byte              // that the framework got
	executions int
	mark       int // the calls before the last operation
}

// quick makes all work take three polls.
var quick = sim.Options{Pace: 25 * time.Second, HiddenBusy: 15 * time.Second}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newSim(t tester, o sim.Options) *sim.Sim {
	s := sim.Start(o)
	t.Cleanup(s.Close)
	for _, id := range []string{"a1", "a2", "b1", "b2", "c1"} {
		s.AddSubnet("subnet-"+id, "vpc-1", "us-east-1"+id[:1])
		s.AddSubnet("subnet-other-"+id, "vpc-2", "us-east-1"+id[:1])
	}
	s.AddGroup("sg-1", "vpc-1")
	s.AddGroup("sg-2", "vpc-1")
	s.AddGroup("sg-other", "vpc-2")
	return s
}

func newEnv(t tester, via entry, o sim.Options) *env {
	e := &env{t: t, via: via, sim: newSim(t, o)}
	inProcess := stack.InProcess(e.sim, slog.New(slog.NewTextHandler(&e.log, nil)), nil)
	e.world = stack.NewWorld(e.sim, func(spec stack.Spec) stack.Function {
		if strings.HasPrefix(spec.Handler, "framework.") {
			return e.framework(spec)
		}
		if o.Pace > 0 && strings.HasSuffix(spec.Handler, "isComplete") {
			return e.slowed(e.withEditedState(inProcess(spec)))
		}
		return inProcess(spec)
	})
	provider, token, err := e.world.InstallProvider(true)
	if err != nil {
		t.Fatalf("installing the provider: %v", err)
	}
	if via == framework {
		app := must(template.Load("testdata/framework.yaml"))
		app.Params = map[string]string{"Role": provider.Attributes("Role")["Arn"]}
		s := e.world.NewStack("framework")
		must(s.Deploy(app, false))
		token = s.Attributes("Start")["Arn"]
	}
	e.provider, e.stack = provider, e.world.NewStack("app")
	e.stack.Via = token
	t.Cleanup(func() {
		if len(e.world.Faults) > 0 {
			t.Errorf("faults: %v", e.world.Faults)
		}
		if strings.Contains(e.log.String(), sim.Signature) {
			t.Errorf("the ResponseURL reached the log")
		}
	})
	return e
}

// slowed makes polls ten seconds apart, which is fewer for a test to run. A simulator with real durations has the real waiter.
func (e *env) slowed(f stack.Function) stack.Function {
	return func(ctx context.Context, payload []byte) ([]byte, error) {
		out, err := f(ctx, payload)
		if bytes.Contains(out, []byte(`"IsComplete":false`)) {
			e.sim.Advance(7 * time.Second)
		}
		return out, err
	}
}

func (e *env) withEditedState(f stack.Function) stack.Function {
	return func(ctx context.Context, payload []byte) ([]byte, error) {
		var event object
		if e.editState != nil && json.Unmarshal(payload, &event) == nil && event["CfnEks"] != nil {
			event["CfnEks"] = e.editState(event["CfnEks"].(object))
			payload = must(json.Marshal(event))
		}
		return f(ctx, payload)
	}
}

// started is an env whose stack has a cluster made from base and the changes.
func started(t tester, via entry, o sim.Options, changes ...props) *env {
	t.Helper()
	e := newEnv(t, via, o)
	e.mustDeploy(changes...)
	return e
}

func (e *env) resource(kind string, p props) object {
	typ := "Custom::EKS" + kind
	if e.via == framework {
		typ, p = "Custom::AWSCDK-EKS-"+kind, with(props{"AssumeRoleArn": rolePrefix + "creation", "AttributesRevision": 5}, p)
	}
	return object{"Type": typ, "Properties": with(props{"ServiceToken": "token"}, p).nested()}
}

func (e *env) run(thenFail bool, changes ...props) stack.Outcome {
	resources := object{"Cluster": e.resource("Cluster", with(base, with(changes...)))}
	maps.Copy(resources, e.extra)
	e.withHours(resources)
	if e.nested {
		resources = object{"Platform": nestedStack(resources)}
	}
	return e.deployResources(resources, thenFail)
}

func (e *env) deployResources(resources object, thenFail bool) stack.Outcome {
	e.mark = len(e.sim.Calls())
	return must(e.stack.Deploy(appOf(resources), thenFail))
}

// nestedStack keeps the template of a nested stack in its Metadata, where appOf finds it.
func nestedStack(resources object) object {
	sum := sha256.Sum256(must(json.Marshal(resources)))
	return object{"Type": "AWS::CloudFormation::Stack", "Properties": object{"TemplateURL": fmt.Sprintf("s3://%x", sum[:4])}, "Metadata": resources}
}

func appOf(resources object) *template.App {
	source := func(resources object) []byte {
		flat := object{}
		for id, r := range resources {
			flat[id] = with(r.(object), props{"Metadata": object{}})
		}
		return must(json.Marshal(object{"Resources": flat, "Conditions": object{"Never": object{"Fn::Equals": list{"a", "b"}}}}))
	}
	var nest func(*template.Stack, object)
	nest = func(s *template.Stack, resources object) {
		for _, r := range s.Declared() {
			if inner, ok := resources[r.ID].(object)["Metadata"].(object); ok {
				must(0, r.Nest(r.Key(), source(inner)))
				nest(r.Nested, inner)
			}
		}
	}
	app := must(template.Parse("test.json", source(resources)))
	nest(app.Stacks[0], resources)
	return app
}

func (e *env) deploy(changes ...props) stack.Outcome { return e.run(false, changes...) }

func (e *env) mustDeploy(changes ...props) stack.Outcome {
	e.t.Helper()
	return e.expect(e.deploy(changes...), "")
}

// mustRollBack deploys, has another resource fail, and expects a clean rollback.
func (e *env) mustRollBack(changes ...props) stack.Outcome {
	e.t.Helper()
	o := e.expect(e.run(true, changes...), "UPDATE_ROLLBACK_COMPLETE")
	if o.Reasons() != "" {
		e.t.Fatalf("a request failed: %s", o.Reasons())
	}
	return o
}

// expect checks the status (any success if empty) and what the reasons say.
func (e *env) expect(o stack.Outcome, status string, says ...string) stack.Outcome {
	e.t.Helper()
	if status == "" && (!o.OK() || o.Reasons() != "") || status != "" && o.Status != status {
		e.t.Fatalf("the stack is %s, want %q: %s\n%s", o.Status, status, o.Reasons(), e.log.String())
	}
	contains(e.t, o.Reasons(), says...)
	return o
}

func contains(t tester, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func equal[T any](t tester, what string, got, want T) {
	t.Helper()
	if d := gocmp.Diff(want, got); d != "" {
		t.Errorf("%s (-want +got):\n%s", what, d)
	}
}

func (e *env) calls() []sim.Call { return e.sim.Calls()[e.mark:] }

// writes lists the last operation's calls that could change EKS or EC2.
func (e *env) writes() []sim.Call {
	return slices.DeleteFunc(e.calls(), func(c sim.Call) bool {
		return !c.Write || !strings.HasPrefix(c.Action, "eks:") && !strings.HasPrefix(c.Action, "ec2:")
	})
}

// steps names the writes of the last operation that AWS accepted, in order.
func (e *env) steps() string {
	var names []string
	work := e.sim.Work()
	for _, c := range e.writes() {
		name := c.Action[4:]
		if i := slices.IndexFunc(work, func(w sim.Work) bool { return w.ID == c.UpdateID }); i >= 0 {
			name = strings.TrimSpace(work[i].Type + " " + work[i].Target)
		}
		if c.Error == "" {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// noRejections checks that EKS and EC2 never found a write malformed, mixed or illegal.
func (e *env) noRejections() {
	e.t.Helper()
	for _, c := range e.writes() {
		if c.Error != "" && c.Error != "ResourceInUseException" {
			e.t.Errorf("%s was rejected with %s: %s", c.Action, c.Error, c.Body)
		}
	}
}

func (e *env) name() string         { return e.stack.PhysicalID("Cluster") }
func (e *env) cluster() sim.Cluster { return e.sim.Clusters()[e.name()] }

func (e *env) edit(change func(*sim.Cluster)) { e.sim.Edit(e.name(), change) }

// console makes an update as someone else would.
func (e *env) console(in eks.UpdateClusterConfigInput) {
	in.Name = new(e.name())
	must(eks.NewFromConfig(e.sim.Config("admin")).UpdateClusterConfig(context.Background(), &in))
}

// on runs f for each piece of work whose type, or type and target, is name.
func (e *env) on(name string, f func(*sim.Work)) {
	e.sim.OnStart = func(w *sim.Work) {
		if w.Type == name || w.Type+" "+w.Target == name {
			f(w)
		}
	}
}

// once is on for the first such piece only.
func (e *env) once(name string, f func(*sim.Work)) {
	e.on(name, func(w *sim.Work) {
		e.sim.OnStart = nil
		f(w)
	})
}

func fails(w *sim.Work) { w.Outcome = sim.Failed }

func takes(d time.Duration) func(*sim.Work) { return func(w *sim.Work) { w.Duration = d } }

// inject gives the next n calls of an action a fault; all of them if n is negative.
func (e *env) inject(action string, fault sim.Fault, n int) {
	e.sim.Intercept = func(c sim.Call) sim.Fault {
		if c.Action != action || n == 0 {
			return sim.None
		}
		n--
		return fault
	}
}

// state is the stack's cluster, without what EKS invents and with "off" written one way.
type state struct {
	sim.Cluster
	Ingress []string
}

func (e *env) state() state {
	c := e.cluster()
	if c.VPC == nil {
		e.t.Fatalf("cluster %q does not exist", e.name())
	}
	c.Name, c.VPC.ClusterGroup = "", ""
	delete(c.Tags, diff.OwnerTag)
	if !*c.VPC.Public {
		c.VPC.Cidrs = nil
	}
	if c.ZonalShift != nil && !*c.ZonalShift.Enabled {
		c.ZonalShift = nil
	}
	if c.Compute != nil && !*c.Compute.Enabled {
		c.Compute, c.Storage = nil, nil
	}
	if b := c.Network.Balancing; b.Gateway != nil && !b.Gateway.Crds.Managed {
		b.Gateway = nil
	}
	return state{c, e.sim.Ingress(e.name())}
}

// fresh is the state that creating the cluster gives.
func fresh(t tester, changes ...props) state {
	t.Helper()
	return started(t, direct, sim.Options{Pace: time.Second}, changes...).state()
}

// undone is before, with what a rollback keeps taken from after.
func undone(before, after state) state {
	vpc, access := *before.VPC, *after.Access
	vpc.Egress, before.Access = after.VPC.Egress, &access
	before.VPC, before.Version, before.Encryption = &vpc, after.Version, after.Encryption
	if before.APIServer == nil || after.APIServer == nil {
		before.APIServer, before.Scheduler, before.Controllers = after.APIServer, after.Scheduler, after.Controllers
	}
	return before
}

// converged checks that the cluster is as a new one would be, and that a second plan is empty.
func (e *env) converged(changes ...props) {
	e.t.Helper()
	equal(e.t, "the cluster against a new one", e.state(), fresh(e.t, changes...))
	e.mustDeploy(with(changes...), props{"Reconcile": fmt.Sprint("again-", e.mark)})
	equal(e.t, "the writes of a second plan", len(e.writes()), 0)
}
