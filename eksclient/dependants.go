package eksclient

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/awscall"
)

// Dependant is something that keeps a cluster from being deleted.
type Dependant struct {
	Name     string // with its kind
	Deleting bool
}

// Dependants lists a cluster's node groups, Fargate profiles and capabilities.
func (c *Client) Dependants(ctx context.Context, cluster string) (all []Dependant, err error) {
	groups, err := c.nodegroups(ctx, cluster)
	if err != nil {
		return nil, err
	}
	for _, g := range groups {
		all = append(all, Dependant{"node group " + aws.ToString(g.NodegroupName), g.Status == types.NodegroupStatusDeleting})
	}
	profiles, err := c.profileNames(ctx, cluster)
	if err != nil {
		return nil, err
	}
	for _, name := range profiles {
		profile, err := c.Profile(ctx, cluster, name)
		if err != nil {
			return nil, err
		}
		all = append(all, Dependant{"Fargate profile " + name, profile == nil || profile.Status == types.FargateProfileStatusDeleting})
	}
	in := &eks.ListCapabilitiesInput{ClusterName: &cluster}
	capabilities, err := awscall.List(ctx, c.caller, "eks:ListCapabilities", "cluster "+cluster, c.eks().ListCapabilities, in, &in.NextToken,
		func(out *eks.ListCapabilitiesOutput) ([]types.CapabilitySummary, *string) {
			return out.Capabilities, out.NextToken
		})
	for _, capability := range capabilities {
		all = append(all, Dependant{"capability " + aws.ToString(capability.CapabilityName), capability.Status == types.CapabilityStatusDeleting})
	}
	// An AssumeRoleArn from before this action was needed lacks it, and EKS's own error still names the cause.
	return all, awscall.Ignore(err, awscall.Denied)
}

func (c *Client) nodegroups(ctx context.Context, cluster string) (groups []*types.Nodegroup, err error) {
	in := &eks.ListNodegroupsInput{ClusterName: &cluster}
	names, err := awscall.List(ctx, c.caller, "eks:ListNodegroups", "cluster "+cluster, c.eks().ListNodegroups, in, &in.NextToken,
		func(out *eks.ListNodegroupsOutput) ([]string, *string) { return out.Nodegroups, out.NextToken })
	for _, name := range names {
		out, err := awscall.Call(ctx, c.caller, "eks:DescribeNodegroup", "node group "+name, c.eks().DescribeNodegroup,
			&eks.DescribeNodegroupInput{ClusterName: &cluster, NodegroupName: &name})
		if err == nil {
			groups = append(groups, out.Nodegroup)
		} else if !awscall.Is(err, awscall.Gone) {
			return nil, err
		}
	}
	return groups, err
}

func (c *Client) profileNames(ctx context.Context, cluster string) ([]string, error) {
	in := &eks.ListFargateProfilesInput{ClusterName: &cluster}
	return awscall.List(ctx, c.caller, "eks:ListFargateProfiles", "cluster "+cluster, c.eks().ListFargateProfiles, in, &in.NextToken,
		func(out *eks.ListFargateProfilesOutput) ([]string, *string) {
			return out.FargateProfileNames, out.NextToken
		})
}
