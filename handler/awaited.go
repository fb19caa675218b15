package handler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/stackview"
)

// This file tells a forward request's polls whether CloudFormation still waits for them.

// stackMovedOnError is the failure of a request that CloudFormation no longer waits for.
type stackMovedOnError struct{ stackview.Ending }

func (e stackMovedOnError) Error() string {
	if e.Status == "" {
		return "the stack no longer waits for this request"
	}
	return fmt.Sprintf("the stack is now %s and no longer waits for this request", e.Status)
}

// mayWrite stops a forward request that has been cancelled, lest it fight the rollback. Either of
// the stack's status and its events may be stale, so a write needs both. Its outcome is waiting while they disagree.
func (r request) mayWrite(ctx context.Context, s State) (outcome, error) {
	if s.Direction != diff.Forward {
		return outcome{}, nil // a rollback that has been recognised carries on without the stack
	}
	client, opened := r.cfn.WithRetry(awscall.Polling), s.opened()
	isEarlier := func(e stackview.Event) bool { return !e.At.After(opened) }
	events, err := client.Events(ctx, r.StackID, isEarlier)
	if end, ended := stackview.EndingOf(r.LogicalID, slices.DeleteFunc(events, isEarlier)); ended {
		return outcome{}, stackMovedOnError{end}
	}
	var status stackview.Status
	if err == nil {
		status, err = client.Status(ctx, r.StackID)
	}
	switch {
	case err != nil:
		return retryOrFail(withoutStack(err))
	case !status.Forward():
		return waiting("the stack reads as %s, which its events do not show", status), nil
	}
	return outcome{}, nil
}

// whileCreating passes on the outcome of a poll that waits for, or has finished, something that the request made.
// If the stack has moved on, it fails instead, so that what CloudFormation never hears of is removed in time.
func (r request) whileCreating(ctx context.Context, s State, out outcome) (outcome, error) {
	if !s.Creates || s.Direction != diff.Forward {
		return out, nil
	}
	// One cheap read is enough for most polls of a creation.
	if out.waiting != "" {
		if status, err := r.cfn.Status(ctx, r.StackID); err != nil || status.Forward() {
			return out, nil //nolint:nilerr // the next poll reads again
		}
	}
	held, err := r.mayWrite(ctx, s)
	if moved, ok := errors.AsType[stackMovedOnError](err); ok && moved.Answered {
		return out, nil // by another waiter of the same request
	}
	if err != nil || held.waiting != "" {
		return held, err
	}
	return out, nil
}

// undoesCreation reports whether the stack is rolling back the very deployment during which something was created.
func (r request) undoesCreation(ctx context.Context, created time.Time) bool {
	view, err := r.cfn.WithRetry(awscall.CleaningUp).View(ctx, r.StackID)
	return err == nil && view.Status.RollingBack() && created.After(view.Began)
}
