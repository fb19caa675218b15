package diff

import (
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"
)

// Update is an entry in a cluster's update history.
type Update struct {
	ID      string
	Step    StepID // that the update would belong to
	Status  types.UpdateStatus
	Created time.Time
	Errors  string
	// Sent has the leaves that the update carried. EKS shows them for endpoint access and logging.
	Sent Values
	// Unrecognised marks a type that the SDK does not know. It could be any of ours under another name.
	Unrecognised bool
}

// Succeeded reports whether the update ended well.
func (u Update) Succeeded() bool { return u.Status == types.UpdateStatusSuccessful }

// Failed reports whether the update ended badly.
func (u Update) Failed() bool {
	return u.Status == types.UpdateStatusFailed || u.Status == types.UpdateStatusCancelled
}

// Running reports whether the update has yet to end.
func (u Update) Running() bool { return !u.Succeeded() && !u.Failed() }

// SentLeaves reads the part of Config that an update's parameters stand for.
// Only those of endpoint access and logging are documented.
func SentLeaves(config map[string]any) Values {
	sent := readSDK(clusterSchema, config)
	maps.DeleteFunc(sent, func(path, _ string) bool {
		r := clusterSchema.ruleOf[path]
		return r != Endpoint.rule() && r != Logging.rule()
	})
	return sent
}

// History is what EKS's update history shows of a deployment. Every decision of a rollback rests on it.
type History struct {
	Unreadable bool

	found     Values   // the leaves that the last updates before the deployment left
	since     []Update // oldest first
	undoBegan time.Time
}

// ReadHistory splits a cluster's updates at the start of the deployment. undoBegan is zero before any rollback.
func ReadHistory(updates []Update, began, undoBegan time.Time) History {
	h := History{found: Values{}, undoBegan: undoBegan}
	for _, u := range slices.SortedFunc(slices.Values(updates), func(a, b Update) int { return a.Created.Compare(b.Created) }) {
		if u.Created.After(began) {
			h.since = append(h.since, u)
		} else if !u.Failed() {
			h.remember(u)
		}
	}
	return h
}

func (h History) remember(u Update) {
	r := u.Step.Type.rule()
	if r == nil {
		return
	}
	for _, f := range r.fields {
		value, sent := u.Sent[f.path]
		switch {
		case len(u.Sent) == 0:
			delete(h.found, f.path) // it may have changed any of them
		case sent && f.active(h.found):
			h.found[f.path] = value
		}
	}
}

// of lists the deployment's updates that are, or could be, the rule's.
func (h History) of(r *rule) []Update {
	return slices.DeleteFunc(slices.Clone(h.since), func(u Update) bool { return u.Step.Type.rule() != r && !u.Unrecognised })
}

// updated reports whether the deployment has made an update of the rule's type. One that failed may have had some effect.
func (h History) updated(r *rule) bool { return len(h.of(r)) > 0 }

// stands reports whether one of the deployment's updates took effect, or still may, and has not been undone.
func (h History) stands(r *rule) bool {
	for _, u := range slices.Backward(h.of(r)) {
		isUndo := !h.undoBegan.IsZero() && u.Created.After(h.undoBegan)
		if !u.Failed() {
			return !isUndo
		}
	}
	return false
}

// mayHaveChanged reports whether the deployment updated a leaf, as far as the history can tell.
func (h History) mayHaveChanged(r *rule, path string) bool {
	found, shown := h.found[path]
	return slices.ContainsFunc(h.of(r), func(u Update) bool {
		sent, carried := u.Sent[path]
		return len(u.Sent) == 0 || carried && (!shown || sent != found)
	})
}
