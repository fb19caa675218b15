package handler

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/eksclient"
)

// view is what one poll has read. Its methods choose what to do, and make no call.
type view struct {
	State
	now     time.Time
	cluster *types.Cluster
	// An extra hour starts a step however little time it has left, since the next one waits for it.
	handsOver bool
	fromCDK   bool

	// These two are read only if needsHistory.
	history history
	steps   []diff.Step // that the cluster still lacks

	stackAgrees bool          // this poll has made sure that the stack still waits
	done        []diff.StepID // what this poll has finished since it read
}

type actionKind string

const (
	finish   actionKind = "finish"
	wait     actionKind = "wait"
	fail     actionKind = "fail"
	askStack actionKind = "ask the stack" // whether it still waits, before the poll's first write
	start    actionKind = "start"
	recheck  actionKind = "recheck" // fail, unless the cluster shows the step done after all
)

type action struct {
	kind     actionKind
	step     diff.Step // to start or recheck
	reason   string    // to wait or fail
	updateID string    // that a wait is for, if any
}

func because(kind actionKind, format string, args ...any) action {
	return action{kind: kind, reason: fmt.Sprintf(format, args...)}
}

func (v view) late() bool { return v.lateAt(v.now) }

// needsHistory is false where the cluster's status alone decides.
func (v view) needsHistory() bool {
	switch v.cluster.Status {
	case types.ClusterStatusCreating, types.ClusterStatusPending:
		return false
	case types.ClusterStatusFailed:
		return v.rollingBack()
	case types.ClusterStatusUpdating:
		return v.rollingBack() || v.late()
	}
	return true
}

// next chooses the poll's next action.
func (v view) next() action {
	if !v.needsHistory() && v.cluster.Status == types.ClusterStatusFailed {
		return v.unhealthy()
	} else if !v.needsHistory() {
		return because(wait, "cluster %s is still %s", v.Name, v.cluster.Status)
	}
	if u := v.failedUpdate(); u != nil {
		return because(fail, "%s (update %s) on cluster %s ended %s: %s", u.Step, u.ID, v.Name, u.Status, cmp.Or(u.Errors, "EKS gave no details"))
	}

	last := action{kind: finish}
	for i, step := range v.steps {
		update := v.history.succeeded(v.steps[i:])
		isFinal := step.ID.Type.OneWay() || step.ID.Type == diff.RevokeIngress
		switch {
		case slices.Contains(v.done, step.ID), update != nil && len(step.Changes) == 0:
		case update != nil:
			if last = v.awaitVisible(step, *update); last.kind == recheck {
				return last
			}
		case last.kind == wait && isFinal:
			return last // what cannot be taken back waits for proof that all before it worked
		case v.busy() && !v.mayRunDuringUpdate(step):
			return v.waitForRunning()
		default:
			return v.startIfAllowed(step)
		}
	}
	if v.busy() && v.mustWaitForRunning() {
		return v.waitForRunning()
	}
	return last
}

func (v view) unhealthy() action {
	issues := []string{}
	if v.cluster.Health != nil {
		for _, issue := range v.cluster.Health.Issues {
			issues = append(issues, eksclient.Detail(string(issue.Code), issue.Message, issue.ResourceIds))
		}
	}
	return because(fail, "cluster %s is FAILED: %s", v.Name, cmp.Or(strings.Join(issues, "; "), "EKS reports no health issue"))
}

// left lists the steps that neither an update nor this poll has done.
func (v view) left() (left []diff.StepID) {
	for i, step := range v.steps {
		if v.history.succeeded(v.steps[i:]) == nil && !slices.Contains(v.done, step.ID) {
			left = append(left, step.ID)
		}
	}
	return left
}

// expected lists the steps as first planned, and then any that the cluster has come to lack since.
func (v view) expected() []diff.StepID {
	all := slices.Clone(v.Queue)
	for _, step := range v.steps {
		if !slices.Contains(all, step.ID) {
			all = append(all, step.ID)
		}
	}
	return all
}

