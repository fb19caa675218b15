package eksclient

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/diff"
)

const httpsPort = 443

// Asked for by id, one missing resource fails the whole call. A filter just leaves it out.
func filter(name string, values ...string) []types.Filter {
	return []types.Filter{{Name: &name, Values: values}}
}

func (c *Client) subnets(ctx context.Context, ids []string) (map[string]diff.Subnet, error) {
	in := &ec2.DescribeSubnetsInput{Filters: filter("subnet-id", ids...)}
	all, err := awscall.List(ctx, c.caller, "ec2:DescribeSubnets", "the subnets", c.ec2().DescribeSubnets, in, &in.NextToken,
		func(out *ec2.DescribeSubnetsOutput) ([]types.Subnet, *string) { return out.Subnets, out.NextToken })
	found := map[string]diff.Subnet{}
	for _, s := range all {
		// One account looks up both sides, so zone names compare as zone ids would.
		found[aws.ToString(s.SubnetId)] = diff.Subnet{VPC: aws.ToString(s.VpcId), Zone: aws.ToString(s.AvailabilityZone)}
	}
	return found, err
}

func (c *Client) groups(ctx context.Context, ids []string) (map[string]string, error) {
	in := &ec2.DescribeSecurityGroupsInput{Filters: filter("group-id", ids...)}
	all, err := awscall.List(ctx, c.caller, "ec2:DescribeSecurityGroups", "the security groups", c.ec2().DescribeSecurityGroups, in,
		&in.NextToken,
		func(out *ec2.DescribeSecurityGroupsOutput) ([]types.SecurityGroup, *string) {
			return out.SecurityGroups, out.NextToken
		})
	found := map[string]string{}
	for _, g := range all {
		found[aws.ToString(g.GroupId)] = aws.ToString(g.VpcId)
	}
	return found, err
}

func (c *Client) vpcRanges(ctx context.Context, id string) (ranges []string, err error) {
	in := &ec2.DescribeVpcsInput{Filters: filter("vpc-id", id)}
	all, err := awscall.List(ctx, c.caller, "ec2:DescribeVpcs", "the VPC", c.ec2().DescribeVpcs, in, &in.NextToken,
		func(out *ec2.DescribeVpcsOutput) ([]types.Vpc, *string) { return out.Vpcs, out.NextToken })
	for _, vpc := range all {
		for _, block := range vpc.CidrBlockAssociationSet {
			// A range that was removed stays listed for a while.
			if block.CidrBlockState != nil && block.CidrBlockState.State == types.VpcCidrBlockStateCodeAssociated {
				ranges = append(ranges, aws.ToString(block.CidrBlock))
			}
		}
	}
	return ranges, err
}

// Ingress lists the tcp/443 rules for CIDRs on the target's security group.
func (c *Client) Ingress(ctx context.Context, t Target) (rules []diff.IngressRule, err error) {
	in := &ec2.DescribeSecurityGroupRulesInput{Filters: filter("group-id", t.SecurityGroup)}
	all, err := awscall.List(ctx, c.caller, "ec2:DescribeSecurityGroupRules", t.SecurityGroup, c.ec2().DescribeSecurityGroupRules, in,
		&in.NextToken,
		func(out *ec2.DescribeSecurityGroupRulesOutput) ([]types.SecurityGroupRule, *string) {
			return out.SecurityGroupRules, out.NextToken
		})
	for _, r := range all {
		cidr := aws.ToString(r.CidrIpv4) + aws.ToString(r.CidrIpv6)
		https := aws.ToString(r.IpProtocol) == "tcp" && aws.ToInt32(r.FromPort) == httpsPort && aws.ToInt32(r.ToPort) == httpsPort
		if aws.ToBool(r.IsEgress) || cidr == "" || !https {
			continue
		}
		ours := slices.ContainsFunc(r.Tags, func(tag types.Tag) bool {
			return aws.ToString(tag.Key) == diff.OwnerTag && aws.ToString(tag.Value) == t.Owner.Resource
		})
		rules = append(rules, diff.IngressRule{ID: aws.ToString(r.SecurityGroupRuleId), CIDR: cidr, Ours: ours})
	}
	slices.SortFunc(rules, func(a, b diff.IngressRule) int { return strings.Compare(a.CIDR, b.CIDR) })
	return rules, err
}

func (c *Client) authorize(ctx context.Context, t Target, cidr string) error {
	description := aws.String("PrivateAccessCidrs")
	permission := types.IpPermission{IpProtocol: aws.String("tcp"), FromPort: aws.Int32(httpsPort), ToPort: aws.Int32(httpsPort)}
	if strings.Contains(cidr, ":") {
		permission.Ipv6Ranges = []types.Ipv6Range{{CidrIpv6: &cidr, Description: description}}
	} else {
		permission.IpRanges = []types.IpRange{{CidrIp: &cidr, Description: description}}
	}
	_, err := awscall.Call(ctx, c.caller, "ec2:AuthorizeSecurityGroupIngress", t.SecurityGroup, c.ec2().AuthorizeSecurityGroupIngress,
		&ec2.AuthorizeSecurityGroupIngressInput{
			GroupId:       &t.SecurityGroup,
			IpPermissions: []types.IpPermission{permission},
			TagSpecifications: []types.TagSpecification{{
				ResourceType: types.ResourceTypeSecurityGroupRule,
				Tags:         []types.Tag{{Key: aws.String(diff.OwnerTag), Value: &t.Owner.Resource}},
			}},
		})
	return err
}

func (c *Client) revoke(ctx context.Context, t Target, ruleID string) error {
	_, err := awscall.Call(ctx, c.caller, "ec2:RevokeSecurityGroupIngress", t.SecurityGroup, c.ec2().RevokeSecurityGroupIngress,
		&ec2.RevokeSecurityGroupIngressInput{GroupId: &t.SecurityGroup, SecurityGroupRuleIds: []string{ruleID}})
	return err
}
