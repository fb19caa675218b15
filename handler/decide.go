package handler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/eksclient"
)

// pause is the time between a doubtful read and its second try.
const pause = 3 * time.Second

func (r *request) input() diff.Input {
	in := diff.Input{New: r.props, Direction: r.State.Direction}
	if r.RequestType == "Update" {
		in.Name, in.Old = r.PhysicalID, readProps(r.resource, r.OldResourceProperties)
	}
	return in
}

func (r *request) newName() string {
	return cmp.Or(r.props.Name(), diff.GeneratedName(r.resource, r.LogicalID, r.RequestID))
}

func (r *request) decideCluster(ctx context.Context) error {
	b := r.orient(ctx)
	if b.outdated != nil {
		return r.answerRepeat(ctx, b.outdated)
	}
	in, target := r.input(), eksclient.Target{Owner: r.owner}
	var cluster *types.Cluster
	if in.Name != "" {
		var err error
		if cluster, err = r.findCluster(ctx, in); err != nil {
			return err
		}
		r.State.Name = in.Name
	}
	if cluster != nil {
		in.Live, target = diff.LiveCluster(cluster), eksclient.TargetOf(cluster, r.owner)
	}
	if r.rollingBack() {
		return r.decideRollback(ctx, in, cluster, b.began)
	}

	plan := r.patient().Decide(ctx, &in, target)
	if err := r.adopt(plan, b); err != nil {
		return err
	}
	if plan.Verdict == diff.Create || plan.Verdict == diff.Replace {
		return r.createCluster(ctx, plan.Steps[0], cluster)
	}
	if plan.Goal.UsesHistory() {
		_, err := r.openJournal(ctx, cluster, false)
		return err
	}
	return nil
}

// answerRepeat serves a request that nobody waits for. It writes nothing.
func (r *request) answerRepeat(ctx context.Context, outdated error) error {
	if r.RequestType != "Create" {
		return outdated
	}
	c, err := r.patient().Cluster(ctx, r.newName())
	if c == nil || !r.owner.Made(c.Tags) {
		return errors.Join(outdated, err)
	}
	r.State.Name, r.State.Makes, r.PhysicalID = *c.Name, true, *c.Name
	return nil
}

// findCluster reads the cluster of an Update. It returns nil if that is gone.
func (r *request) findCluster(ctx context.Context, in diff.Input) (*types.Cluster, error) {
	if !diff.ValidName(in.Name) {
		return nil, nil
	}
	client := r.patient()
	if r.rollingBack() {
		// The rollback has only just restored the role's policy.
		client = client.Patient(eksclient.Patience{eksclient.Transient: 2 * time.Minute, eksclient.Denied: time.Minute})
	}
	cluster, err := client.Cluster(ctx, in.Name)
	if cluster == nil && err == nil && r.Sleep(ctx, pause) == nil {
		cluster, err = client.Cluster(ctx, in.Name)
	}
	switch {
	case eksclient.Is(err, eksclient.Denied):
		// A rename moves the CDK's policy to the new name, and the refusal says more than the denial.
		in.Live = diff.Assume(in.Old, in.Name)
		if plan := diff.Decide(in); plan.Verdict == diff.Refused && len(plan.Causes) > 0 {
			return nil, &refusal{plan: plan, aside: err.Error()}
		}
	case cluster != nil:
		err = r.owner.Unusable(cluster)
		if err != nil && r.rollingBack() {
			cluster, err = nil, nil // as good as gone
		}
	}
	return cluster, err
}

// adopt makes a plan the request's decision, or its refusal.
func (r *request) adopt(plan diff.Plan, b bearing) error {
	if plan.Verdict == diff.Refused {
		refused := &refusal{plan: plan}
		if b.unreadable != nil && r.RequestType == "Update" {
			refused.aside = "The stack's status was unreadable, so this counts as no rollback, and replace: and downgrade: are ignored: " + b.unreadable.Error()
		}
		return refused
	}
	r.State.Goal = plan.Goal
	for _, step := range plan.Steps {
		// CloudFormation deletes what was replaced, with a request of its own.
		if step.Type != diff.DeleteCluster && step.Type != diff.DeleteProfile {
			r.State.Queue = append(r.State.Queue, step.Name())
		}
	}
	r.log.Info("plan", "verdict", plan.Verdict, "direction", r.State.Direction, "queue", r.State.Queue, "typical", plan.Typical().String())
	for _, note := range plan.Notes {
		r.log.Warn("note", "code", note.Code, "text", note.String())
	}
	for _, drift := range plan.Drift {
		r.log.Warn("drift left alone", "path", drift.Path, "declared", drift.Before, "live", drift.After)
	}
	return nil
}

// willMake logs the name first: if the function dies during the call, nothing else records it.
func (r *request) willMake(name string) {
	r.State.Name, r.State.Makes = name, true
	r.log.Info("creating", "kind", r.resource, "name", name)
}

func (r *request) createCluster(ctx context.Context, step diff.Step, replaced *types.Cluster) error {
	name, client := r.newName(), r.patient()
	if replaced != nil {
		r.owner.Replaces = *replaced.Name
	}
	r.willMake(name)
	if err := r.start(ctx, client, eksclient.Target{Cluster: name, Owner: r.owner}, step); err != nil {
		// An earlier try or delivery may have made it.
		cluster, unreadable := client.Cluster(ctx, name)
		if cluster == nil && eksclient.Is(err, eksclient.Exists, eksclient.Transient) && r.Sleep(ctx, pause) == nil {
			cluster, unreadable = client.Cluster(ctx, name)
		}
		switch {
		case cluster != nil && r.owner.Made(cluster.Tags):
		case cluster != nil && eksclient.Is(err, eksclient.Exists):
			return fmt.Errorf("a cluster named %s exists already and this request did not make it: choose another name, or delete that cluster", name)
		case cluster == nil && (eksclient.Is(err, eksclient.Exists) || unreadable != nil && eksclient.Is(err, eksclient.Transient, eksclient.Throttled)):
			return fmt.Errorf("%w; if cluster %s exists and its %s tag holds %s, delete it", err, name, diff.OwnerTag, r.RequestID)
		default:
			return err
		}
	}
	if r.RequestType == "Create" {
		r.PhysicalID = name
	}
	return nil
}

// start makes a step's call and logs it.
func (r *request) start(ctx context.Context, client *eksclient.Client, t eksclient.Target, step diff.Step) error {
	id, err := client.Start(ctx, t, step)
	if err == nil {
		r.running = id
		var changes []string
		for _, change := range step.Changes {
			changes = append(changes, change.String())
		}
		r.log.Info("step started", "step", step.Name(), "call", step.Call(), "update", id, "changes", changes)
	}
	return err
}
