package guard

import (
	"slices"
	"time"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/stackview"
)

// Deletion is a Delete of a cluster, as the stack's events show it.
type Deletion struct {
	Name, LogicalID string
	View            stackview.View
	Root            stackview.Status // empty unless the stack is nested
}

// WholeStack reports whether the cluster goes because its stack is deleted or its creation rolled back.
// A nested stack that an update removes is deleted too, but that is the cleanup of its root.
func (d Deletion) WholeStack() bool {
	// The root's status may be a stale one, so an update that is still going forward counts as well.
	removedByRoot := d.Root == stackview.CleaningUp || d.Root == "UPDATE_IN_PROGRESS"
	return (d.View.Status == stackview.Deleting || d.View.Status == "ROLLBACK_IN_PROGRESS") && !removedByRoot
}

// Unwanted reports whether the deployment, which began at the given time, made the cluster and is discarding it.
func (d Deletion) Unwanted(created, began time.Time) bool {
	last := d.lastRequest()
	creationFailed := last.Verb == "CREATE" && !last.Completed
	retryDiscards := d.View.Status == stackview.Deleting && d.Root.Forward()
	return !began.IsZero() && created.After(began) && (d.View.Status.RollingBack() || creationFailed || retryDiscards)
}

// Cleanup tells what the events show of the Delete, if it is part of a cleanup.
func (d Deletion) Cleanup(props diff.Props) Cleanup {
	last := d.lastRequest()
	c := Cleanup{Name: d.Name, LogicalID: d.LogicalID, Props: props}
	c.Replaced = last.Completed && last.PhysicalID != d.Name && !d.View.Status.RollingBack()
	for _, r := range d.View.Requests {
		if r.Verb == "CREATE" && r.Completed && diff.ResourceOf(r.Type) == diff.Cluster {
			c.Created = append(c.Created, r.LogicalID)
		}
	}
	return c
}

func (d Deletion) lastRequest() stackview.Request {
	for _, r := range slices.Backward(d.View.Requests) {
		if r.LogicalID == d.LogicalID && r.Verb != "DELETE" {
			return r
		}
	}
	return stackview.Request{}
}
