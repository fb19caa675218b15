package handler

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/eksclient"
)

// release is what a released version stored for one request. The files under testdata are that
// version's own output, and never change: a waiter or a cluster may outlive many releases.
type release struct {
	Input          json.RawMessage   // of the waiter
	EarlierUpdates []string          // the cluster's history as the request began
	OwnerTag       string            // on the cluster that it made
	RuleTag        string            // on an ingress rule
	Tokens         map[string]string // by step
}

func decode[T any](t *testing.T, data []byte) (v T) {
	t.Helper()
	if err := json.Unmarshal(data, &v); err != nil {
		t.Fatal(err)
	}
	return v
}

func eachRelease(t *testing.T, test func(*testing.T, release, Event)) {
	files, _ := filepath.Glob("testdata/*/*.json")
	if len(files) == 0 {
		t.Fatal("there are no files")
	}
	for _, file := range files {
		t.Run(file, func(t *testing.T) {
			data, _ := os.ReadFile(file)
			r := decode[release](t, data)
			test(t, r, decode[Event](t, r.Input))
		})
	}
}

func TestStoredStateIsReadWhole(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release, e Event) {
		written, _ := json.Marshal(e)
		want := decode[map[string]any](t, r.Input)
		delete(want, "Refusal") // package cfn adds and tests it
		state, _ := want["CfnEks"].(map[string]any)
		if state["unread"] == true {
			delete(state, "unlisted") // it never came without unread, and says no more than that
		}
		if goal, ok := state["goal"].(map[string]any); ok && len(goal) == 0 {
			delete(state, "goal") // an empty one is written as none
		}
		if d := cmp.Diff(want, decode[map[string]any](t, written)); d != "" {
			t.Errorf("after reading and writing (-want +got):\n%s", d)
		}
		if e.State == nil || e.State.Seen == "" {
			return
		}
		if d := cmp.Diff([]string{"new"}, e.State.Seen.others(append(r.EarlierUpdates, "new"))); d != "" {
			t.Errorf("the updates that count as new (-want +got):\n%s", d)
		}
	})
}

func TestOwnerTagsAndTokensStayTheSame(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release, e Event) {
		owner := eksclient.NewOwner(e.StackID, e.LogicalID)
		owner.Request = e.RequestID
		for step, want := range r.Tokens {
			if got := owner.Token(decode[diff.StepID](t, []byte(strconv.Quote(step)))); got != want {
				t.Errorf("the token of %s is %s, want %s", step, got, want)
			}
		}
		if r.RuleTag != "" && owner.Resource != r.RuleTag {
			t.Errorf("a rule's tag is %s, want %s", owner.Resource, r.RuleTag)
		}
		if r.OwnerTag == "" {
			return
		}
		if e.RequestType == "Update" {
			owner.Replaces = e.PhysicalID
		}
		if read := eksclient.OwnerOf(map[string]string{"cfn-eks:owner": r.OwnerTag}); owner.String() != r.OwnerTag || read != owner {
			t.Errorf("%s is written as %s and read as %+v", r.OwnerTag, owner, read)
		}
	})
	if diff.OwnerTag != "cfn-eks:owner" || NoResource != "cfn-eks::NO_RESOURCE" {
		t.Errorf("the tag's key is %s, and the id of nothing %s", diff.OwnerTag, NoResource)
	}
}
