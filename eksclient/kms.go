package eksclient

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kms"

	"github.com/cfn-eks/cfn-eks/awscall"
)

// KeyCreated is when a KMS key was created. The key is given by ARN, id or alias.
func (c *Client) KeyCreated(ctx context.Context, key string) (time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	caller := c.caller
	caller.Policy = caller.Policy.LookingUp(lookupTime)
	out, err := awscall.Call(ctx, caller, "kms:DescribeKey", "the key", kms.NewFromConfig(c.cfg).DescribeKey,
		&kms.DescribeKeyInput{KeyId: &key})
	if err != nil || out.KeyMetadata == nil {
		return time.Time{}, err
	}
	return aws.ToTime(out.KeyMetadata.CreationDate), nil
}
