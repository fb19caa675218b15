package rehearsal

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/integ/sim"
)

// network invents the subnets and groups that a template names but does not declare.
// It puts them where the deployment can work, and lists them for the reader.
type network struct {
	sim     *sim.Sim
	assumed map[string]bool
}

func (n *network) listed() []string { return slices.Sorted(maps.Keys(n.assumed)) }

func (n *network) invented(id string) bool {
	vpc, _ := n.sim.Place(id)
	return vpc == "" || n.assumed[id]
}

// assume returns a list to send in place of one that is unknown as a whole.
func (n *network) assume(props diff.Props, live sim.Cluster) (standIn []any) {
	ids, present := props.Subnets(), cmp.Or(live.VPC, &sim.VPC{})
	if len(ids) == 1 && strings.Contains(ids[0], "${") {
		ids = []string{ids[0] + "[0]", ids[0] + "[1]"}
		standIn = []any{ids[0], ids[1]}
	}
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
			n.note(id)
		}
	}
	return standIn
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
		n.note(id)
	}
}

func (n *network) note(id string) {
	if n.assumed == nil {
		n.assumed = map[string]bool{}
	}
	n.assumed[id] = true
}

// amend copies properties, with a stand-in for each key of extra. Only the name is added if absent.
func amend(raw, extra map[string]any) map[string]any {
	out := maps.Clone(raw)
	for key, value := range raw {
		if m, ok := value.(map[string]any); ok && (strings.EqualFold(key, "Config") || strings.EqualFold(key, "resourcesVpcConfig")) {
			m = amend(m, extra)
			if out[key] = m; strings.EqualFold(key, "Config") && extra["name"] != nil {
				m["name"] = extra["name"]
			}
		} else if strings.EqualFold(key, "subnetIds") && extra["subnetIds"] != nil {
			out[key] = extra["subnetIds"]
		}
	}
	return out
}
