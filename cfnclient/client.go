// Package cfnclient reads stacks and starts the waiter. It cannot assume a role, so these calls
// always run as the function's own: a resource's AssumeRoleArn has no rights on its stack.
package cfnclient

import (
	"context"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/sfn"

	"github.com/cfn-eks/cfn-eks/awscall"
)

// Client calls CloudFormation and Step Functions. It tries each call once, unless given a retry policy.
type Client struct {
	caller awscall.Caller
	cfn    func() *cloudformation.Client
	sfn    func() *sfn.Client
}

// New returns a client with cfg's own credentials.
func New(cfg aws.Config, sleep awscall.Sleep) *Client {
	cfg = awscall.WithoutRetries(cfg)
	return &Client{
		caller: awscall.Caller{Role: awscall.OwnRole, Sleep: sleep},
		cfn:    sync.OnceValue(func() *cloudformation.Client { return cloudformation.NewFromConfig(cfg) }),
		sfn:    sync.OnceValue(func() *sfn.Client { return sfn.NewFromConfig(cfg) }),
	}
}

// WithRetry returns a client that follows the policy, and no other.
func (c *Client) WithRetry(policy awscall.RetryPolicy) *Client {
	patient := *c
	patient.caller.Policy = policy
	return &patient
}

// StartWaiter starts the state machine. A name that has run before starts nothing, and is no error.
func (c *Client) StartWaiter(ctx context.Context, machine, name string, input []byte) error {
	_, err := awscall.Call(ctx, c.caller, "states:StartExecution", machine, c.sfn().StartExecution,
		&sfn.StartExecutionInput{StateMachineArn: &machine, Name: &name, Input: aws.String(string(input))})
	return awscall.Ignore(err, awscall.Exists)
}
