package preview

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/template"
)

// unnamed stands for the name of a cluster that declares none.
const unnamed = "<current name>"

type comparison struct {
	ctx      context.Context
	old, new *template.App
	deployed *deployed // nil offline
	err      error

	oldResources, newResources []*template.Resource
	before, after              map[string]*template.Resource // by key
	newStacks                  map[string]*template.Stack    // by key
	position                   map[string]int                // of each top-level stack in the deployment, from 1
	added                      map[diff.Resource][]*template.Resource

	// What has been worked out so far.
	declarations  map[*template.Resource]*declaration
	propertyBytes map[*template.App]int
	entries       map[string]*Entry
	replaced      map[string]*replacement
	updated       map[*template.Resource]bool
	named         map[string]*template.Resource   // by the id that they evaluated to
	byName        map[string][]*template.Resource // of the old app, by the name that they declare or have
	members       map[*template.App]map[claim]*members
	hours         map[string][]*template.Resource // by the key of their cluster
	changes       map[string]*stackChange         // by stack key
	assumedNames  map[*template.Resource]name
	claimed       map[string]bool
	aliases       map[claim]*template.Resource // of the new app
	holders       map[claim][]*template.Resource
}

// Offline compares two templates or cloud assemblies. It takes the cluster to be as old declares it.
func Offline(old, updated *template.App) (*Report, error) {
	if err := template.Align(old, updated); err != nil {
		return nil, err
	}
	return (&comparison{old: old, new: updated}).run()
}

func indexBy[T interface{ Key() string }](all []T) map[string]T {
	m := make(map[string]T, len(all))
	for _, item := range all {
		m[item.Key()] = item
	}
	return m
}

func stacksByKey(app *template.App) map[string]*template.Stack { return indexBy(app.All()) }

func (c *comparison) index() {
	// Conditions are evaluated first, and may reach a resource through a nested stack's parameter.
	c.oldResources, c.newResources = c.old.Resources(), c.new.Resources()
	if c.deployed != nil {
		c.oldResources = slices.DeleteFunc(c.oldResources, func(r *template.Resource) bool { return c.physicalID(r) == "" })
	}
	c.before, c.after, c.newStacks = indexBy(c.oldResources), indexBy(c.newResources), stacksByKey(c.new)
	c.position, c.added = map[string]int{}, map[diff.Resource][]*template.Resource{}
	for i, s := range c.new.Stacks {
		c.position[s.Key()] = i + 1
	}
	for _, r := range c.newResources {
		if kindOf(r) != "" && c.before[r.Key()] == nil {
			c.added[kindOf(r)] = append(c.added[kindOf(r)], r)
		}
	}
	c.declarations, c.entries = map[*template.Resource]*declaration{}, map[string]*Entry{}
	c.replaced, c.updated, c.named = map[string]*replacement{}, map[*template.Resource]bool{}, map[string]*template.Resource{}
	c.propertyBytes, c.assumedNames = map[*template.App]int{}, map[*template.Resource]name{}
	c.members = map[*template.App]map[claim]*members{}
	c.old.Resolve, c.new.Resolve = c.resolveOld, c.resolveNew
}

func (c *comparison) run() (*Report, error) {
	c.index()
	report := &Report{Resources: []*Entry{}}
	refused := c.checkTemplates(report)
	entries := c.allEntries(refused)
	if err := c.failure(); err != nil {
		return nil, err
	}
	for _, e := range entries {
		// What cfn-eks would refuse, the CDK's handler may let through.
		if e.Verdict == diff.Refused && (e.Handler != CDKHandler || e.RefusedUnasked) {
			refused[e.stack()] = true
		}
	}
	for _, e := range entries {
		if e.Kind == diff.Cluster && e.old != nil {
			c.checkNeeds(e, refused)
		}
		e.findLastHazards()
		if e.isListed() {
			report.Resources = append(report.Resources, e)
		}
	}
	report.conclude(refused)
	return report, c.failure()
}

func (c *comparison) failure() error { return cmp.Or(c.old.Err(), c.new.Err(), c.err) }

