package sim

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
)

type ec2State struct {
	subnets map[string]subnet
	groups  map[string]*group
	zoneIDs map[string]string
	ranges  map[string][]string // of each VPC
}

type subnet struct{ vpc, zone string }

type group struct {
	vpc     string
	cluster string // the aws:eks:cluster-name tag of a cluster security group
	rules   []Rule
}

// Rule is a security group rule.
type Rule struct {
	ID, Protocol, Port, CIDR string
	Egress                   bool
	Tags                     map[string]string
}

// AddSubnet makes a subnet.
func (s *Sim) AddSubnet(id, vpc, zone string) {
	defer s.lock()()
	s.subnets[id] = subnet{vpc, zone}
}

// SetRanges gives a VPC its IPv4 ranges. Otherwise it has none, and overlaps nothing.
func (s *Sim) SetRanges(vpc string, cidrs ...string) {
	defer s.lock()()
	s.ranges[vpc] = cidrs
}

// SetZoneID gives a zone an id, such as use1-az3. Otherwise its name is its id.
func (s *Sim) SetZoneID(zone, id string) {
	defer s.lock()()
	s.zoneIDs[zone] = id
}

func (s *Sim) zoneID(subnet string) string {
	return cmp.Or(s.zoneIDs[s.subnets[subnet].zone], s.subnets[subnet].zone)
}

// Place tells the VPC of a subnet or security group, and a subnet's zone. Both are empty if there is none.
func (s *Sim) Place(id string) (vpc, zone string) {
	defer s.lock()()
	if g := s.groups[id]; g != nil {
		return g.vpc, ""
	}
	return s.subnets[id].vpc, s.subnets[id].zone
}

// RemoveSubnet deletes a subnet, which EC2 allows while a cluster lists it (containers-roadmap#170).
func (s *Sim) RemoveSubnet(id string) {
	defer s.lock()()
	delete(s.subnets, id)
}

// AddGroup makes a security group.
func (s *Sim) AddGroup(id, vpc string) {
	defer s.lock()()
	s.groups[id] = &group{vpc: vpc}
}

// The cluster security group holds rules of EKS's own.
func (s *Sim) addClusterGroup(c *cluster) string {
	id := "sg-" + c.id[:8]
	s.groups[id] = &group{vpc: c.VPC.ID, cluster: c.Name, rules: []Rule{
		{ID: "sgr-self" + c.id[:8], Protocol: "-1", Port: "-1"},
		{ID: "sgr-out" + c.id[:8], Protocol: "-1", Port: "-1", CIDR: "0.0.0.0/0", Egress: true},
	}}
	return id
}

// EditRules gives access to the rules of a cluster's security group.
func (s *Sim) EditRules(cluster string, edit func([]Rule) []Rule) {
	defer s.lock()()
	g := s.groups[s.clusters[cluster].VPC.ClusterGroup]
	g.rules = edit(g.rules)
}

// Ingress lists the CIDRs that may reach a cluster on tcp/443.
func (s *Sim) Ingress(cluster string) (cidrs []string) {
	s.EditRules(cluster, func(rules []Rule) []Rule {
		for _, r := range rules {
			if !r.Egress && r.Port == "443" {
				cidrs = append(cidrs, r.CIDR)
			}
		}
		return rules
	})
	return sorted(cidrs)
}

func (s *Sim) zonesOf(ids []string) (zones []string) {
	for _, id := range ids {
		zones = append(zones, s.subnets[id].zone)
	}
	return sorted(zones)
}

func (r *request) list(prefix string) (values []string) {
	for i := 1; r.form.Has(fmt.Sprintf("%s.%d", prefix, i)); i++ {
		values = append(values, r.form.Get(fmt.Sprintf("%s.%d", prefix, i)))
	}
	return values
}

// described lists the ids that a describe call selects. With no ids in the filter, that is all.
func described[T any](s *Sim, r *request, filter string, all map[string]T) ([]string, *apiError) {
	if r.form.Has("Filter.1.Name") && r.form.Get("Filter.1.Name") != filter {
		return nil, fail(400, "InvalidParameterValue", "The filter '%s' is invalid", r.form.Get("Filter.1.Name"))
	}
	wanted := r.list("Filter.1.Value")
	ids := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(id string) bool { return wanted != nil && !slices.Contains(wanted, id) })
	return ids, s.authorize(r, "ec2:"+r.form.Get("Action"), "*", nil)
}

func (s *Sim) describeSubnets(r *request) (any, *apiError) {
	ids, err := described(s, r, "subnet-id", s.subnets)
	if r.stale && len(ids) > 0 {
		ids = ids[1:] // a new resource can be missing briefly
	}
	var items []xml
	for _, id := range ids {
		items = append(items, tag("item", leaf("subnetId", id), leaf("vpcId", s.subnets[id].vpc),
			leaf("availabilityZone", s.subnets[id].zone), leaf("availabilityZoneId", s.zoneID(id))))
	}
	return tag("subnetSet", items...), err
}

