package handler

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/eksclient"
)

// cluster serves the Create and Update of a cluster.
type cluster struct{ request }

// Decide refuses the request, creates a cluster, or fixes the goal that the polls follow.
func (c cluster) Decide(ctx context.Context, s State) (Result, error) {
	stack := c.readStackState(ctx, s)
	s.Direction = stack.direction
	if stack.abandoned != nil {
		return c.answerRepeat(ctx, s, stack.abandoned)
	}
	in := c.input(s)
	seen, err := c.observe(ctx, s, in)
	if err != nil {
		return Result{}, err
	}
	s.Name = in.Name
	if s.rollingBack() {
		return c.decideRollback(ctx, s, in, seen, stack.began)
	}

	plan, _ := c.deciding(s).Plan(ctx, seen, in)
	if s, err = c.follow(s, plan); err != nil {
		return Result{}, stack.explain(c.request, err)
	}
	if plan.Verdict == diff.Create || plan.Verdict == diff.Replace {
		return c.create(ctx, s, plan.Steps[0], seen.Cluster)
	}
	if plan.Goal.UsesHistory() {
		s, _, err = c.openHistory(ctx, s, false)
	}
	return c.decided(s), err
}

// answerRepeat serves a request that nobody waits for. It writes nothing.
func (c cluster) answerRepeat(ctx context.Context, s State, abandoned error) (Result, error) {
	if c.RequestType != typeCreate {
		return Result{}, abandoned
	}
	made, err := c.deciding(s).Cluster(ctx, c.newName())
	if made == nil || !c.owner.Made(made.Tags) {
		return Result{}, errors.Join(abandoned, err)
	}
	s.Name, s.Creates = *made.Name, true
	return Result{PhysicalID: s.Name, State: &s}, nil
}

func (c cluster) observe(ctx context.Context, s State, in diff.Input) (eksclient.Observation, error) {
	client := c.deciding(s)
	if s.rollingBack() {
		client = client.WithRetry(awscall.RollingBack)
	}
	seen, err := client.Observe(ctx, diff.Cluster, eksclient.Target{Cluster: in.Name, Owner: c.owner})
	if awscall.Is(err, awscall.Denied) {
		// A rename moves the CDK's policy to the new name, and the refusal says more than the denial.
		in.Live = diff.Assume(in.Old, in.Name)
		if plan := diff.Decide(in); plan.Verdict == diff.Refused && len(plan.Causes) > 0 {
			return seen, &refusal{plan: plan, aside: err.Error()}
		}
	}
	return seen, err
}

func (c cluster) create(ctx context.Context, s State, step diff.Step, replaced *types.Cluster) (Result, error) {
	s = c.creating(s)
	target := eksclient.Target{Cluster: s.Name, Owner: c.owner}
	if replaced != nil {
		target.Owner.Replaces = *replaced.Name
	}
	if _, err := c.start(ctx, c.deciding(s), target, step); err != nil {
		if err = c.unlessMadeAlready(ctx, s, err); err != nil {
			return Result{}, err
		}
	}
	// A replacement takes its new id only on its last poll.
	if c.RequestType == typeCreate {
		return Result{PhysicalID: s.Name, State: &s}, nil
	}
	return c.decided(s), nil
}

// unlessMadeAlready words a failed CreateCluster. It is nil if an earlier try or delivery made the cluster.
func (c cluster) unlessMadeAlready(ctx context.Context, s State, failure error) error {
	read := c.deciding(s).Cluster
	if awscall.Is(failure, awscall.Exists, awscall.Transient) {
		read = c.deciding(s).ClusterUnlessGone
	}
	found, unreadable := read(ctx, s.Name)
	nameTaken := awscall.Is(failure, awscall.Exists)
	mayHaveWorked := unreadable != nil && awscall.Is(failure, awscall.Transient, awscall.Throttled)
	switch {
	case found != nil && c.owner.Made(found.Tags):
		return nil
	case found != nil && nameTaken:
		return fmt.Errorf("a cluster named %s exists already and this request did not make it: choose another name, or delete that cluster", s.Name)
	case nameTaken || mayHaveWorked:
		return fmt.Errorf("%w; if cluster %s exists and its %s tag holds %s, delete it", failure, s.Name, diff.OwnerTag, c.RequestID)
	}
	return failure
}
