package sim

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"time"
)

// Where EKS's wording is not known, these texts are invented. Nothing may rely on those.

var (
	logTypes  = []string{"api", "audit", "authenticator", "controllerManager", "scheduler"}
	authModes = []string{"CONFIG_MAP", "API_AND_CONFIG_MAP", "API"}
)

// check refuses a cluster that EKS would not have, whether it comes from a creation or an update.
func (s *Sim) check(c *Cluster, creating bool) *apiError {
	switch {
	case !slices.Contains(authModes, c.Access.Mode),
		!slices.Contains([]string{"STANDARD", "EXTENDED"}, c.Policy.Support),
		!slices.Contains([]string{"ipv4", "ipv6"}, c.Network.Family),
		!slices.Contains([]string{"AWS_MANAGED", "CUSTOMER_ROUTED", "CUSTOMER_ISOLATED"}, c.VPC.Egress),
		!slices.Contains([]string{"standard", "tier-xl", "tier-2xl", "tier-4xl", "tier-8xl"}, c.Scaling.Tier):
		return invalid("a value is not in its enumeration")
	case c.Policy.Support == "STANDARD" && s.extended(c.Version):
		return invalid("The requested Kubernetes version %q is only supported under extended support.", c.Version)
	case len(c.Encryption) > 1:
		return invalid("encryptionConfig takes one entry")
	case creating && c.Network.ServiceCidr != "" && !validServiceRange(c.Network):
		return invalid("Invalid Cluster Service Ipv4 CIDR %s for the cluster %s, must be within RFC1918 range", c.Network.ServiceCidr, c.Name)
	}
	if creating {
		if err := s.checkPlacement(c.VPC, "InvalidParameterException"); err != nil {
			return err
		}
	}
	return cmp.Or(checkEndpoint(c), checkAutoMode(c), s.checkRemote(c), checkComponents(c))
}

func validServiceRange(n *Network) bool {
	p, err := netip.ParsePrefix(n.ServiceCidr)
	return err == nil && n.Family == "ipv4" && p.Addr().IsPrivate() && p.Bits() >= 12 && p.Bits() <= 24
}

func (s *Sim) checkPlacement(vpc *VPC, groupCode string) *apiError {
	for _, id := range vpc.Subnets {
		if found, ok := s.subnets[id]; !ok {
			return invalid("The subnet ID '%s' was not found", id)
		} else if found.vpc != vpc.ID {
			return invalid("Subnets must belong to the cluster's VPC")
		}
		// The user guide, "View Amazon EKS networking requirements for VPC and subnets".
		if slices.Contains([]string{"use1-az3", "usw1-az2", "cac1-az3"}, s.zoneID(id)) {
			return fail(400, "UnsupportedAvailabilityZoneException", "EKS does not support control planes in %s", s.subnets[id].zone)
		}
	}
	if len(s.zonesOf(vpc.Subnets)) < 2 {
		return invalid("Subnets specified must be in at least two different AZs")
	}
	if len(vpc.Groups) > 5 {
		return invalid("At most 5 security groups may be given")
	}
	for _, id := range vpc.Groups {
		if g := s.groups[id]; g == nil || g.vpc != vpc.ID {
			return fail(400, groupCode, "Security group(s) [%s] are not (in/associated to) the same VPC as the subnets.", id)
		}
	}
	return nil
}

// The public endpoint takes no reserved addresses (the user guide, "Cluster API server endpoint").
// Reports show the refusal for private and documentation ranges; the rest are from RFC 6890.
var reserved = func() (all []netip.Prefix) {
	for cidr := range strings.FieldsSeq(`0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12
		192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/4 240.0.0.0/4
		::/127 ::ffff:0:0/96 100::/64 2001:db8::/32 fc00::/7 fe80::/10 ff00::/8`) {
		all = append(all, netip.MustParsePrefix(cidr))
	}
	return all
}()

