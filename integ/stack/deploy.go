package stack

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/template"
)

// attempt is one call of Deploy.
type attempt struct {
	*Stack
	app      *template.App
	declared map[*template.Stack][]*template.Resource // each after those it depends on
}

// Deploy creates or updates the app's stacks in turn, up to the first that fails. It deletes those that the app
// no longer has, and first, as the CDK's CLI does, one whose creation was rolled back.
// With thenFail, another resource fails after all of a stack's own: in the first stack that made a request, or else the last.
func (s *Stack) Deploy(app *template.App, thenFail bool) (Outcome, error) {
	s.sent = nil
	for _, u := range slices.Clone(s.tops) {
		if strings.HasPrefix(u.status, "ROLLBACK_") && !s.destroy(u, "DELETE_IN_PROGRESS") {
			return Outcome{u.status, s.sent}, nil
		}
		if u.status == rollbackFailed {
			return Outcome{}, fmt.Errorf("stack %s is in %s state and can not be updated", u.id, u.status)
		}
	}
	s.bind(app)
	a := &attempt{s, app, map[*template.Stack][]*template.Resource{}}
	for _, r := range app.Resources() {
		a.declared[r.Stack] = append(a.declared[r.Stack], r)
	}
	status := "UPDATE_COMPLETE"
	for i, t := range app.Stacks {
		u := s.units[t.Key()]
		reason := a.forward(u, t)
		if err := app.Err(); err != nil {
			return Outcome{}, err
		}
		if s.cancelled.Swap(false) || thenFail && (len(s.sent) > 0 || i == len(app.Stacks)-1) {
			reason = cmp.Or(reason, failedTo(u.verb(), "AnotherResource"))
		}
		if reason != "" {
			return s.halt(u, reason), nil
		}
		s.succeed(u)
		status = u.status
	}
	for _, u := range slices.Backward(slices.Clone(s.tops)) {
		inApp := slices.ContainsFunc(app.Stacks, func(t *template.Stack) bool { return t.Key() == u.key })
		if !inApp && !s.destroy(u, "DELETE_IN_PROGRESS") {
			status = u.status
		}
	}
	s.export(app)
	return Outcome{status, s.sent}, app.Err()
}

// verb is that of the operation that is going forward.
func (u *unit) verb() string { return strings.TrimSuffix(u.status, "_IN_PROGRESS") }

func failedTo(verb, logicalID string) string {
	return fmt.Sprintf("The following resource(s) failed to %s: [%s]. ", strings.ToLower(verb), logicalID)
}

// forward creates and updates a stack's resources. It returns the reason if one fails.
func (a *attempt) forward(u *unit, t *template.Stack) (reason string) {
	if u.deployment == nil {
		u.deployment = &deployment{before: u.contents, first: u.status == "", touched: map[string]bool{}}
		u.held = maps.Clone(u.held)
	}
	u.template, u.parameters, u.wanted, u.unstarted = string(t.Source), parametersOf(t), a.declared[t], map[string]*resource{}
	if u.status == "" {
		a.setStatus(u, "CREATE_IN_PROGRESS", userInitiated)
	} else {
		a.setStatus(u, "UPDATE_IN_PROGRESS", userInitiated)
	}
	for i, declared := range u.wanted {
		verb := verbFor(u.held[declared.ID])
		if !a.apply(u, declared) || a.cancelled.Load() || a.app.Err() != nil {
			a.noteUnstarted(u, u.wanted[i:])
			return failedTo(verb, declared.ID)
		}
	}
	if a.app.Only != nil {
		return "" // the outputs may hang on what is left out
	}
	a.unanswered = ""
	outputs := map[string]string{}
	for name, value := range t.Outputs() {
		outputs[name] = template.Text(value)
	}
	if a.unanswered != "" {
		return a.report(&resource{path: "Outputs"}, nil, a.unanswered)
	}
	a.Sim.EditStack(u.id, func(stack *sim.Stack) { stack.Outputs = outputs })
	return ""
}

func verbFor(old *resource) string {
	if old == nil || old.failed == "CREATE" {
		return "CREATE"
	}
	return "UPDATE"
}

func (a *attempt) noteUnstarted(u *unit, rest []*template.Resource) {
	for _, declared := range rest {
		if old := u.before.held[declared.ID]; a.Sim.UndoUnstarted && old != nil && old.custom() && !u.touched[declared.ID] {
			if r := a.evaluate(u, declared); !reflect.DeepEqual(old.props, r.props) {
				r.id, u.unstarted[declared.ID] = old.id, r
			}
		}
	}
}

