package cfnclient

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/cfn-eks/cfn-eks/awscall"
)

// Stack describes a stack by name or id.
func (c *Client) Stack(ctx context.Context, stack string) (types.Stack, error) {
	out, err := awscall.Call(ctx, c.caller, "cloudformation:DescribeStacks", "stack "+stack, c.cfn().DescribeStacks, &cloudformation.DescribeStacksInput{StackName: &stack})
	if err != nil {
		return types.Stack{}, err
	}
	if len(out.Stacks) == 0 {
		return types.Stack{}, fmt.Errorf("CloudFormation does not list stack %s", stack)
	}
	return out.Stacks[0], nil
}

// Operation is a stack's latest create or update.
type Operation struct {
	Began time.Time
	Moved time.Time // when the stack's status last changed
}

// Operation reads the stack's events, newest first, back to the start of its latest operation.
func (c *Client) Operation(ctx context.Context, stackID string) (op Operation, err error) {
	in := &cloudformation.DescribeStackEventsInput{StackName: &stackID}
	_, err = awscall.List(ctx, c.caller, "cloudformation:DescribeStackEvents", "stack "+stackID, c.cfn().DescribeStackEvents, in, &in.NextToken,
		func(out *cloudformation.DescribeStackEventsOutput) ([]struct{}, *string) {
			for _, e := range out.StackEvents {
				// An event with a detailed status repeats the status in mid-operation.
				if aws.ToString(e.PhysicalResourceId) != stackID || e.DetailedStatus != "" {
					continue
				}
				if op.Moved.IsZero() {
					op.Moved = aws.ToTime(e.Timestamp)
				}
				if e.ResourceStatus == types.ResourceStatusUpdateInProgress || e.ResourceStatus == types.ResourceStatusCreateInProgress {
					op.Began = aws.ToTime(e.Timestamp)
					return nil, nil
				}
			}
			return nil, out.NextToken
		})
	if err == nil && op.Began.IsZero() {
		err = fmt.Errorf("the events of stack %s show no create or update", stackID)
	}
	return op, err
}

// Template is the deployed template, after any transforms.
func (c *Client) Template(ctx context.Context, stack string) ([]byte, error) {
	out, err := awscall.Call(ctx, c.caller, "cloudformation:GetTemplate", "stack "+stack, c.cfn().GetTemplate, &cloudformation.GetTemplateInput{StackName: &stack})
	if err != nil {
		return nil, err
	}
	return []byte(aws.ToString(out.TemplateBody)), nil
}

// Resources lists a stack's resources.
func (c *Client) Resources(ctx context.Context, stack string) ([]types.StackResourceSummary, error) {
	in := &cloudformation.ListStackResourcesInput{StackName: &stack}
	return awscall.List(ctx, c.caller, "cloudformation:ListStackResources", "stack "+stack, c.cfn().ListStackResources, in, &in.NextToken,
		func(out *cloudformation.ListStackResourcesOutput) ([]types.StackResourceSummary, *string) {
			return out.StackResourceSummaries, out.NextToken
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
