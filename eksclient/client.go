// Package eksclient makes the calls about a cluster, as the role that manages it: it reads
// live state, looks up what a plan needs, and starts steps.
package eksclient

import (
	"context"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/cfn-eks/cfn-eks/awscall"
)

// Client calls EKS and EC2 as one role. It tries each call once, unless given a retry policy.
type Client struct {
	cfg    aws.Config
	caller awscall.Caller
	eks    func() *eks.Client
	ec2    func() *ec2.Client
}

// New returns a client with cfg's own credentials.
func New(cfg aws.Config, sleep awscall.Sleep) *Client {
	cfg = awscall.WithoutRetries(cfg)
	return &Client{
		cfg:    cfg,
		caller: awscall.Caller{Role: awscall.OwnRole, Sleep: sleep},
		eks:    sync.OnceValue(func() *eks.Client { return eks.NewFromConfig(cfg) }),
		ec2:    sync.OnceValue(func() *ec2.Client { return ec2.NewFromConfig(cfg) }),
	}
}

// As returns a client that assumes the role on its first call and keeps the credentials.
func (c *Client) As(role, session string) *Client {
	if role == "" {
		return c
	}
	assume := stscreds.NewAssumeRoleProvider(sts.NewFromConfig(c.cfg), role, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName, o.Duration = session[:min(len(session), 64)], time.Hour
	})
	retrieve := func(ctx context.Context) (creds aws.Credentials, err error) {
		// Tried once: the call that needs the credentials is the one to retry.
		err = awscall.Caller{Role: c.caller.Role}.Do(ctx, "sts:AssumeRole", role, func(ctx context.Context) error {
			creds, err = assume.Retrieve(ctx)
			return err
		})
		return creds, err
	}
	cfg := c.cfg.Copy()
	cfg.Credentials = aws.NewCredentialsCache(aws.CredentialsProviderFunc(retrieve), func(o *aws.CredentialsCacheOptions) {
		o.ExpiryWindow = time.Minute
	})
	assumed := New(cfg, c.caller.Sleep)
	assumed.caller.Role = role
	return assumed
}

// WithRetry returns a client that follows the policy, and no other.
func (c *Client) WithRetry(policy awscall.RetryPolicy) *Client {
	patient := *c
	patient.caller.Policy = policy
	return &patient
}
