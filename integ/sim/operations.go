package sim

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// This file has CloudFormation's writes and change sets. Whoever plays CloudFormation carries them out.

// StackCall is a call that starts or stops an operation of a stack.
type StackCall struct {
	Action          string // CreateStack, UpdateStack, CancelUpdateStack or DeleteStack
	Stack           string // its name or id
	Template        string
	Parameters      map[string]string
	Capabilities    []string
	Retain          []string
	DisableRollback bool
	ReviewOnly      bool // for a change set: check the call, and start nothing
}

// Errors of Operate that have a code or an effect of their own. Any other is a ValidationError.
//
//nolint:staticcheck // these are CloudFormation's words
var (
	ErrNoUpdates    = errors.New("No updates are to be performed.")
	ErrCapabilities = errors.New("Requires capabilities : [CAPABILITY_IAM]")
)

type changeSet struct {
	call               StackCall
	id, name, stackID  string
	unchanged, started bool
}

func (s *Sim) stackWrites() map[string]operation {
	return map[string]operation{
		"cloudformation:CreateStack":        s.writeStack,
		"cloudformation:UpdateStack":        s.writeStack,
		"cloudformation:CancelUpdateStack":  s.writeStack,
		"cloudformation:DeleteStack":        s.writeStack,
		"cloudformation:CreateChangeSet":    s.createChangeSet,
		"cloudformation:DescribeChangeSet":  s.onChangeSet(describeChangeSet),
		"cloudformation:ExecuteChangeSet":   s.onChangeSet(s.executeChangeSet),
		"cloudformation:GetTemplateSummary": s.onStack(summarize),
		"cloudformation:ListStacks":         s.listStacks,
	}
}

func validation(format string, args ...any) *apiError {
	return fail(400, "ValidationError", format, args...)
}

func (s *Sim) readStackCall(r *request, action string) (StackCall, *apiError) {
	call := StackCall{
		Action: action, Stack: r.form.Get("StackName"), Template: r.form.Get("TemplateBody"), Parameters: map[string]string{},
		Capabilities: r.list("Capabilities.member"), Retain: r.list("RetainResources.member"),
		DisableRollback: r.form.Get("DisableRollback") == "true",
	}
	h := s.findStack(call.Stack)
	switch exists := h != nil && h.Status != "REVIEW_IN_PROGRESS"; {
	case action == "CreateStack" && exists:
		return call, fail(400, "AlreadyExistsException", "Stack [%s] already exists", call.Stack)
	case action != "CreateStack" && action != "DeleteStack" && !exists:
		return call, validation("Stack [%s] does not exist", call.Stack)
	case len(call.Template) > 51200:
		return call, validation("Value at 'templateBody' failed to satisfy constraint: Member must have length less than or equal to 51200")
	}
	for i := 1; r.form.Has(fmt.Sprintf("Parameters.member.%d.ParameterKey", i)); i++ {
		field := func(name string) string { return r.form.Get(fmt.Sprintf("Parameters.member.%d.%s", i, name)) }
		key, value := field("ParameterKey"), field("ParameterValue")
		if field("UsePreviousValue") == "true" {
			var had bool
			if value, had = cmp.Or(h, &stackHistory{}).Parameters[key]; !had {
				return call, validation("Invalid input for parameter key %s. Cannot specify usePreviousValue as true "+
					"for a parameter key not in the previous template", key)
			}
		}
		call.Parameters[key] = value
	}
	return call, s.authorize(r, "cloudformation:"+r.form.Get("Action"), "*", nil)
}

// operate lets go of the lock, because an operation calls the Sim.
func (s *Sim) operate(call StackCall) (string, error) {
	if s.Operate == nil {
		return "", errors.New("nobody plays CloudFormation")
	}
	s.mu.Unlock()
	defer s.mu.Lock()
	return s.Operate(call)
}

func refusal(err error) *apiError {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrCapabilities):
		return fail(400, "InsufficientCapabilitiesException", "%v", err)
	}
	return validation("%v", err)
}

func (s *Sim) writeStack(r *request) (any, *apiError) {
	call, problem := s.readStackCall(r, r.form.Get("Action"))
	if problem != nil {
		return nil, problem
	}
	id, err := s.operate(call)
	return leaf("StackId", id), refusal(err)
}

