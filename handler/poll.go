package handler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/eksclient"
)

func stillRunning(u eksclient.Update) error {
	return waitf("%s (update %s) is still running", u.Name(), u.ID)
}

func (r *request) pollCluster(ctx context.Context) (Progress, error) {
	if r.State.Name == "" {
		return r.clusterDone(&types.Cluster{Name: &r.PhysicalID}), nil
	}
	// Most polls end here. The last one reads everything, to say what was left.
	if r.running != "" && !r.late() {
		u, err := r.update(ctx, r.running)
		if err == nil && u.Running() {
			return Progress{}, stillRunning(u)
		}
		r.running = ""
	}

	c, err := r.client.Cluster(ctx, r.State.Name)
	switch {
	case err != nil:
		return Progress{}, err
	case c == nil || r.owner.Unusable(c) != nil:
		return r.vanished(ctx, c)
	case c.Status == types.ClusterStatusFailed && !r.rollingBack():
		return Progress{}, unhealthy(c)
	case c.Status == types.ClusterStatusCreating, c.Status == types.ClusterStatusPending,
		c.Status == types.ClusterStatusUpdating && !r.rollingBack() && !r.late():
		return Progress{}, waitf("cluster %s is still %s", r.State.Name, c.Status)
	}

	j, err := r.readJournal(ctx)
	if err != nil {
		return Progress{}, err
	}
	steps, err := r.remaining(ctx, c)
	if err == nil {
		err = r.advance(ctx, c, j, steps)
	}
	if err != nil {
		return Progress{}, err
	}
	return r.clusterDone(c), nil
}

// vanished handles a cluster that reads as gone, once a second read agrees.
func (r *request) vanished(ctx context.Context, c *types.Cluster) (Progress, error) {
	if c == nil {
		again, err := r.reread(ctx)
		if err != nil || again != nil || r.State.Makes && r.Now().Sub(r.State.Issued) < 5*time.Minute {
			return Progress{}, waitf("EKS does not show cluster %s yet", r.State.Name)
		}
	}
	if r.rollingBack() {
		r.log.Warn("the cluster is gone, so there is nothing to undo")
		return r.clusterDone(&types.Cluster{Name: &r.State.Name}), nil
	}
	return Progress{}, fmt.Errorf("cluster %s was deleted during this deployment", r.State.Name)
}

func (r *request) reread(ctx context.Context) (*types.Cluster, error) {
	if err := r.Sleep(ctx, pause); err != nil {
		return nil, wait("no time is left to read the cluster again")
	}
	return r.client.Cluster(ctx, r.State.Name)
}

func unhealthy(c *types.Cluster) error {
	issues := []string{}
	if c.Health != nil {
		for _, issue := range c.Health.Issues {
			issues = append(issues, eksclient.Detail(string(issue.Code), issue.Message, issue.ResourceIds))
		}
	}
	return fmt.Errorf("cluster %s is FAILED: %s", *c.Name, cmp.Or(strings.Join(issues, "; "), "EKS reports no health issue"))
}

func (r *request) remaining(ctx context.Context, c *types.Cluster) (steps []diff.Step, err error) {
	live := diff.LiveCluster(c)
	if r.State.Goal.UsesIngress() {
		if live.Ingress, err = r.client.Ingress(ctx, eksclient.TargetOf(c, r.owner)); err != nil {
			return nil, err
		}
	}
	return r.State.Goal.Steps(live), nil
}

// advance works down the steps until one has to be waited for. It returns nil when all are done.
func (r *request) advance(ctx context.Context, c *types.Cluster, j journal, steps []diff.Step) error {
	r.left = []string{}
	for i, step := range steps {
		if j.succeeded(steps[i:]) == nil {
			r.left = append(r.left, step.Name())
		}
	}
	if u := j.find(slices.Concat(r.State.Queue, r.left), eksclient.Update.Failed); u != nil {
		if !slices.Contains(r.left, u.Name()) {
			r.left = append(r.left, u.Name())
		}
		return fmt.Errorf("%s (update %s) on cluster %s ended %s: %s", u.Name(), u.ID, *c.Name, u.Status, cmp.Or(u.Errors, "EKS gave no details"))
	}

	busy := r.busy(c, j)
	var unsettled error
	for i, step := range steps {
		if u := j.succeeded(steps[i:]); u != nil {
			if err := r.settle(ctx, step, *u); err != nil && !passing(err) {
				return err
			} else if err != nil {
				unsettled = err
			}
			continue
		}
		// What cannot be taken back waits for proof that all before it worked.
		if unsettled != nil && (step.Type.OneWay() || step.Type == diff.RevokeIngress) {
			return unsettled
		}
		if busy != nil && !r.runsBeside(step, j) {
			return r.waitFor(j, busy)
		}
		if err := r.run(ctx, c, j, step); err != nil {
			return err
		}
		r.left = slices.DeleteFunc(r.left, func(name string) bool { return name == step.Name() })
	}
	if busy != nil && r.mustOutwait(j) {
		return r.waitFor(j, busy)
	}
	return unsettled
}

