package eksclient

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/diff"
)

// Target is what a step works on, and for whom.
type Target struct {
	Cluster, Profile string
	ARN              string // for tags
	SecurityGroup    string // for ingress rules
	Owner            Owner
}

// TargetOf is the target for the steps on a cluster.
func TargetOf(c *types.Cluster, owner Owner) Target {
	t := Target{Cluster: aws.ToString(c.Name), ARN: aws.ToString(c.Arn), Owner: owner}
	if c.ResourcesVpcConfig != nil {
		t.SecurityGroup = aws.ToString(c.ResourcesVpcConfig.ClusterSecurityGroupId)
	}
	return t
}

// Start makes a step's call. It returns the update's id if EKS gave one.
func (c *Client) Start(ctx context.Context, t Target, step diff.Step) (string, error) {
	id, err := c.start(ctx, t, step)
	// A policy that asks for the owner tag denies a write to a cluster that is gone (eks-hybrid#450).
	if awscall.Is(err, awscall.Denied) && t.Profile == "" && step.ID.Type != diff.CreateCluster {
		if cluster, unreadable := c.ClusterUnlessGone(ctx, t.Cluster); cluster == nil && unreadable == nil {
			return "", &awscall.Error{Kind: awscall.Gone, Message: "cluster " + t.Cluster + " is gone"}
		}
	}
	return id, err
}

func (c *Client) start(ctx context.Context, t Target, step diff.Step) (updateID string, err error) {
	token := aws.String(t.Owner.Token(step.ID))
	api, subject := c.eks(), "cluster "+t.Cluster
	if t.Profile != "" {
		subject = "profile " + t.Profile
	}

	owned := map[string]string{diff.OwnerTag: t.Owner.String()}
	var update *types.Update
	switch step.ID.Type {
	case diff.AddIngress:
		err = awscall.Ignore(c.authorize(ctx, t, step.ID.To), awscall.Exists)
	case diff.RevokeIngress:
		err = awscall.Ignore(c.revoke(ctx, t, step.RuleID), awscall.Gone)
	case diff.Tag:
		_, err = send(ctx, c, step, subject, api.TagResource, &eks.TagResourceInput{ResourceArn: &t.ARN})
	case diff.Untag:
		_, err = send(ctx, c, step, subject, api.UntagResource, &eks.UntagResourceInput{ResourceArn: &t.ARN, TagKeys: step.TagKeys()})
	case diff.CreateCluster:
		in := &eks.CreateClusterInput{Name: &t.Cluster, ClientRequestToken: token, Tags: owned}
		_, err = send(ctx, c, step, subject, api.CreateCluster, in)
	case diff.DeleteCluster:
		_, err = send(ctx, c, step, subject, api.DeleteCluster, &eks.DeleteClusterInput{Name: &t.Cluster})
	case diff.CreateProfile:
		in := &eks.CreateFargateProfileInput{FargateProfileName: &t.Profile, ClientRequestToken: token, Tags: owned}
		_, err = send(ctx, c, step, subject, api.CreateFargateProfile, in)
	case diff.DeleteProfile:
		_, err = send(ctx, c, step, subject, api.DeleteFargateProfile,
			&eks.DeleteFargateProfileInput{ClusterName: &t.Cluster, FargateProfileName: &t.Profile})
	case diff.Upgrade, diff.Downgrade:
		var out *eks.UpdateClusterVersionOutput
		in := &eks.UpdateClusterVersionInput{Name: &t.Cluster, ClientRequestToken: token, Force: step.Force}
		if out, err = send(ctx, c, step, subject, api.UpdateClusterVersion, in); err == nil {
			update = out.Update
		}
	case diff.Encryption:
		var out *eks.AssociateEncryptionConfigOutput
		if out, err = send(ctx, c, step, subject, api.AssociateEncryptionConfig,
			&eks.AssociateEncryptionConfigInput{ClusterName: &t.Cluster, ClientRequestToken: token}); err == nil {
			update = out.Update
		}
	default:
		var out *eks.UpdateClusterConfigOutput
		if out, err = send(ctx, c, step, subject, api.UpdateClusterConfig,
			&eks.UpdateClusterConfigInput{Name: &t.Cluster, ClientRequestToken: token}); err == nil {
			update = out.Update
		}
	}
	if update != nil {
		return aws.ToString(update.Id), nil
	}
	if len(step.Changes) > 0 {
		err = awscall.MarkStaleHop(err, step.Changes[0].Before)
	}
	return "", err
}

// send adds the step's own fields to in and makes the call.
func send[In, Out any](ctx context.Context, c *Client, step diff.Step, subject string,
	op func(context.Context, *In, ...func(*eks.Options)) (*Out, error), in *In,
) (*Out, error) {
	if err := step.Fill(in); err != nil {
		return nil, err
	}
	return awscall.Call(ctx, c.caller, "eks:"+step.Call(), subject, op, in)
}
