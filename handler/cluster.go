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

// cluster serves the Create and Update of a cluster.
type cluster struct{ request }

// Decide refuses the request, creates a cluster, or fixes the goal that the polls follow.
func (c cluster) Decide(ctx context.Context, s State) (Result, error) {
	place, unplaced := c.locate(ctx, s)
	s = c.placed(s, place)
	switch {
	case errors.Is(unplaced, errNotAwaited):
		return c.answerRepeat(ctx, s)
	case s.rollingBack():
		return c.decideRollback(ctx, s, place)
	}
	d, err := c.planForward(ctx, s, place, unplaced)
	switch {
	case err != nil:
		return Result{}, beforeAnyWrite(err, c.handedOver(place))
	case d.creates():
		return c.create(ctx, d.state, d.plan.Steps[0], d.live)
	}
	return c.decided(d.state), nil
}

// decision is a forward request's plan, and the state that follows it.
type decision struct {
	state State
	plan  diff.Plan
	live  *types.Cluster // nil if there is none
}

func (d decision) creates() bool {
	return d.plan.Verdict == diff.Create || d.plan.Verdict == diff.Replace
}

// planForward makes every read and check, and no write. unreadable is why the stack could not be read, if so.
func (c cluster) planForward(ctx context.Context, s State, place placement, unreadable error) (d decision, err error) {
	in := c.inputAt(ctx, s, place)
	s.Name = in.Name
	seen, err := c.observe(ctx, s, in)
	needsHistory := in.Deployment.Resumed && seen.Cluster != nil
	if err == nil && needsHistory {
		s, in.Deployment.History, err = c.readDeployment(ctx, s, place)
	}
	if err == nil && unreadable == nil {
		in, err = c.guardFacts(ctx, s, place, in, seen.Live)
	}
	if err != nil {
		return d, err
	}
	d.live = seen.Cluster
	d.plan, _ = c.deciding(s).Plan(ctx, seen, in)
	if unreadable != nil && d.plan.Verdict != diff.NoChange {
		return d, withoutStack(unreadable)
	}
	d.state, err = c.follow(s, d.plan)
	if err == nil && d.plan.Goal.UsesHistory() && !d.creates() && !needsHistory {
		d.state, err = c.openForward(ctx, d.state, place)
	}
	return d, err
}

// answerRepeat serves a request that nobody waits for. It writes nothing, but follows a cluster that an earlier delivery made.
func (c cluster) answerRepeat(ctx context.Context, s State) (Result, error) {
	made, err := c.deciding(s).Cluster(ctx, c.newName())
	if made == nil || !c.owner.Made(made.Tags) {
		return Result{}, errors.Join(errNotAwaited, err)
	}
	s.Name, s.Creates, s.Opened = *made.Name, true, aws.ToTime(made.CreatedAt)
	return c.created(s), nil
}

// created is onEvent's result once the cluster exists. A replacement takes its new id only on its last poll.
func (c cluster) created(s State) Result {
	if c.RequestType == typeCreate {
		return Result{PhysicalID: s.Name, State: &s}
	}
	return c.decided(s)
}

func (c cluster) observe(ctx context.Context, s State, in diff.Input) (eksclient.Observation, error) {
	client := c.deciding(s)
	if s.rollingBack() {
		client = client.WithRetry(awscall.RollingBack)
	}
	seen, err := client.Observe(ctx, diff.Cluster, eksclient.Target{Cluster: in.Name, Owner: c.owner})
	if awscall.Is(err, awscall.Denied) {
		// A rename moves the CDK's policy to the new name, and another account may not trust us. The refusal says more than the denial.
		in.Live = diff.Assume(in.Old, in.Name)
		if plan := diff.Decide(in); plan.Verdict == diff.Refused && !in.Deployment.Resumed {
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
	return c.created(s), nil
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
		return errors.New(diff.Taken(diff.Cluster, s.Name))
	case nameTaken || mayHaveWorked:
		return fmt.Errorf("%w; if cluster %s exists and its %s tag holds %s, delete it", failure, s.Name, diff.OwnerTag, c.RequestID)
	}
	return failure
}
