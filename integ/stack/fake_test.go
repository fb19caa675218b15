package stack

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/template"
)

// fake is a stack behind a provider that answers at once. A resource's property V is its value,
// and Id, if set, its physical id. It fails a Create or Update to the value "bad".
type fake struct {
	*Stack
	t       *testing.T
	log     []string        // the requests since the last look
	refuses map[string]bool // requests, as logged, to fail as well
	during  func(event)
}

type event struct {
	RequestType, ResponseURL                  string
	RequestID                                 string `json:"RequestId"`
	StackID                                   string `json:"StackId"`
	LogicalID                                 string `json:"LogicalResourceId"`
	PhysicalID                                string `json:"PhysicalResourceId"`
	ResourceProperties, OldResourceProperties struct{ V, ID string }
}

func newFake(t *testing.T, o sim.Options) *fake {
	s := sim.Start(o)
	t.Cleanup(s.Close)
	f := &fake{t: t, refuses: map[string]bool{}}
	f.Stack = NewWorld(s, func(Spec) Function { return f.provide }).NewStack("app")
	f.Via = "provider"
	f.setFunction(f.Via, Spec{Handler: "provide", Timeout: time.Hour})
	t.Cleanup(func() { equal(t, len(f.Faults), 0) })
	return f
}

func (f *fake) provide(ctx context.Context, payload []byte) ([]byte, error) {
	var e event
	if err := json.Unmarshal(payload, &e); err != nil {
		return nil, err
	}
	value, id := e.ResourceProperties.V, cmp.Or(e.ResourceProperties.ID, e.LogicalID)
	line := e.RequestType + " " + cmp.Or(e.PhysicalID, id) + " " + strings.TrimPrefix(e.OldResourceProperties.V+">"+value, ">")
	f.log = append(f.log, line)
	if f.during != nil {
		f.during(e)
	}
	if f.cancelled.Load() {
		return nil, nil
	}
	answer := map[string]any{"RequestId": e.RequestID, "Status": "SUCCESS", "PhysicalResourceId": id, "Data": map[string]string{"V": value}}
	if e.RequestType == "Delete" {
		answer["PhysicalResourceId"] = e.PhysicalID
	}
	if value == "bad" && e.RequestType != "Delete" || f.refuses[line] {
		answer["Status"], answer["Reason"] = "FAILED", "no"
	}
	body, _ := json.Marshal(answer)
	request, _ := http.NewRequestWithContext(ctx, http.MethodPut, e.ResponseURL, bytes.NewReader(body))
	reply, err := f.Sim.HTTP().Do(request)
	if err != nil {
		return nil, err
	}
	return nil, reply.Body.Close()
}

// custom declares a custom resource, with any more of its keys.
func custom(logicalID, properties string, more ...string) string {
	return fmt.Sprintf("%s: {Type: Custom::EKSCluster, Properties: {%s}, %s}", logicalID, properties, strings.Join(more, ", "))
}

const (
	queue = "Queue: {Type: AWS::SQS::Queue}"
	child = "Child: {Type: AWS::CloudFormation::Stack}"
)

func source(resources ...string) string {
	return "Conditions: {Never: !Equals [a, b]}\nResources:\n  " + strings.Join(resources, "\n  ")
}

// app has the resources. Those after child are in that nested stack.
func (f *fake) app(resources ...string) *template.App {
	f.t.Helper()
	outer, inner, nests := strings.Cut(source(resources...), child)
	if nests {
		outer += child
	}
	app, err := template.Parse("app.yaml", []byte(outer))
	if err == nil && nests {
		declared := app.Stacks[0].Declared()
		err = declared[len(declared)-1].Nest("child.yaml", []byte("Resources:"+inner))
	}
	if err != nil {
		f.t.Fatal(err)
	}
	return app
}

func (f *fake) run(thenFail bool, resources ...string) Outcome {
	f.t.Helper()
	f.log = nil
	o, err := f.Deploy(f.app(resources...), thenFail)
	if err != nil {
		f.t.Fatal(err)
	}
	return o
}

func (f *fake) deploy(resources ...string) Outcome {
	f.t.Helper()
	return f.run(false, resources...)
}

// expect checks an outcome's status, and the requests since the last look.
func (f *fake) expect(o Outcome, status string, requests ...string) {
	f.t.Helper()
	equal(f.t, append([]string{o.Status}, f.log...), append([]string{status}, requests...))
	f.log = nil
}

// events tells a logical id's events in the stack, oldest first.
func (f *fake) events(stack, logicalID string) (told []string) {
	for _, e := range f.Sim.Stack(stack).Events {
		if e.LogicalID == logicalID {
			told = append(told, strings.TrimSpace(e.Status+" "+strings.TrimPrefix(e.PhysicalID, f.Sim.Stack(stack).ID)))
		}
	}
	return told
}

func (f *fake) lastEvent(logicalID string) (last sim.StackEvent) {
	for _, e := range f.Sim.Stack("app").Events {
		if e.LogicalID == logicalID {
			last = e
		}
	}
	return last
}

func (f *fake) listed() (told []string) {
	for _, r := range f.Sim.Stack("app").Listed() {
		told = append(told, r.PhysicalID+" "+r.Status)
	}
	return told
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if d := gocmp.Diff(want, got); d != "" {
		t.Errorf("(-want +got):\n%s", d)
	}
}
