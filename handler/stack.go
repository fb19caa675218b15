package handler

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/cfnclient"
	"github.com/cfn-eks/cfn-eks/diff"
)

const (
	// statusTime is all that a request spends on finding its direction.
	statusTime = 5 * time.Second
	// slack covers the whole seconds of a signature and the skew between AWS's clocks.
	slack = 1500 * time.Millisecond
	// A delivery later than this may be a second one.
	promptly = 10 * time.Second
)

// stackState is where the stack stands as a request arrives.
type stackState struct {
	direction  diff.Direction
	unreadable error     // why the direction is unknown
	began      time.Time // of the stack's operation; zero if not known
	abandoned  error     // set if CloudFormation has stopped waiting for this request
}

func (r request) stackStatus(ctx context.Context, policy awscall.RetryPolicy) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, statusTime)
	defer cancel()
	stack, err := r.cfn.WithRetry(policy).Stack(ctx, r.StackID)
	return string(stack.StackStatus), err
}

func (r request) operation(ctx context.Context) (cfnclient.Operation, error) {
	return r.cfn.WithRetry(awscall.ReadingEvents).Operation(ctx, r.StackID)
}

// sinceIssued reports whether one of AWS's timestamps lies between the making of the request and now.
func (r request) sinceIssued(s State, t time.Time) bool {
	return t.After(s.Issued.Add(slack)) && !t.After(r.now().Add(slack))
}

// readStackState finds the direction. Nothing in the event itself marks a rollback.
func (r request) readStackState(ctx context.Context, s State) (b stackState) {
	status, err := r.stackStatus(ctx, awscall.ReadingStatus)
	switch {
	case err != nil:
		r.log.Warn("the stack's status is unreadable, so this request counts as forward", "error", err.Error())
		return stackState{direction: diff.DirectionUnknown, unreadable: err}
	case status == "UPDATE_ROLLBACK_IN_PROGRESS" && r.RequestType == typeUpdate:
		b.direction = diff.Rollback
	default:
		b.direction, b.abandoned = diff.Forward, stackMovedOn(status)
	}
	if b.direction == diff.Rollback || r.now().Sub(s.Issued) > promptly {
		op, err := r.operation(ctx)
		if err != nil {
			r.log.Warn("the stack's events are unreadable", "error", err.Error())
		}
		b.began = op.Began
		if r.sinceIssued(s, op.Moved) {
			b.abandoned = stackMovedOnError(status)
		}
	}
	return b
}

// explain adds to a refusal that it may rest on an unknown direction.
func (b stackState) explain(r request, err error) error {
	if refused, ok := errors.AsType[*refusal](err); ok && b.unreadable != nil && r.RequestType == typeUpdate {
		refused.aside = "The stack's status was unreadable, so this counts as no rollback, and replace: and downgrade: are ignored: " + b.unreadable.Error()
	}
	return err
}

// stackMovedOnError is the failure of a request that CloudFormation no longer waits for. It holds the stack's status.
type stackMovedOnError string

func (e stackMovedOnError) Error() string {
	return fmt.Sprintf("the stack is now %s and no longer waits for this request", string(e))
}

func stackMovedOn(status string) error {
	if strings.Contains(status, "ROLLBACK") || strings.Contains(status, "FAILED") || strings.HasPrefix(status, "DELETE") {
		return stackMovedOnError(status)
	}
	return nil
}

// watchStack fails a forward request that has been cancelled, lest it fight the rollback.
// hold says why no step may start in this poll.
func (r request) watchStack(ctx context.Context, s State) (hold string, err error) {
	if s.Direction != diff.Forward && r.RequestType != typeCreate {
		return "", nil
	}
	status, err := r.stackStatus(ctx, nil)
	if awscall.Retryable(err) && s.Direction == diff.Forward {
		hold = err.Error()
	}
	return hold, stackMovedOn(status)
}

// undoesCreation reports whether cause is the stack rolling back the very operation
// during which something was created.
func (r request) undoesCreation(ctx context.Context, cause error, created time.Time) bool {
	status, _ := errors.AsType[stackMovedOnError](cause)
	if !strings.Contains(string(status), "ROLLBACK") || !strings.HasSuffix(string(status), "IN_PROGRESS") {
		return false
	}
	op, err := r.operation(ctx)
	return err == nil && created.After(op.Began)
}
