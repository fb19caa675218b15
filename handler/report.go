package handler

import "github.com/cfn-eks/cfn-eks/diff"

// Listener follows what requests do. The log tells people the same.
type Listener interface {
	Planned(requestID string, direction diff.Direction, plan diff.Plan)
	Started(requestID string, step diff.Step)
}

// follow makes a plan the request's decision, or its refusal.
func (r request) follow(s State, plan diff.Plan) (State, error) {
	if plan.Verdict == diff.Refused {
		return s, &refusal{plan: plan}
	}
	s = s.following(plan)
	r.log.Info("plan", "verdict", plan.Verdict, "direction", s.Direction, "queue", s.Queue, "typical", plan.Typical().String())
	for _, note := range plan.Notes {
		r.log.Warn("note", "code", note.Code, "text", note.String())
	}
	for _, drift := range plan.Drift {
		r.log.Warn("drift left alone", "path", drift.Path, "declared", drift.Before, "live", drift.After)
	}
	if r.listener != nil {
		r.listener.Planned(r.RequestID, s.Direction, plan)
	}
	return s, nil
}

// creating logs the name before the call: if the function dies during it, nothing else records the name.
func (r request) creating(s State) State {
	s.Name, s.Creates = r.newName(), true
	r.log.Info("creating", "kind", r.kind, "name", s.Name)
	return s
}

func (r request) reportStart(step diff.Step, updateID string) {
	var changes []string
	for _, change := range step.Changes {
		changes = append(changes, change.String())
	}
	r.log.Info("step started", "step", step.ID.String(), "call", step.Call(), "update", updateID, "changes", changes)
	if r.listener != nil {
		r.listener.Started(r.RequestID, step)
	}
}

// logWait logs a wait once, however many polls it lasts.
func (r request) logWait(reason string) {
	if r.cache.waiting != reason {
		r.cache.waiting = reason
		r.log.Info("waiting", "for", reason)
	}
}

// fail logs the whole reason, and returns as much of it as fits in an answer.
func (r request) fail(err error) error {
	r.log.Error("request failed", "reason", err.Error())
	return r.truncateReason(err)
}
