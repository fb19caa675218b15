package eksclient

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/diff"
)

// This file has the lookups that check an upgrade.

func (c *Client) nodegroupVersions(ctx context.Context, cluster string) (all []diff.Nodegroup, err error) {
	groups, err := c.nodegroups(ctx, cluster)
	for _, g := range groups {
		if g.Status != types.NodegroupStatusDeleting {
			all = append(all, diff.Nodegroup{Name: aws.ToString(g.NodegroupName), Version: aws.ToString(g.Version), AMIType: string(g.AmiType)})
		}
	}
	return all, err
}

func (c *Client) addons(ctx context.Context, cluster, target string) (all []diff.Addon, err error) {
	in := &eks.ListAddonsInput{ClusterName: &cluster}
	names, err := awscall.List(ctx, c.caller, "eks:ListAddons", "cluster "+cluster, c.eks().ListAddons, in, &in.NextToken,
		func(out *eks.ListAddonsOutput) ([]string, *string) { return out.Addons, out.NextToken })
	for _, name := range names {
		out, err := awscall.Call(ctx, c.caller, "eks:DescribeAddon", "add-on "+name, c.eks().DescribeAddon,
			&eks.DescribeAddonInput{ClusterName: &cluster, AddonName: &name})
		if err != nil {
			return nil, err
		}
		addon := diff.Addon{Name: name, Version: aws.ToString(out.Addon.AddonVersion)}
		addon.Listed, addon.Default = c.addonVersions(ctx, name, target)
		all = append(all, addon)
	}
	return all, err
}

// addonVersions lists an add-on's versions for a Kubernetes version. The list is nil if it cannot be read.
func (c *Client) addonVersions(ctx context.Context, name, target string) (listed []string, byDefault string) {
	in := &eks.DescribeAddonVersionsInput{AddonName: &name, KubernetesVersion: &target}
	infos, err := awscall.List(ctx, c.caller, "eks:DescribeAddonVersions", "add-on "+name, c.eks().DescribeAddonVersions, in, &in.NextToken,
		func(out *eks.DescribeAddonVersionsOutput) ([]types.AddonInfo, *string) {
			return out.Addons, out.NextToken
		})
	if err != nil {
		return nil, ""
	}
	listed = []string{}
	for _, info := range infos {
		for _, v := range info.AddonVersions {
			for _, suits := range v.Compatibilities {
				if aws.ToString(suits.ClusterVersion) != target {
					continue
				}
				if listed = append(listed, aws.ToString(v.AddonVersion)); suits.DefaultVersion {
					byDefault = aws.ToString(v.AddonVersion)
				}
			}
		}
	}
	return listed, byDefault
}

func (c *Client) failingInsights(ctx context.Context, cluster string) (all []diff.Insight, err error) {
	in := &eks.ListInsightsInput{ClusterName: &cluster, Filter: &types.InsightsFilter{
		Categories: []types.Category{types.CategoryUpgradeReadiness}, Statuses: []types.InsightStatusValue{types.InsightStatusValueError},
	}}
	summaries, err := awscall.List(ctx, c.caller, "eks:ListInsights", "cluster "+cluster, c.eks().ListInsights, in, &in.NextToken,
		func(out *eks.ListInsightsOutput) ([]types.InsightSummary, *string) {
			return out.Insights, out.NextToken
		})
	for _, s := range summaries {
		insight := diff.Insight{Name: aws.ToString(s.Name), Version: aws.ToString(s.KubernetesVersion)}
		// It counts even if its recommendation cannot be read.
		if out, err := awscall.Call(ctx, c.caller, "eks:DescribeInsight", "cluster "+cluster, c.eks().DescribeInsight,
			&eks.DescribeInsightInput{ClusterName: &cluster, Id: s.Id}); err == nil {
			insight.Recommendation = aws.ToString(out.Insight.Recommendation)
		}
		all = append(all, insight)
	}
	return all, err
}
