// Package stackview reads a stack's events as a deployment: its phase, when it began, and how
// each request in it went. It does no I/O.
package stackview

import (
	"slices"
	"strings"
	"time"
)

// Event is a change in the status of a resource, or of the stack itself.
type Event struct {
	At                          time.Time
	OfStack                     bool
	LogicalID, PhysicalID, Type string
	Status, Reason              string
	Properties                  string // JSON, which may be absent, cut short or masked
}

// Resource is an entry in the list of a stack's resources.
type Resource struct{ LogicalID, PhysicalID, Type, Status string }

// View is a stack's latest deployment: all that has happened since the stack last rested.
type View struct {
	Status Status
	Since  time.Time // when it took that status

	Began       time.Time // zero if the events do not show it
	UndoBegan   time.Time // of the first rollback, if there has been one
	LeftInPlace bool      // an attempt has failed and was not rolled back at once
	Requests    []Request // oldest first

	// Behind is set if the events lag behind Status, and so may lack requests.
	Behind bool
}

// Request is what CloudFormation asked of one resource.
type Request struct {
	Verb                        string // CREATE, UPDATE or DELETE
	LogicalID, PhysicalID, Type string // the physical id is the last that was reported
	Properties, Reason          string

	Phase      Status // the stack's, as the request was made
	PhaseBegan time.Time
	Opened     time.Time // zero if no event marks that
	Ended      time.Time // zero while CloudFormation waits
	Completed  bool
}

// Open reports whether CloudFormation is still waiting for the request.
func (r Request) Open() bool { return r.Ended.IsZero() }

// UntilRest returns a test that finds, among events read newest first, the last one before the latest deployment.
func UntilRest() func(Event) bool {
	statuses := 0
	return func(e Event) bool {
		if !e.OfStack {
			return false
		}
		statuses++
		return statuses > 1 && Status(e.Status).Resting()
	}
}

// Of reads events, given newest first.
func Of(events []Event) (v View) {
	if i := slices.IndexFunc(events, UntilRest()); i >= 0 {
		events = events[:i]
	}
	latest := map[string]int{} // each resource's last request
	for _, e := range slices.Backward(events) {
		if e.OfStack {
			v.enter(Status(e.Status), e.At)
		} else {
			v.record(e, latest)
		}
	}
	return v
}

func (v *View) enter(status Status, at time.Time) {
	if status == v.Status {
		return
	}
	v.Status, v.Since, v.LeftInPlace = status, at, v.LeftInPlace || status.LeftInPlace()
	// A nested stack that waits for its root's cleanup starts over when the root is retried.
	v.LeftInPlace = v.LeftInPlace || status.Forward() && !v.Began.IsZero()
	if v.Began.IsZero() && status.InProgress() {
		v.Began = at
	}
	if v.UndoBegan.IsZero() && status.RollingBack() {
		v.UndoBegan = at
	}
}

func (v *View) record(e Event, latest map[string]int) {
	verb, stage, _ := strings.Cut(e.Status, "_")
	opens := stage == "IN_PROGRESS"
	i, known := latest[e.LogicalID]
	if !known || !v.continues(v.Requests[i], verb, opens) {
		i, latest[e.LogicalID] = len(v.Requests), len(v.Requests)
		v.Requests = append(v.Requests, Request{Verb: verb, LogicalID: e.LogicalID, Type: e.Type, Phase: v.Status, PhaseBegan: v.Since})
		v.Requests[i].Properties = e.Properties
		if opens {
			v.Requests[i].Opened = e.At
		}
	}
	r := &v.Requests[i]
	if e.PhysicalID != "" {
		r.PhysicalID = e.PhysicalID
	}
	if !opens {
		r.Ended, r.Completed, r.Reason = e.At, stage == "COMPLETE", e.Reason
	}
}

// continues reports whether an event belongs to the resource's last request.
func (v *View) continues(last Request, verb string, opens bool) bool {
	if !opens {
		// A cancelled request may be closed after the stack has begun to roll back.
		return last.Verb == verb && last.Open()
	}
	// The answer repeats IN_PROGRESS, sometimes listed after the COMPLETE. Only a Delete is sent twice in one phase.
	return last.Verb == verb && last.PhaseBegan.Equal(v.Since) && (last.Open() || verb != "DELETE")
}

// Current is the resource's last request of the present phase.
func (v View) Current(logicalID string) (Request, bool) {
	for _, r := range slices.Backward(v.Requests) {
		if r.LogicalID == logicalID && r.PhaseBegan.Equal(v.Since) {
			return r, true
		}
	}
	return Request{}, false
}

// MovedTo is the view of a stack that is known to have a status which its events do not show yet.
func (v View) MovedTo(status Status, about time.Time) View {
	if status == v.Status {
		return v
	}
	if v.Status.Resting() {
		v = View{}
	}
	v.Status, v.Since, v.Behind = status, about, true
	return v
}

// Ending is why CloudFormation no longer waits for a request.
type Ending struct {
	Status   Status // the stack's latest, if it has changed
	Answered bool   // the request has succeeded
}

// EndingOf looks for the end of a forward request in the events that followed its opening, given newest first.
func EndingOf(logicalID string, later []Event) (end Ending, ended bool) {
	closed := false
	for _, e := range slices.Backward(later) {
		switch {
		case e.OfStack:
			end.Status, ended = Status(e.Status), ended || !Status(e.Status).Forward()
		case e.LogicalID == logicalID && !closed && !strings.HasSuffix(e.Status, "_IN_PROGRESS"):
			end.Answered, closed, ended = strings.HasSuffix(e.Status, "_COMPLETE"), true, true
		}
	}
	return end, ended
}
