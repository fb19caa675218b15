package handler

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/eksclient"
)

// decideRollback never refuses. began is when the update that it undoes began, if known.
func (r *request) decideRollback(ctx context.Context, in diff.Input, cluster *types.Cluster, began time.Time) error {
	if cluster == nil {
		r.State.Name = ""
		r.findOrphans(ctx, in.Old, began)
		return r.adopt(diff.Decide(in), bearing{})
	}
	if original := r.replacedBy(ctx, cluster, began); original != "" {
		r.log.Warn("going back to the cluster that this one replaced", "cluster", original)
		r.State.Name = original
		return nil
	}
	r.findOrphans(ctx, in.Old, began)

	earlier, err := r.openJournal(ctx, cluster, true)
	if err != nil {
		r.State.Unread = true
		r.log.Warn("the update history is unreadable", "error", err.Error())
	}
	in.Facts.Applied = map[diff.Type]int{}
	for _, u := range earlier {
		if !u.Failed() && !began.IsZero() && u.Created.After(began) {
			in.Facts.Applied[u.Type]++
		}
	}
	return r.adopt(r.patient().Decide(ctx, &in, eksclient.TargetOf(cluster, r.owner)), bearing{})
}

// replacement reports which cluster c was made to replace, if this resource made it
// during the operation that is rolling back.
func (r *request) replacement(c *types.Cluster, began time.Time) string {
	owner := eksclient.OwnerOf(c.Tags)
	if began.IsZero() || owner.Resource != r.owner.Resource || !aws.ToTime(c.CreatedAt).After(began) {
		return ""
	}
	return owner.Replaces
}

// replacedBy finds the original, should CloudFormation undo a replacement with an
// Update of the new cluster. Whether it does is unconfirmed.
func (r *request) replacedBy(ctx context.Context, c *types.Cluster, began time.Time) string {
	name := r.replacement(c, began)
	if name == "" {
		return ""
	}
	if original, _ := r.patient().Cluster(ctx, name); original == nil || r.owner.Unusable(original) != nil {
		return ""
	}
	return name
}

// findOrphans looks for a replacement that the failed request left behind, as when its
// function died. CloudFormation never learned of it, so nothing else would delete it.
func (r *request) findOrphans(ctx context.Context, failed diff.Props, began time.Time) {
	if !failed.Replaces(r.PhysicalID) {
		return
	}
	client, names := r.patient(), []string{failed.Name()}
	var err error
	if failed.Name() == "" {
		prefix := strings.TrimRight(diff.GeneratedName(diff.Cluster, r.LogicalID, strings.Repeat("0", 32)), "0")
		names, err = client.ClusterNames(ctx)
		names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) })
	}
	for _, name := range names {
		c, unreadable := client.Cluster(ctx, name)
		err = cmp.Or(err, unreadable)
		if c != nil && r.replacement(c, began) == r.PhysicalID {
			r.State.Discard = append(r.State.Discard, name)
		}
	}
	if err != nil {
		r.log.Warn("a replacement cluster may be left running", "error", err.Error())
	}
}

// discardOrphans may ask for another poll, but never fails the rollback.
func (r *request) discardOrphans(ctx context.Context) error {
	for _, name := range r.State.Discard {
		c, err := r.client.Cluster(ctx, name)
		if c != nil && c.Status != types.ClusterStatusDeleting && eksclient.OwnerOf(c.Tags).Replaces == r.PhysicalID {
			err = r.start(ctx, r.client, eksclient.Target{Cluster: name}, diff.Step{Type: diff.DeleteCluster, Hop: name})
		}
		if (passing(err) || eksclient.Is(err, eksclient.InUse) && c != nil && c.Status == types.ClusterStatusCreating) && !r.late() {
			return waitf("removing %s: %v", name, err)
		} else if err != nil {
			r.log.Warn("a replacement cluster is left running: delete it", "cluster", name, "error", err.Error())
		}
	}
	return nil
}
