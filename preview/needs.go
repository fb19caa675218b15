package preview

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/template"
)

// need is a resource of the old app that a cluster cannot do without.
type need struct {
	what     string
	resource *template.Resource
	// The leaf that names it, and by which id. The id is empty if the cluster is tied to it for good.
	path, id string
}

// The leaves that name what a cluster needs. It can be moved off the movable ones.
var neededLeaves = []struct {
	path    string
	movable bool
}{{pKey, false}, {pRole, false}, {pNodeRole, true}, {pSubnets, true}, {pGroups, true}}

// neededTypes has the word for each type, and the property that holds the id of what it needs in turn.
var neededTypes = map[string]struct{ what, needs string }{
	"AWS::KMS::Key":           {"key", ""},
	"AWS::KMS::Alias":         {"key's alias", "TargetKeyId"},
	"AWS::IAM::Role":          {"role", ""},
	"AWS::EC2::VPC":           {"VPC", ""},
	"AWS::EC2::Subnet":        {"subnet", "VpcId"},
	"AWS::EC2::SecurityGroup": {"security group", ""},
}

// needsOf traces the ids in the old properties, and in the live cluster if that was read, to the resources that have them.
func (c *comparison) needsOf(e *Entry) (needs []need) {
	c.readLive(e)
	seen := map[*template.Resource]bool{}
	var trace func(path, id string, movable bool)
	trace = func(path, id string, movable bool) {
		r := c.owner(id, e.old.Stack.Top().Env)
		if r == nil || seen[r] {
			return
		}
		seen[r] = true
		n := need{what: neededTypes[r.Type].what, resource: r, path: path}
		if movable {
			n.id = id
		}
		needs = append(needs, n)
		if property := neededTypes[r.Type].needs; property != "" {
			trace(path, plain(r.Property(property)), false)
		}
	}
	for _, leaf := range neededLeaves {
		for _, id := range slices.Concat(items(c.declaration(e.old).props.Values[leaf.path]), items(e.live.Values[leaf.path])) {
			trace(leaf.path, id, leaf.movable)
		}
	}
	trace(pSubnets, e.live.VPC, false)
	return needs
}

var (
	// A key's leaf that is not known keeps its shape around the ARN.
	keyInLeaf = regexp.MustCompile(`(?i)keyArn=\(((?:\$\{[^}]*}|[^)])*)\)`)
	endOfARN  = regexp.MustCompile(`(alias/.*|\$\{[^}]*}|[^/]*)$`)
)

// lastName is the part of an ARN that a resource's Ref or name gives.
func lastName(arn string) string {
	if inner := keyInLeaf.FindStringSubmatch(arn); inner != nil {
		arn = inner[1]
	}
	return endOfARN.FindString(arn)
}

// owner finds the old resource that has an id, name or ARN.
func (c *comparison) owner(id string, env template.Env) *template.Resource {
	if id == "" {
		return nil
	}
	if c.byName == nil {
		c.indexNames()
	}
	name := lastName(id)
	for _, r := range slices.Concat([]*template.Resource{c.named[id], c.named[name]}, c.byName[name]) {
		if r == nil || r.Stack.App != c.old || neededTypes[r.Type].what == "" {
			continue
		}
		place := r.Stack.Top().Env
		if r.Type == "AWS::IAM::Role" {
			place.Region = ""
		}
		if place.Overlaps(env) || r == c.named[id] && strings.Contains(id, "${") {
			return r
		}
	}
	return nil
}

// indexNames serves the clusters that spell out an id, where others would refer to the resource.
func (c *comparison) indexNames() {
	c.byName = map[string][]*template.Resource{}
	for _, r := range c.oldResources {
		if neededTypes[r.Type].what == "" {
			continue
		}
		for _, name := range []string{plain(r.Property("RoleName")), plain(r.Property("AliasName")), c.physicalID(r)} {
			if name != "" {
				c.byName[name] = append(c.byName[name], r)
			}
		}
	}
}

// checkNeeds reports what the deployment takes away from a cluster that goes on running.
// A stack that is refused deletes nothing.
func (c *comparison) checkNeeds(e *Entry, refused map[string]bool) {
	for _, n := range c.needsOf(e) {
		stack := n.resource.Stack.Top()
		code, happens := c.harmTo(n.resource)
		if code == "" || refused[stack.Key()] {
			continue
		}
		ownStack := stack.Key() == e.stack()
		goesFirst := !ownStack && c.position[stack.Key()] < c.position[e.stack()]
		letsGo := e.Verdict == diff.Delete || e.Verdict == diff.Replace || c.movesOff(e, n)
		if letsGo && !goesFirst && !refused[e.stack()] {
			c.checkSuccessors(e, n, code)
			continue
		}
		message := "the cluster's " + n.what + ", " + label(n.resource) + ", " + happens
		if !ownStack {
			message += " by the stack " + stack.Key() + ", unless an export that is in use makes that stack fail"
		}
		at := n.resource
		if updated := c.after[at.Key()]; updated != nil {
			at = updated
		}
		e.Harms = append(e.Harms, Finding{diff.Finding{Code: code, Path: n.path, Message: message}, placeOf(at, "")})
	}
}

func (c *comparison) movesOff(e *Entry, n need) bool {
	if n.id == "" || e.updated == nil {
		return false
	}
	before, after := c.declaration(e.old).props.Values[n.path], c.declaration(e.updated).props.Values[n.path]
	return before != after && !slices.Contains(items(after), n.id)
}

// checkSuccessors doubts a move from a deleted resource to an id from elsewhere, which may be that very resource.
func (c *comparison) checkSuccessors(e *Entry, n need, code diff.Code) {
	if code != NeedDeleted || e.updated == nil || e.Verdict == diff.Replace {
		return
	}
	before, after := c.declaration(e.old).props, c.declaration(e.updated).props
	for _, id := range items(after.Values[n.path]) {
		comparable := c.named[id] != nil || c.deployed != nil && !strings.Contains(id, "${")
		if !comparable && !slices.Contains(items(before.Values[n.path]), id) {
			e.hazard(Unknown, n.path, "the", n.what, label(n.resource), "will be deleted, and one of the new ids may be its own")
			return
		}
	}
}

// harmTo tells what the deployment does to a resource of the old app, if that could hurt a cluster.
func (c *comparison) harmTo(old *template.Resource) (code diff.Code, happens string) {
	r := c.after[old.Key()]
	switch {
	case r == nil && c.fateOf(old) == deleted:
		return NeedDeleted, "will be deleted"
	case r == nil && c.fateOf(old) == maybeGenerated:
		return NeedDeleted, "will be deleted, unless a loop or macro declares it"
	case r == nil:
		return "", ""
	case mayLeave(old, r) && !retains(old, "DeletionPolicy"):
		return NeedDeleted, "will be deleted if its condition is false"
	case c.isReplaced(old, r) && !retains(r, "UpdateReplacePolicy"):
		return NeedReplaced, "will be replaced, as its " + c.replaced[r.Key()].reason + ", and the old one deleted"
	case isUsable(old) && !isUsable(r):
		return NeedDisabled, "will be disabled"
	}
	return "", ""
}

// isUsable reports whether a key is sure to be enabled, or a role to trust EKS.
func isUsable(r *template.Resource) bool {
	switch r.Type {
	case "AWS::KMS::Key":
		enabled := plain(r.Property("Enabled"))
		return enabled == "" || strings.EqualFold(enabled, "true")
	case "AWS::IAM::Role":
		return strings.Contains(plain(r.Property("AssumeRolePolicyDocument")), "eks.")
	}
	return true
}
