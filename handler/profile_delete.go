package handler

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/eksclient"
)

// profileDeletion serves the Delete of a Fargate profile.
type profileDeletion struct {
	request
	makesNothing
}

func (d profileDeletion) Decide(ctx context.Context, s State) (Result, error) {
	if d.hasPlaceholderID(d.props.Name()) || !diff.ValidName(d.props.ClusterName()) {
		d.log.Info("nothing to delete", "id", d.PhysicalID)
		return d.decided(s), nil
	}
	live, err := d.deciding(s).Profile(ctx, d.props.ClusterName(), d.PhysicalID)
	if err != nil {
		return Result{}, err
	}
	// Unlike a cluster, a profile may lack the tag behind either entry: 0.1.0 gave it none.
	if live != nil && live.Tags[diff.OwnerTag] != "" && d.owner.Foreign(live.Tags) {
		d.log.Warn("nothing is deleted", "because", "profile "+d.PhysicalID+" belongs to another resource")
		return d.decided(s), nil
	}
	s.Name = d.PhysicalID
	// Polls take DELETE_FAILED as the outcome, so this request's own try comes first.
	return d.decided(s), d.ask(ctx, d.deciding(s), s.Name)
}

// ask asks for the deletion, and leaves trouble that may pass to the next poll.
func (d profileDeletion) ask(ctx context.Context, client *eksclient.Client, name string) error {
	_, err := d.start(ctx, client, d.profileTarget(name), diff.NewStep(diff.DeleteProfile, ""))
	if awscall.Retryable(err) {
		return nil
	}
	return awscall.Ignore(err, awscall.Gone, awscall.InUse)
}

func (d profileDeletion) Poll(ctx context.Context, s State) (outcome, error) {
	if s.Name == "" {
		return done("", nil), nil
	}
	live, err := d.eks.Profile(ctx, d.props.ClusterName(), s.Name)
	switch {
	case err != nil:
		return retryOrFail(err)
	case live == nil:
		return done("", nil), nil
	case live.Status == types.FargateProfileStatusDeleteFailed:
		return outcome{}, profileFailure(live)
	case live.Status != types.FargateProfileStatusDeleting:
		err = d.ask(ctx, d.eks, s.Name)
	}
	return waiting("profile %s is still being deleted", s.Name), err
}
