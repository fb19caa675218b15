// Package awscall makes one AWS call: it times it out, classifies its error and retries it by a named policy.
package awscall

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// Caller is who makes calls, and how patiently.
type Caller struct {
	Role   string // for errors
	Policy RetryPolicy
	Sleep  Sleep
}

// OwnRole names the role of a configuration's own credentials.
const OwnRole = "the caller's own role"

// WithoutRetries turns the SDK's retries off: a write that it repeated unseen could be accepted twice.
func WithoutRetries(cfg aws.Config) aws.Config {
	cfg.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
	cfg.RetryMaxAttempts = 0
	return cfg
}

// callTimeout leaves time to answer when an endpoint cannot be reached, as from a closed VPC.
const callTimeout = 15 * time.Second

// Do runs a function that makes one call. action is its IAM name.
func (c Caller) Do(ctx context.Context, action, subject string, call func(context.Context) error) error {
	return c.Retry(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		return classify(call(ctx), action, subject, c.Role)
	})
}

// Call makes one SDK call.
func Call[In, Out, Options any](ctx context.Context, c Caller, action, subject string,
	op func(context.Context, *In, ...func(*Options)) (*Out, error), in *In,
) (out *Out, err error) {
	err = c.Do(ctx, action, subject, func(ctx context.Context) error {
		out, err = op(ctx, in)
		return err
	})
	return out, err
}

// List makes a paged call. token points into in; page returns the items and the next token.
func List[In, Out, Options, Item any](ctx context.Context, c Caller, action, subject string,
	op func(context.Context, *In, ...func(*Options)) (*Out, error), in *In, token **string, page func(*Out) ([]Item, *string),
) (all []Item, err error) {
	for {
		out, err := Call(ctx, c, action, subject, op, in)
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