// A change set without changes is made, and fails (the AWS CLI's customizations/cloudformation/deployer.py).
// What it would change is not worked out.
func (s *Sim) createChangeSet(r *request) (any, *apiError) {
	action := "UpdateStack"
	if r.form.Get("ChangeSetType") == "CREATE" {
		action = "CreateStack"
	}
	call, problem := s.readStackCall(r, action)
	if problem != nil {
		return nil, problem
	}
	call.ReviewOnly = true
	stackID, err := s.operate(call)
	set := &changeSet{call: call, name: r.form.Get("ChangeSetName"), stackID: stackID, unchanged: errors.Is(err, ErrNoUpdates)}
	if err != nil && !set.unchanged {
		return nil, refusal(err)
	}
	set.id = s.ARN("cloudformation", "changeSet/"+set.name+"/"+s.newID())
	s.changeSets = append(s.changeSets, set)
	return leaf("Id", set.id) + leaf("StackId", stackID), nil
}

func (s *Sim) onChangeSet(op func(*request, *changeSet) (any, *apiError)) operation {
	return func(r *request) (any, *apiError) {
		name, stack := r.form.Get("ChangeSetName"), cmp.Or(s.findStack(r.form.Get("StackName")), &stackHistory{})
		for _, set := range slices.Backward(s.changeSets) {
			if set.id == name || set.name == name && set.stackID == stack.ID {
				return op(r, set)
			}
		}
		return nil, fail(404, "ChangeSetNotFound", "ChangeSet [%s] does not exist", name)
	}
}

func describeChangeSet(_ *request, set *changeSet) (any, *apiError) {
	status, execution, reason := "CREATE_COMPLETE", "AVAILABLE", ""
	if set.unchanged {
		status, execution = "FAILED", "UNAVAILABLE"
		reason = "The submitted information didn't contain changes. Submit different information to create a change set."
	} else if set.started {
		execution = "EXECUTE_COMPLETE"
	}
	return leaf("ChangeSetId", set.id) + leaf("ChangeSetName", set.name) + leaf("StackId", set.stackID) +
		leaf("Status", status) + leaf("ExecutionStatus", execution) + leaf("StatusReason", reason), nil
}

func (s *Sim) executeChangeSet(r *request, set *changeSet) (any, *apiError) {
	if set.unchanged || set.started {
		return nil, fail(400, "InvalidChangeSetStatus", "ChangeSet [%s] cannot be executed in its current status", set.id)
	}
	call := set.call
	call.ReviewOnly, call.DisableRollback = false, r.form.Get("DisableRollback") == "true"
	_, err := s.operate(call)
	set.started = err == nil
	return xml(""), refusal(err)
}

func summarize(_ *request, stack stackHistory) xml {
	var parameters []xml
	for _, key := range slices.Sorted(maps.Keys(stack.Parameters)) {
		parameters = append(parameters, tag("member", leaf("ParameterKey", key)))
	}
	return tag("Parameters", parameters...)
}

// listStacks lists deleted stacks too, as CloudFormation does for 90 days.
func (s *Sim) listStacks(r *request) (any, *apiError) {
	stacks, next := page(s.stacks, r.form.Get("NextToken"), 100)
	var items []xml
	for _, h := range stacks {
		items = append(items, tag("member",
			leaf("StackId", h.ID), leaf("StackName", h.Name), leaf("StackStatus", h.Status), leaf("ParentId", h.ParentID)))
	}
	return tag("StackSummaries", items...) + leaf("NextToken", next), s.authorize(r, "cloudformation:ListStacks", "*", nil)
}

// Remains names every stack, cluster and object that exists.
func (s *Sim) Remains() (names []string) {
	defer s.lock()()
	for _, h := range s.stacks {
		if h.Status != "DELETE_COMPLETE" {
			names = append(names, "stack "+h.Name)
		}
	}
	for name := range s.clusters {
		names = append(names, "cluster "+name)
	}
	for bucket, objects := range s.buckets {
		for key := range objects {
			names = append(names, "object "+bucket+"/"+key)
		}
	}
	return sorted(names)
}