func checkEndpoint(c *Cluster) *apiError {
	if !*c.VPC.Public && !*c.VPC.Private {
		return invalid("Private and public endpoint access cannot be false")
	}
	for _, cidr := range c.VPC.Cidrs {
		p, err := netip.ParsePrefix(cidr)
		if err != nil || p.Addr().Is6() && c.Network.Family == "ipv4" || len(c.VPC.Cidrs) > 40 {
			return invalid("The following CIDRs are invalid in publicAccessCidrs: [%s]", cidr)
		}
		if slices.ContainsFunc(reserved, func(r netip.Prefix) bool { return r.Bits() <= p.Bits() && r.Contains(p.Addr()) }) {
			return invalid("The following CIDRs are not allowed in publicAccessCidrs: [%s]", cidr)
		}
	}
	return nil
}

func checkLogging(l *Logging) *apiError {
	var seen []string
	for _, g := range cmp.Or(l, &Logging{}).Groups {
		for _, t := range g.Types {
			if g.Enabled == nil || !slices.Contains(logTypes, t) || slices.Contains(seen, t) {
				return invalid("The logging configuration is malformed at %s", t)
			}
			seen = append(seen, t)
		}
	}
	return nil
}

func checkAutoMode(c *Cluster) *apiError {
	compute := cmp.Or(c.Compute, &Compute{})
	switch enabled := compute.on(); {
	case enabled != cmp.Or(c.Storage, &Storage{}).Block.on() || enabled != c.Network.Balancing.on():
		return invalid("Compute, block storage and load balancing must be all enabled or all disabled")
	case !enabled && (len(compute.Pools) > 0 || compute.NodeRole != ""):
		return invalid("nodePools must be empty when compute is disabled")
	case !enabled:
	case minor(c.Version) < 29:
		return invalid("EKS Auto Mode is only supported for cluster version 1.29 or above.")
	case c.Access.Mode == "CONFIG_MAP":
		return invalid("Auto Mode needs access entries")
	case (len(compute.Pools) > 0) != (compute.NodeRole != ""): // terraform-aws-eks#3238, #3483
		return invalid("nodePools and nodeRoleArn must be given together")
	}
	return nil
}

func (s *Sim) checkRemote(c *Cluster) *apiError {
	if c.Remote == nil {
		return nil
	}
	if len(c.Remote.Nodes) != 1 || len(c.Remote.Pods) > 1 || c.Access.Mode == "CONFIG_MAP" {
		return invalid("Remote networks need one node network, at most one pod network, and access entries")
	}
	var taken []netip.Prefix
	for _, cidr := range append([]string{c.Network.ServiceCidr}, s.ranges[c.VPC.ID]...) {
		p, _ := netip.ParsePrefix(cidr) // an IPv6 cluster has no service range
		taken = append(taken, p)
	}
	for _, network := range slices.Concat(c.Remote.Nodes, c.Remote.Pods) {
		for _, cidr := range network.Cidrs {
			if p, err := netip.ParsePrefix(cidr); err != nil || !p.Addr().IsPrivate() || p.Bits() < 8 || slices.ContainsFunc(taken, p.Overlaps) {
				return invalid("Invalid remote network %s", cidr)
			}
		}
	}
	return nil
}

func checkComponents(c *Cluster) *apiError {
	if c.APIServer == nil {
		return nil
	}
	inRange := func(text string, low, high time.Duration) bool {
		d, err := time.ParseDuration(text)
		oneUnit := len(strings.TrimLeft(text, "0123456789")) == 1
		return err == nil && oneUnit && d >= low && d <= high
	}
	ports, sync := c.APIServer.Ports, c.Controllers.Autoscaler.SyncPeriod
	switch {
	case !inRange(c.APIServer.EventTTL, 10*time.Minute, time.Hour), !inRange(sync, 10*time.Second, 15*time.Second),
		ports.Min < 10260 || ports.Max > 32767 || ports.Min > ports.Max:
		return invalid("A control plane setting is out of range")
	case sync != "15s" && c.Scaling.Tier == "standard":
		return invalid("The autoscaler's sync period needs a provisioned control plane")
	}
	return nil
}
