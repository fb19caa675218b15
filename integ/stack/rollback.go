package stack

import (
	"maps"
	"slices"
	"strings"
)

// undo takes a resource from what the deployment tried back to what it was.
type undo struct {
	old, tried *resource
	touched    bool
}

// halt ends an operation that has failed.
func (s *Stack) halt(u *unit, reason string) Outcome {
	s.halted = u
	if s.NoRollback {
		s.setStatus(u, u.verb()+"_FAILED", reason)
		return Outcome{u.status, s.sent}
	}
	return s.rollBack(u, reason, nil)
}

// RollbackStack takes a stack that was left in CREATE_FAILED or UPDATE_FAILED back to its last good template.
// A stack in any other status stays as it is.
func (s *Stack) RollbackStack() Outcome {
	if o := s.haltedOutcome(); o.Status != "CREATE_FAILED" && o.Status != "UPDATE_FAILED" {
		return o
	}
	s.sent = nil
	for r := range s.all {
		if r.custom() {
			r.props = s.oldProperties(r)
		}
	}
	return s.rollBack(s.halted, userInitiated, nil)
}

// ContinueRollback goes on from UPDATE_ROLLBACK_FAILED. The resources at the paths in skip count as rolled back.
// A stack in any other status stays as it is.
func (s *Stack) ContinueRollback(skip ...string) Outcome {
	if o := s.haltedOutcome(); o.Status != rollbackFailed {
		return o
	}
	s.sent = nil
	return s.rollBack(s.halted, userInitiated, skip)
}

func (s *Stack) haltedOutcome() Outcome {
	if s.halted == nil {
		return Outcome{}
	}
	return Outcome{Status: s.halted.status}
}

func (s *Stack) rollBack(u *unit, reason string, skip []string) Outcome {
	switch {
	case u.first:
		s.setStatus(u, "ROLLBACK_IN_PROGRESS", reason)
		s.empty(u, "ROLLBACK_COMPLETE", "ROLLBACK_FAILED")
	case s.undoAll(u, reason, skip):
		s.cleanUp(u)
	}
	return Outcome{u.status, s.sent}
}

// turnBack begins a stack's rollback, from which on it tells its old template.
func (s *Stack) turnBack(u *unit, reason string) {
	if u.status == rollingBack {
		return
	}
	if u.status != rollbackFailed {
		s.planUndos(u)
	}
	s.setStatus(u, rollingBack, reason)
}

// planUndos puts dependencies first, as the update did (eksctl#2565).
func (s *Stack) planUndos(u *unit) {
	requests := 0
	for _, old := range inOrder(slices.Collect(maps.Values(u.before.held))) {
		step := undo{old, u.held[old.logicalID], u.touched[old.logicalID]}
		if r := u.unstarted[old.logicalID]; r != nil && s.Sim.Switched("UndoUnstarted", s.Sim.UndoUnstarted) {
			step.tried, step.touched = r, true
		}
		if step.touched || step.tried.failed != "" {
			u.undos = append(u.undos, step)
		}
		if step.touched && (old.custom() || old.nested != nil) {
			requests++
		}
	}
	if s.Sim.ReverseRollback {
		s.Sim.Switched("ReverseRollback", requests > 1)
		slices.Reverse(u.undos)
	}
	for logicalID, r := range u.held {
		if old := u.before.held[logicalID]; old == nil || old.id != r.id {
			u.left = append(u.left, r)
		}
	}
	u.contents = u.before
	u.held = maps.Clone(u.held)
}

// undoAll updates a stack's resources back, and leaves it waiting for its cleanup.
func (s *Stack) undoAll(u *unit, reason string, skip []string) bool {
	s.turnBack(u, reason)
	for ; len(u.undos) > 0; u.undos = u.undos[1:] {
		if step := u.undos[0]; !s.undo(step, skip) {
			s.setStatus(u, rollbackFailed, failedTo("UPDATE", step.old.logicalID))
			return false
		}
	}
	s.setStatus(u, rollbackCleanup, "")
	return true
}

func (s *Stack) undo(step undo, skip []string) bool {
	old := step.old
	replaced := step.tried.id != old.id
	switch {
	case slices.Contains(skip, old.path):
		s.event(old, "UPDATE_COMPLETE", "Resource skipped during UpdateRollback")
	case !step.touched:
		s.event(old, "UPDATE_COMPLETE", "")
	case old.nested != nil:
		return s.undoNested(old, skip)
	case replaced && (!old.custom() || !s.Sim.Switched("UndoReplacementByUpdate", s.Sim.UndoReplacementByUpdate)):
		s.install(old)
		s.event(old, "UPDATE_COMPLETE", "")
	case old.custom():
		return s.undoCustom(step)
	default:
		return s.applyNative(new(*old), step.tried)
	}
	return true
}

// A nested stack that did not itself fail passes through the rollback's statuses too (amplify-cli#8009).
func (s *Stack) undoNested(r *resource, skip []string) bool {
	s.event(r, "UPDATE_IN_PROGRESS", "")
	if !s.undoAll(r.nested, "Initiated by parent stack", skip) {
		s.event(r, "UPDATE_FAILED", "Embedded stack "+r.id+" was not successfully updated. Currently in "+rollbackFailed)
		return false
	}
	s.event(r, "UPDATE_COMPLETE", "")
	return true
}

func (s *Stack) undoCustom(step undo) bool {
	back, u := *step.old, step.old.in
	back.id = step.tried.id
	req := s.send("Update", &back, step.tried.props)
	if !req.OK() {
		return false
	}
	// The cleanup deletes whichever the rollback did not report.
	if req.ReportedID != step.old.id {
		u.left = append(u.left, step.old)
	}
	back.id, back.attributes, u.held[back.logicalID] = req.ReportedID, req.Data, &back
	return true
}

// undoing reports whether the stack or one above it is in a rollback.
func (u *unit) undoing() bool {
	return u != nil && (strings.Contains(u.status, "ROLLBACK") && strings.HasSuffix(u.status, "_IN_PROGRESS") || u.parent.undoing())
}
