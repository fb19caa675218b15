package diff

import (
	"slices"
	"strings"
	"time"

	"github.com/cfn-eks/cfn-eks/diff/leaf"
)

const (
	pPublic  = "Config.resourcesVpcConfig.endpointPublicAccess"
	pPrivate = "Config.resourcesVpcConfig.endpointPrivateAccess"
	pCidrs   = "Config.resourcesVpcConfig.publicAccessCidrs"
)

func endpointRule() *rule {
	open := func(p *planner, _ field) string { return p.from.openCidrs() }
	return &rule{typ: Endpoint, typical: 6 * time.Minute, check: checkEndpoint, fields: []field{
		{path: pPublic, kind: leaf.Boolean, def: "true", loosens: opensEndpoint},
		safeguard(pPrivate),
		{path: pCidrs, kind: leaf.Set(leaf.PublicCIDR), def: "0.0.0.0/0", when: isOn(pPublic), removed: open, loosens: widensCidrs},
	}}
}

// openCidrs is what no publicAccessCidrs means for this cluster.
func (l *Live) openCidrs() string {
	if l.Values[pFamily] == "ipv6" && !l.ipv4Only {
		return "0.0.0.0/0, ::/0"
	}
	return "0.0.0.0/0"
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

func opensEndpoint(from, to Values) bool { return from[pPublic] == "false" && to.on(pPublic) }

func widensCidrs(from, to Values) bool {
	outside := func(cidr string) bool { return !leaf.Within(cidr, from.list(pCidrs)) }
	return from.on(pPublic) && to.on(pPublic) && slices.ContainsFunc(to.list(pCidrs), outside)
}

// staysPrivate reports whether a rollback leaves the public endpoint off, where the old template has it on.
// The ingress rules are then the only way in.
func (p *planner) staysPrivate() bool { return opensEndpoint(p.want, Assume(p.New, "").Values) }
