package diff

import (
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/diff/leaf"
)

const (
	pSubnets = "Config.resourcesVpcConfig.subnetIds"
	pGroups  = "Config.resourcesVpcConfig.securityGroupIds"
	pEgress  = "Config.resourcesVpcConfig.controlPlaneEgressMode"
)

func networkRule() *rule {
	return &rule{typ: Network, typical: 8 * time.Minute, check: checkNetwork, fields: []field{
		{path: pSubnets, kind: leaf.Set(leaf.Text), decisive: true},
		{path: pGroups, kind: leaf.Set(leaf.Text)},
	}}
}

func egressRule() *rule {
	behind := func(live, want string) bool { return want == "AWS_MANAGED" && live != want }
	return &rule{typ: Egress, oneWay: true, behind: behind, typical: 8 * time.Minute, check: checkEgress, fields: []field{
		{path: pEgress, kind: leaf.OneOf(types.ControlPlaneEgressModeType("").Values()...), def: "AWS_MANAGED"},
	}}
}

// ClearsSecurityGroups reports whether all that the step does is empty the security groups.
// AWS does not say whether an empty list does that.
func (s Step) ClearsSecurityGroups() bool {
	return len(s.Changes) == 1 && s.Changes[0].Path == pGroups && s.Changes[0].After == ""
}

func (p *planner) haveSubnets() bool {
	return p.have(Subnets, pSubnets, "whether the subnets exist, and their VPC and zones")
}

// places lists the VPCs or zones of the subnets, and whether each subnet's is known.
func (p *planner) places(v Values, of func(Subnet) string) (places []string, complete bool) {
	for _, id := range v.list(pSubnets) {
		places = append(places, of(p.Facts.Subnets[id]))
	}
	return leaf.Without(leaf.SortedSet(places), []string{""}), !slices.Contains(places, "")
}

// otherVPC is the VPC of the new subnets, if EC2 places them all in one that is not the cluster's.
func (p *planner) otherVPC() string {
	if p.want[pSubnets] == p.live[pSubnets] || p.unknown(pSubnets) || !p.haveSubnets() {
		return ""
	}
	vpcs, complete := p.places(p.want, func(s Subnet) string { return s.VPC })
	if !complete || len(vpcs) != 1 || p.Live.VPC == "" || vpcs[0] == p.Live.VPC {
		return ""
	}
	return vpcs[0]
}

func checkNetwork(p *planner) {
	if p.want[pSubnets] != p.live[pSubnets] {
		checkSubnets(p)
	}
	if p.want[pGroups] != p.live[pGroups] {
		checkGroups(p)
	}
}

func checkSubnets(p *planner) {
	ids := p.want.list(pSubnets)
	if len(ids) < 2 {
		p.refuse(Invalid, pSubnets, "EKS needs at least two subnets, in different zones")
		return
	}
	if !p.haveSubnets() {
		return
	}
	if missing := absent(ids, p.Facts.Subnets); len(missing) > 0 {
		p.refuse(Invalid, pSubnets, "EC2 does not know %s in this account and region", leaf.Join(missing))
		return
	}
	vpcs, complete := p.places(p.want, func(s Subnet) string { return s.VPC })
	switch {
	case len(vpcs) > 1:
		p.refuse(Illegal, pSubnets, "the subnets lie in several VPCs (%s): take them from one", leaf.Join(vpcs))
		return
	case !complete || !p.creating && p.from.VPC == "":
		p.note(NotChecked, pSubnets, "whether the subnets lie in one VPC, the cluster's")
		p.dependsOnUnknown = p.dependsOnUnknown || p.New.Replaces(p.Name)
	case !p.creating && vpcs[0] != p.from.VPC:
		p.refuse(Illegal, pSubnets, "a cluster cannot move from %s to %s", p.from.VPC, vpcs[0])
		return
	}
	checkZones(p)
}

func checkZones(p *planner) {
	zone := func(s Subnet) string { return s.Zone }
	want, complete := p.places(p.want, zone)
	// DescribeCluster lists no zones, and one of the cluster's subnets may have been deleted.
	have, allFound := p.places(p.live, zone)
	dropsZone, addsZone := len(leaf.Without(have, want)) > 0, allFound && len(want) > len(have)
	switch {
	case complete && len(want) < 2:
		p.refuse(Illegal, pSubnets, "the subnets all lie in %s: EKS needs at least two zones", want[0])
	case complete && !p.creating && (dropsZone || addsZone):
		p.refuse(Illegal, pSubnets, "the subnets lie in %s, but EKS keeps a cluster in exactly the zones it was created in: %s",
			leaf.Join(want), leaf.Join(have))
	case !complete || !allFound:
		p.note(NotChecked, pSubnets, "whether the subnets lie in the zones that EKS wants")
	}
}

func checkGroups(p *planner) {
	ids := p.want.list(pGroups)
	switch {
	case len(ids) > 5:
		p.refuse(Invalid, pGroups, "EKS takes at most 5 security groups, not %d", len(ids))
	case len(ids) == 0:
		p.note(Warning, pGroups, "AWS does not say whether EKS can remove the last security group")
	case p.have(SecurityGroups, pGroups, "whether the security groups exist"):
		if missing := absent(ids, p.Facts.Groups); len(missing) > 0 {
			p.refuse(Invalid, pGroups, "EC2 does not know %s in this account and region", leaf.Join(missing))
		}
		for _, id := range ids {
			// A group can be associated with further VPCs, so this is no proof of an error.
			if vpc := p.Facts.Groups[id]; vpc != "" && p.from.VPC != "" && vpc != p.from.VPC {
				p.note(Warning, pGroups, "%s belongs to %s: EKS refuses it unless it is associated with %s", id, vpc, p.from.VPC)
			}
		}
	}
}

func absent[T any](ids []string, found map[string]T) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { _, ok := found[id]; return ok })
}

func checkEgress(p *planner) {
	if p.want[pEgress] == "AWS_MANAGED" && !p.creating {
		p.refuse(Illegal, pEgress, "EKS cannot go back to AWS_MANAGED: declare %s", p.live[pEgress])
	}
}
