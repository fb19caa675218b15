package integ

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"pgregory.net/rapid"

	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/integ/stack"
)

// drawSwitches turns on any of the ways in which CloudFormation may behave.
func drawSwitches(t *rapid.T) sim.Options {
	names := []string{
		"UndoReplacementByUpdate", "RetryFromFailed", "DeleteFailedLast", "DeleteWithNewProperties", "ReverseRollback", "UndoUnstarted",
		"NoRollbackOpening", "NoCleanupOpening", "GenericCleanupType", "SwapSameSecond", "NestedRemovalCleanup", "HideProperties",
		"CutReasons", "RestingListings", "EventLag", "ShowEarly", "AcceptNoOps", "OtherTierName",
	}
	o := switchedOn(rapid.SliceOfDistinct(rapid.SampledFrom(names), rapid.ID).Draw(t, "switches")...).Options
	o.Pace = 5 * time.Second
	return o
}

// A setting that a template can declare and the console can change.
type knob struct {
	path    string
	values  []any
	read    func(state) any // as one of values
	console eks.UpdateClusterConfigInput
}

var knobs = []knob{
	{cidrs, []any{"0.0.0.0/0", office, vpn}, func(s state) any { return strings.Join(s.VPC.Cidrs, ",") }, endpoint(types.VpcConfigRequest{PublicAccessCidrs: []string{"52.96.30.0/24"}})},
	{private, []any{true, false}, func(s state) any { return *s.VPC.Private }, endpoint(types.VpcConfigRequest{EndpointPrivateAccess: new(true)})},
	{groups, []any{"sg-1", "sg-2"}, func(s state) any { return strings.Join(s.VPC.Groups, ",") }, endpoint(types.VpcConfigRequest{SecurityGroupIds: []string{"sg-1", "sg-2"}})},
	{"deletionProtection", []any{false, true}, func(s state) any { return *s.DeletionProtection }, eks.UpdateClusterConfigInput{DeletionProtection: new(true)}},
	{tier, []any{"standard", "tier-xl"}, func(s state) any { return s.Scaling.Tier },
		eks.UpdateClusterConfigInput{ControlPlaneScalingConfig: &types.ControlPlaneScalingConfig{Tier: "tier-2xl"}}},
	{"version", []any{"1.33", "1.34"}, func(s state) any { return s.Version }, logsOn("audit")},
}

func drawKnobs(t *rapid.T, label string) props {
	p := props{}
	for _, k := range knobs {
		p[k.path] = rapid.SampledFrom(k.values).Draw(t, label+" "+k.path)
	}
	return p
}

// failAt makes the nth step from now fail or be cancelled. If there are fewer, nothing happens.
func (e *env) failAt(n int, cancel bool) {
	e.sim.OnStart = func(w *sim.Work) {
		if n--; n == 0 && cancel {
			e.stack.Cancel()
		} else if n == 0 {
			fails(w)
		}
	}
	e.stack.Prepare = func(*request, object) {
		if strings.Contains(e.sim.Stack("app").Status, "ROLLBACK") {
			e.sim.OnStart = nil
		}
	}
}

func TestSuccessMeansDeclaredAndARollbackOnlyUndoes(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		first := with(drawKnobs(t, "first"), props{"version": "1.33"})
		e := started(t, rapid.SampledFrom([]entry{direct, framework}).Draw(t, "entry"), drawSwitches(t), first)
		console := eks.NewFromConfig(e.sim.Config("admin"))
		for _, i := range rapid.SliceOfDistinct(rapid.IntRange(0, len(knobs)-1), rapid.ID).Draw(t, "drift") {
			in := knobs[i].console
			in.Name = new("prod")
			_, _ = console.UpdateClusterConfig(t.Context(), &in) // it may be so already
			e.world.Wait(time.Minute)
		}
		found, earlier := e.state(), len(e.sim.Work())

		e.stack.NoRollback = rapid.Bool().Draw(t, "rollback disabled")
		var o stack.Outcome
		var declared props
		var attempts []props
		for len(attempts) < 3 && (len(attempts) == 0 || o.Status == leftInPlace) {
			declared = drawKnobs(t, "attempt")
			attempts = append(attempts, declared)
			e.failAt(rapid.IntRange(0, 4).Draw(t, "failing step"), !e.stack.NoRollback && rapid.Bool().Draw(t, "cancelled"))
			o = e.run(rapid.IntRange(0, 3).Draw(t, "another resource") == 0, declared)
			e.world.Wait(time.Minute)
		}
		if o.Status == leftInPlace {
			o = e.stack.RollbackStack()
		}
		e.world.Wait(time.Hour)

		if !o.OK() {
			e.expect(o, rolledBack)
			checkRollback(e, found, e.sim.Work()[earlier:])
			return
		}
		for _, k := range knobs {
			got := k.read(e.state())
			neverEdited := !slices.ContainsFunc(attempts, func(p props) bool { return p[k.path] != first[k.path] })
			driftStays, versionStays := neverEdited && got == k.read(found), k.path == "version" && got == "1.34"
			if got != declared[k.path] && !driftStays && !versionStays {
				t.Errorf("%s is %v after a success that declared %v\n%s", k.path, got, declared[k.path], e.log.String())
			}
		}
	})
}