func (s *Sim) describeVPCs(r *request) (any, *apiError) {
	ids, err := described(s, r, "vpc-id", s.ranges)
	var items []xml
	for _, id := range ids {
		var blocks []xml
		for _, cidr := range s.ranges[id] {
			blocks = append(blocks, tag("item", leaf("cidrBlock", cidr), tag("cidrBlockState", leaf("state", "associated"))))
		}
		items = append(items, tag("item", leaf("vpcId", id), tag("cidrBlockAssociationSet", blocks...)))
	}
	return tag("vpcSet", items...), err
}

func (s *Sim) describeGroups(r *request) (any, *apiError) {
	ids, err := described(s, r, "group-id", s.groups)
	if r.stale && len(ids) > 0 {
		ids = ids[1:]
	}
	var items []xml
	for _, id := range ids {
		items = append(items, tag("item", leaf("groupId", id), leaf("vpcId", s.groups[id].vpc)))
	}
	return tag("securityGroupInfo", items...), err
}

func (s *Sim) describeRules(r *request) (any, *apiError) {
	ids, err := described(s, r, "group-id", s.groups)
	var items []xml
	for _, id := range ids {
		for _, rule := range s.groups[id].rules {
			var tags []xml
			for key, value := range rule.Tags {
				tags = append(tags, tag("item", leaf("key", key), leaf("value", value)))
			}
			family := "cidrIpv4"
			if strings.Contains(rule.CIDR, ":") {
				family = "cidrIpv6"
			}
			items = append(items, tag("item", leaf("securityGroupRuleId", rule.ID), leaf("groupId", id), leaf("isEgress", rule.Egress),
				leaf("ipProtocol", rule.Protocol), leaf("fromPort", rule.Port), leaf("toPort", rule.Port),
				leaf(family, rule.CIDR), tag("tagSet", tags...)))
		}
	}
	return tag("securityGroupRuleSet", items...), err
}

func (s *Sim) groupOf(r *request) (*group, *apiError) {
	id := r.form.Get("GroupId")
	g := s.groups[id]
	if g == nil {
		return nil, fail(400, "InvalidGroup.NotFound", "The security group '%s' does not exist", id)
	}
	f := facts{}
	if g.cluster != "" {
		f["aws:ResourceTag/aws:eks:cluster-name"] = []string{g.cluster}
	}
	return g, s.authorize(r, "ec2:"+r.form.Get("Action"), s.ARN("ec2", "security-group/"+id), f)
}

func (s *Sim) authorizeIngress(r *request) (any, *apiError) {
	g, err := s.groupOf(r)
	if err != nil {
		return nil, err
	}
	field := func(name string) string { return r.form.Get("IpPermissions.1." + name) }
	prefix, bad := netip.ParsePrefix(field("IpRanges.1.CidrIp") + field("Ipv6Ranges.1.CidrIpv6"))
	if bad != nil || prefix.Addr().Is4() != (field("IpRanges.1.CidrIp") != "") || field("FromPort") != field("ToPort") {
		return nil, fail(400, "InvalidParameterValue", "The permission is malformed")
	}
	rule := Rule{ID: "sgr-" + s.newID()[:8], Protocol: field("IpProtocol"), Port: field("FromPort"), CIDR: prefix.Masked().String()}
	if key := r.form.Get("TagSpecification.1.Tag.1.Key"); key != "" {
		rule.Tags = map[string]string{key: r.form.Get("TagSpecification.1.Tag.1.Value")}
		arn := s.ARN("ec2", "security-group-rule/*")
		if err := cmp.Or(s.authorize(r, "ec2:AuthorizeSecurityGroupIngress", arn, nil),
			s.authorize(r, "ec2:CreateTags", arn, facts{"ec2:CreateAction": {"AuthorizeSecurityGroupIngress"}})); err != nil {
			return nil, err
		}
	}
	sameFamily := 0
	for _, other := range g.rules {
		if !other.Egress && other.Protocol == rule.Protocol && other.Port == rule.Port && other.CIDR == rule.CIDR {
			return nil, fail(400, "InvalidPermission.Duplicate",
				`the specified rule "peer: %s, TCP, from port: %s, to port: %[2]s, ALLOW" already exists`, rule.CIDR, rule.Port)
		}
		if !other.Egress && strings.Contains(other.CIDR, ":") == prefix.Addr().Is6() {
			sameFamily++
		}
	}
	if sameFamily >= 60 {
		return nil, fail(400, "RulesPerSecurityGroupLimitExceeded", "The maximum number of rules per security group has been reached.")
	}
	g.rules = append(g.rules, rule)
	return leaf("return", true), nil
}

func (s *Sim) revokeIngress(r *request) (any, *apiError) {
	g, err := s.groupOf(r)
	if err != nil {
		return nil, err
	}
	id := r.form.Get("SecurityGroupRuleId.1")
	i := slices.IndexFunc(g.rules, func(rule Rule) bool { return rule.ID == id })
	if i < 0 {
		return nil, fail(400, "InvalidSecurityGroupRuleId.NotFound", "The security group rule ID '%s' does not exist", id)
	}
	g.rules = slices.Delete(g.rules, i, i+1)
	return leaf("return", true), nil
}