// busy says what the cluster is doing. ACTIVE is not idle (aws-cdk#7526).
func (r *request) busy(c *types.Cluster, j journal) error {
	switch {
	case j.running != nil:
		return stillRunning(*j.running)
	case c.Status == types.ClusterStatusUpdating:
		return waitf("cluster %s is still UPDATING", *c.Name)
	}
	return nil
}

func (r *request) waitFor(j journal, busy error) error {
	if j.running != nil {
		r.running = j.running.ID
	}
	return busy
}

// runsBeside reports whether a step may start during an update. Old rules outlive our change to the endpoint.
func (r *request) runsBeside(step diff.Step, j journal) bool {
	endpointMoving := slices.Contains(r.State.Goal.Order, diff.Endpoint) && (j.running == nil || j.running.Type == diff.Endpoint)
	return step.Immediate() && (step.Type != diff.RevokeIngress || !endpointMoving)
}

// mustOutwait reports whether a request with no steps left still waits for the running update.
func (r *request) mustOutwait(j journal) bool {
	switch {
	case j.running != nil && (slices.Contains(r.State.Goal.Order, j.running.Type) || slices.Contains(r.State.Queue, j.running.Name())):
		return true
	case r.rollingBack() && !r.State.Unread:
		return false // an upgrade that the rollback keeps may take longer than it has
	}
	return !r.late()
}

// run starts one step. It returns nil if the step is done already.
func (r *request) run(ctx context.Context, c *types.Cluster, j journal, step diff.Step) error {
	if err := r.mayStart(c, j, step); err != nil {
		return err
	}
	err := r.start(ctx, r.client, eksclient.TargetOf(c, r.owner), step)
	switch {
	case err == nil && step.Immediate():
		return nil
	case err == nil:
		return waitf("%s (update %s) is still running", step.Name(), r.running)
	case passing(err), eksclient.Is(err, eksclient.Denied):
		return err
	case eksclient.Is(err, eksclient.InUse):
		return wait(err.Error())
	case eksclient.Is(err, eksclient.NoChange) && !step.Doubtful():
		r.log.Info("step needed no change", "step", step.Name())
		return nil
	}
	// EKS's words for "no change" are not known for every type, so ask the cluster.
	return r.failIfStillNeeded(ctx, step, fmt.Errorf("starting %s: %w", step.Name(), err))
}

func (r *request) mayStart(c *types.Cluster, j journal, step diff.Step) error {
	timeLeft := r.State.Deadline.Sub(r.Now())
	oneWayDone := func(u eksclient.Update) bool { return u.Type.OneWay() }
	switch {
	case step.Immediate():
	case c.Status == types.ClusterStatusFailed:
		return unhealthy(c)
	case r.late():
		return waitf("%s has not started", step.Name())
	case step.Type.OneWay() && timeLeft < step.Typical() && j.find(r.State.Queue, oneWayDone) != nil:
		return fmt.Errorf("%s cannot be undone and typically takes %.0f minutes, but %.0f are left, so it was not started. %s",
			step.Name(), step.Typical().Minutes(), timeLeft.Minutes(), splitAdvice)
	}
	return r.held
}

// settle deals with a step that EKS calls successful while the cluster reads otherwise.
func (r *request) settle(ctx context.Context, step diff.Step, u eksclient.Update) error {
	if len(step.Changes) == 0 {
		return nil
	}
	c := step.Changes[0]
	text := fmt.Sprintf("%s (update %s) succeeded, but %s still reads %s, not %s", u.Name(), u.ID, c.Path, diff.Shown(c.Before), diff.Shown(c.After))
	if r.Now().Sub(u.Created) < max(3*step.Typical(), 5*time.Minute) {
		return wait(text)
	}
	return r.failIfStillNeeded(ctx, step, errors.New(text))
}

// failIfStillNeeded returns the failure unless a second read shows the step done.
func (r *request) failIfStillNeeded(ctx context.Context, step diff.Step, failure error) error {
	c, err := r.reread(ctx)
	if err != nil || c == nil {
		return cmp.Or(err, waitf("EKS does not show cluster %s", r.State.Name))
	}
	steps, err := r.remaining(ctx, c)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(steps, func(s diff.Step) bool { return s.Name() == step.Name() && len(s.Changes) > 0 })
	switch {
	case i < 0:
		return nil
	case r.rollingBack() && steps[i].Doubtful():
		r.log.Warn("note", "code", diff.Kept, "text", "EKS did not remove the last security groups: "+failure.Error())
		return nil
	}
	return failure
}
