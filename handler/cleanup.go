package handler

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/eksclient"
)

// A remover deletes what a failed request made. It is waiting if that needs another poll.
type remover func(context.Context, *eksclient.Client) (outcome, error)

// removeUnreported follows the failure of a request, and removes what it made that CloudFormation will never hear of.
func (r request) removeUnreported(ctx context.Context, s State, cause error, remove remover) (outcome, error) {
	moved, cancelled := errors.AsType[stackMovedOnError](cause)
	deleteFollows := r.RequestType == typeCreate && r.PhysicalID == s.Name && !cancelled
	if !s.Creates || deleteFollows || moved.Answered {
		return outcome{}, cause
	}
	out, err := recoverPanic(r.log, func() (outcome, error) { return remove(ctx, r.eks.WithRetry(awscall.CleaningUp)) })
	if awscall.Retryable(err) || awscall.Is(err, awscall.InUse) {
		out, err = heldUpBy(err), nil
	}
	obstacle := out.waiting
	switch {
	case err != nil:
		obstacle = err.Error()
	case obstacle == "":
		return outcome{}, cause
	case !s.lateAt(r.now()):
		return waiting("removing %s: %s", s.Name, obstacle), nil
	}
	// First, so that it survives when the reason is cut to size.
	return outcome{}, fmt.Errorf("%s %s is left running outside the stack (%s): delete it unless the rollback does. The request failed: %w",
		r.kind, s.Name, obstacle, cause)
}

// CleanUp deletes a cluster that the request made, unless it may be in use.
func (c cluster) CleanUp(ctx context.Context, s State, cause error) (outcome, error) {
	return c.removeUnreported(ctx, s, cause, func(ctx context.Context, client *eksclient.Client) (outcome, error) {
		made, err := client.ClusterUnlessGone(ctx, s.Name)
		if made == nil || made.Status == types.ClusterStatusDeleting || !c.owner.Made(made.Tags) {
			return outcome{}, err
		}
		// A cluster that has been ACTIVE may be in use, and this may be a late second waiter.
		neverActive := made.Status == types.ClusterStatusCreating || made.Status == types.ClusterStatusFailed
		switch {
		case neverActive:
		case c.RequestType == typeUpdate && c.PhysicalID == s.Name:
			return outcome{}, nil // made again under its own name, so the stack knows it
		case !c.undoesCreation(ctx, aws.ToTime(made.CreatedAt)):
			return outcome{}, fmt.Errorf("it is %s", made.Status)
		}
		_, err = c.start(ctx, client, eksclient.TargetOf(made, c.owner), diff.NewStep(diff.DeleteCluster, s.Name))
		return outcome{}, awscall.Ignore(err, awscall.Gone)
	})
}

// CleanUp deletes a profile that the request made. Left behind, it would block the deletion of its cluster.
func (p profile) CleanUp(ctx context.Context, s State, cause error) (outcome, error) {
	return p.removeUnreported(ctx, s, cause, func(ctx context.Context, client *eksclient.Client) (outcome, error) {
		made, err := client.Profile(ctx, p.props.ClusterName(), s.Name)
		if made == nil || made.Status == types.FargateProfileStatusDeleting || !p.made(s, made) {
			return outcome{}, err
		}
		stackKnowsIt := p.RequestType == typeUpdate && p.PhysicalID == s.Name
		switch {
		case stackKnowsIt:
			return outcome{}, nil
		case made.Status == types.FargateProfileStatusCreating:
			return waiting("profile %s is still CREATING", s.Name), nil
		}
		_, err = p.start(ctx, client, p.profileTarget(s.Name), diff.NewStep(diff.DeleteProfile, ""))
		return outcome{}, err
	})
}

// makesNothing is the CleanUp of a resource that never has anything to remove.
type makesNothing struct{}

func (makesNothing) CleanUp(_ context.Context, _ State, cause error) (outcome, error) {
	return outcome{}, cause
}
