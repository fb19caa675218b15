package cfnclient

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/stackview"
)

// Stack describes a stack by name or id.
func (c *Client) Stack(ctx context.Context, stack string) (types.Stack, error) {
	out, err := awscall.Call(ctx, c.caller, "cloudformation:DescribeStacks", "stack "+stack, c.cfn().DescribeStacks,
		&cloudformation.DescribeStacksInput{StackName: &stack})
	if err != nil {
		return types.Stack{}, err
	}
	if len(out.Stacks) == 0 {
		return types.Stack{}, fmt.Errorf("CloudFormation does not list stack %s", stack)
	}
	return out.Stacks[0], nil
}

// Template is the deployed template, after any transforms.
func (c *Client) Template(ctx context.Context, stack string) ([]byte, error) {
	out, err := awscall.Call(ctx, c.caller, "cloudformation:GetTemplate", "stack "+stack, c.cfn().GetTemplate,
		&cloudformation.GetTemplateInput{StackName: &stack})
	if err != nil {
		return nil, err
	}
	return []byte(aws.ToString(out.TemplateBody)), nil
}

// Resources lists a stack's resources.
func (c *Client) Resources(ctx context.Context, stack string) ([]stackview.Resource, error) {
	in := &cloudformation.ListStackResourcesInput{StackName: &stack}
	return awscall.List(ctx, c.caller, "cloudformation:ListStackResources", "stack "+stack, c.cfn().ListStackResources, in, &in.NextToken,
		func(out *cloudformation.ListStackResourcesOutput) (page []stackview.Resource, next *string) {
			for _, r := range out.StackResourceSummaries {
				page = append(page, stackview.Resource{
					LogicalID: aws.ToString(r.LogicalResourceId), PhysicalID: aws.ToString(r.PhysicalResourceId),
					Type: aws.ToString(r.ResourceType), Status: string(r.ResourceStatus),
				})
			}
			return page, out.NextToken
		})
}

// Exports lists the region's exported values.
func (c *Client) Exports(ctx context.Context) ([]types.Export, error) {
	in := &cloudformation.ListExportsInput{}
	return awscall.List(ctx, c.caller, "cloudformation:ListExports", "the region", c.cfn().ListExports, in, &in.NextToken,
		func(out *cloudformation.ListExportsOutput) ([]types.Export, *string) {
			return out.Exports, out.NextToken
		})
}
