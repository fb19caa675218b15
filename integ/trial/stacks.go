package trial

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
)

type object = map[string]any

func templateOf(resources object) string {
	body, _ := json.Marshal(object{"Resources": resources}) // maps, lists and scalars
	return string(body)
}

// events is the newest page of a stack's events, newest first.
type events []types.StackEvent

func (a *account) events(ctx context.Context, stack string) (events, error) {
	out, err := call(ctx, a, stack, a.cfn.DescribeStackEvents, &cloudformation.DescribeStackEventsInput{StackName: &stack})
	if err != nil {
		return nil, err
	}
	return out.StackEvents, nil
}

// find gives the newest event of a resource with this status. Its EventId is nil if there is none.
func (all events) find(logicalID string, status types.ResourceStatus) types.StackEvent {
	for _, e := range all {
		if aws.ToString(e.LogicalResourceId) == logicalID && e.ResourceStatus == status {
			return e
		}
	}
	return types.StackEvent{}
}

func (all events) reasons() string {
	var reasons []string
	for _, e := range all {
		if strings.HasSuffix(string(e.ResourceStatus), "_FAILED") {
			reasons = append(reasons, aws.ToString(e.LogicalResourceId)+": "+aws.ToString(e.ResourceStatusReason))
		}
	}
	return strings.Join(reasons, "; ")
}

func (a *account) describe(ctx context.Context, stack string) (types.Stack, error) {
	out, err := call(ctx, a, stack, a.cfn.DescribeStacks, &cloudformation.DescribeStacksInput{StackName: &stack})
	if err != nil {
		return types.Stack{}, err
	}
	if len(out.Stacks) == 0 {
		return types.Stack{}, fmt.Errorf("CloudFormation does not list stack %s", stack)
	}
	return out.Stacks[0], nil
}

// outcome is a stack at rest.
type outcome struct {
	id, status string
	outputs    map[string]string
	events     events // since the mark
	mark       string // the id of the event that ended the operation
}

// settle waits until a stack's status and events agree that it rests, and on a later event than mark.
// A status alone may be that of the operation before. meanwhile is called at each poll.
func (a *account) settle(ctx context.Context, id, mark string, meanwhile func() error) (o outcome, err error) {
	err = a.until(ctx, "stack "+id, func() (bool, error) {
		if err := meanwhile(); err != nil {
			return false, err
		}
		stack, err := a.describe(ctx, id)
		if err != nil || strings.HasSuffix(string(stack.StackStatus), "_IN_PROGRESS") {
			return false, err
		}
		all, err := a.events(ctx, id)
		if i := slices.IndexFunc(all, func(e types.StackEvent) bool { return aws.ToString(e.EventId) == mark }); i >= 0 {
			all = all[:i]
		}
		o = outcome{id: id, status: string(stack.StackStatus), outputs: outputsOf(stack), events: all}
		last := slices.IndexFunc(all, func(e types.StackEvent) bool {
			return aws.ToString(e.LogicalResourceId) == aws.ToString(stack.StackName)
		})
		if last < 0 {
			return false, err
		}
		o.mark = aws.ToString(all[last].EventId)
		return string(all[last].ResourceStatus) == o.status, err
	})
	return o, err
}

func outputsOf(stack types.Stack) map[string]string {
	outputs := map[string]string{}
	for _, output := range stack.Outputs {
		outputs[aws.ToString(output.OutputKey)] = aws.ToString(output.OutputValue)
	}
	return outputs
}

// The statuses in which deployments are expected to end.
const (
	succeeds   = ""
	rollsBack  = "UPDATE_ROLLBACK_COMPLETE"
	leftFailed = "UPDATE_FAILED"
)

// deployment is one operation, and how it must end.
type deployment struct {
	stack, body string // the stack's name follows the run's
	parameters  map[string]string
	noRollback  bool
	ends, says  string
	meanwhile   func() error
	witness     func(request) (answer, error) // if nil, witnesses succeed unless their properties say Fail
}

func (r *run) start(ctx context.Context, d deployment) (id string, err error) {
	name, token := r.named(d.stack), newToken()
	var parameters []types.Parameter
	for key, value := range d.parameters {
		parameters = append(parameters, types.Parameter{ParameterKey: &key, ParameterValue: &value})
	}
	capabilities := []types.Capability{types.CapabilityCapabilityIam}
	if id = r.stacks[d.stack].id; id != "" {
		_, err = call(ctx, r.account, name, r.cfn.UpdateStack, &cloudformation.UpdateStackInput{
			StackName: &id, TemplateBody: &d.body, Parameters: parameters, Capabilities: capabilities,
			DisableRollback: &d.noRollback, ClientRequestToken: token,
		})
		return id, err
	}
	out, err := call(ctx, r.account, name, r.cfn.CreateStack, &cloudformation.CreateStackInput{
		StackName: &name, TemplateBody: &d.body, Parameters: parameters, Capabilities: capabilities, ClientRequestToken: token,
	})
	if err != nil {
		return "", err
	}
	return aws.ToString(out.StackId), nil
}

func (r *run) deploy(ctx context.Context, d deployment) (outcome, error) {
	id, err := r.start(ctx, d)
	if err != nil {
		return outcome{}, err
	}
	o, err := r.settle(ctx, id, r.stacks[d.stack].mark, func() error {
		if err := r.answerWitness(ctx, r.base["Queue"], d.witness); err != nil || d.meanwhile == nil {
			return err
		}
		return d.meanwhile()
	})
	if err != nil {
		return o, err
	}
	r.stacks[d.stack] = o
	ending := o.events.find(r.named(d.stack), types.ResourceStatus(o.status))
	r.report.answer("StatusEvents", aws.ToString(ending.PhysicalResourceId) == id, "")
	succeeded := o.status == "CREATE_COMPLETE" || o.status == "UPDATE_COMPLETE"
	asExpected := o.status == d.ends || d.ends == succeeds && succeeded
	if !asExpected || !strings.Contains(o.events.reasons(), d.says) {
		return o, fmt.Errorf("stack %s ended %s; expected %s with the reason %q: %s",
			r.named(d.stack), o.status, cmp.Or(d.ends, "success"), d.says, o.events.reasons())
	}
	return o, nil
}
