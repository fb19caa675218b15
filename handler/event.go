package handler

import (
	"encoding/json"
	"net/url"
	"time"
)

// The values of Event.RequestType.
const (
	typeCreate = "Create"
	typeUpdate = "Update"
	typeDelete = "Delete"
)

// NoResource is the physical id of a Create that has made nothing. No EKS name has a colon.
const NoResource = "cfn-eks::NO_RESOURCE"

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

// issued guesses when CloudFormation made the request, from the date in its ResponseURL. How the two
// relate is unconfirmed, so the date may take only a sixth of the request's time.
func (e Event) issued(now time.Time, limit time.Duration) time.Time {
	if u, err := url.Parse(e.ResponseURL); err == nil {
		if signed, err := time.Parse("20060102T150405Z", u.Query().Get("X-Amz-Date")); err == nil && signed.Before(now) {
			return now.Add(-min(now.Sub(signed), limit/6))
		}
	}
	return now
}
