package handler

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/eksclient"
)

// NoResource is the physical id of a Create that has made nothing. No EKS name has a colon.
const NoResource = "cfn-eks::NO_RESOURCE"

var inventedSuffix = regexp.MustCompile(`^[A-Z0-9]{12,13}$`)

// deletesNothing reports whether this is a Delete of a marker, or of the id that
// CloudFormation invents for a Create that it never heard back from.
func (r *request) deletesNothing() bool {
	suffix, prefixed := strings.CutPrefix(r.PhysicalID, eksclient.StackName(r.StackID)+"-"+r.LogicalID+"-")
	invented := prefixed && inventedSuffix.MatchString(suffix) && (r.memory == nil || r.PhysicalID != r.props.Name())
	return r.RequestType == "Delete" && (invented || !diff.ValidName(r.PhysicalID))
}

func (r *request) decideDelete(ctx context.Context) error {
	if r.deletesNothing() || r.resource == diff.Profile && !diff.ValidName(r.props.ClusterName()) {
		r.log.Info("nothing to delete", "id", r.PhysicalID)
		return nil
	}
	r.State.Name = r.PhysicalID
	if r.resource == diff.Profile {
		// Polls take DELETE_FAILED as the outcome, so this request's own try comes first.
		return r.deleteProfile(ctx, r.patient())
	}
	return nil
}

func (r *request) pollDelete(ctx context.Context) error {
	name := r.State.Name
	if name == "" {
		return nil
	}
	if r.resource == diff.Profile {
		return r.pollProfileDelete(ctx)
	}
	c, err := r.toDelete(ctx, r.client)
	switch {
	case c == nil:
		return err
	case r.owner.Foreign(c.Tags):
		r.log.Warn("the cluster belongs to another resource and was left alone", "cluster", name, "owner", c.Tags[diff.OwnerTag])
		return nil
	case c.Status != types.ClusterStatusDeleting:
		if err := r.start(ctx, r.client, eksclient.TargetOf(c, r.owner), diff.Step{Type: diff.DeleteCluster}); err != nil {
			return r.explainDelete(ctx, c, err)
		}
	}
	return waitf("cluster %s is still being deleted", name)
}

// toDelete reads the cluster. Believing one stale "not found" would leave it running unowned.
func (r *request) toDelete(ctx context.Context, client *eksclient.Client) (*types.Cluster, error) {
	c, err := client.Cluster(ctx, r.State.Name)
	if c == nil && err == nil {
		return r.reread(ctx)
	}
	return c, err
}

func (r *request) explainDelete(ctx context.Context, c *types.Cluster, err error) error {
	switch {
	case eksclient.Is(err, eksclient.Gone):
		return nil
	case eksclient.Is(err, eksclient.Rejected) && aws.ToBool(c.DeletionProtection):
		return fmt.Errorf("%w. To delete it, turn deletionProtection off first", err)
	case !eksclient.Is(err, eksclient.InUse):
		return err
	}
	blockers, unreadable := r.client.Blockers(ctx, *c.Name)
	switch {
	case passing(unreadable) || eksclient.Is(unreadable, eksclient.Gone):
		return wait(unreadable.Error())
	case unreadable != nil:
		return fmt.Errorf("%w; listing what holds it: %w", err, unreadable)
	case len(blockers) > 0:
		return fmt.Errorf("cluster %s cannot be deleted while it has %s: delete them first", *c.Name, listed(blockers))
	}
	return wait(err.Error())
}
