package handler

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/stackview"
	"github.com/cfn-eks/cfn-eks/template"
)

// This file reads properties as the stack shows them, in its template and in its events.

// declaredStack is the template that a stack is moving to: the new one going forward, the old one in a rollback.
type declaredStack struct {
	status   stackview.Status
	template *template.Stack // nil if it cannot be parsed
	fault    error           // why not
}

func (r request) readStack(ctx context.Context, stackID string) (declaredStack, error) {
	body, err := r.stackReader().Template(ctx, stackID)
	if err != nil {
		return declaredStack{}, err
	}
	described, err := r.stackReader().Stack(ctx, stackID)
	if err != nil {
		return declaredStack{}, err
	}
	stack := declaredStack{status: stackview.Status(described.StackStatus)}
	app, fault := template.Parse("the stack's template", body)
	if stack.fault = fault; fault == nil {
		stack.template, app.Params = app.Stacks[0], map[string]string{}
		for _, p := range described.Parameters {
			app.Params[aws.ToString(p.ParameterKey)] = aws.ToString(p.ParameterValue)
		}
	}
	return stack, nil
}

// shownProps reads the properties in an event. They may be absent, cut short, or masked in places.
func (r request) shownProps(resourceType, text string) (diff.Props, bool) {
	properties := rawProps([]byte(text))
	markMasked(properties)
	shown, _ := readProps(r.kind, resourceType, properties)
	return shown, len(properties) > 0
}

func markMasked(value any) any {
	switch v := value.(type) {
	case string:
		if strings.Contains(v, template.Masked) || strings.Contains(v, "{{resolve:") {
			return template.Symbol("masked")
		}
	case []any:
		for i := range v {
			v[i] = markMasked(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = markMasked(v[key])
		}
	}
	return value
}
