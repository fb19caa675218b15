package handler

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/eksclient"
)

const (
	// statusTime is all that a request spends on finding its direction.
	statusTime = 5 * time.Second
	// slack covers the whole seconds of a signature and the skew between AWS's clocks.
	slack = 1500 * time.Millisecond
	// A delivery later than this may be a second one.
	promptly = 10 * time.Second
)

// bearing is where the stack stands as a request arrives.
type bearing struct {
	unreadable error     // why the direction is unsure
	began      time.Time // of the stack's operation; zero if not known
	outdated   error     // set if CloudFormation has stopped waiting for this request
}

func (r *request) stackStatus(ctx context.Context, patience time.Duration) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, statusTime)
	defer cancel()
	stack, err := r.AWS.Patient(eksclient.Patience{eksclient.Transient: patience}).Stack(ctx, r.StackID)
	return string(stack.StackStatus), err
}

func (r *request) operation(ctx context.Context) (eksclient.Operation, error) {
	return r.AWS.Patient(eksclient.Patience{eksclient.Transient: 20 * time.Second}).Operation(ctx, r.StackID)
}

// sinceIssued reports whether one of AWS's timestamps lies between the making of the request and now.
func (r *request) sinceIssued(t time.Time) bool {
	return t.After(r.State.Issued.Add(slack)) && !t.After(r.Now().Add(slack))
}

// orient sets the direction. Nothing in the event itself marks a rollback.
func (r *request) orient(ctx context.Context) (b bearing) {
	status, err := r.stackStatus(ctx, statusTime)
	switch {
	case err != nil:
		r.State.Direction, b.unreadable = diff.Unsure, err
		r.log.Warn("the stack's status is unreadable, so this request counts as forward", "error", err.Error())
		return b
	case status == "UPDATE_ROLLBACK_IN_PROGRESS" && r.RequestType == "Update":
		r.State.Direction = diff.Rollback
	default:
		r.State.Direction = diff.Forward
		b.outdated = stackEnded(status)
	}
	if r.rollingBack() || r.Now().Sub(r.State.Issued) > promptly {
		op, err := r.operation(ctx)
		if err != nil {
			r.log.Warn("the stack's events are unreadable", "error", err.Error())
		}
		b.began = op.Began
		if r.sinceIssued(op.Moved) {
			b.outdated = ended(status)
		}
	}
	return b
}

// ended is the failure of a request that CloudFormation no longer waits for. It holds the stack's status.
type ended string

func (e ended) Error() string {
	return fmt.Sprintf("the stack is now %s and no longer waits for this request", string(e))
}

func stackEnded(status string) error {
	if strings.Contains(status, "ROLLBACK") || strings.Contains(status, "FAILED") || strings.HasPrefix(status, "DELETE") {
		return ended(status)
	}
	return nil
}

// watchStack ends a forward request that has been cancelled, lest it fight the rollback.
func (r *request) watchStack(ctx context.Context) error {
	if r.State.Direction != diff.Forward && r.RequestType != "Create" {
		return nil
	}
	status, err := r.stackStatus(ctx, 0)
	if passing(err) && r.State.Direction == diff.Forward {
		r.held = err
	}
	return stackEnded(status)
}

// undoesCreation reports whether cause is the stack rolling back the very operation
// during which something was created.
func (r *request) undoesCreation(ctx context.Context, cause error, created time.Time) bool {
	status, _ := errors.AsType[ended](cause)
	if !strings.Contains(string(status), "ROLLBACK") || !strings.HasSuffix(string(status), "IN_PROGRESS") {
		return false
	}
	op, err := r.operation(ctx)
	return err == nil && created.After(op.Began)
}
