package stack

import (
	"maps"
	"strings"
	"time"

	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/template"
)

// This file keeps what CloudFormation's API tells of the stack up to date.

func (s *Stack) finish(status string) Outcome {
	s.publish()
	s.setStatus(status)
	return Outcome{status, s.sent}
}

// setStatus takes a moment, as CloudFormation does between its phases.
func (s *Stack) setStatus(status string) {
	s.Wait(time.Second)
	now := s.Sim.Now()
	for _, id := range s.stackIDs {
		s.Sim.EditStack(id, func(stack *sim.Stack) {
			stack.Status = status
			stack.Events = append(stack.Events, sim.StackEvent{At: now, StackResource: sim.StackResource{
				LogicalID: stack.Name, PhysicalID: id, Type: "AWS::CloudFormation::Stack", Status: status,
			}})
		})
	}
	s.Wait(3 * time.Second)
}

func (s *Stack) event(r *resource, req *Request) {
	suffix := "_FAILED"
	if req.OK() {
		suffix = "_COMPLETE"
	}
	s.Sim.EditStack(r.stackID, func(stack *sim.Stack) {
		stack.Events = append(stack.Events, sim.StackEvent{At: req.Ended, Reason: req.Reason, StackResource: sim.StackResource{
			LogicalID: r.logicalID, PhysicalID: r.id, Type: r.typ, Status: strings.ToUpper(req.Type) + suffix,
		}})
	})
}

// publish makes the deployed templates readable through CloudFormation's API.
func (s *Stack) publish() {
	for _, t := range s.app.All() {
		s.Sim.EditStack(s.stackIDs[t.Key()], func(stack *sim.Stack) {
			stack.Template, stack.Parameters, stack.Resources, stack.Exports = string(t.Source), map[string]string{}, nil, maps.Clone(s.exports)
			for _, p := range t.Parameters() {
				stack.Parameters[p.Name] = strings.Join(Strings(p.Value), ",")
				if p.Secret {
					stack.Parameters[p.Name] = template.Masked
				}
			}
			for _, declared := range t.Declared() {
				if r := s.resources[declared.Key()]; r != nil {
					stack.Resources = append(stack.Resources, sim.StackResource{LogicalID: r.logicalID, PhysicalID: r.id, Type: r.typ, Status: "UPDATE_COMPLETE"})
				}
			}
		})
	}
}
