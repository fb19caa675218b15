package diff

import (
	"net/netip"
	"slices"
	"time"

	"github.com/cfn-eks/cfn-eks/diff/leaf"
)

const (
	pRemoteNodes = "Config.remoteNetworkConfig.remoteNodeNetworks"
	pRemotePods  = "Config.remoteNetworkConfig.remotePodNetworks"
)

func remoteRule() *rule {
	return &rule{typ: RemoteNetworks, typical: 5 * time.Minute, check: checkRemote, after: afterAccessEntries, steps: remoteSteps,
		fields: []field{
			{path: pRemoteNodes, kind: leaf.Networks},
			{path: pRemotePods, kind: leaf.Networks},
		}}
}

func checkRemote(p *planner) {
	nodes, pods := p.want.list(pRemoteNodes), p.want.list(pRemotePods)
	if len(nodes) == 0 && len(pods) > 0 {
		p.refuse(Illegal, pRemotePods, "remote pod networks need remoteNodeNetworks")
	}
	if len(nodes) > 0 {
		p.needAccessEntries(pRemoteNodes, "remote networks need")
	}
	// EKS refuses an overlap too, but only after the one-way step that remote networks need.
	if len(nodes) > 0 && !p.creating {
		p.have(VPCRanges, pRemoteNodes, "whether the remote networks overlap the VPC")
	}
	for _, path := range []string{pRemoteNodes, pRemotePods} {
		for _, cidr := range p.want.list(path) {
			switch {
			case overlaps(cidr, p.want[pServiceCidr]):
				p.refuse(Illegal, path, "%s overlaps the service range %s", cidr, p.want[pServiceCidr])
			case overlaps(cidr, p.Facts.VPCRanges...):
				p.refuse(Illegal, path, "the remote network %s overlaps the VPC: EKS takes only ranges outside it", cidr)
			case !leaf.Within(cidr, leaf.PrivateRanges):
				p.note(Warning, path, "%s is outside the RFC 1918 ranges, so EKS may refuse it", cidr)
			}
		}
	}
}

func overlaps(cidr string, others ...string) bool {
	own, _ := netip.ParsePrefix(cidr) // what is no range overlaps nothing
	return slices.ContainsFunc(others, func(other string) bool {
		prefix, _ := netip.ParsePrefix(other)
		return own.Overlaps(prefix)
	})
}

// EKS removes remote networks only if both lists are present.
func remoteSteps(r *rule, g Goal, live *Live, want Values) []Step {
	steps := oneStep(r, g, live, want)
	for _, s := range steps {
		s.send[pRemoteNodes], s.send[pRemotePods] = want[pRemoteNodes], want[pRemotePods]
	}
	return steps
}
