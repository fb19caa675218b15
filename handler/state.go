package handler

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"strings"
	"time"

	"github.com/cfn-eks/cfn-eks/diff"
)

// stateVersion changes only with a migration: a waiter may outlive an upgrade of the provider.
const stateVersion = 1

// State is onEvent's decision. Every poll gets it unchanged.
type State struct {
	Version   int            `json:"v"`
	Issued    time.Time      `json:"issued"`
	Opened    time.Time      `json:"opened,omitzero"` // on AWS's clock; 0.1.0 did not write it
	Deadline  time.Time      `json:"deadline"`
	Direction diff.Direction `json:"direction,omitempty"`

	Name    string    `json:"name,omitempty"`  // what the polls work on; empty if there is nothing to do
	Creates bool      `json:"makes,omitempty"` // this request creates it
	Goal    diff.Goal `json:"goal,omitzero"`
	// Queue is the steps as first planned. An update of one of them counts as this request's own.
	Queue []diff.StepID `json:"queue,omitempty"`

	Discard []string `json:"discard,omitempty"` // replacements that a rollback deletes

	Seen    idSet    `json:"seen,omitempty"`    // updates from before this request
	Running []string `json:"running,omitempty"` // those of them that had not ended
	// HistoryIncomplete marks a rollback that went ahead although it could not read the earlier updates.
	HistoryIncomplete bool `json:"unread,omitempty"`
}

func (s State) rollingBack() bool { return s.Direction == diff.Rollback }

// opened is when the request began, for comparing with the times of stack events and updates.
func (s State) opened() time.Time { return cmp.Or(s.Opened, s.Issued) }

func (s State) lateAt(now time.Time) bool { return !now.Before(s.Deadline) }

// following is s with the plan as its decision.
func (s State) following(plan diff.Plan) State {
	s.Goal, s.Queue = plan.Goal, nil
	for _, step := range plan.Steps {
		// CloudFormation deletes what was replaced, with a request of its own.
		if step.ID.Type != diff.DeleteCluster && step.ID.Type != diff.DeleteProfile {
			s.Queue = append(s.Queue, step.ID)
		}
	}
	return s
}

// idSet holds eight characters for each update id: the CDK's framework carries the
// whole event in an error's cause, which Step Functions cuts at 32 KB.
type idSet string

func digest(id string) string {
	sum := sha256.Sum256([]byte(id))
	return base64.RawURLEncoding.EncodeToString(sum[:6])
}

func newIDSet(ids []string) idSet {
	var b strings.Builder
	for _, id := range ids {
		b.WriteString(digest(id))
	}
	return idSet(b.String())
}

// others returns the ids that are not in the set.
func (s idSet) others(ids []string) (rest []string) {
	seen := make(map[string]bool, len(s)/8)
	for i := 0; i+8 <= len(s); i += 8 {
		seen[string(s[i:i+8])] = true
	}
	for _, id := range ids {
		if !seen[digest(id)] {
			rest = append(rest, id)
		}
	}
	return rest
}
