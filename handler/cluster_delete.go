package handler

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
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
	place, err := d.locate(ctx, s)
	live, unreadable := d.deciding(s).ClusterUnlessGone(ctx, d.PhysicalID)
	switch {
	case unreadable != nil:
		return Result{}, unreadable
	case live == nil || d.leavesAlone(live):
		return d.decided(s), nil // what needs no write needs no stack
	}
	allowed := live.Status == types.ClusterStatusDeleting
	if err == nil && !allowed {
		allowed, err = d.mayDelete(ctx, place, aws.ToTime(live.CreatedAt))
	}
	switch {
	case allowed:
		s = d.placed(s, place)
		s.Name = d.PhysicalID
		return d.decided(s), nil
	case err != nil:
		return Result{}, withoutStack(err)
	}
	return Result{}, d.unconfirmed(live)
}

func (d clusterDeletion) leavesAlone(live *types.Cluster) bool {
	foreign := d.owner.Foreign(live.Tags)
	if foreign {
		d.log.Warn("nothing is deleted", "because", d.owner.Unusable(live).Error())
	}
	return foreign
}

// unconfirmed words a Delete that no Confirm entry has allowed. CloudFormation reports it, and drops the resource.
func (d clusterDeletion) unconfirmed(live *types.Cluster) error {
	line, _ := diff.ConfirmLine(diff.FromCDK(d.ResourceType), "delete:"+d.PhysicalID)
	own, _ := arn.Parse(aws.ToString(live.Arn)) // EKS's own ARNs are well-formed
	return fmt.Errorf("cluster %s was not deleted, since its resource did not have %s. It keeps running outside the stack, "+
		"but what it needs may have been deleted: check its node groups, role and key. "+
		"To delete it, run: aws eks delete-cluster --name %[1]s --region %[3]s",
		d.PhysicalID, line, own.Region)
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
	case live == nil || d.leavesAlone(live):
		return done("", nil), nil
	case live.Status != types.ClusterStatusDeleting:
		// What held the cluster may have gone just before it was listed, so an unexplained conflict gets a second try.
		last, _ := awscall.ReadTwice(ctx, d.sleep, awscall.SecondLook,
			func() (try, error) { return d.try(ctx, live), nil }, func(t try) bool { return t.unexplained })
		return last.outcome, last.err
	}
	return waiting("cluster %s is still being deleted", s.Name), nil
}

// try is how one call of DeleteCluster went.
type try struct {
	outcome     outcome
	err         error
	unexplained bool // a conflict for which nothing on the cluster accounts
}

func (d clusterDeletion) try(ctx context.Context, live *types.Cluster) (t try) {
	_, err := d.start(ctx, d.eks, eksclient.TargetOf(live, d.owner), diff.NewStep(diff.DeleteCluster, ""))
	switch {
	case err == nil:
		t.outcome = waiting("cluster %s is still being deleted", *live.Name)
	case awscall.Is(err, awscall.Gone):
		t.outcome = done("", nil)
	case awscall.Is(err, awscall.Rejected) && aws.ToBool(live.DeletionProtection):
		t.err = fmt.Errorf("%w. To delete it, turn deletionProtection off first", err)
	case awscall.Is(err, awscall.InUse):
		return d.explainConflict(ctx, *live.Name, err)
	default:
		t.outcome, t.err = retryOrFail(err)
	}
	return t
}

// explainConflict waits only for what will pass by itself.
func (d clusterDeletion) explainConflict(ctx context.Context, name string, conflict error) try {
	dependants, err := d.eks.Dependants(ctx, name)
	var staying []string
	for _, dependant := range dependants {
		if !dependant.Deleting {
			staying = append(staying, dependant.Name)
		}
	}
	settling := len(dependants) > 0
	if err == nil && !settling {
		settling, err = d.settling(ctx, name)
	}
	switch {
	case awscall.Retryable(err) || awscall.Is(err, awscall.Gone):
		return try{outcome: heldUpBy(err)}
	case err != nil:
		return try{err: fmt.Errorf("%w; listing what holds it: %w", conflict, err)}
	case len(staying) > 0:
		return try{err: fmt.Errorf("cluster %s cannot be deleted while it has %s: delete them first (%w)", name, listed(staying), conflict)}
	case settling:
		return try{outcome: heldUpBy(conflict)}
	}
	return try{err: conflict, unexplained: true}
}

// settling reports whether the cluster is still being created, or is being deleted already. It may read ACTIVE for a while after that.
func (d clusterDeletion) settling(ctx context.Context, name string) (bool, error) {
	return awscall.ReadTwice(ctx, d.sleep, listingLag, func() (bool, error) {
		live, err := d.eks.Cluster(ctx, name)
		return live == nil || live.Status == types.ClusterStatusCreating || live.Status == types.ClusterStatusDeleting, err
	}, func(settling bool) bool { return !settling })
}
