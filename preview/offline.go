package preview

import (
	"regexp"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/template"
)

// decideOffline answers from the templates what the handler would ask AWS.
func (c *comparison) decideOffline(old, r *template.Resource, in *diff.Input) diff.Plan {
	if in.Name != "" {
		in.Live = diff.Assume(in.Old, in.Name)
	}
	if kindOf(r) == diff.Cluster {
		in.Facts.Subnets, in.Facts.Tried[diff.Subnets] = c.placeSubnets(in.SubnetIDs()), ""
		if in.Live != nil && len(in.Old.Subnets()) > 0 {
			in.Live.VPC = in.Facts.Subnets[in.Old.Subnets()[0]].VPC
		}
		if in.Facts.VPCRanges = c.vpcRanges(in.New); in.Facts.VPCRanges != nil {
			in.Facts.Tried[diff.VPCRanges] = ""
		}
		in.Facts.Groups = c.declaredGroups(in.New.Groups())
		if len(in.Facts.Groups) == len(in.New.Groups()) {
			in.Facts.Tried[diff.SecurityGroups] = ""
		}
	}
	if other := c.namesake(r); other != nil {
		in.Facts.NameInUse, in.Facts.Tried[diff.NameInUse] = diff.Assume(c.declaration(other).props, in.New.Name()), ""
	}
	c.addKeyAge(r, in)
	if upgrades(in) {
		c.assumeMembers(old, in)
		c.addMemberChanges(old, in)
	}
	return diff.Decide(*in)
}

// claim is a name that only one cluster, or one profile of a cluster, can have.
type claim struct {
	env           template.Env
	cluster, name string
}

func (c *comparison) claimOf(r *template.Resource) claim {
	props := c.declaration(r).props
	return claim{r.Stack.Top().Env, props.ClusterName(), props.Name()}
}

// namesake finds what has a resource's name by the time that it is deployed, and records its own claim.
// CloudFormation creates before it deletes, so only an earlier stack can free a name.
func (c *comparison) namesake(r *template.Resource) *template.Resource {
	if c.holders == nil {
		c.holders = map[claim][]*template.Resource{}
		for _, old := range c.oldResources {
			if kindOf(old) != "" {
				c.holders[c.claimOf(old)] = append(c.holders[c.claimOf(old)], old)
			}
		}
	}
	own := c.claimOf(r)
	if own.name == "" {
		return nil
	}
	for _, other := range c.holders[own] {
		goesFirst := c.position[other.Stack.Top().Key()] < c.position[r.Stack.Top().Key()]
		freed := goesFirst && c.after[other.Key()] == nil && c.fateOf(other) == deleted
		if other.Key() != r.Key() && !freed {
			return other
		}
	}
	c.holders[own] = append(c.holders[own], r)
	return nil
}

func (c *comparison) declaredGroups(ids []string) map[string]string {
	groups := map[string]string{}
	for _, id := range ids {
		if c.named[id] != nil {
			groups[id] = ""
		}
	}
	return groups
}

// The nth zone of the region is not known, but it is no other zone of that list.
var nthZone = regexp.MustCompile(`^\$\{Select\(\d+ GetAZs\(\)\)}$`)

// placeSubnets reads VPC and zone from the templates. Where two cannot be told apart
// or alike, it leaves them unknown.
func (c *comparison) placeSubnets(ids []string) map[string]diff.Subnet {
	vpcs, zoneForms, allVPCsKnown := map[string]bool{}, map[string]bool{}, true
	subnets := map[string]diff.Subnet{}
	for _, id := range ids {
		r := c.named[id]
		if r == nil {
			subnets[id] = diff.Subnet{}
			continue
		}
		vpc, zone := template.Reveal(r.Property("VpcId")), template.Reveal(r.Property("AvailabilityZone"))
		form := "name"
		if zone == nil {
			zone, form = template.Reveal(r.Property("AvailabilityZoneId")), "id"
		}
		s := diff.Subnet{VPC: template.Text(vpc), Zone: template.Text(zone)}
		if nthZone.MatchString(s.Zone) {
			form = "nth"
		} else if !template.Known(zone) {
			s.Zone = ""
		}
		subnets[id], vpcs[s.VPC], zoneForms[form] = s, true, true
		allVPCsKnown = allVPCsKnown && template.Known(vpc)
	}
	for id, s := range subnets {
		if len(vpcs) > 1 && !allVPCsKnown {
			s.VPC = ""
		}
		if len(zoneForms) > 1 {
			s.Zone = ""
		}
		subnets[id] = s
	}
	return subnets
}

// vpcRanges is the range of the cluster's VPC, if the templates show it.
func (c *comparison) vpcRanges(props diff.Props) []string {
	for _, id := range props.Subnets() {
		if subnet := c.named[id]; subnet != nil {
			if vpc := c.named[plain(subnet.Property("VpcId"))]; vpc != nil && known(vpc, "CidrBlock") != "" {
				return []string{known(vpc, "CidrBlock")}
			}
		}
	}
	return nil
}
