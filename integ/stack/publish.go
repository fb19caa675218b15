package stack

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/template"
)

// This file keeps what CloudFormation's API tells of the stack up to date.

const (
	updateCleanup   = "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS"
	rollingBack     = "UPDATE_ROLLBACK_IN_PROGRESS"
	rollbackFailed  = "UPDATE_ROLLBACK_FAILED"
	rollbackCleanup = "UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS"

	userInitiated     = "User Initiated"
	creationInitiated = "Resource creation Initiated"
	replacing         = "Requested update required the provider to create a new physical resource"
	providerFailed    = "Received response status [FAILED] from custom resource. Message returned: " // aws-cdk#21439
)

// setStatus takes a moment, as CloudFormation does between its phases.
// The template that it tells is the one being moved to (aws-cdk's docs/CLOUDFORMATION.md).
func (s *Stack) setStatus(u *unit, status, reason string) {
	s.Wait(time.Second)
	u.status = status
	e := s.stamp(sim.StackResource{PhysicalID: u.id, Type: "AWS::CloudFormation::Stack", Status: status}, reason)
	s.Sim.EditStack(u.id, func(stack *sim.Stack) {
		stack.Status, stack.Reason, stack.Template, stack.Parameters = status, reason, u.template, u.parameters
		stack.DisableRollback, stack.RetainExceptOnCreate = s.NoRollback, s.RetainExceptOnCreate
		for above := u.parent; above != nil; above = above.parent {
			stack.ParentID, stack.RootID = u.parent.id, above.id
		}
		if status == "DELETE_COMPLETE" {
			stack.Exports = nil
		}
		e.LogicalID = stack.Name
		stack.Events = append(stack.Events, e)
	})
	s.Wait(3 * time.Second)
}

// stamp makes an event. Each takes a millisecond, so that their times tell their order.
func (s *Stack) stamp(r sim.StackResource, reason string) sim.StackEvent {
	s.Sim.Advance(time.Millisecond)
	s.events++
	id := fmt.Sprintf("%08x-0000-4000-9000-000000000000", uint32(s.events)*2654435761) // scattered, to tell no order
	return sim.StackEvent{StackResource: r, ID: id, At: s.Sim.Now(), Reason: reason}
}

func (s *Stack) eventOf(r *resource, status, reason string) sim.StackEvent {
	e := s.stamp(sim.StackResource{LogicalID: r.logicalID, PhysicalID: r.id, Type: r.typ, Status: status}, reason)
	properties, _ := json.Marshal(r.props) // maps, lists and strings
	e.Properties = string(properties)
	if r.custom() && r.in.cleaning() && s.Sim.Switched("GenericCleanupType", s.Sim.GenericCleanupType) {
		e.Type = "AWS::CloudFormation::CustomResource"
	}
	return e
}

// event gives a resource a status, in the events and in the listing.
func (s *Stack) event(r *resource, status, reason string) {
	s.publish(r, status, s.eventOf(r, status, reason))
}

func (s *Stack) unlist(r *resource) { s.publish(r, "DELETE_COMPLETE") }

func (s *Stack) publish(r *resource, status string, events ...sim.StackEvent) {
	// The listing shows a replaced resource under its new id, whatever becomes of the old one.
	held := r.in.held[r.logicalID]
	listed := !strings.HasPrefix(status, "DELETE_") || held == nil || held.id == r.id
	s.Sim.EditStack(r.in.id, func(stack *sim.Stack) {
		stack.Events = append(stack.Events, events...)
		if listed {
			entry := sim.StackResource{LogicalID: r.logicalID, PhysicalID: r.id, Type: r.typ, Status: status}
			stack.Resources = append(stack.Resources, entry)
		}
	})
}

// openRequest publishes the event that stays a custom resource's latest while CloudFormation waits (amplify-cli#8009).
func (s *Stack) openRequest(typ string, r *resource) {
	status := strings.ToUpper(typ) + "_IN_PROGRESS"
	silent := r.in.status == rollingBack && s.Sim.Switched("NoRollbackOpening", s.Sim.NoRollbackOpening) ||
		r.in.cleaning() && s.Sim.Switched("NoCleanupOpening", s.Sim.NoCleanupOpening)
	if silent {
		s.publish(r, status)
	} else {
		s.event(r, status, "")
	}
}

// closeRequest publishes how a request ended. An answer with a new id first repeats IN_PROGRESS (convox/rack#2151).
func (s *Stack) closeRequest(req *Request, r *resource) {
	verb := strings.ToUpper(req.Type)
	isNew := req.answered && req.ReportedID != r.id && verb != "DELETE"
	if verb != "DELETE" {
		r.id = s.idAfter(req, r)
	}
	var events []sim.StackEvent
	if isNew {
		reason := map[string]string{"CREATE": creationInitiated, "UPDATE": replacing}[verb]
		events = append(events, s.eventOf(r, verb+"_IN_PROGRESS", reason))
	}
	status, reason := verb+"_FAILED", req.Reason
	switch {
	case req.OK():
		status, reason = verb+"_COMPLETE", ""
	case req.answered:
		reason = providerFailed + reason + " (RequestId: " + req.ID + ")"
	case reason == Cancelled && verb == "CREATE": // aws-cdk#26139
		reason = "Resource creation cancelled"
	}
	events = append(events, s.eventOf(r, status, reason))
	if isNew && s.Sim.Switched("SwapSameSecond", s.Sim.SwapSameSecond) {
		events[0].At = events[1].At
		events[0], events[1] = events[1], events[0]
	}
	s.publish(r, status, events...)
}

func parametersOf(t *template.Stack) map[string]string {
	parameters := map[string]string{}
	for _, p := range t.Parameters() {
		parameters[p.Name] = strings.Join(Strings(template.Reveal(p.Value)), ",")
		if p.Secret {
			parameters[p.Name] = template.Masked
		}
	}
	return parameters
}

// export publishes the app's exports, all under its first stack.
func (s *Stack) export(app *template.App) {
	if app.Only != nil {
		return
	}
	own := map[string]string{}
	for name, value := range app.Exported() {
		own[name] = template.Text(value())
		s.exports[name] = own[name]
	}
	if len(s.tops) > 0 {
		s.Sim.EditStack(s.tops[0].id, func(stack *sim.Stack) { stack.Exports = own })
	}
}
