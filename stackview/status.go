package stackview

import "strings"

// Status is the status of a stack.
type Status string

// The statuses that matter by name.
const (
	UndoingUpdate Status = "UPDATE_ROLLBACK_IN_PROGRESS"
	CleaningUp    Status = "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS"
	Deleting      Status = "DELETE_IN_PROGRESS"
)

// InProgress reports whether an operation is running. A stack that only has a change set is in review.
func (s Status) InProgress() bool {
	return strings.HasSuffix(string(s), "_IN_PROGRESS") && s != "REVIEW_IN_PROGRESS"
}

// Forward reports whether resources are being created and updated towards a new template.
func (s Status) Forward() bool { return s == "CREATE_IN_PROGRESS" || s == "UPDATE_IN_PROGRESS" }

// RollingBack holds for the rollback of a creation or an update, its cleanup included.
func (s Status) RollingBack() bool { return s.InProgress() && strings.Contains(string(s), "ROLLBACK") }

// Succeeded reports whether the last operation did what was asked.
func (s Status) Succeeded() bool {
	return strings.HasSuffix(string(s), "_COMPLETE") && !strings.Contains(string(s), "ROLLBACK")
}

// LeftInPlace reports whether an attempt has failed with rollback disabled. It may be retried or rolled back.
func (s Status) LeftInPlace() bool { return s == "CREATE_FAILED" || s == "UPDATE_FAILED" }

// Resting reports whether the stack is between deployments.
func (s Status) Resting() bool {
	return !s.InProgress() && !s.LeftInPlace() && s != "UPDATE_ROLLBACK_FAILED"
}
