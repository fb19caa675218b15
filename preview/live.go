package preview

import (
	"cmp"
	"slices"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/eksclient"
	"github.com/cfn-eks/cfn-eks/template"
)

// readLive reads a cluster that no decision has, to learn the ids of what it needs.
func (c *comparison) readLive(e *Entry) {
	if c.deployed == nil || e.live.Values != nil {
		return
	}
	e.live.Values = diff.Values{}
	cluster, err := c.deployed.eks(e.old).ClusterUnlessGone(c.ctx, c.physicalID(e.old))
	if err != nil {
		e.note(diff.NotChecked, "", "what the live cluster needs, since it could not be read")
	} else if cluster != nil {
		e.live = *diff.LiveCluster(cluster)
	}
}

func (c *comparison) decideLive(old, r *template.Resource, in *diff.Input) diff.Plan {
	client, kind := c.deployed.eks(r), kindOf(r)
	target := eksclient.Target{Cluster: in.Name, Owner: eksclient.NewOwner(c.deployed.stackIDs[r.Stack.Key()], r.ID)}
	target.Owner.Required = !in.FromCDK // as behind provider.yaml
	if kind == diff.Profile {
		target.Cluster, target.Profile = in.New.ClusterName(), in.Name
		if !diff.ValidName(target.Cluster) {
			in.Facts.Tried[diff.NameInUse] = "" // its cluster has yet to be made
		}
	}
	seen, err := client.Observe(c.ctx, kind, target)
	in.Live = seen.Live
	if err != nil && (template.HoldsSecret(c.declaration(old).marked) || template.HoldsSecret(c.declaration(r).marked)) {
		err = hiddenError{err, r.Path()}
	}
	c.err = cmp.Or(c.err, err)
	if kind == diff.Cluster {
		in.Facts.VPCRanges = c.vpcRanges(in.New) // for a new cluster; those of one that exists are looked up
		c.addKeyAge(r, in)
		c.addUnmade(client, in, seen.Target)
	}
	plan, completed := client.Plan(c.ctx, seen, *in)
	*in = completed
	if len(in.Facts.Nodegroups)+len(in.Facts.Addons) > 0 {
		c.addMemberChanges(old, in)
		plan = diff.Decide(*in)
	}
	return plan
}

// addUnmade adds the subnets and groups that this deployment has yet to make to what EC2 knows.
func (c *comparison) addUnmade(client *eksclient.Client, in *diff.Input, target eksclient.Target) {
	unmade := isSymbol
	look := func(what diff.Lookup, ids []string) bool {
		if !slices.ContainsFunc(ids, unmade) {
			return false
		}
		client.Look(c.ctx, in, target, what)
		return in.Facts.Tried[what] == ""
	}
	if look(diff.SecurityGroups, in.New.Groups()) {
		for _, id := range slices.DeleteFunc(in.New.Groups(), func(id string) bool { return !unmade(id) }) {
			in.Facts.Groups[id] = ""
		}
	}
	if !look(diff.Subnets, in.SubnetIDs()) {
		return
	}
	// An expression that gives an existing subnet its zone gives a new one the same.
	zones := map[string]string{}
	for id, s := range in.Facts.Subnets {
		if r := c.named[id]; r != nil && r.Property("AvailabilityZone") != nil {
			zones[plain(r.Property("AvailabilityZone"))] = s.Zone
		}
	}
	for _, id := range slices.DeleteFunc(in.SubnetIDs(), func(id string) bool { return !unmade(id) }) {
		var s diff.Subnet
		if r := c.named[id]; r != nil {
			s.VPC, _ = template.Reveal(r.Property("VpcId")).(string)
			s.Zone, _ = template.Reveal(r.Property("AvailabilityZone")).(string)
			s.Zone = cmp.Or(s.Zone, zones[plain(r.Property("AvailabilityZone"))])
		}
		in.Facts.Subnets[id] = s
	}
}
