package diff

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/cfn-eks/cfn-eks/diff/leaf"
)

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
		p.unsure = p.unsure || p.New.Replaces(p.Name)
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
	switch {
	case complete && len(want) < 2:
		p.refuse(Illegal, pSubnets, "the subnets all lie in %s: EKS needs at least two zones", want[0])
	case complete && !p.creating && (len(leaf.Without(have, want)) > 0 || allFound && len(want) > len(have)):
		p.refuse(Illegal, pSubnets, "the subnets lie in %s, but EKS keeps a cluster in exactly the zones it was created in: %s", leaf.Join(want), leaf.Join(have))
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

func isIPv6(cidr string) bool { return strings.Contains(cidr, ":") }

func checkEndpoint(p *planner) {
	if p.want[pPublic] == "false" && p.want[pPrivate] == "false" {
		advice := "turn one on"
		if p.New.Values.on(pPrivate) || p.New.Values[pPublic] != "false" {
			advice = "one was turned off outside the template, and changing Reconcile turns it back on"
		}
		p.refuse(Illegal, pPublic, "public and private access would both be off: %s", advice)
	}
	if cidrs := p.want.list(pCidrs); p.want.on(pPublic) && !p.unknown(pCidrs) {
		if len(cidrs) > 40 {
			p.refuse(Invalid, pCidrs, "EKS takes at most 40 CIDRs, not %d", len(cidrs))
		}
		if p.want[pFamily] == "ipv4" && slices.ContainsFunc(cidrs, isIPv6) {
			p.refuse(Invalid, pCidrs, "an ipv4 cluster takes no IPv6 CIDRs: remove them")
		}
	}
}

// A blank list, such as an unset parameter gives, would open the endpoint to everyone.
func (p *planner) checkBlankCidrs() {
	before := !p.creating && p.Old.blankCidrs && p.live.on(pPublic)
	if p.New.blankCidrs && p.want.on(pPublic) && !before {
		p.refuse(Invalid, pCidrs, "is blank, which would open the endpoint to the internet: list the CIDRs, or write 0.0.0.0/0 if that is meant")
	}
}

func checkIngress(p *planner) {
	cidrs := p.plan.Goal.Set.list(pIngress)
	// The default quota counts the two families apart, but accounts can have it raised.
	if v6 := len(cidrs) - len(slices.DeleteFunc(slices.Clone(cidrs), isIPv6)); max(v6, len(cidrs)-v6) > 60 {
		p.note(Warning, pIngress, "a security group holds 60 rules for each IP family unless its quota was raised")
	}
	if len(cidrs) > 0 && p.want[pPrivate] == "false" {
		p.note(Warning, pIngress, "private access is off, so these rules do not yet lead to the endpoint")
	}
	if p.creating {
		return
	}
	if failure := p.Facts.Tried[IngressRules]; failure != "" {
		p.refuse(Illegal, pIngress, "the present rules cannot be read: %s", failure)
	} else if p.have(IngressRules, pIngress, "which of the rules exist") {
		for _, rule := range p.from.Ingress {
			if !rule.Ours && slices.Contains(cidrs, rule.CIDR) {
				p.note(Warning, pIngress, "%s is served by %s, which someone else made: it will never be revoked from here", rule.CIDR, rule.ID)
			}
		}
	}
}

func checkRemote(p *planner) {
	nodes, pods := p.want.list(pRemoteNodes), p.want.list(pRemotePods)
	if len(nodes) == 0 && len(pods) > 0 {
		p.refuse(Illegal, pRemotePods, "remote pod networks need remoteNodeNetworks")
	}
	if len(nodes) > 0 {
		p.needAccessEntries(pRemoteNodes, "remote networks need")
	}
	service, _ := netip.ParsePrefix(p.want[pServiceCidr])
	for _, path := range []string{pRemoteNodes, pRemotePods} {
		for _, cidr := range p.want.list(path) {
			if remote, err := netip.ParsePrefix(cidr); err == nil && remote.Overlaps(service) {
				p.refuse(Illegal, path, "%s overlaps the service range %s", cidr, service)
			} else if !leaf.Within(cidr, leaf.PrivateRanges) {
				p.note(Warning, path, "%s is outside the RFC 1918 ranges, so EKS may refuse it", cidr)
			}
		}
	}
}

func checkEgress(p *planner) {
	if p.want[pEgress] == "AWS_MANAGED" && !p.creating {
		p.refuse(Illegal, pEgress, "EKS cannot go back to AWS_MANAGED: declare %s", p.live[pEgress])
	}
}
