package handler

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/eksclient"
)

// clusterDeletion serves the Delete of a cluster. It goes by the physical id alone.
type clusterDeletion struct {
	request
	makesNothing
}

func (d clusterDeletion) Decide(ctx context.Context, s State) (Result, error) {
	if d.hasPlaceholderID(d.props.Name()) {
		d.log.Info("nothing to delete", "id", d.PhysicalID)
		return d.decided(s), nil
	}
	place, unplaced := d.locate(ctx, s)
	if unplaced == nil {
		s = d.placed(s, place)
		s.Name = d.PhysicalID
		return d.decided(s), nil
	}
	// A request that needs no write needs no stack.
	live, err := d.deciding(s).ClusterUnlessGone(ctx, d.PhysicalID)
	if err == nil && (live == nil || d.owner.Foreign(live.Tags)) {
		return d.decided(s), nil
	}
	return Result{}, beforeAnyWrite(withoutStack(unplaced))
}

func (d clusterDeletion) Poll(ctx context.Context, s State) (outcome, error) {
	if s.Name == "" {
		return done("", nil), nil
	}
	// Believing one stale "not found" would leave the cluster running unowned.
	live, err := d.eks.ClusterUnlessGone(ctx, s.Name)
	switch {
	case err != nil:
		return retryOrFail(err)
	case live == nil:
		return done("", nil), nil
	case d.owner.Foreign(live.Tags):
		d.log.Warn("the cluster belongs to another resource and was left alone", "cluster", s.Name, "owner", live.Tags[diff.OwnerTag])
		return done("", nil), nil
	case live.Status != types.ClusterStatusDeleting:
		if _, err := d.start(ctx, d.eks, eksclient.TargetOf(live, d.owner), diff.NewStep(diff.DeleteCluster, "")); err != nil {
			return d.explain(ctx, live, err)
		}
	}
	return waiting("cluster %s is still being deleted", s.Name), nil
}

// explain finds out what a failed DeleteCluster means.
func (d clusterDeletion) explain(ctx context.Context, live *types.Cluster, err error) (outcome, error) {
	switch {
	case awscall.Is(err, awscall.Gone):
		return done("", nil), nil
	case awscall.Is(err, awscall.Rejected) && aws.ToBool(live.DeletionProtection):
		return outcome{}, fmt.Errorf("%w. To delete it, turn deletionProtection off first", err)
	case !awscall.Is(err, awscall.InUse):
		return retryOrFail(err)
	}
	blockers, unreadable := d.eks.Blockers(ctx, *live.Name)
	switch {
	case awscall.Retryable(unreadable) || awscall.Is(unreadable, awscall.Gone):
		return heldUpBy(unreadable), nil
	case unreadable != nil:
		return outcome{}, fmt.Errorf("%w; listing what holds it: %w", err, unreadable)
	case len(blockers) > 0:
		return outcome{}, fmt.Errorf("cluster %s cannot be deleted while it has %s: delete them first", *live.Name, listed(blockers))
	}
	return heldUpBy(err), nil
}
