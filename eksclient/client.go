// Package eksclient makes every AWS call: it reads live state, starts steps, and
// classifies each error once.
package eksclient

import (
	"context"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

// Client calls AWS as one role. It tries each call once, unless made Patient.
type Client struct {
	cfg      aws.Config
	role     string
	eks      func() *eks.Client
	ec2      func() *ec2.Client
	cfn      func() *cloudformation.Client
	sfn      func() *sfn.Client
	patience Patience
	sleep    Sleep
}

// Patience is how long to keep trying after each kind of error.
type Patience map[Kind]time.Duration

// Patience with Transient covers Throttled too.
func (p Patience) with(kind Kind) time.Duration {
	if kind == Throttled {
		return max(p[Throttled], p[Transient])
	}
	return p[kind]
}

// Sleep waits, or fails if ctx would end first.
type Sleep func(context.Context, time.Duration) error

// RealSleep is the Sleep of the wall clock.
func RealSleep(ctx context.Context, d time.Duration) error {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < d {
		return context.DeadlineExceeded
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// New returns a client with cfg's own credentials.
func New(cfg aws.Config, sleep Sleep) *Client {
	// A write that the SDK repeated unseen could be accepted twice.
	cfg.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
	cfg.RetryMaxAttempts = 0
	return &Client{
		cfg:   cfg,
		role:  "the caller's own role",
		sleep: sleep,
		eks:   sync.OnceValue(func() *eks.Client { return eks.NewFromConfig(cfg) }),
		ec2:   sync.OnceValue(func() *ec2.Client { return ec2.NewFromConfig(cfg) }),
		cfn:   sync.OnceValue(func() *cloudformation.Client { return cloudformation.NewFromConfig(cfg) }),
		sfn:   sync.OnceValue(func() *sfn.Client { return sfn.NewFromConfig(cfg) }),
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
	cfg := c.cfg.Copy()
	cfg.Credentials = aws.NewCredentialsCache(aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		creds, err := assume.Retrieve(ctx)
		return creds, classify(err, "sts:AssumeRole", role, c.role)
	}), func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = time.Minute })
	assumed := New(cfg, c.sleep)
	assumed.role = role
	return assumed
}

// Patient returns a client that tries again after the given kinds of error.
func (c *Client) Patient(p Patience) *Client {
	patient := *c
	patient.patience = p
	return &patient
}

// callTimeout leaves time to answer when an endpoint cannot be reached, as from a closed VPC.
const callTimeout = 15 * time.Second

func (c *Client) retry(ctx context.Context, attempt func() error) error {
	var waited time.Duration
	for pause := 200 * time.Millisecond; ; pause = min(2*pause, 5*time.Second) {
		err := attempt()
		if err == nil || waited >= c.patience.with(KindOf(err)) || c.sleep(ctx, pause) != nil {
			return err
		}
		waited += pause
	}
}

// call makes one SDK call. action is its IAM name.
func call[In, Out, Options any](ctx context.Context, c *Client, action, subject string,
	op func(context.Context, *In, ...func(*Options)) (*Out, error), in *In,
) (out *Out, err error) {
	err = c.retry(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		out, err = op(ctx, in)
		return classify(err, action, subject, c.role)
	})
	return out, err
}

// list makes a paged call. token points into in; page returns the items and the next token.
func list[In, Out, Options, Item any](ctx context.Context, c *Client, action, subject string,
	op func(context.Context, *In, ...func(*Options)) (*Out, error), in *In, token **string, page func(*Out) ([]Item, *string),
) (all []Item, err error) {
	for {
		out, err := call(ctx, c, action, subject, op, in)
		if err != nil {
			return nil, err
		}
		items, next := page(out)
		all = append(all, items...)
		*token = next
		if aws.ToString(next) == "" {
			return all, nil
		}
	}
}
