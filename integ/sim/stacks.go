package sim

import (
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"
)

// This file has CloudFormation's reads, its response bucket, and the start of a waiter.
// Whoever plays CloudFormation writes the stacks and takes the responses and executions.

type stackState struct {
	stacks     map[string]*Stack
	executions map[string]bool
	started    []Execution
	responses  []Response
}

// Stack is what CloudFormation tells of a stack.
type Stack struct {
	ID, Name, Status, Template string
	Parameters, Exports        map[string]string
	Resources                  []StackResource
	Events                     []StackEvent // oldest first
}

// StackResource is a resource of a stack.
type StackResource struct{ LogicalID, PhysicalID, Type, Status string }

// StackEvent is a change of status, of a resource or of the stack itself.
type StackEvent struct {
	StackResource
	At     time.Time
	Reason string
}

// Execution is a state machine that has been started.
type Execution struct{ Machine, Name, Input string }

// Response is an answer to CloudFormation.
type Response struct {
	RequestID string
	At        time.Time
	Body      []byte
}

// EditStack changes the stack with this id, making it first if need be.
func (s *Sim) EditStack(id string, edit func(*Stack)) {
	defer s.lock()()
	if s.stacks[id] == nil {
		s.stacks[id] = &Stack{ID: id, Name: strings.Split(id, "/")[1]}
	}
	edit(s.stacks[id])
}

// Take returns the executions and responses that have come since it was last called.
func (s *Sim) Take() (started []Execution, responses []Response) {
	defer s.lock()()
	started, responses, s.started, s.responses = s.started, s.responses, nil, nil
	return started, responses
}

// Signature stands for the secret part of a ResponseURL.
const Signature = "X-Amz-Signature=5ec2e7"

// ResponseURL is signed now. Like the real one, it has escapes in its path.
func (s *Sim) ResponseURL(requestID string) string {
	return s.URL + "/responses/arn%3Aaws%7C" + url.PathEscape(requestID) + "?X-Amz-Date=" + s.Now().Format("20060102T150405Z") + "&" + Signature
}

func (s *Sim) putResponse(r *request) (any, *apiError) {
	target, query, _ := strings.Cut(r.RequestURI, "?")
	id, intact := strings.CutPrefix(target, "/responses/arn%3Aaws%7C")
	if !intact || !strings.HasSuffix(query, Signature) || r.Header.Get("Content-Type") != "" {
		return nil, fail(403, "SignatureDoesNotMatch", "The request is not the one that was signed")
	}
	s.responses = append(s.responses, Response{id, s.now, r.body})
	return object{}, nil
}

func (s *Sim) startExecution(r *request) (any, *apiError) {
	var in struct{ StateMachineArn, Name, Input string }
	if err := r.decode(&in); err != nil {
		return nil, err
	}
	if err := s.authorize(r, "states:StartExecution", in.StateMachineArn, nil); err != nil {
		return nil, err
	}
	switch {
	case len(in.Name) > 80 || len(in.Input) > 256<<10 || !json.Valid([]byte(in.Input)):
		return nil, fail(400, "ValidationException", "The name or input is too long or malformed")
	case s.executions[in.Name]:
		return nil, fail(400, "ExecutionAlreadyExists", "Execution Already Exists: %s", in.Name)
	}
	s.executions[in.Name] = in.Name != ""
	s.started = append(s.started, Execution{in.StateMachineArn, in.Name, in.Input})
	return object{"executionArn": in.StateMachineArn + ":" + in.Name, "startDate": epoch(s.now)}, nil
}

func (s *Sim) onStack(op func(*request, *Stack) xml) operation {
	return func(r *request) (any, *apiError) {
		name := r.form.Get("StackName")
		for _, stack := range s.stacks {
			if stack.ID == name || stack.Name == name {
				return op(r, stack), s.authorize(r, "cloudformation:"+r.form.Get("Action"), stack.ID, nil)
			}
		}
		return nil, fail(400, "ValidationError", "Stack with id %s does not exist", name)
	}
}

func describeStack(_ *request, stack *Stack) xml {
	var parameters []xml
	for _, key := range slices.Sorted(maps.Keys(stack.Parameters)) {
		parameters = append(parameters, tag("member", leaf("ParameterKey", key), leaf("ParameterValue", stack.Parameters[key])))
	}
	return tag("Stacks", tag("member", leaf("StackId", stack.ID), leaf("StackName", stack.Name), leaf("StackStatus", stack.Status), tag("Parameters", parameters...)))
}

func (r StackResource) xml() xml {
	return leaf("LogicalResourceId", r.LogicalID) + leaf("PhysicalResourceId", r.PhysicalID) + leaf("ResourceType", r.Type) + leaf("ResourceStatus", r.Status)
}

func describeEvents(r *request, stack *Stack) xml {
	var all []xml
	for _, e := range slices.Backward(stack.Events) {
		all = append(all, tag("member", e.xml(), leaf("StackId", stack.ID), leaf("Timestamp", e.At), leaf("ResourceStatusReason", e.Reason)))
	}
	items, next := page(all, r.form.Get("NextToken"), 100)
	return tag("StackEvents", items...) + leaf("NextToken", next)
}

func getTemplate(_ *request, stack *Stack) xml { return leaf("TemplateBody", stack.Template) }

func listResources(r *request, stack *Stack) xml {
	var all []xml
	for _, resource := range stack.Resources {
		all = append(all, tag("member", resource.xml()))
	}
	items, next := page(all, r.form.Get("NextToken"), 100)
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