func checkRollback(e *env, found state, work []sim.Work) {
	events := e.sim.Stack("app").Events
	turned := events[slices.IndexFunc(events, func(event sim.StackEvent) bool { return strings.Contains(event.Status, "ROLLBACK") })].At
	touched := map[string]bool{}
	for _, w := range work {
		if w.Start.Before(turned) {
			touched[w.Type] = true
		} else if !touched[w.Type] {
			e.t.Errorf("the rollback made a %s, and the deployment only %v\n%s", w.Type, touched, e.log.String())
		}
	}
	// The history does not show what deletion protection was.
	after := e.state()
	after.DeletionProtection = found.DeletionProtection
	equal(e.t, "where the rollback left the endpoint looser", looser(found, after), nil)
}

// site is where and how a template declares a cluster.
type site struct {
	nested, off bool
	name, role  string
	confirm     string
}

type layout map[string]site // by logical id

func (e *env) render(l layout) object {
	top, inner := object{"Topic": topic}, object{}
	for id, s := range l {
		into := map[bool]object{false: top, true: inner}[s.nested]
		into[id+"Role"] = object{"Type": "AWS::IAM::Role", "Properties": object{"Path": "/" + s.role + "/"}}
		p := props{"name": s.name, "Confirm": s.confirm, "roleArn": object{"Fn::GetAtt": list{id + "Role", "Arn"}}}
		into[id] = e.clusterResource(p)
		if s.off {
			into[id].(object)["Condition"] = "Never"
		}
	}
	if len(inner) > 0 {
		top["Platform"] = nestedStack(inner)
	}
	return top
}

// drawEdit renames, removes, adds, nests or confirms one cluster, or replaces its role.
func drawEdit(t *rapid.T, l layout, running []string) layout {
	ids := []string{"A", "B", "C"}
	l, id := maps.Clone(l), rapid.SampledFrom(ids).Draw(t, "resource")
	s, exists := l[id]
	name := func() string { return rapid.SampledFrom([]string{"", "one", "two"}).Draw(t, "name") }
	switch edit := rapid.SampledFrom([]string{"rename", "remove", "nest", "switch off", "role", "name", "replace:", "delete:"}).Draw(t, "edit"); {
	case !exists:
		s = site{name: name(), role: "a", nested: rapid.Bool().Draw(t, "nested")}
	case edit == "remove":
		delete(l, id)
		return l
	case edit == "rename":
		delete(l, id)
		id = rapid.SampledFrom(ids).Draw(t, "new id")
	case edit == "nest":
		s.nested = !s.nested
	case edit == "switch off":
		s.off = !s.off
	case edit == "role":
		s.role += "x"
	case edit == "name":
		s.name = name()
	default:
		s.confirm = edit + rapid.SampledFrom(append(running, "none")).Draw(t, "subject")
	}
	l[id] = s
	return l
}

func TestNoEditLosesAClusterThatNoConfirmNamed(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		e := newEnv(t, rapid.SampledFrom([]entry{direct, framework}).Draw(t, "entry"), drawSwitches(t))
		deployed := layout{"A": {role: "a", name: rapid.SampledFrom([]string{"", "one"}).Draw(t, "first name"), nested: rapid.Bool().Draw(t, "nested")}}
		e.expect(e.redeploy(e.render(deployed)), "")
		for range 3 {
			before, next := e.sim.Clusters(), deployed
			for range rapid.IntRange(1, 3).Draw(t, "edits") {
				next = drawEdit(t, next, e.clusterNames())
			}
			named := map[string]bool{}
			for _, s := range deployed {
				named[strings.TrimPrefix(s.confirm, "delete:")] = true
			}
			for _, s := range next {
				named[strings.TrimPrefix(s.confirm, "replace:")] = true
			}
			e.stack.FailAt = rapid.SampledFrom([]string{"", "", "", "A", "B", "Platform/A", "Platform/BRole"}).Draw(t, "failing resource")
			e.failAt(rapid.IntRange(-2, 2).Draw(t, "failing step"), rapid.Bool().Draw(t, "cancelled"))
			o := e.deployResources(e.render(next), rapid.IntRange(0, 4).Draw(t, "another resource") == 0)
			e.world.Wait(time.Hour)
			if o.OK() {
				deployed = next
			} else {
				e.expect(o, rolledBack)
				clear(named)
			}
			for name, c := range before {
				if now, runs := e.sim.Clusters()[name]; (!runs || now.VPC.ClusterGroup != c.VPC.ClusterGroup) && !named[name] {
					t.Fatalf("cluster %s is lost in %s\n%s", name, o.Status, e.log.String())
				}
			}
		}
	})
}
