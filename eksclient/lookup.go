package eksclient

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/diff"
)

// lookupTime bounds each lookup: without its answer, the check is left to EKS.
const lookupTime = 15 * time.Second

// Look makes one lookup and stores its answer, or its failure, in in.
func (c *Client) Look(ctx context.Context, in *diff.Input, t Target, need diff.Lookup) {
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	c = c.WithRetry(c.caller.Policy.LookingUp(lookupTime))
	facts := &in.Facts
	var err error
	switch need {
	case diff.Subnets:
		facts.Subnets, err = retryUntilFound(ctx, c, in.SubnetIDs(), c.subnets)
	case diff.SecurityGroups:
		facts.Groups, err = retryUntilFound(ctx, c, in.New.Groups(), c.groups)
	case diff.VPCRanges:
		facts.VPCRanges, err = c.vpcRanges(ctx, in.Live.VPC)
	case diff.Versions:
		facts.Versions, err = c.versions(ctx)
	case diff.Nodegroups:
		facts.Nodegroups, err = c.nodegroupVersions(ctx, t.Cluster)
	case diff.Addons:
		facts.Addons, err = c.addons(ctx, t.Cluster, in.New.Version())
	case diff.Insights:
		facts.Insights, err = c.failingInsights(ctx, t.Cluster)
	case diff.FargateProfiles:
		facts.FargateProfiles, err = c.profileNames(ctx, t.Cluster)
	case diff.IngressRules:
		in.Live.Ingress, err = c.Ingress(ctx, t)
	case diff.NameInUse:
		facts.NameInUse, err = c.nameInUse(ctx, in.New, t.Owner)
	}
	facts.Tried[need] = ""
	if err != nil {
		facts.Tried[need] = err.Error()
	}
}

// retryUntilFound asks again for a while if EC2 lacks an id: a new resource can be missing briefly.
func retryUntilFound[T any](ctx context.Context, c *Client, ids []string,
	find func(context.Context, []string) (map[string]T, error),
) (found map[string]T, err error) {
	_ = c.caller.Retry(ctx, func() error {
		missing := func(id string) bool { _, ok := found[id]; return !ok }
		if found, err = find(ctx, ids); err == nil && slices.ContainsFunc(ids, missing) {
			return &awscall.Error{Kind: awscall.Stale}
		}
		return nil
	})
	return found, err
}

func (c *Client) versions(ctx context.Context) (map[string]types.ClusterVersionInformation, error) {
	in := &eks.DescribeClusterVersionsInput{IncludeAll: aws.Bool(true)} // or those in extended support may be missing
	all, err := awscall.List(ctx, c.caller, "eks:DescribeClusterVersions", "the region", c.eks().DescribeClusterVersions, in, &in.NextToken,
		func(out *eks.DescribeClusterVersionsOutput) ([]types.ClusterVersionInformation, *string) {
			return out.ClusterVersions, out.NextToken
		})
	if err == nil && len(all) == 0 {
		err = &awscall.Error{Action: "eks:DescribeClusterVersions", Subject: "the region", Message: "the list is empty"}
	}
	byVersion := map[string]types.ClusterVersionInformation{}
	for _, v := range all {
		byVersion[aws.ToString(v.ClusterVersion)] = v
	}
	return byVersion, err
}

// nameInUse reads what has the declared name, unless this very request made it.
func (c *Client) nameInUse(ctx context.Context, p diff.Props, owner Owner) (*diff.Live, error) {
	if p.ClusterName() != "" {
		profile, err := c.Profile(ctx, p.ClusterName(), p.Name())
		if profile == nil || profile.Status == types.FargateProfileStatusDeleting || owner.Made(profile.Tags) {
			return nil, err
		}
		return diff.LiveProfile(profile), nil
	}
	cluster, err := c.Cluster(ctx, p.Name())
	if cluster == nil || owner.Made(cluster.Tags) {
		return nil, err
	}
	return diff.LiveCluster(cluster), nil
}