// allEntries plans each cluster and profile, except in the stacks that CloudFormation would not begin on.
func (c *comparison) allEntries(skipped map[string]bool) (entries []*Entry) {
	isDue := func(r *template.Resource) bool { return c.failure() == nil && !skipped[r.Stack.Top().Key()] }
	for _, r := range c.newResources {
		old := c.before[r.Key()]
		if isDue(r) && (kindOf(r) != "" || old != nil && kindOf(old) != "") {
			entries = append(entries, c.entry(r))
		}
	}
	for _, r := range c.oldResources {
		if isDue(r) && kindOf(r) != "" && c.after[r.Key()] == nil {
			entries = append(entries, c.removal(r))
		}
	}
	// Only now, since these look at resources that refer to the cluster.
	for _, e := range entries {
		if e.Kind == diff.Cluster && e.updated != nil && e.Handler != NativeHandler && kindOf(e.updated) != "" {
			c.checkAccessEntries(e)
		}
	}
	return entries
}

// entry plans a resource of the new template, once.
func (c *comparison) entry(r *template.Resource) *Entry {
	if e := c.entries[r.Key()]; e != nil {
		return e
	}
	c.entries[r.Key()] = &Entry{} // a reference across stacks may lead back here
	var e *Entry
	switch old := c.before[r.Key()]; {
	case old != nil && old.Type != r.Type:
		e = c.newEntry(old, r, diff.Plan{})
		e.refuse("", "CloudFormation cannot change a resource's type from", old.Type, "to", r.Type+",",
			"and a new logical id is a new", string(e.Kind))
	case isNative(r):
		e = c.planNative(old, r)
	default:
		e = c.plan(old, r)
	}
	for _, reason := range c.replacedBehind(c.declaration(r).raw) {
		e.note(ReplacedDependency, "", reason)
	}
	c.entries[r.Key()] = e
	return e
}

// plan asks the handler's planner, and adds what the handler is not asked.
func (c *comparison) plan(old, r *template.Resource) *Entry {
	before, after := c.declaration(old), c.declaration(r)
	in := diff.Input{
		Old: before.props, New: after.props, Direction: diff.Forward, Account: r.Stack.Top().Env.Account, FromCDK: diff.FromCDK(r.Type),
		Facts: diff.Facts{Tried: map[diff.Lookup]string{}},
	}
	m := newMask(before, after)
	if old != nil {
		in.Name, m.name = c.nameOf(old).actual, c.nameOf(old).shown
	} else if kindOf(r) == diff.Cluster && c.handlerOf(r, c.after) != CDKHandler {
		in.Facts.Dropped, m.dropped = c.droppedBeside(r)
	}
	hours := c.chainOf(r)
	in.ExtraHours = hours.working
	m.secretMembers = old != nil && kindOf(r) == diff.Cluster && c.hasSecretMember(old)
	plan := c.decide(old, r, &in)
	e := c.newEntry(old, r, m.apply(plan, in))
	e.findHazards(plan.Steps, in, m)
	e.addChain(hours)
	c.noteAssumedMembers(e)
	if e.Handler == UnknownHandler && len(m.dropped) > 0 {
		e.hazard(Unknown, "", "if the CDK's own handler gets this, it makes a new cluster unasked: plan the whole cdk.out")
	}
	if in.Live != nil {
		e.live = *in.Live
	}
	if plan.Verdict == diff.Replace && in.Live != nil && retains(r, "UpdateReplacePolicy") {
		e.note(diff.Note, "", "UpdateReplacePolicy leaves the old", string(e.Kind), "running, outside the stack")
	}
	if old != nil {
		c.checkHandler(e, old, r)
		c.checkToken(e)
		checkCondition(e, old, r)
		if unknown := unknownAndUnchanged("", before.marked, after.marked); len(unknown) > 0 {
			e.note(diff.NotChecked, "", "whether the values behind these stay the same:", strings.Join(unknown, ", "))
		}
	}
	return e
}

// decide gives the planner's decision, less what CloudFormation would never ask for.
func (c *comparison) decide(old, r *template.Resource, in *diff.Input) (plan diff.Plan) {
	if c.deployed != nil {
		plan = c.decideLive(old, r, in)
	} else {
		plan = c.decideOffline(old, r, in)
	}
	if old != nil && reflect.DeepEqual(c.declaration(old).raw, c.declaration(r).raw) {
		// CloudFormation sends no request, whatever has happened to the resource.
		plan = diff.Plan{Verdict: diff.NoChange, Drift: plan.Drift}
		if in.Live == nil {
			plan.Drift = []diff.Change{{Path: string(kindOf(r)), Before: c.shownName(old), After: "gone"}}
		}
	}
	if plan.Verdict == diff.Replace && in.Live != nil && retains(r, "UpdateReplacePolicy") {
		plan.Steps = plan.Steps[:len(plan.Steps)-1]
	}
	return plan
}
