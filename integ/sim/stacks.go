package sim

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// This file has CloudFormation's reads. Whoever plays CloudFormation writes the stacks.

// Stack is what CloudFormation tells of a stack. Earlier states share its maps and slices:
// replace a map, and only append to a slice.
type Stack struct {
	ID, Name, Status, Reason, Template    string
	ParentID, RootID                      string // of a nested stack
	DisableRollback, RetainExceptOnCreate bool
	Parameters, Outputs, Exports          map[string]string
	Resources                             []StackResource // the last entry of a logical id counts; DELETE_COMPLETE unlists it
	Events                                []StackEvent    // oldest first
}

// StackResource is a resource of a stack.
type StackResource struct{ LogicalID, PhysicalID, Type, Status string }

// StackEvent is a change of status, of a resource or of the stack itself.
type StackEvent struct {
	StackResource
	ID                 string
	At                 time.Time
	Reason, Properties string
}

type stackHistory struct {
	Stack
	previous Stack // before the last change of status
	resting  Stack // before the last operation
}

// EditStack changes the stack with this id, making it first if need be.
func (s *Sim) EditStack(id string, edit func(*Stack)) {
	defer s.lock()()
	h := s.findStack(id)
	if h == nil {
		// A stack made by a change set begins so, and a stale read can still say it (aws-cdk-cli#1802).
		h = &stackHistory{Stack: Stack{ID: id, Name: strings.Split(id, "/")[1], Status: "REVIEW_IN_PROGRESS"}}
		h.previous, s.stacks = h.Stack, append(s.stacks, h)
	}
	before := h.Stack
	edit(&h.Stack)
	if h.Status != before.Status {
		h.previous = before
	}
	if !before.busy() {
		h.resting = before
	}
}

// Stack is the true state of a stack, by name or id. It is empty if there is none.
func (s *Sim) Stack(name string) Stack {
	defer s.lock()()
	if h := s.findStack(name); h != nil {
		return h.Stack
	}
	return Stack{}
}

// A deleted stack is found only by its id.
func (s *Sim) findStack(name string) *stackHistory {
	for _, h := range slices.Backward(s.stacks) {
		if h.ID == name || h.Name == name && h.Status != "DELETE_COMPLETE" {
			return h
		}
	}
	return nil
}

func (s Stack) busy() bool { return strings.HasSuffix(s.Status, "_IN_PROGRESS") }

// Listed gives the resources as ListStackResources does.
func (s Stack) Listed() (listed []StackResource) {
	last := map[string]StackResource{}
	for _, r := range s.Resources {
		last[r.LogicalID] = r
	}
	for _, id := range slices.Sorted(maps.Keys(last)) {
		if last[id].Status != "DELETE_COMPLETE" {
			listed = append(listed, last[id])
		}
	}
	return listed
}

func (s *Sim) onStack(op func(*request, stackHistory) xml) operation {
	return func(r *request) (any, *apiError) {
		h := s.findStack(r.form.Get("StackName"))
		if h == nil {
			return nil, fail(400, "ValidationError", "Stack with id %s does not exist", r.form.Get("StackName"))
		}
		if err := s.authorize(r, "cloudformation:"+r.form.Get("Action"), h.ID, nil); err != nil {
			return nil, err
		}
		shown := *h
		if r.stale {
			shown.Stack = h.previous
			shown.ParentID, shown.RootID = h.ParentID, h.RootID // these never change
		}
		return op(r, shown), nil
	}
}

func describeStack(_ *request, stack stackHistory) xml {
	var parameters []xml
	for _, key := range slices.Sorted(maps.Keys(stack.Parameters)) {
		parameters = append(parameters, tag("member", leaf("ParameterKey", key), leaf("ParameterValue", stack.Parameters[key])))
	}
	var outputs []xml
	for _, key := range slices.Sorted(maps.Keys(stack.Outputs)) {
		outputs = append(outputs, tag("member", leaf("OutputKey", key), leaf("OutputValue", stack.Outputs[key])))
	}
	return tag("Stacks", tag("member", tag("Outputs", outputs...),
		leaf("StackId", stack.ID), leaf("StackName", stack.Name), leaf("StackStatus", stack.Status),
		leaf("StackStatusReason", stack.Reason),
		leaf("ParentId", stack.ParentID), leaf("RootId", stack.RootID), tag("Parameters", parameters...),
		leaf("DisableRollback", stack.DisableRollback), leaf("RetainExceptOnCreate", stack.RetainExceptOnCreate)))
}

func (r StackResource) xml() xml {
	return leaf("LogicalResourceId", r.LogicalID) + leaf("PhysicalResourceId", r.PhysicalID) +
		leaf("ResourceType", r.Type) + leaf("ResourceStatus", r.Status)
}

// Where a text is cut is invented.
const propertiesCut, reasonCut = 128, 256

func (s *Sim) describeEvents(r *request, stack stackHistory) xml {
	events := slices.Clone(stack.Events)
	if s.EventLag > 0 {
		events = slices.DeleteFunc(events, func(e StackEvent) bool { return s.switched("EventLag", s.now.Sub(e.At) < s.EventLag) })
	}
	slices.Reverse(events)
	events, next := page(events, r.form.Get("NextToken"), 100)
	var items []xml
	for _, e := range events {
		if e.Properties != "" && s.switched("HideProperties", s.HideProperties) {
			e.Properties = ""
		}
		if len(e.Properties) > propertiesCut && s.switched("CutProperties", s.CutProperties) {
			e.Properties = strings.ToValidUTF8(e.Properties[:propertiesCut], "")
		}
		if len(e.Reason) > reasonCut && s.switched("CutReasons", s.CutReasons) {
			e.Reason = strings.ToValidUTF8(e.Reason[:reasonCut], "")
		}
		items = append(items, tag("member", e.xml(), leaf("EventId", e.ID), leaf("StackId", stack.ID), leaf("StackName", stack.Name),
			leaf("Timestamp", e.At), leaf("ResourceStatusReason", e.Reason), leaf("ResourceProperties", e.Properties)))
	}
	return tag("StackEvents", items...) + leaf("NextToken", next)
}

func getTemplate(_ *request, stack stackHistory) xml { return leaf("TemplateBody", stack.Template) }

func (s *Sim) listResources(r *request, stack stackHistory) xml {
	if stack.busy() && s.switched("RestingListings", s.RestingListings) {
		stack.Stack = stack.resting
	}
	listed, next := page(stack.Listed(), r.form.Get("NextToken"), 100)
	var items []xml
	for _, resource := range listed {
		items = append(items, tag("member", resource.xml()))
	}
	return tag("StackResourceSummaries", items...) + leaf("NextToken", next)
}

func (s *Sim) listExports(r *request) (any, *apiError) {
	var items []xml
	for _, stack := range s.stacks {
		for name, value := range stack.Exports {
			items = append(items, tag("member", leaf("Name", name), leaf("Value", value)))
		}
	}
	return tag("Exports", items...), s.authorize(r, "cloudformation:ListExports", "*", nil)
}
