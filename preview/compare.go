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

	before, after map[string]*template.Resource // by key
	entries       map[string]*Entry
	replaced      map[string]*replacement
	named         map[string]*template.Resource // the resources met so far, by the id that they evaluated to
	met           []string                      // the replaced resources met since it was last cleared
}

// Offline compares two templates or cloud assemblies. It takes the cluster to be as old declares it.
func Offline(old, updated *template.App) (*Report, error) {
	if err := template.Align(old, updated); err != nil {
		return nil, err
	}
	return (&comparison{old: old, new: updated}).run()
}

func byKey(resources []*template.Resource) map[string]*template.Resource {
	m := make(map[string]*template.Resource, len(resources))
	for _, r := range resources {
		m[r.Key()] = r
	}
	return m
}

func (c *comparison) run() (*Report, error) {
	c.entries, c.replaced, c.named = map[string]*Entry{}, map[string]*replacement{}, map[string]*template.Resource{}
	c.old.Secrets = map[string][]string{}
	c.new.Secrets, c.old.Resolve, c.new.Resolve = c.old.Secrets, c.resolveOld, c.resolveNew
	report := &Report{Resources: []*Entry{}}
	c.checkTemplates(report)
	if len(report.Problems) > 0 {
		return report, nil // CloudFormation would not start
	}

	before, after := c.old.Resources(), c.new.Resources()
	if c.deployed != nil {
		before = slices.DeleteFunc(before, func(r *template.Resource) bool { return c.deployed.ids[r.Key()] == "" })
	}
	c.before, c.after = byKey(before), byKey(after)
	for _, r := range after {
		if old := c.before[r.Key()]; diff.ResourceOf(r.Type) != "" || old != nil && diff.ResourceOf(old.Type) != "" {
			report.Resources = append(report.Resources, c.entry(r))
		}
	}
	for _, r := range before {
		if diff.ResourceOf(r.Type) != "" && c.after[r.Key()] == nil {
			report.Resources = append(report.Resources, c.removal(r, report.Resources))
		}
	}
	return report, cmp.Or(c.err, c.old.Err(), c.new.Err())
}

func (c *comparison) checkTemplates(report *Report) {
	for _, s := range c.new.All() {
		for _, cycle := range s.Cycles() {
			report.Problems = append(report.Problems, finding(Cycle, s, cycle[0].Line, "dependency cycle:", template.CyclePath(cycle)))
		}
		if len(s.Unexpanded) > 0 {
			report.Notes = append(report.Notes, finding(diff.NotChecked, s, 0, "what", strings.Join(s.Unexpanded, " and "), "would make of the template"))
		}
		for _, r := range s.Declared() {
			// The CDK's own provider stacks hold no cluster.
			if r.IsStack() && r.Nested == nil && !strings.HasPrefix(r.ID, "awscdkawseks") {
				report.Notes = append(report.Notes, finding(diff.NotChecked, s, r.Line, "the nested stack", r.ID+", whose template was not found"))
			}
		}
	}
}

// entry plans a resource of the new template, once.
func (c *comparison) entry(r *template.Resource) *Entry {
	if e := c.entries[r.Key()]; e != nil {
		return e
	}
	c.entries[r.Key()] = &Entry{} // a reference across stacks may lead back here
	old, outer := c.before[r.Key()], c.met
	c.met = nil
	var e *Entry
	if old != nil && old.Type != r.Type {
		kind := cmp.Or(diff.ResourceOf(old.Type), diff.ResourceOf(r.Type))
		e = newEntry(r, kind, "", diff.Read(kind, nil), diff.Plan{})
		e.refuse("", "CloudFormation cannot change a resource's type from", old.Type, "to", r.Type+", and a new logical id is a new", string(kind))
	} else {
		e = c.plan(old, r)
	}
	for _, text := range slices.Compact(slices.Sorted(slices.Values(c.met))) {
		e.note(ReplacedDependency, "", text)
	}
	c.entries[r.Key()], c.met = e, outer
	return e
}

func (c *comparison) plan(old, r *template.Resource) *Entry {
	kind, raw := diff.ResourceOf(r.Type), r.Properties()
	in := diff.Input{New: diff.Read(kind, raw), Direction: diff.Forward, Facts: diff.Facts{Tried: map[diff.Lookup]string{}}}
	var oldRaw map[string]any
	assumed := ""
	if old != nil {
		oldRaw = old.Properties()
		in.Old = diff.Read(kind, oldRaw)
		in.Name = c.currentName(old)
		if in.Name == "" {
			assumed = in.New.NewlyConfirmedName(in.Old)
			in.Name = cmp.Or(assumed, unnamed)
		}
	}

	var plan diff.Plan
	if c.deployed != nil {
		plan = c.decideLive(r, kind, &in)
	} else {
		plan = c.decideOffline(r, kind, &in)
	}
	if old != nil && reflect.DeepEqual(oldRaw, raw) {
		// CloudFormation sends no request, whatever has happened to the resource.
		plan = diff.Plan{Verdict: diff.NoChange, Drift: plan.Drift}
		if in.Live == nil {
			plan.Drift = []diff.Change{{Path: string(kind), Before: in.Name, After: "gone"}}
		}
	}
	retained := plan.Verdict == diff.Replace && in.Live != nil && r.Policy("UpdateReplacePolicy") != "Delete"
	if retained {
		plan.Steps = plan.Steps[:len(plan.Steps)-1]
	}

	e := newEntry(r, kind, strings.TrimPrefix(in.Name, unnamed), in.New, plan)
	if retained {
		e.note(diff.Note, "", "UpdateReplacePolicy leaves the old", string(kind), "running, outside the stack")
	}
	c.checkNewKey(e, plan)
	if assumed != "" {
		e.note(diff.NotChecked, "Confirm", "whether the cluster's name is", assumed)
	}
	if strings.Contains(e.Confirm, unnamed) {
		e.note(diff.Note, "", "the cluster's name was generated: `cfn-eks plan --stack` fills it in")
	}
	if old != nil {
		checkUnseen(e, old, r, oldRaw["ServiceToken"], raw["ServiceToken"])
	}
	if unknown := unknownProperties("", raw); len(unknown) > 0 && old != nil {
		e.note(diff.NotChecked, "", "whether the values behind these stay the same:", strings.Join(unknown, ", "))
	}
	return e
}

