package eksclient

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/awscall"
)

// Cluster describes a cluster. It returns nil if there is none.
func (c *Client) Cluster(ctx context.Context, name string) (*types.Cluster, error) {
	out, err := awscall.Call(ctx, c.caller, "eks:DescribeCluster", "cluster "+name, c.eks().DescribeCluster, &eks.DescribeClusterInput{Name: &name})
	if err != nil {
		return nil, awscall.Ignore(err, awscall.Gone)
	}
	return out.Cluster, nil
}

// ClusterUnlessGone is Cluster for when "not found" has consequences, and so takes two reads.
func (c *Client) ClusterUnlessGone(ctx context.Context, name string) (*types.Cluster, error) {
	return awscall.ReadTwice(ctx, c.caller.Sleep, awscall.SecondLook,
		func() (*types.Cluster, error) { return c.Cluster(ctx, name) },
		func(cluster *types.Cluster) bool { return cluster == nil })
}

// Profile describes a Fargate profile. It returns nil if the profile or its cluster is gone.
func (c *Client) Profile(ctx context.Context, cluster, name string) (*types.FargateProfile, error) {
	out, err := awscall.Call(ctx, c.caller, "eks:DescribeFargateProfile", "profile "+name, c.eks().DescribeFargateProfile,
		&eks.DescribeFargateProfileInput{ClusterName: &cluster, FargateProfileName: &name})
	if err != nil {
		return nil, awscall.Ignore(err, awscall.Gone)
	}
	return out.FargateProfile, nil
}

// ClusterNames lists the region's clusters.
func (c *Client) ClusterNames(ctx context.Context) ([]string, error) {
	in := &eks.ListClustersInput{}
	return awscall.List(ctx, c.caller, "eks:ListClusters", "the region", c.eks().ListClusters, in, &in.NextToken,
		func(out *eks.ListClustersOutput) ([]string, *string) { return out.Clusters, out.NextToken })
}

func (c *Client) nodegroups(ctx context.Context, cluster string) ([]string, error) {
	in := &eks.ListNodegroupsInput{ClusterName: &cluster}
	return awscall.List(ctx, c.caller, "eks:ListNodegroups", "cluster "+cluster, c.eks().ListNodegroups, in, &in.NextToken,
		func(out *eks.ListNodegroupsOutput) ([]string, *string) { return out.Nodegroups, out.NextToken })
}

// Blockers names the node groups and profiles that keep a cluster from being deleted
// and are not going away by themselves.
func (c *Client) Blockers(ctx context.Context, cluster string) (blockers []string, err error) {
	groups, err := c.nodegroups(ctx, cluster)
	if err != nil {
		return nil, err
	}
	for _, name := range groups {
		out, err := awscall.Call(ctx, c.caller, "eks:DescribeNodegroup", "node group "+name, c.eks().DescribeNodegroup,
			&eks.DescribeNodegroupInput{ClusterName: &cluster, NodegroupName: &name})
		if awscall.Ignore(err, awscall.Gone) != nil {
			return nil, err
		}
		if err == nil && out.Nodegroup.Status != types.NodegroupStatusDeleting {
			blockers = append(blockers, "node group "+name)
		}
	}
	in := &eks.ListFargateProfilesInput{ClusterName: &cluster}
	profiles, err := awscall.List(ctx, c.caller, "eks:ListFargateProfiles", "cluster "+cluster, c.eks().ListFargateProfiles, in, &in.NextToken,
		func(out *eks.ListFargateProfilesOutput) ([]string, *string) {
			return out.FargateProfileNames, out.NextToken
		})
	if err != nil {
		return nil, err
	}
	for _, name := range profiles {
		profile, err := c.Profile(ctx, cluster, name)
		if err != nil {
			return nil, err
		}
		if profile != nil && profile.Status != types.FargateProfileStatusDeleting {
			blockers = append(blockers, "Fargate profile "+name)
		}
	}
	slices.Sort(blockers)
	return blockers, nil
}
