package handler

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strings"
	"time"

	"github.com/cfn-eks/cfn-eks/diff"
)

// Event is CloudFormation's request. A poll gets it with onEvent's Result laid over it.
type Event struct {
	RequestType  string
	RequestID    string `json:"RequestId"`
	StackID      string `json:"StackId"`
	LogicalID    string `json:"LogicalResourceId"`
	PhysicalID   string `json:"PhysicalResourceId,omitempty"`
	ResourceType string
	ResponseURL  string // a credential: never log it

	ResourceProperties    json.RawMessage `json:",omitempty"`
	OldResourceProperties json.RawMessage `json:",omitempty"`

	State *State `json:"CfnEks,omitempty"`
}

// Result is onEvent's answer.
type Result struct {
	PhysicalID string `json:"PhysicalResourceId,omitempty"`
	State      *State `json:"CfnEks,omitempty"`
}

// Progress is isComplete's answer.
type Progress struct {
	IsComplete bool
	PhysicalID string            `json:"PhysicalResourceId,omitempty"`
	Data       map[string]string `json:",omitempty"`
}

// stateVersion changes only with a migration: a waiter may outlive an upgrade of the provider.
const stateVersion = 1

// State is onEvent's decision. Every poll gets it unchanged.
type State struct {
	Version   int            `json:"v"`
	Issued    time.Time      `json:"issued"`
	Deadline  time.Time      `json:"deadline"`
	Direction diff.Direction `json:"direction,omitempty"`

	Name  string    `json:"name,omitempty"`  // what the polls work on; empty if there is nothing to do
	Makes bool      `json:"makes,omitempty"` // this request creates it
	Goal  diff.Goal `json:"goal,omitzero"`
	Queue []string  `json:"queue,omitempty"` // the steps as first planned, to report on

	Discard []string `json:"discard,omitempty"` // replacements that a rollback deletes

	Seen     idSet    `json:"seen,omitempty"`     // updates from before this request
	Running  []string `json:"running,omitempty"`  // those of them that had not ended
	Unlisted bool     `json:"unlisted,omitempty"` // a rollback could not list the history
	Unread   bool     `json:"unread,omitempty"`   // or not describe all of it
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

// issued is when CloudFormation made the request, which is when it signed the ResponseURL.
// Lambda may deliver an event twice, and up to six hours late.
func (e Event) issued(now time.Time) time.Time {
	if u, err := url.Parse(e.ResponseURL); err == nil {
		signed, err := time.Parse("20060102T150405Z", u.Query().Get("X-Amz-Date"))
		if err == nil && !signed.After(now) && now.Sub(signed) <= 6*time.Hour {
			return signed
		}
	}
	return now
}

func readProps(resource diff.Resource, raw json.RawMessage) diff.Props {
	var properties map[string]any
	_ = json.Unmarshal(raw, &properties) // what is no map declares nothing, and the plan says what is missing
	return diff.Read(resource, properties)
}
