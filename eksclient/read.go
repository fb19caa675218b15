package eksclient

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/awscall"
)

// Cluster describes a cluster. It returns nil if there is none.
func (c *Client) Cluster(ctx context.Context, name string) (*types.Cluster, error) {
	out, err := awscall.Call(ctx, c.caller, "eks:DescribeCluster", "cluster "+name, c.eks().DescribeCluster,
		&eks.DescribeClusterInput{Name: &name})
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
