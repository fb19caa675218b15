// Package trial tries the provider on a real account, asks AWS what is unconfirmed, and removes what it made.
package trial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/cfn-eks/cfn-eks/awscall"
)

// Target is where a trial runs, and by which clock.
type Target struct {
	Config          aws.Config
	Account, Bucket string
	HTTP            aws.HTTPClient // for answers to CloudFormation
	Now             func() time.Time
	Sleep           awscall.Sleep
	Out             io.Writer
}

// account is a target whose credentials and bucket have been checked.
type account struct {
	Target
	cfn *cloudformation.Client
	eks *eks.Client
	sqs *sqs.Client
	s3  *s3.Client
}

// connect only reads.
func connect(ctx context.Context, t Target) (*account, error) {
	if t.Account == "" || t.Bucket == "" {
		return nil, errors.New("give ACCOUNT=<the account's id> and BUCKET=<an S3 bucket of that account, in the region>")
	}
	if t.Config.Region == "" {
		return nil, errors.New("no region is set: set AWS_REGION")
	}
	who, err := sts.NewFromConfig(t.Config).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return nil, fmt.Errorf("checking the credentials: %w", err)
	}
	if have := aws.ToString(who.Account); have != t.Account {
		return nil, fmt.Errorf("the credentials belong to account %s, not %s; nothing was changed", have, t.Account)
	}
	once := awscall.WithoutRetries(t.Config)
	a := &account{t, cloudformation.NewFromConfig(once), eks.NewFromConfig(once), sqs.NewFromConfig(once), s3.NewFromConfig(t.Config)}
	// Listing is what the removal of the uploads will need. It fails for a bucket in another region.
	if _, err := a.uploads(ctx, prefix); err != nil {
		return nil, fmt.Errorf("bucket %s must be account %s's, in %s: %w", t.Bucket, t.Account, t.Config.Region, err)
	}
	return a, nil
}

// patience outlasts a dropped connection.
var patience = awscall.RetryPolicy{awscall.Transient: 10 * time.Minute}

func call[In, Out, Options any](ctx context.Context, a *account, subject string,
	op func(context.Context, *In, ...func(*Options)) (*Out, error), in *In,
) (*Out, error) {
	return awscall.Call(ctx, a.caller(), actionOf(in), subject, op, in)
}

func (a *account) caller() awscall.Caller {
	return awscall.Caller{Role: awscall.OwnRole, Policy: patience, Sleep: a.Sleep}
}

var inputType = regexp.MustCompile(`^\*(\w+)\.(\w+)Input$`)

// actionOf makes eks:DescribeCluster of an *eks.DescribeClusterInput.
func actionOf(in any) string { return inputType.ReplaceAllString(fmt.Sprintf("%T", in), "$1:$2") }

const (
	pollInterval = 3 * time.Second
	longestWait  = 3 * time.Hour
)

// until polls until done says so, or fails.
func (a *account) until(ctx context.Context, what string, done func() (bool, error)) error {
	for limit := a.Now().Add(longestWait); a.Now().Before(limit); {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if err := a.Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
	return fmt.Errorf("waiting for %s: it has taken over %v", what, longestWait)
}

func (a *account) say(format string, args ...any) { fmt.Fprintf(a.Out, format+"\n", args...) }

func (a *account) put(ctx context.Context, url string, body io.Reader) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, url, body)
	if err != nil {
		return 0, errors.New("the ResponseURL is malformed")
	}
	response, err := a.HTTP.Do(request)
	if err != nil { // its text has the URL, which is a credential
		return 0, &awscall.Error{Kind: awscall.Transient, Message: "the answer did not reach CloudFormation"}
	}
	return response.StatusCode, response.Body.Close()
}