// apply brings one resource to what is declared, and reports whether that worked.
func (a *attempt) apply(u *unit, declared *template.Resource) bool {
	r, old := a.evaluate(u, declared), u.held[declared.ID]
	switch {
	case a.app.Err() != nil:
		return false
	case r.path == a.FailAt:
		return a.failUntouched(r, old, "Simulated failure")
	case a.unanswered != "":
		return a.failUntouched(r, old, a.report(r, old, a.unanswered))
	case r.nested != nil:
		return a.applyNested(r, old, declared.Nested)
	case old == nil:
		return a.create(r)
	case old.failed == "CREATE":
		return a.discard(old) && a.create(r)
	case old.typ != r.typ || r.custom() && a.Via == "" && old.props["ServiceToken"] != r.props["ServiceToken"]:
		return a.failUntouched(r, old, a.report(r, old, "Modifying the service token or type is not allowed"))
	case old.lastGood == nil && reflect.DeepEqual(old.props, r.props):
		r.id, r.attributes, u.held[r.logicalID] = old.id, old.attributes, r
		if old.failed != "" {
			a.event(r, "UPDATE_COMPLETE", "")
		}
		return true
	}
	return a.update(r, old)
}

// report puts a failure of CloudFormation's own among the requests, for the outcome to tell. It returns the reason.
func (s *Stack) report(r, old *resource, reason string) string {
	typ, now := map[string]string{"CREATE": "Create", "UPDATE": "Update"}[verbFor(old)], s.Sim.Now()
	s.sent = append(s.sent, &Request{Type: typ, Resource: r.path, Sent: now, Ended: now, Answer: Answer{Status: "FAILED", Reason: reason}})
	return reason
}

// failUntouched fails a resource without a request or an effect.
func (s *Stack) failUntouched(r, old *resource, reason string) bool {
	failed := *cmp.Or(old, r)
	failed.failed = verbFor(old)
	r.in.held[r.logicalID] = &failed
	s.event(&failed, failed.failed+"_FAILED", reason)
	return false
}

// discard makes way for the retry of a creation that failed.
func (s *Stack) discard(failed *resource) bool {
	if failed.id == "" || s.Sim.Switched("DeleteFailedLast", s.Sim.DeleteFailedLast) {
		failed.in.left = append(failed.in.left, failed)
		return true
	}
	return s.delete(failed)
}

func (s *Stack) create(r *resource) bool {
	r.in.held[r.logicalID] = r
	var ok bool
	if r.custom() {
		req := s.send("Create", r, nil)
		r.id, r.attributes, ok = s.idAfter(req, r), req.Data, req.OK()
	} else {
		ok = s.applyNative(r, nil)
	}
	if !ok {
		r.failed = "CREATE"
	}
	return ok
}

// idAfter is the id that CloudFormation records. It invents one for a Create that gave none (aws-cdk#26139).
func (s *Stack) idAfter(req *Request, r *resource) string {
	return cmp.Or(req.ReportedID, r.id, s.Name+"-"+r.logicalID+"-1A2B3C4D5E6F7")
}

func (s *Stack) update(r, old *resource) bool {
	var ok bool
	u := r.in
	r.id, r.attributes, u.touched[r.logicalID] = old.id, old.attributes, true
	if r.custom() {
		req := s.send("Update", r, s.oldProperties(old))
		if r.id, ok = s.idAfter(req, r), req.OK(); ok {
			r.attributes = req.Data
		}
	} else {
		ok = s.applyNative(r, old)
	}
	if !ok {
		r.failed, r.lastGood = "UPDATE", old.goodProperties()
	}
	// A new id counts as a replacement even beside FAILED (aws-cdk#4310).
	if r.id != old.id {
		replaced := *old
		replaced.replacedBy, u.left = r, append(u.left, &replaced)
	}
	u.held[r.logicalID] = r
	return ok
}

// goodProperties are those of the resource's last creation or update that succeeded.
func (r *resource) goodProperties() map[string]any {
	if r.lastGood != nil {
		return r.lastGood
	}
	return r.props
}

// oldProperties are those that a later operation sends as the old ones.
func (s *Stack) oldProperties(r *resource) map[string]any {
	if !reflect.DeepEqual(r.props, r.goodProperties()) && s.Sim.Switched("RetryFromFailed", s.Sim.RetryFromFailed) {
		return r.props
	}
	return r.goodProperties()
}

// applyNested runs a nested stack's operation. One that updates then waits for its root's cleanup
// (the CloudFormation user guide, "Troubleshooting").
func (a *attempt) applyNested(r, old *resource, t *template.Stack) bool {
	child, verb := r.nested, "UPDATE"
	if child.status == "" {
		verb = "CREATE"
		a.event(r, "CREATE_IN_PROGRESS", "")
	}
	r.id, r.in.held[r.logicalID], r.in.touched[r.logicalID] = child.id, r, old != nil
	a.event(r, verb+"_IN_PROGRESS", map[string]string{"CREATE": creationInitiated}[verb])
	reason := a.forward(child, t)
	switch {
	case reason == "" && verb == "CREATE":
		a.succeed(child)
	case reason == "":
		a.setStatus(child, updateCleanup, "")
	case child.first || a.NoRollback:
		a.setStatus(child, verb+"_FAILED", reason)
	default:
		a.turnBack(child, reason)
	}
	if reason != "" {
		a.event(r, verb+"_FAILED", fmt.Sprintf("Embedded stack %s was not successfully %sd: %s", child.id, strings.ToLower(verb), reason))
		return false
	}
	a.event(r, verb+"_COMPLETE", "")
	return true
}