func (v view) failedUpdate() *diff.Update {
	return v.history.find(slices.Concat(v.Queue, v.left()), diff.Update.Failed)
}

// tally ends a reason with the steps that are done and those that are not.
func (v view) tally() string {
	if !v.needsHistory() {
		return ""
	}
	left := v.left()
	if u := v.failedUpdate(); u != nil && !slices.Contains(left, u.Step) {
		left = append(left, u.Step)
	}
	finished := slices.DeleteFunc(slices.Clone(v.Queue), func(id diff.StepID) bool { return slices.Contains(left, id) })
	return fmt.Sprintf(". Done: %s. %s %s", listed(finished), notDone, listed(left))
}

// awaitVisible deals with a step that EKS calls successful while the cluster reads otherwise.
func (v view) awaitVisible(step diff.Step, u diff.Update) action {
	c := step.Changes[0]
	a := because(wait, "%s (update %s) succeeded, but %s still reads %s, not %s", u.Step, u.ID, c.Path, diff.Shown(c.Before),
		diff.Shown(c.After))
	if v.now.Sub(u.Created) >= max(3*step.Typical(), 5*time.Minute) {
		a.kind, a.step = recheck, step
	}
	return a
}

// busy looks at the history too, since ACTIVE is not idle (aws-cdk#7526).
func (v view) busy() bool {
	return v.history.running != nil || v.cluster.Status == types.ClusterStatusUpdating
}

func stillRunning(step diff.StepID, updateID string) string {
	return fmt.Sprintf("%s (update %s) is still running", step, updateID)
}

func (v view) waitForRunning() action {
	if u := v.history.running; u != nil {
		return action{kind: wait, reason: stillRunning(u.Step, u.ID), updateID: u.ID}
	}
	return because(wait, "cluster %s is still UPDATING", v.Name)
}

// mayRunDuringUpdate holds for tags and ingress rules. But an old rule is revoked only
// once the endpoint has changed, so that nobody is locked out in between.
func (v view) mayRunDuringUpdate(step diff.Step) bool {
	running := v.history.running
	endpointMayBeChanging := slices.Contains(v.Goal.Order, diff.Endpoint) && (running == nil || running.Step.Type == diff.Endpoint)
	return step.ID.Type.Immediate() && (step.ID.Type != diff.RevokeIngress || !endpointMayBeChanging)
}

// mustWaitForRunning reports whether a request with no steps left still waits for the running update.
func (v view) mustWaitForRunning() bool {
	running := v.history.running
	switch {
	case running != nil && (slices.Contains(v.Goal.Order, running.Step.Type) || slices.Contains(v.Queue, running.Step)):
		return true
	case v.rollingBack() && !v.HistoryIncomplete:
		return false // an upgrade that the rollback keeps may take longer than it has
	}
	return !v.late()
}

func (v view) startIfAllowed(step diff.Step) action {
	timeLeft := v.Deadline.Sub(v.now)
	isOneWay := func(u diff.Update) bool { return u.Step.Type.OneWay() }
	secondOneWay := step.ID.Type.OneWay() && v.history.find(v.Queue, isOneWay) != nil
	switch {
	case step.ID.Type.Immediate():
	case v.cluster.Status == types.ClusterStatusFailed:
		return v.unhealthy()
	case v.late():
		return because(wait, "%s has not started", step.ID)
	case secondOneWay && !v.handsOver && timeLeft < step.Typical():
		return because(fail, "%s cannot be undone and typically takes %.0f minutes, but %.0f are left, so it was not started. %s",
			step.ID, step.Typical().Minutes(), timeLeft.Minutes(), splitAdvice(v.fromCDK))
	}
	if !v.stackAgrees {
		return action{kind: askStack}
	}
	return action{kind: start, step: step}
}
