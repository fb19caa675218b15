package rehearsal

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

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

// assumeCluster makes the cluster of a profile, if the templates leave that to someone else.
func (n *network) assumeCluster(name string) error {
	if _, exists := n.sim.Clusters()[name]; exists || !diff.ValidName(name) {
		return nil
	}
	n.assumed["the cluster "+name] = true
	subnets := []string{"subnet-assumed-a", "subnet-assumed-b"}
	for _, id := range subnets {
		n.sim.AddSubnet(id, "vpc-assumed", strings.TrimPrefix(id, "subnet-"))
	}
	pace := n.sim.Pace
	n.sim.Pace = time.Millisecond
	_, err := eks.NewFromConfig(n.sim.Config("someone")).CreateCluster(context.Background(), &eks.CreateClusterInput{
		Name: &name, RoleArn: new(n.sim.ARN("iam", "role/assumed")), ResourcesVpcConfig: &types.VpcConfigRequest{SubnetIds: subnets},
	})
	n.sim.Advance(n.sim.Pace)
	n.sim.Pace = pace
	return err
}
