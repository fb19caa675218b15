// Package handler is the custom resource: OnEvent decides once, and each IsComplete
// derives the remaining steps from the live resource and starts the first.
package handler

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/cfnclient"
	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/eksclient"
)

// Handler serves both entries. Now and Sleep let a simulator run it on its own clock.
type Handler struct {
	EKS   *eksclient.Client // as the function's own role; a request may assume another
	CFN   *cfnclient.Client
	Log   *slog.Logger
	Now   func() time.Time
	Sleep awscall.Sleep
	// OwnerRequired is set behind provider.yaml, where every cluster has been given the owner tag.
	OwnerRequired bool
	// Listener, if set, is told what each request plans and starts.
	Listener Listener

	caches caches
}

// New returns a handler on the given clock.
func New(cfg aws.Config, log *slog.Logger, now func() time.Time, sleep awscall.Sleep) *Handler {
	return &Handler{EKS: eksclient.New(cfg, sleep), CFN: cfnclient.New(cfg, sleep), Log: log, Now: now, Sleep: sleep}
}

// A resource serves one kind of request. An error from it fails the request.
type resource interface {
	// Decide completes the state, which arrives holding the request's times.
	Decide(context.Context, State) (Result, error)
	// Poll moves the request on.
	Poll(context.Context, State) (outcome, error)
	// CleanUp follows a failure. It waits, or returns the failure to report.
	CleanUp(context.Context, State, error) (outcome, error)
}

func resourceFor(r request) resource {
	switch deleting := r.RequestType == typeDelete; {
	case r.isExtraHour():
		return extraHour{request: r}
	case r.kind == diff.Profile && deleting:
		return profileDeletion{request: r}
	case r.kind == diff.Profile:
		return profile{r}
	case deleting:
		return clusterDeletion{request: r}
	}
	return cluster{r}
}

// replyTime is kept back from the function's own timeout, for its result.
const replyTime = 3 * time.Second

// OnEvent decides what a request does. An error refuses or fails it.
func (h *Handler) OnEvent(ctx context.Context, e Event) (Result, error) {
	r, err := h.open(e)
	if err != nil {
		return Result{}, e.truncateReason(err)
	}
	ctx, cancel := WithDeadlineMargin(ctx, replyTime)
	defer cancel()
	state := r.timed(e.issued(h.Now(), r.props.Timeout()))
	result, err := recoverPanic(r.log, func() (Result, error) { return resourceFor(r).Decide(ctx, state) })
	if err != nil {
		return Result{}, r.fail(err)
	}
	return result, nil
}

// IsComplete moves a request on. An error fails it; trouble that may pass is only "not complete".
func (h *Handler) IsComplete(ctx context.Context, e Event) (Progress, error) {
	r, err := h.resume(e)
	if err != nil {
		return Progress{}, e.truncateReason(err)
	}
	ctx, cancel := WithDeadlineMargin(ctx, replyTime)
	defer cancel()

	state := *e.State
	out, err := recoverPanic(r.log, func() (outcome, error) { return resourceFor(r).Poll(ctx, state) })
	if err == nil && out.outOfTime(state, h.Now()) {
		err = r.timedOut(state, out)
	}
	if err != nil {
		out, err = resourceFor(r).CleanUp(ctx, state, err)
	}
	switch {
	case err != nil:
		return Progress{}, r.fail(err)
	case out.waiting != "":
		r.logWait(out.waiting)
		return Progress{}, nil
	}
	r.log.Info("request complete", "name", state.Name)
	return out.result, nil
}

// Abandon ends a request whose polls cannot go on, and returns the reason to give.
func (h *Handler) Abandon(ctx context.Context, e Event, cause error) error {
	if r, err := h.resume(e); err == nil {
		state := *e.State
		state.Deadline = h.Now() // so that the clean-up does not wait
		_, cause = resourceFor(r).CleanUp(ctx, state, cause)
	}
	return e.truncateReason(cause)
}

func (h *Handler) resume(e Event) (request, error) {
	if e.State == nil || e.State.Version != stateVersion {
		return request{}, errors.New("this request was begun by another handler: deploy again")
	}
	return h.open(e)
}

// recoverPanic turns a panic into a failure that can still clean up and answer.
func recoverPanic[T any](log *slog.Logger, work func() (T, error)) (result T, err error) {
	defer func() {
		if p := recover(); p != nil {
			log.Error("panic", "value", fmt.Sprint(p), "stack", string(debug.Stack()))
			err = fmt.Errorf("cfn-eks hit an internal error: %v", p)
		}
	}()
	return work()
}

// WithDeadlineMargin ends work early enough to leave the function d for its answer.
func WithDeadlineMargin(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithDeadline(ctx, deadline.Add(-min(d, time.Until(deadline)/4)))
	}
	return context.WithCancel(ctx)
}
