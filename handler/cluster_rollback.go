package handler

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/diff/leaf"
	"github.com/cfn-eks/cfn-eks/eksclient"
)

// decideRollback never refuses.
func (c cluster) decideRollback(ctx context.Context, s State, place placement) (Result, error) {
	in := c.inputAt(ctx, s, place)
	seen, err := c.observe(ctx, s, in)
	if err != nil {
		return Result{}, err
	}
	if seen.Cluster == nil || seen.Unusable != nil {
		if seen.Cluster != nil && seen.Cluster.Tags[diff.OwnerTag] == "" {
			s.Name = in.Name // a tag that was lost must not blank the attributes
		}
		seen = eksclient.Observation{} // as good as gone
	} else {
		s.Name = in.Name
		if original := c.replacedBy(ctx, s, seen.Cluster, place.Began); original != "" {
			c.log.Warn("going back to the cluster that this one replaced", "cluster", original)
			s.Name = original
			return c.decided(s), nil
		}
	}
	if seen.Cluster != nil && !in.Deployment.ChangedNothing {
		if s, in.Deployment.History, err = c.readDeployment(ctx, s, place); err != nil {
			s.HistoryIncomplete, in.Deployment.History = true, diff.History{Unreadable: true}
			c.log.Warn("the update history is unreadable, so nothing is undone that would loosen the cluster", "error", err.Error())
		}
	}
	for _, failed := range append([]diff.Props{in.Old}, in.Deployment.Attempts...) {
		s.Discard = leaf.SortedSet(append(s.Discard, c.findOrphans(ctx, s, failed, place.Began)...))
	}
	plan, _ := c.deciding(s).Plan(ctx, seen, in)
	s, err = c.follow(s, plan)
	return c.decided(s), err
}

// replacement reports which cluster made was to replace, if this resource made it
// during the operation that is rolling back.
func (c cluster) replacement(made *types.Cluster, began time.Time) string {
	owner := eksclient.OwnerOf(made.Tags)
	if began.IsZero() || owner.Resource != c.owner.Resource || !aws.ToTime(made.CreatedAt).After(began) {
		return ""
	}
	return owner.Replaces
}

// replacedBy finds the original, should CloudFormation undo a replacement with an
// Update of the new cluster. Whether it does is unconfirmed.
func (c cluster) replacedBy(ctx context.Context, s State, made *types.Cluster, began time.Time) string {
	name := c.replacement(made, began)
	if name == "" {
		return ""
	}
	if original, _ := c.deciding(s).Cluster(ctx, name); original == nil || c.owner.Unusable(original) != nil {
		return ""
	}
	return name
}

// findOrphans looks for a replacement that the failed request left behind, as when its
// function died. CloudFormation never learned of it, so nothing else would delete it.
func (c cluster) findOrphans(ctx context.Context, s State, failed diff.Props, began time.Time) (orphans []string) {
	if !failed.Replaces(c.PhysicalID) || c.isExtraHour() {
		return nil
	}
	client, names := c.deciding(s), []string{failed.Name()}
	var err error
	if failed.Name() == "" {
		prefix := strings.TrimRight(diff.GeneratedName(diff.Cluster, c.LogicalID, strings.Repeat("0", 32)), "0")
		names, err = client.ClusterNames(ctx)
		names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) })
	}
	for _, name := range names {
		found, unreadable := client.Cluster(ctx, name)
		err = cmp.Or(err, unreadable)
		if found != nil && c.replacement(found, began) == c.PhysicalID {
			orphans = append(orphans, name)
		}
	}
	if err != nil {
		c.log.Warn("a replacement cluster may be left running", "error", err.Error())
	}
	return orphans
}

// discardOrphans may ask for another poll, but never fails the rollback.
func (c cluster) discardOrphans(ctx context.Context, s State, finished outcome) outcome {
	for _, name := range s.Discard {
		orphan, err := c.eks.Cluster(ctx, name)
		if orphan != nil && orphan.Status != types.ClusterStatusDeleting && eksclient.OwnerOf(orphan.Tags).Replaces == c.PhysicalID {
			_, err = c.start(ctx, c.eks, eksclient.Target{Cluster: name}, diff.NewStep(diff.DeleteCluster, name))
		}
		stillCreating := awscall.Is(err, awscall.InUse) && orphan != nil && orphan.Status == types.ClusterStatusCreating
		if mayPass := awscall.Retryable(err) || stillCreating; mayPass && !s.lateAt(c.now()) {
			return waiting("removing %s: %v", name, err)
		}
		if err != nil {
			c.log.Warn("a replacement cluster is left running: delete it", "cluster", name, "error", err.Error())
		}
	}
	return finished
}
