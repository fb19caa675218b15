package handler

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/stackview"
)

// attempts lists the deployment's earlier forward requests for this resource, and for its extra hours.
func (r request) attempts(place placement) []stackview.Request {
	return slices.DeleteFunc(slices.Clone(place.Requests), func(other stackview.Request) bool {
		earlier := other.Phase.Forward() && other.PhaseBegan.Before(place.Since)
		return !r.sharesQueue(other) || other.Verb == "DELETE" || !earlier
	})
}

// wroteNothing reports whether a request was refused, or failed without being sent.
func wroteNothing(attempt stackview.Request) bool {
	return !attempt.Completed && (strings.Contains(attempt.Reason, unchanged) || attempt.Opened.IsZero())
}

// inputAt is the planner's input, with what the stack's events show of the deployment.
func (r request) inputAt(ctx context.Context, s State, place placement) diff.Input {
	in, attempts := r.input(), r.attempts(place)
	in.Direction = s.Direction
	if r.RequestType != typeUpdate {
		return in
	}
	d := &in.Deployment
	d.Resumed = place.LeftInPlace && len(attempts) > 0
	attempts = slices.DeleteFunc(attempts, wroteNothing)
	d.ChangedNothing = len(attempts) == 0 && !place.Behind
	if !d.Resumed {
		return in
	}
	for _, attempt := range attempts {
		if shown, ok := r.shownProps(attempt.Type, attempt.Properties); ok {
			d.Attempts = append(d.Attempts, shown)
		} else {
			d.SomeNotShown = true
		}
	}
	// The request's old properties may be those of an attempt that was refused.
	if !s.rollingBack() {
		in.Old = r.lastGood(ctx, in.Old)
	} else if !d.SomeNotShown && len(d.Attempts) > 0 {
		in.Old = d.Attempts[len(d.Attempts)-1]
	}
	return in
}

// lastGood is the properties of the resource's last request that succeeded, where the events show them.
func (r request) lastGood(ctx context.Context, otherwise diff.Props) diff.Props {
	ctx, cancel := context.WithTimeout(ctx, time.Minute) // that request may lie thousands of events back
	defer cancel()
	succeeded := func(e stackview.Event) bool {
		return e.LogicalID == r.LogicalID && (e.Status == "CREATE_COMPLETE" || e.Status == "UPDATE_COMPLETE")
	}
	events, _ := r.stackReader().Events(ctx, r.StackID, succeeded) // without them, the wider comparison stands in
	if i := slices.IndexFunc(events, succeeded); i >= 0 {
		if shown, ok := r.shownProps(r.ResourceType, events[i].Properties); ok {
			return shown
		}
	}
	return otherwise
}
