package preview

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/guard"
	"github.com/cfn-eks/cfn-eks/stackview"
	"github.com/cfn-eks/cfn-eks/template"
)

// This file tells package guard from the templates what the handler reads from its stack.

// maxRenamed bounds the clusters that are matched with each other across a change of logical ids.
const maxRenamed = 5

// stackChange is what a deployment does to the clusters of one stack.
type stackChange struct {
	held     []stackview.Resource
	created  []string // logical ids
	dropped  []diff.Dropped
	shown    []diff.Dropped // the same, for print
	complete bool
}

func (c *comparison) changeOf(key string) *stackChange {
	if c.changes == nil {
		c.changes = map[string]*stackChange{}
		for _, r := range c.oldResources {
			if change := c.changeOf(r.Stack.Key()); kindOf(r) == diff.Cluster && c.after[r.Key()] == nil {
				change.held = append(change.held, stackview.Resource{LogicalID: r.ID, PhysicalID: unnamed, Type: r.Type})
			}
		}
		for _, r := range c.added[diff.Cluster] {
			if change := c.changeOf(r.Stack.Key()); !isNative(r) && len(change.created) < maxRenamed {
				change.created = append(change.created, r.ID)
			}
		}
	}
	if c.changes[key] == nil {
		c.changes[key] = &stackChange{}
	}
	return c.changes[key]
}

// droppedBeside lists the clusters that the deployment of a Create removes from its stack and from the root.
func (c *comparison) droppedBeside(r *template.Resource) (dropped, shown []diff.Dropped) {
	for _, s := range slices.Compact([]*template.Stack{r.Stack, r.Stack.Top()}) {
		change := c.changeOf(s.Key())
		if !change.complete {
			change.complete = true
			all := guard.Dropped(change.held, s)
			for _, d := range all[:min(len(all), maxRenamed)] {
				name := c.nameOf(c.before[s.Key()+"/"+d.LogicalID])
				change.dropped = append(change.dropped, diff.Dropped{LogicalID: d.LogicalID, Name: name.actual})
				change.shown = append(change.shown, diff.Dropped{LogicalID: d.LogicalID, Name: name.shown})
			}
		}
		dropped, shown = append(dropped, change.dropped...), append(shown, change.shown...)
	}
	return dropped, shown
}

// deletionIsConfirmed reports whether cfn-eks will delete a cluster that an update removes.
func (c *comparison) deletionIsConfirmed(old *template.Resource) bool {
	return guard.Cleanup{
		Name: c.nameOf(old).actual, LogicalID: old.ID, Props: c.declaration(old).props,
		Template: c.newStacks[old.Stack.Key()], Created: c.changeOf(old.Stack.Key()).created,
	}.Confirmed()
}

// name is that of a resource that exists.
type name struct {
	actual, shown string
	assumed       bool
}

// nameOf gives unnamed for a generated name, unless a confirmation spells it out: offline, nothing else tells it.
func (c *comparison) nameOf(old *template.Resource) name {
	if current := c.currentName(old); current != "" {
		return name{current, c.shownName(old), false}
	}
	if known, done := c.assumedNames[old]; done {
		return known
	}
	found, before := name{unnamed, unnamed, false}, c.declaration(old)
	take := func(from *declaration, actual string) {
		if actual != "" && !found.assumed {
			found = name{actual, actual, true}
			if from.secret[pConfirm] {
				found.shown = from.shown.Values[pConfirm]
			}
		}
	}
	if r := c.after[old.Key()]; r != nil {
		take(c.declaration(r), c.declaration(r).props.NewlyConfirmedName(before.props))
	} else if kindOf(old) == diff.Cluster {
		take(before, c.unclaimed(before, "delete:"))
		added := c.added[diff.Cluster]
		for _, successor := range added[:min(len(added), maxRenamed)] {
			if successor.Stack.Top().Key() == old.Stack.Top().Key() {
				take(c.declaration(successor), c.unclaimed(c.declaration(successor), "replace:"))
			}
		}
		c.claimed[found.actual] = true
	}
	c.assumedNames[old] = found
	return found
}

// unclaimed finds a name in Confirm that no other cluster is known or taken to have.
func (c *comparison) unclaimed(d *declaration, action string) string {
	if c.claimed == nil {
		c.claimed = map[string]bool{}
		for _, r := range c.oldResources {
			if kindOf(r) == diff.Cluster {
				c.claimed[c.currentName(r)] = true
			}
		}
	}
	for _, entry := range items(d.props.Values[pConfirm]) {
		if name, ok := strings.CutPrefix(entry, action); ok && diff.ValidName(name) && !c.claimed[name] {
			return name
		}
	}
	return ""
}

// addKeyAge tells the planner whether the key that an update adds is as new as the deployment.
func (c *comparison) addKeyAge(r *template.Resource, in *diff.Input) {
	added := in.New.KeyAddedTo(in.Live)
	if added == "" {
		return
	}
	top := r.Stack.Top()
	id := lastName(added)
	alias := cmp.Or(c.newAlias(top, id), c.named[id])
	if alias != nil && alias.Type == "AWS::KMS::Alias" {
		target := plain(cmp.Or(c.after[alias.Key()], alias).Property("TargetKeyId"))
		id = lastName(target)
	}
	key := cmp.Or(c.named[id], c.owner(id, top.Env))
	if key == nil || key.Type != "AWS::KMS::Key" {
		return
	}
	// An earlier stack's deployment is over before this one's begins.
	made := map[string]string{}
	if c.before[key.Key()] == nil && key.Stack.Top().Key() == top.Key() {
		made[id] = key.Type
	}
	in.Facts.KeyAge = diff.OldKey
	if (guard.Key{Name: id, Made: made}).Age() == diff.NewKey {
		// Whatever else in its ARN is not known, the key is.
		in.Facts.KeyAge, in.New = diff.NewKey, in.New.WithKnown(pKey, id)
	}
}

func (c *comparison) newAlias(top *template.Stack, name string) *template.Resource {
	if c.aliases == nil {
		c.aliases = map[claim]*template.Resource{}
		for _, r := range c.newResources {
			if r.Type == "AWS::KMS::Alias" {
				c.aliases[claim{env: r.Stack.Top().Env, name: plain(r.Property("AliasName"))}] = r
			}
		}
	}
	return c.aliases[claim{env: top.Env, name: name}]
}
