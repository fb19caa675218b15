package stack

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// A cleanup tries a Delete three times, and then lets the resource go (the CloudFormation user guide, "Troubleshooting").
// The pause is a guess.
const cleanupTries, cleanupPause = 3, 3 * time.Minute

// succeed ends an operation whose resources have all been created or updated.
func (s *Stack) succeed(u *unit) {
	if u.verb() == "CREATE" {
		u.deployment = nil
		s.setStatus(u, "CREATE_COMPLETE", "")
		return
	}
	s.setStatus(u, updateCleanup, "")
	s.cleanUp(u)
}

// cleanUp deletes what an update or its rollback has left over, and ends the deployment.
func (s *Stack) cleanUp(u *unit) {
	if u.status == updateCleanup {
		all := u.held
		u.held = map[string]*resource{}
		for _, declared := range u.wanted {
			u.held[declared.ID] = all[declared.ID]
		}
		u.left = slices.AppendSeq(u.left, maps.Values(all))
	}
	for _, r := range slices.Backward(inOrder(slices.Collect(maps.Values(u.held)))) {
		if r.nested != nil && r.nested.cleaning() {
			s.cleanUp(r.nested)
		}
	}
	var reason string
	needed := map[string]bool{} // by what could not be deleted
	for _, r := range slices.Backward(inOrder(u.leftovers())) {
		if needed[r.logicalID] && s.Sim.Switched("KeepDependencies", s.Sim.KeepDependencies) || !s.deleteInCleanup(r) {
			reason = "Update successful. One or more resources could not be deleted."
			r.markNeeds(needed)
			s.unlist(r)
		}
		s.forget(r.nested)
	}
	u.deployment = nil
	s.setStatus(u, strings.TrimSuffix(u.status, "_CLEANUP_IN_PROGRESS"), reason)
}

func (u *unit) cleaning() bool { return u.status == updateCleanup || u.status == rollbackCleanup }

// leftovers lists, once each, the resources that exist and are not held.
func (u *unit) leftovers() (left []*resource) {
	if u.deployment == nil {
		return nil
	}
	seen := map[[2]string]bool{}
	for _, r := range slices.Backward(u.left) {
		held, key := u.held[r.logicalID], [2]string{r.logicalID, r.id}
		if !seen[key] && (held == nil || held.id != r.id && r.id != "") {
			left, seen[key] = append(left, r), true
		}
	}
	return left
}

func (r *resource) markNeeds(needed map[string]bool) {
	for _, logicalID := range r.needs {
		needed[logicalID] = true
	}
}

func (s *Stack) deleteInCleanup(r *resource) bool {
	for try := 1; !s.delete(r); try++ {
		if try == cleanupTries {
			return false
		}
		s.Wait(cleanupPause)
	}
	return true
}

// retained applies DeletionPolicy and UpdateReplacePolicy.
func (s *Stack) retained(r *resource) bool {
	switch held := r.in.held[r.logicalID]; {
	case r.in.undoing() && held != nil && held.id != r.id: // a replacement that is rolled back
		return false
	case r.in.undoing():
		return r.onDelete == "Retain" && !s.RetainExceptOnCreate
	case r.replacedBy != nil:
		return r.replacedBy.onReplace == "Retain"
	}
	return strings.HasPrefix(r.onDelete, "Retain")
}

// delete deletes one resource, and reports whether the stack is rid of it.
func (s *Stack) delete(r *resource) bool {
	switch {
	case r.id == "":
		s.event(r, "DELETE_COMPLETE", "")
	case s.retained(r):
		s.event(r, "DELETE_SKIPPED", "")
		s.unlist(r)
	case r.nested != nil:
		return s.deleteNested(r)
	case r.custom():
		sent := *r
		if r.replacedBy != nil && s.Sim.Switched("DeleteWithNewProperties", s.Sim.DeleteWithNewProperties) {
			sent.props = r.replacedBy.props
		}
		return s.send("Delete", &sent, nil).OK()
	default:
		s.event(r, "DELETE_IN_PROGRESS", "")
		s.uninstall(r)
		s.event(r, "DELETE_COMPLETE", "")
	}
	return true
}

// A nested stack that is removed whole shows DELETE_IN_PROGRESS, as if someone had deleted it (amplify-cli#8009).
func (s *Stack) deleteNested(r *resource) bool {
	status := "DELETE_IN_PROGRESS"
	if r.in.cleaning() && s.Sim.Switched("NestedRemovalCleanup", s.Sim.NestedRemovalCleanup) {
		status = r.in.status
	}
	s.event(r, "DELETE_IN_PROGRESS", "")
	if !s.destroy(r.nested, status) {
		s.event(r, "DELETE_FAILED", "Embedded stack "+r.id+" was not successfully deleted")
		return false
	}
	s.event(r, "DELETE_COMPLETE", "")
	return true
}

// Destroy deletes the stacks, in whatever status they rest.
func (s *Stack) Destroy() Outcome {
	s.sent = nil
	for _, u := range slices.Backward(slices.Clone(s.tops)) {
		if !s.destroy(u, "DELETE_IN_PROGRESS") {
			return Outcome{u.status, s.sent}
		}
	}
	return Outcome{"DELETE_COMPLETE", s.sent}
}

func (s *Stack) destroy(u *unit, status string) bool {
	if u.status != "" {
		s.setStatus(u, status, userInitiated)
		if !s.empty(u, "DELETE_COMPLETE", "DELETE_FAILED") {
			return false
		}
	}
	s.forget(u)
	return true
}

// empty deletes all of a stack's resources, dependants first, but for those that a failed one depends on.
func (s *Stack) empty(u *unit, complete, failed string) bool {
	var reason string
	needed := map[string]bool{}
	for _, r := range slices.Backward(inOrder(slices.AppendSeq(u.leftovers(), maps.Values(u.held)))) {
		switch {
		case needed[r.logicalID]:
			r.markNeeds(needed)
		case !s.delete(r):
			r.markNeeds(needed)
			reason = failedTo("DELETE", r.logicalID)
		default:
			u.drop(r)
			s.forget(r.nested)
		}
	}
	if reason != "" {
		s.setStatus(u, failed, reason)
		return false
	}
	s.setStatus(u, complete, "")
	return true
}

func (u *unit) drop(r *resource) {
	if u.held[r.logicalID] == r {
		delete(u.held, r.logicalID)
	}
	if u.deployment != nil {
		u.left = slices.DeleteFunc(u.left, func(other *resource) bool { return other.logicalID == r.logicalID && other.id == r.id })
	}
}

// forget lets go of a stack, with those nested in it. The same template will make a new one.
func (s *Stack) forget(u *unit) {
	if u == nil {
		return
	}
	delete(s.units, u.key)
	s.tops = slices.DeleteFunc(s.tops, func(top *unit) bool { return top == u })
	for _, other := range s.units {
		if other.parent == u {
			s.forget(other)
		}
	}
}
