package rehearsal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/integ/stack"
)

// network invents the subnets and groups that a template names but does not declare.
// It puts them where the deployment can work, and lists them for the reader.
type network struct {
	sim     *sim.Sim
	assumed map[string]bool
	cidrs   map[string]string
}

func (n *network) listed() []string { return slices.Sorted(maps.Keys(n.assumed)) }

func (n *network) invented(id string) bool {
	vpc, _ := n.sim.Place(id)
	return vpc == "" || n.assumed[id]
}

func (n *network) assume(props diff.Props, live sim.Cluster) {
	ids, present := props.Subnets(), cmp.Or(live.VPC, &sim.VPC{})
	var vpc string
	var zones []string
	for _, id := range slices.Concat(ids, props.Groups(), present.Subnets) {
		inVPC, zone := n.sim.Place(id)
		if !n.invented(id) {
			vpc = cmp.Or(vpc, inVPC)
		}
		if zone != "" && (present.Subnets == nil || slices.Contains(present.Subnets, id)) && !slices.Contains(zones, zone) {
			zones = append(zones, zone)
		}
	}
	vpc = cmp.Or(vpc, present.ID, "vpc-assumed")
	for _, zone := range []string{"assumed-a", "assumed-b"} {
		if len(zones) < 2 && !slices.Contains(zones, zone) {
			zones = append(zones, zone)
		}
	}

	// Subnets that stay are placed first, so that both lists can cover the same zones.
	placed := map[string]bool{}
	staying := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !slices.Contains(present.Subnets, id) })
	for _, list := range [][]string{staying, present.Subnets, ids} {
		n.spread(list, vpc, zones, placed)
	}
	for _, id := range props.Groups() {
		if n.invented(id) {
			n.sim.AddGroup(id, vpc)
			n.assumed[id] = true
		}
	}
}

func (n *network) spread(ids []string, vpc string, zones []string, placed map[string]bool) {
	uncovered := slices.Clone(zones)
	var open []string
	for _, id := range ids {
		if _, zone := n.sim.Place(id); placed[id] || !n.invented(id) {
			uncovered = slices.DeleteFunc(uncovered, func(z string) bool { return z == zone })
		} else {
			open = append(open, id)
		}
	}
	for i, id := range open {
		n.sim.AddSubnet(id, vpc, append(uncovered, zones[0])[min(i, len(uncovered))])
		placed[id] = true
		n.assumed[id] = true
	}
}

// standIns copies properties, with something usable for each list of subnets and each CIDR that is not known.
func (n *network) standIns(raw map[string]any) map[string]any {
	out := maps.Clone(raw)
	for key, value := range raw {
		items := stack.Strings(value)
		switch m, isMap := value.(map[string]any); {
		case isMap && !strings.EqualFold(key, "tags"):
			out[key] = n.standIns(m)
		case !strings.Contains(strings.Join(items, ""), "${"):
		case strings.EqualFold(key, "subnetIds") && len(items) == 1:
			out[key] = []any{items[0] + "[0]", items[0] + "[1]"}
		case strings.HasSuffix(strings.ToLower(key), "accesscidrs"):
			for i, item := range items {
				items[i] = n.cidr(item)
			}
			out[key] = strings.Join(items, ",")
		}
	}
	return out
}

// cidr takes stand-ins from an arbitrary public range, since EKS refuses the reserved ones.
func (n *network) cidr(item string) string {
	if strings.Contains(item, "${") && n.cidrs[item] == "" {
		n.cidrs[item] = fmt.Sprintf("52.93.%d.0/24", len(n.cidrs)%256)
		n.assumed[item+" as "+n.cidrs[item]] = true
	}
	return cmp.Or(n.cidrs[item], item)
}