// A rollback deletes what its deployment made, while the cluster keeps its key for good.
func (c *comparison) checkNewKey(e *Entry, plan diff.Plan) {
	for _, step := range plan.Steps {
		if step.Type != diff.Encryption {
			continue
		}
		change := step.Changes[0]
		if key := c.named[change.After]; key != nil && c.before[key.Key()] == nil && key.Policy("DeletionPolicy") != "Retain" {
			e.note(diff.Warning, change.Path, "a rollback would delete", key.Path(), "while the cluster still needs it, and that ruins the cluster: give the key DeletionPolicy: Retain")
		}
	}
}

// unknownProperties lists the paths that matter to the plan and hold a symbol.
func unknownProperties(path string, value any) (paths []string) {
	m, ok := value.(map[string]any)
	if !ok && !template.Known(value) && path != "ServiceToken" && path != "AssumeRoleArn" {
		return []string{diff.Short(path)}
	}
	for key, item := range m {
		paths = append(paths, unknownProperties(strings.TrimPrefix(path+"."+key, "."), item)...)
	}
	slices.Sort(paths)
	return paths
}

// checkUnseen reports what CloudFormation acts on before any request is sent.
func checkUnseen(e *Entry, old, r *template.Resource, oldToken, token any) {
	// An update of the stack that holds the function leaves the function's ARN.
	before, after := template.Text(oldToken), strings.ReplaceAll(template.Text(token), afterUpdate, "")
	switch {
	case before == after:
	case template.Known(oldToken) && template.Known(token):
		e.refuse("ServiceToken", "CloudFormation cannot change it, here from", before, "to", after)
	default:
		e.note(diff.NotChecked, "ServiceToken", "whether", after, "is the same function as", before+": CloudFormation refuses any other")
	}
	if was, is := condition(old), condition(r); !template.Known(is) && was != is && e.Verdict != diff.Refused {
		e.Verdict, e.MayDestroy = diff.Undecided, r.Policy("DeletionPolicy") == "Delete"
		e.note(diff.NotChecked, "", "whether its condition,", template.Text(is)+", holds: if not, it leaves the stack")
	}
}

// condition is that of the resource and of the nested stacks around it.
func condition(r *template.Resource) any {
	if own := r.Condition(); own != true || r.Stack.Parent == nil {
		return own
	}
	return condition(r.Stack.Parent)
}

// removal plans a resource that the new template lacks.
func (c *comparison) removal(old *template.Resource, planned []*Entry) *Entry {
	kind := diff.ResourceOf(old.Type)
	props := diff.Read(kind, old.Properties())
	entry := func(plan diff.Plan, code diff.Code, words ...string) *Entry {
		e := newEntry(old, kind, c.currentName(old), props, plan)
		e.note(code, "", words...)
		return e
	}
	// CloudFormation removes the outermost thing that is missing.
	outermost, retained := old, old.Policy("DeletionPolicy") != "Delete"
	for outermost.Stack.Parent != nil && c.after[outermost.Stack.Parent.Key()] == nil {
		outermost = outermost.Stack.Parent
		retained = retained || outermost.Policy("DeletionPolicy") != "Delete"
	}
	stacks := c.new.All()
	i := slices.IndexFunc(stacks, func(s *template.Stack) bool { return s.Key() == outermost.Stack.Key() })
	switch {
	case i < 0 && outermost.Stack.Parent == nil:
		return entry(diff.Plan{Verdict: diff.NoChange}, diff.Warning, "the stack", outermost.Stack.Name, "has left the app, and stays as it is until it is destroyed")
	case i < 0:
		return entry(diff.Plan{Verdict: diff.Undecided, MayReplace: true}, diff.NotChecked, "its nested stack's new template was not found")
	case slices.ContainsFunc(stacks[i].Unexpanded, func(what string) bool { return what != "Transform" }):
		return entry(diff.Plan{Verdict: diff.Undecided, MayReplace: !retained}, diff.NotChecked, "the new template lacks it, unless a loop or macro declares it")
	case retained:
		return entry(diff.Plan{Verdict: diff.NoChange}, diff.Warning, "it leaves the stack, and its DeletionPolicy keeps it running")
	}
	e := entry(diff.Removal(kind), diff.Warning, "the new template lacks it, and its DeletionPolicy is Delete")
	for _, other := range planned {
		if other.Kind == kind && c.before[other.source.Key()] == nil {
			e.note(diff.Warning, "", "if", other.Resource, "is the same", string(kind), "under a new logical id, restore the old id: CloudFormation takes a new id for a new resource")
		}
	}
	if props.Protected() {
		e.note(diff.Note, "", "deletion protection will make the deletion fail and leave it running, outside the stack")
	}
	return e
}
