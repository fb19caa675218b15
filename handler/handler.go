// Package handler is the custom resource: OnEvent decides once, and each IsComplete
// derives the remaining steps from the live resource and starts the first.
package handler

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/eksclient"
)

// Handler serves both entries. Now and Sleep let a simulator run it on its own clock.
type Handler struct {
	AWS   *eksclient.Client // the function's own role
	Log   *slog.Logger
	Now   func() time.Time
	Sleep eksclient.Sleep

	mu   sync.Mutex
	warm map[string]*memory
}

// New returns a handler on the given clock.
func New(cfg aws.Config, log *slog.Logger, now func() time.Time, sleep eksclient.Sleep) *Handler {
	return &Handler{AWS: eksclient.New(cfg, sleep), Log: log, Now: now, Sleep: sleep, warm: map[string]*memory{}}
}

// memory is what a warm function keeps of a request. It saves calls and decides nothing.
type memory struct {
	props   diff.Props
	client  *eksclient.Client
	running string                      // the update that the last poll waited for
	ended   map[string]eksclient.Update // an update that has ended never changes
	waiting string                      // what was last logged as the wait
}

// request is one invocation.
type request struct {
	*Handler
	Event
	*memory
	resource diff.Resource
	owner    eksclient.Owner
	log      *slog.Logger

	held error    // why no step may start in this poll
	left []string // the steps not done, once known
}

