package preview

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/template"
)

// fate is what becomes of a resource that the new app lacks.
type fate int

const (
	deleted fate = iota
	retained
	stackLeftAlone  // its top-level stack is not deployed
	templateMissing // of its nested stack
	maybeGenerated  // by a loop or macro
)

// retains is false for a policy that is not known.
func retains(r *template.Resource, policy string) bool {
	return strings.HasPrefix(r.Policy(policy), "Retain")
}

func (c *comparison) fateOf(old *template.Resource) fate {
	// CloudFormation removes the outermost thing that is missing.
	outermost, kept := old, retains(old, "DeletionPolicy")
	for outermost.Stack.Parent != nil && c.after[outermost.Stack.Parent.Key()] == nil {
		outermost = outermost.Stack.Parent
		kept = kept || retains(outermost, "DeletionPolicy")
	}
	switch stack := c.newStacks[outermost.Stack.Key()]; {
	case stack == nil && outermost.Stack.Parent == nil:
		return stackLeftAlone
	case kept:
		return retained
	case stack == nil:
		return templateMissing
	case slices.ContainsFunc(stack.Unexpanded, func(what string) bool { return what != "Transform" }):
		return maybeGenerated
	}
	return deleted
}

// removal plans a resource that the new template lacks.
func (c *comparison) removal(old *template.Resource) *Entry {
	kind := kindOf(old)
	entry := func(plan diff.Plan, code diff.Code, words ...string) *Entry {
		e := c.newEntry(old, nil, plan)
		e.note(code, "", words...)
		return e
	}
	stays, unsure := diff.Plan{Verdict: diff.NoChange}, diff.Plan{Verdict: diff.Undecided, MayReplace: true}
	switch c.fateOf(old) {
	case stackLeftAlone:
		if c.deployed != nil { // it was read only to see what its clusters need
			e := c.newEntry(old, nil, stays)
			e.notDeployed = true
			return e
		}
		return entry(stays, diff.Warning, "the stack", old.Stack.Top().Key(), "has left the app, and stays as it is until it is destroyed")
	case retained:
		return entry(stays, diff.Warning, "it leaves the stack, and its DeletionPolicy keeps it running")
	case templateMissing:
		return entry(unsure, diff.NotChecked, "its nested stack's new template was not found")
	case maybeGenerated:
		return entry(unsure, diff.NotChecked, "the new template lacks it, unless a loop or macro declares it")
	}
	top := c.newStacks[old.Stack.Top().Key()]
	guarded := kind == diff.Cluster && !isNative(old) && c.handlerOf(old, c.after) != CDKHandler && !top.IsEmptied()
	var e *Entry
	if guarded && !c.deletionIsConfirmed(old) {
		plan := diff.Plan{Verdict: diff.Delete}
		plan.Confirm, plan.ConfirmIn = diff.ConfirmLine(diff.FromCDK(old.Type), "delete:"+c.nameOf(old).shown)
		e = entry(plan, diff.Warning, "the new template lacks it. Unconfirmed, its Delete fails and the control plane keeps running outside",
			"the stack, but all else that the template has dropped is deleted, such as its node groups, role and key")
	} else {
		e = entry(diff.Removal(kind), diff.Warning, "the new template lacks it, and its DeletionPolicy is Delete")
	}
	if top.IsEmptied() {
		e.note(diff.Warning, "", "the stack", top.Key(), "has no resources left, so the CDK deletes it")
	}
	added := c.added[kind]
	for _, other := range added[:min(len(added), 3)] {
		e.note(diff.Warning, "", "if", other.Path(), "is the same", string(kind),
			"under a new logical id, restore the old id: CloudFormation takes a new id for a new resource")
	}
	if c.declaration(old).props.Protected() && len(e.Steps) > 0 {
		e.note(diff.Note, "", "deletion protection will make the deletion fail and leave it running, outside the stack")
	}
	if kind == diff.Cluster {
		e.GoesWith = c.deletedWith(e)
	}
	return e
}

// deletedWith lists what the deployment deletes of all that runs on a cluster, and of all that it needs.
func (c *comparison) deletedWith(e *Entry) (all []string) {
	related := c.membersOf(e.old)
	for _, n := range c.needsOf(e) {
		related = append(related, n.resource)
	}
	for _, r := range related {
		if c.after[r.Key()] == nil && c.fateOf(r) == deleted {
			all = append(all, label(r)+" ("+r.Type+")")
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

// members is the resources that name one cluster as theirs: node groups, add-ons, profiles, manifests and the like.
type members struct {
	all     []*template.Resource
	cluster *template.Resource // only one can have a name, however many declare it
}

// membersOf must not be asked of the new app until its clusters are planned, since that settles their names.
func (c *comparison) membersOf(cluster *template.Resource) []*template.Resource {
	app := cluster.Stack.App
	if c.members[app] == nil {
		c.members[app] = c.indexMembers(app)
	}
	found := c.members[app][claim{env: cluster.Stack.Top().Env, name: plain(app.Resolve(cluster, ""))}]
	if found == nil || cmp.Or(found.cluster, cluster) != cluster {
		return nil
	}
	found.cluster = cluster
	return slices.Clip(found.all)
}

func (c *comparison) indexMembers(app *template.App) map[claim]*members {
	index, resources := map[claim]*members{}, c.oldResources
	if app == c.new {
		resources = c.newResources
	}
	for _, r := range resources {
		key := claim{env: r.Stack.Top().Env, name: plain(r.Property("ClusterName"))}
		if kindOf(r) == diff.Profile {
			key.name = c.declaration(r).props.ClusterName()
		}
		if key.name != "" && !strings.HasPrefix(r.Type, "AWS::ECS::") {
			index[key] = cmp.Or(index[key], &members{})
			index[key].all = append(index[key].all, r)
		}
	}
	return index
}

// label names a resource for people: a CDK user knows the construct.
func label(r *template.Resource) string {
	if r.Construct != "" {
		return r.Construct
	}
	return r.Path()
}
