package handler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/cfnclient"
	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/stackview"
)

// placement is where a request stands in its stack's deployment. Nothing in the event itself marks a rollback.
type placement struct {
	stackview.View
	opened time.Time // on AWS's clock: what has happened since belongs to the request's own time
	marked bool      // an event gave that time
}

const (
	// openingTime is how long the event that opened a request may take to show.
	openingTime = 90 * time.Second
	// doubtTime is how long a request waits before it trusts an event that could be its predecessor's.
	doubtTime = 45 * time.Second
	// planningTime is kept back from reading the stack, for the rest of onEvent.
	planningTime = time.Minute
)

// errNotAwaited is the failure of a late duplicate, or of an event that CloudFormation never made.
var errNotAwaited = errors.New("the stack shows no open request like this one, so it writes nothing")

// stackReader is the client for onEvent's reads of the stack.
func (r request) stackReader() *cfnclient.Client {
	return r.cfn.WithRetry(awscall.ReadingStack(r.props.Timeout() / 2))
}

// locate finds the event that opened the request. Reads of a stack can be stale, so it reads again while that is missing.
func (r request) locate(ctx context.Context, s State) (placement, error) {
	ctx, cancel := WithDeadlineMargin(ctx, planningTime)
	defer cancel()
	waited, patience := time.Duration(0), min(openingTime, r.props.Timeout()/4)
	var newest stackview.View
	for pause := time.Second; ; pause = min(2*pause, 8*time.Second) {
		view, err := r.stackReader().View(ctx, r.StackID)
		if err != nil {
			return placement{}, err
		}
		if view.Since.Before(newest.Since) {
			view = newest // this read is older than the last
		}
		newest = view
		likeness := diff.Different
		opening, found := view.Current(r.LogicalID)
		if found && opening.Open() && r.isOfKind(opening) && r.fits(view.Status) {
			if likeness, err = r.compare(ctx, opening); err != nil {
				return placement{}, err
			}
		}
		// A retry may repeat its predecessor's properties, so an event from well before the request proves little.
		certain := likeness == diff.Same && opening.Opened.After(s.Issued.Add(-promptly))
		if certain || likeness != diff.Different && waited >= min(doubtTime, patience) {
			return placement{view, opening.Opened, true}, nil
		}
		if waited >= patience || r.sleep(ctx, pause) != nil {
			return r.locateByStatus(ctx, view, r.now().Add(-waited))
		}
		waited += pause
	}
}

// fits reports whether a stack with this status sends requests of this type.
func (r request) fits(status stackview.Status) bool {
	switch r.RequestType {
	case typeDelete:
		return status.InProgress()
	case typeUpdate:
		return status.Forward() || status == stackview.UndoingUpdate
	}
	return status.Forward()
}

func (r request) isOfKind(other stackview.Request) bool {
	return strings.EqualFold(other.Verb, r.RequestType) && (r.RequestType != typeDelete || other.PhysicalID == r.PhysicalID)
}

// compare tells this request from the resource's earlier and later ones, which open with the same kind of event.
func (r request) compare(ctx context.Context, opening stackview.Request) (diff.Likeness, error) {
	if r.RequestType == typeDelete {
		return diff.Same, nil // the physical id has told
	}
	if shown, ok := r.shownProps(r.ResourceType, opening.Properties); ok {
		if likeness := r.input().Likeness(shown); likeness != diff.Alike {
			return likeness, nil
		}
	}
	stack, err := r.readStack(ctx, r.StackID)
	if err != nil || stack.status != opening.Phase {
		return diff.Different, err
	}
	return r.compareDeclared(stack), nil
}

func (r request) compareDeclared(stack declaredStack) diff.Likeness {
	if stack.template == nil {
		return diff.Alike
	}
	declared := stack.template.Resource(r.LogicalID)
	if declared == nil {
		return diff.Different
	}
	shown, _ := readProps(r.kind, r.ResourceType, declared.Properties())
	if stack.template.App.Err() != nil {
		return diff.Alike
	}
	return r.input().Likeness(shown)
}

// locateByStatus decides for a request whose opening event never showed.
func (r request) locateByStatus(ctx context.Context, seen stackview.View, arrived time.Time) (placement, error) {
	view, err := awscall.ReadTwice(ctx, r.sleep, awscall.SecondLook,
		func() (*stackview.View, error) { return r.viewIfAwaited(ctx, seen, arrived) },
		func(view *stackview.View) bool { return view == nil || view.Behind })
	if view == nil || err != nil {
		return placement{}, cmp.Or(err, errNotAwaited)
	}
	r.log.Warn("no event marks this request, so the stack's status decides", "status", view.Status)
	place := placement{View: *view, opened: view.Since}
	for _, earlier := range view.Requests {
		if earlier.LogicalID == r.LogicalID && earlier.Ended.After(place.opened) {
			place.opened = earlier.Ended
		}
	}
	return place, nil
}

// viewIfAwaited brings the view up to the stack's status. It is nil unless the stack could be waiting for this request.
func (r request) viewIfAwaited(ctx context.Context, view stackview.View, arrived time.Time) (*stackview.View, error) {
	stack, err := r.readStack(ctx, r.StackID)
	if err != nil {
		return nil, err
	}
	view = view.MovedTo(stack.status, arrived)
	last, found := view.Current(r.LogicalID)
	found = found && r.isOfKind(last)
	awaited := r.fits(stack.status)
	switch {
	case !awaited:
	case r.RequestType == typeDelete:
		// CloudFormation tries a Delete three times in one phase.
		if awaited = !found || !last.Completed; awaited {
			awaited, err = r.stackHasResource(ctx, view)
		}
	case found:
		// Its properties were not this request's. How faithfully events show them is unconfirmed, so the template may overrule that.
		awaited = last.Open() && r.compareDeclared(stack) == diff.Same
	default:
		awaited = r.compareDeclared(stack) != diff.Different
	}
	if !awaited {
		return nil, err
	}
	return &view, nil
}

func (r request) stackHasResource(ctx context.Context, view stackview.View) (bool, error) {
	if slices.ContainsFunc(view.Requests, func(other stackview.Request) bool { return other.LogicalID == r.LogicalID }) {
		return true, nil
	}
	held, err := r.stackReader().Resources(ctx, r.StackID)
	return slices.ContainsFunc(held, func(other stackview.Resource) bool { return other.LogicalID == r.LogicalID }), err
}

// placed is s for a request whose place is known. Its hour began with its opening event.
func (r request) placed(s State, place placement) State {
	if place.marked && place.opened.Before(r.now()) {
		s = r.timed(place.opened)
	}
	s.Opened, s.Direction = place.opened, diff.Forward
	if place.Status == stackview.UndoingUpdate {
		s.Direction = diff.Rollback
	}
	return s
}

// withoutStack explains why a request that has to write cannot begin.
func withoutStack(err error) error {
	if errors.Is(err, errNotAwaited) {
		return err
	}
	advice := "give the function a route or a VPC endpoint to CloudFormation"
	switch {
	case awscall.Is(err, awscall.Denied):
		advice = "grant that action to the function's own role"
	case awscall.Is(err, awscall.Throttled):
		advice = "try again when CloudFormation is less busy"
	case !awscall.Is(err, awscall.Transient):
		return fmt.Errorf("the stack is unreadable: %w", err)
	}
	return fmt.Errorf("the stack is unreadable, so a rollback could not be told from an update: %s (%w)", advice, err)
}
