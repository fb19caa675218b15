package handler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/eksclient"
)

// Poll reads the cluster and its history, and then does what view.next chooses.
func (c cluster) Poll(ctx context.Context, s State) (outcome, error) {
	out, err := c.pollSteps(ctx, s)
	if err != nil {
		return out, err
	}
	if out.waiting == "" {
		out = c.discardOrphans(ctx, s, out)
	}
	return c.whileCreating(ctx, s, out)
}

func (c cluster) pollSteps(ctx context.Context, s State) (outcome, error) {
	if s.Name == "" {
		return c.clusterDone(&types.Cluster{Name: &c.PhysicalID}), nil
	}
	// Most polls end here. The last one reads everything, to say what was left.
	if c.cache.running != "" && !s.lateAt(c.now()) {
		if u, err := c.update(ctx, s, c.cache.running); err == nil && u.Running() {
			return waiting("%s", stillRunning(u.Step, u.ID)), nil
		}
		c.cache.running = ""
	}

	live, err := c.eks.ClusterUnlessGone(ctx, s.Name)
	if err != nil {
		return retryOrFail(err)
	}
	if live == nil || c.owner.Unusable(live) != nil {
		return c.handleMissingCluster(s, live)
	}
	v := view{State: s, now: c.now(), cluster: live, handsOver: c.isExtraHour(), fromCDK: c.fromCDK()}
	if v.needsHistory() {
		if v.history, err = c.readHistory(ctx, s); err != nil {
			return retryOrFail(err)
		}
		if v.steps, err = c.remaining(ctx, s, live); err != nil {
			return retryOrFail(err)
		}
		v.history = v.history.attributed(v.expected())
	}
	return c.advance(ctx, v)
}

// showsWithin is how long a cluster that was just created may still read as missing.
const showsWithin = 5 * time.Minute

func (c cluster) handleMissingCluster(s State, unusable *types.Cluster) (outcome, error) {
	switch {
	case unusable == nil && s.Creates && c.now().Sub(s.Issued) < showsWithin:
		return waiting("EKS does not show cluster %s yet", s.Name), nil
	case s.rollingBack() && unusable != nil && unusable.Tags[diff.OwnerTag] == "":
		return c.clusterDone(unusable), nil
	case s.rollingBack():
		c.log.Warn("the cluster is gone, so there is nothing to undo")
		return c.clusterDone(&types.Cluster{Name: &s.Name}), nil
	case unusable != nil && unusable.Status != types.ClusterStatusDeleting:
		return outcome{}, c.owner.Unusable(unusable)
	}
	return outcome{}, fmt.Errorf("cluster %s was deleted during this deployment", s.Name)
}

func (c cluster) remaining(ctx context.Context, s State, cluster *types.Cluster) (steps []diff.Step, err error) {
	live := diff.LiveCluster(cluster)
	if s.Goal.UsesIngress() {
		if live.Ingress, err = c.eks.Ingress(ctx, eksclient.TargetOf(cluster, c.owner)); err != nil {
			return nil, err
		}
	}
	return s.Goal.Steps(live)
}

// staleTime is the last grace for a step that does not show. EKS records no end time, so a slow one may have only just ended.
const staleTime = 30 * time.Second

// advance acts until the request is done, fails, or has to wait.
func (c cluster) advance(ctx context.Context, v view) (outcome, error) {
	for {
		var out outcome
		var err error
		next := v.next()
		switch next.kind {
		case finish:
			return c.clusterDone(v.cluster), nil
		case wait:
			c.cache.running, out = next.updateID, waiting("%s", next.reason)
		case fail:
			err = errors.New(next.reason)
		case askStack:
			out, err = c.mayWrite(ctx, v.State)
			v.stackAgrees = true
		case start:
			out, err = c.run(ctx, v, next.step)
		case recheck:
			out, err = c.failIfStillNeeded(ctx, v.State, next.step, staleTime, errors.New(next.reason))
		}
		if err != nil {
			return outcome{}, fmt.Errorf("%w%s", err, v.tally())
		}
		if out.waiting != "" {
			out.tally = v.tally()
			return out, nil
		}
		if next.kind != askStack {
			v.done = append(v.done, next.step.ID)
		}
	}
}

// run starts one step. Its outcome is not waiting if the step is done already.
func (c cluster) run(ctx context.Context, v view, step diff.Step) (outcome, error) {
	id, err := c.start(ctx, c.eks, eksclient.TargetOf(v.cluster, c.owner), step)
	switch {
	case err == nil && step.ID.Type.Immediate():
		return outcome{}, nil
	case err == nil:
		c.cache.running = id
		return waiting("%s", stillRunning(step.ID, id)), nil
	case awscall.Retryable(err), awscall.Is(err, awscall.InUse):
		return heldUpBy(err), nil
	case awscall.Is(err, awscall.Denied):
		return outcome{}, err
	case awscall.Is(err, awscall.NoChange) && !step.ClearsSecurityGroups():
		c.log.Info("step needed no change", "step", step.ID.String())
		return outcome{}, nil
	}
	// EKS's words for "no change" are not known for every type, so ask the cluster.
	return c.failIfStillNeeded(ctx, v.State, step, awscall.SecondLook, fmt.Errorf("starting %s: %w", step.ID, err))
}

// failIfStillNeeded returns the failure unless the cluster, read afresh, shows the step done.
func (c cluster) failIfStillNeeded(ctx context.Context, s State, step diff.Step, pause time.Duration, failure error) (outcome, error) {
	stillNeeded := func() (*diff.Step, error) {
		live, err := c.eks.Cluster(ctx, s.Name)
		if live == nil {
			return nil, cmp.Or[error](err, &awscall.Error{Kind: awscall.Stale, Message: "EKS does not show cluster " + s.Name})
		}
		steps, err := c.remaining(ctx, s, live)
		if i := slices.IndexFunc(steps, func(other diff.Step) bool { return other.ID == step.ID && len(other.Changes) > 0 }); i >= 0 {
			return &steps[i], nil
		}
		return nil, err
	}
	needed, err := awscall.ReadTwice(ctx, c.sleep, pause, stillNeeded, func(needed *diff.Step) bool { return needed != nil })
	switch {
	case err != nil:
		return retryOrFail(err)
	case needed == nil:
		return outcome{}, nil
	case s.rollingBack() && needed.ClearsSecurityGroups():
		c.log.Warn("note", "code", diff.Kept, "text", "EKS did not remove the last security groups: "+failure.Error())
		return outcome{}, nil
	}
	return outcome{}, failure
}