func (h *Handler) open(e Event) (*request, error) {
	r := &request{Handler: h, Event: e, resource: diff.ResourceOf(e.ResourceType), owner: eksclient.NewOwner(e.StackID, e.LogicalID)}
	r.owner.Request = e.RequestID
	r.log = h.Log.With("request", e.RequestID, "type", e.RequestType, "resource", e.LogicalID)
	switch {
	case e.RequestID == "" || e.StackID == "" || e.LogicalID == "":
		return nil, errors.New("the event lacks its RequestId, StackId or LogicalResourceId")
	case e.RequestType != "Create" && e.RequestType != "Update" && e.RequestType != "Delete":
		return nil, fmt.Errorf("the request type %q is not Create, Update or Delete", e.RequestType)
	case e.RequestType != "Create" && e.PhysicalID == "":
		return nil, errors.New("the event lacks its PhysicalResourceId")
	case r.resource == "" && !r.deletesNothing():
		return nil, fmt.Errorf("this provider does not serve %s: use Custom::EKSCluster or Custom::EKSFargateProfile", e.ResourceType)
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	key := e.StackID + e.RequestID
	r.memory = h.warm[key]
	if r.memory == nil {
		if len(h.warm) >= 64 {
			clear(h.warm)
		}
		props := readProps(r.resource, e.ResourceProperties)
		// The CDK's session name, which trust policies and audit queries may match on.
		session := "AWSCDK.EKSCluster." + e.RequestType + "." + e.RequestID
		// A poll that gave up at each throttle might never get through a long history.
		client := h.AWS.As(props.RoleToAssume(), session).Patient(eksclient.Patience{eksclient.Throttled: 3 * time.Second})
		r.memory = &memory{props: props, client: client, ended: map[string]eksclient.Update{}}
		h.warm[key] = r.memory
	}
	return r, nil
}

// OnEvent decides what a request does. An error refuses or fails it.
func (h *Handler) OnEvent(ctx context.Context, e Event) (Result, error) {
	r, err := h.open(e)
	if err != nil {
		return Result{}, e.fit(err)
	}
	issued, limit := e.issued(h.Now()), r.props.Timeout()
	// The margin covers one poll of the CDK's slowest waiter, and tidying up.
	r.State = &State{Version: stateVersion, Issued: issued, Deadline: issued.Add(limit - min(2*time.Minute, limit/3))}

	ctx, cancel := Spare(ctx, 3*time.Second)
	defer cancel()
	if err := r.guard(func() error { return r.decide(ctx) }); err != nil {
		r.log.Error("request failed", "reason", err.Error())
		return Result{}, e.fit(err)
	}
	return Result{PhysicalID: r.PhysicalID, State: r.State}, nil
}

func (r *request) decide(ctx context.Context) error {
	switch {
	case r.RequestType == "Delete":
		return r.decideDelete(ctx)
	case r.resource == diff.Profile:
		return r.decideProfile(ctx)
	}
	return r.decideCluster(ctx)
}

// IsComplete moves a request on. An error fails it; passing trouble is only "not complete".
func (h *Handler) IsComplete(ctx context.Context, e Event) (Progress, error) {
	r, err := h.resume(e)
	if err != nil {
		return Progress{}, e.fit(err)
	}
	ctx, cancel := Spare(ctx, 3*time.Second)
	defer cancel()

	var done Progress
	err = r.guard(func() (err error) {
		done, err = r.poll(ctx)
		return err
	})
	if err == nil {
		r.log.Info("request complete", "name", r.State.Name)
		return done, nil
	}
	if passing(err) && r.late() {
		err = r.timedOut(err)
	}
	if !passing(err) {
		err = r.giveUp(ctx, err)
	}
	if !passing(err) {
		r.log.Error("request failed", "reason", err.Error())
		return Progress{}, e.fit(err)
	}
	if r.waiting != err.Error() {
		r.waiting = err.Error()
		r.log.Info("waiting", "for", r.waiting)
	}
	return Progress{}, nil
}

// Abandon ends a request whose polls cannot go on, and returns the reason to give.
func (h *Handler) Abandon(ctx context.Context, e Event, cause error) error {
	if r, err := h.resume(e); err == nil {
		state := *e.State
		state.Deadline, r.State = h.Now(), &state
		cause = r.giveUp(ctx, cause)
	}
	return e.fit(cause)
}

func (h *Handler) resume(e Event) (*request, error) {
	if e.State == nil || e.State.Version != stateVersion {
		return nil, errors.New("this request was begun by another handler: deploy again")
	}
	return h.open(e)
}

func (r *request) poll(ctx context.Context) (Progress, error) {
	if r.RequestType == "Delete" {
		return Progress{IsComplete: true}, r.pollDelete(ctx)
	}
	if err := r.watchStack(ctx); err != nil {
		return Progress{}, err
	}
	if r.resource == diff.Profile {
		return r.pollProfile(ctx)
	}
	done, err := r.pollCluster(ctx)
	if err == nil {
		err = r.discardOrphans(ctx)
	}
	return done, err
}

// guard turns a panic into a failure that can still tidy up and answer.
func (r *request) guard(work func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			r.log.Error("panic", "value", fmt.Sprint(p), "stack", string(debug.Stack()))
			err = fmt.Errorf("cfn-eks hit an internal error: %v", p)
			if r.State.Makes {
				err = fmt.Errorf("%w; it was creating %s %s", err, r.resource, r.State.Name)
			}
		}
	}()
	return work()
}

// Spare ends work early enough to leave the function d for its answer.
func Spare(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithDeadline(ctx, deadline.Add(-min(d, time.Until(deadline)/4)))
	}
	return context.WithCancel(ctx)
}

// wait is a reason to poll again.
type wait string

func (w wait) Error() string { return string(w) }

func waitf(format string, args ...any) error { return wait(fmt.Sprintf(format, args...)) }

func passing(err error) bool {
	_, waiting := errors.AsType[wait](err)
	return waiting || eksclient.Is(err, eksclient.Transient, eksclient.Throttled, eksclient.Busy, eksclient.Stale)
}

func (r *request) late() bool { return !r.Now().Before(r.State.Deadline) }

func (r *request) rollingBack() bool { return r.State.Direction == diff.Rollback }

// patient is the client for onEvent, which has no next poll to fall back on.
func (r *request) patient() *eksclient.Client {
	budget := max(5*time.Second, min(2*time.Minute, r.State.Deadline.Sub(r.Now())/2))
	return r.client.Patient(eksclient.Patience{eksclient.Transient: budget, eksclient.Propagating: budget, eksclient.Stale: 5 * time.Second})
}
