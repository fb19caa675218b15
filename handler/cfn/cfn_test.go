package cfn

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/handler"
	"github.com/cfn-eks/cfn-eks/integ/sim"
)

const (
	stackID = "arn:aws:cloudformation:us-east-1:111122223333:stack/app/0a1b2c3d-0000-4000-8000-000000000000"
	create  = `{"RequestType": "Create", "RequestId": "r", "StackId": "` + stackID + `", "LogicalResourceId": "Cluster", "ResourceType": "Custom::EKSCluster",
		"ResourceProperties": {"Config": {"name": "prod", "roleArn": "arn:role", "resourcesVpcConfig": {"subnetIds": ["subnet-a", "subnet-b"]}}}}`
)

type fixture struct {
	*Provider
	sim *sim.Sim
	log bytes.Buffer
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{sim: sim.Start(sim.Options{Pace: time.Second})}
	t.Cleanup(f.sim.Close)
	f.sim.AddSubnet("subnet-a", "vpc-1", "a")
	f.sim.AddSubnet("subnet-b", "vpc-1", "b")
	now := f.sim.Now()
	f.sim.EditStack(stackID, func(s *sim.Stack) {
		s.Status, s.Template = "UPDATE_IN_PROGRESS", "Resources: {Cluster: {Type: Custom::EKSCluster, Properties: !ImportValue any}}"
		s.Events = []sim.StackEvent{
			{At: now, StackResource: sim.StackResource{PhysicalID: stackID, Status: s.Status}},
			{At: now, StackResource: sim.StackResource{LogicalID: "Cluster", Status: "CREATE_IN_PROGRESS"}},
		}
	})
	sleep := func(ctx context.Context, d time.Duration) error { f.sim.Advance(d); return ctx.Err() }
	f.Provider = &Provider{handler.New(f.sim.Config("provider"), slog.New(slog.NewTextHandler(&f.log, nil)), f.sim.Now, sleep), "waiter", f.sim.HTTP()}
	return f
}

// addressed gives an event the simulator's ResponseURL, in place of any other.
func (f *fixture) addressed(event string) []byte {
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(event), &fields) != nil || fields == nil {
		return nil
	}
	maps.DeleteFunc(fields, func(key string, _ json.RawMessage) bool { return strings.EqualFold(key, "ResponseURL") })
	fields["ResponseURL"], _ = json.Marshal(f.sim.ResponseURL("r"))
	addressed, _ := json.Marshal(fields)
	return addressed
}

// finish polls whatever waiter was started, or else input, and returns the one answer.
func (f *fixture) finish(t *testing.T, input []byte) (r response) {
	t.Helper()
	started, answers := f.sim.Take()
	if len(started) > 0 {
		input = []byte(started[0].Input)
	}
	for i := 0; i < 400 && len(answers) == 0; i++ {
		if _, err := f.IsComplete(t.Context(), input); err != nil {
			t.Fatal(err)
		}
		f.sim.Advance(10 * time.Second)
		_, answers = f.sim.Take()
	}
	if len(answers) != 1 || json.Unmarshal(answers[0].Body, &r) != nil || r.PhysicalID == "" {
		t.Fatalf("the answers are %q", answers)
	}
	if len(answers[0].Body) > handler.MaxResponse && len(r.StackID+r.RequestID+r.LogicalID+r.PhysicalID) < 500 {
		t.Errorf("the answer has %d bytes", len(answers[0].Body))
	}
	if strings.Contains(f.log.String()+r.Reason, sim.Signature) {
		t.Errorf("the ResponseURL was given away")
	}
	return r
}

func (f *fixture) serve(ctx context.Context, t *testing.T, event string) response {
	t.Helper()
	if err := f.OnEvent(ctx, f.addressed(event)); err != nil {
		t.Fatal(err)
	}
	return f.finish(t, nil)
}

func expect(t *testing.T, r response, status, says string) {
	t.Helper()
	if r.Status != status || !strings.Contains(r.Reason, says) {
		t.Errorf("got %s %q, want %s %q", r.Status, r.Reason, status, says)
	}
}

// Any event that can be answered gets one answer that fits.
func FuzzEvent(f *testing.F) {
	f.Add(create)
	f.Add(`{}`)
	f.Add(`{"RequestType": 1, "CfnEks": {"v": 1, "makes": true}, "Refusal": [], "Failure": {}}`)
	for _, edit := range [][2]string{
		{`"Create"`, `"Update", "PhysicalResourceId": "prod", "OldResourceProperties": 7`},
		{`"Create"`, `"Delete", "PhysicalResourceId": "prod"`},
		{`EKSCluster`, `EKSFargateProfile`},
		{`{"Config"`, `{"ServiceTimeout": "1", "Config"`},
	} {
		f.Add(strings.Replace(create, edit[0], edit[1], 1))
	}
	f.Fuzz(func(t *testing.T, event string) {
		if f := newFixture(t); f.addressed(event) != nil {
			f.serve(t.Context(), t, event)
		}
	})
}

func TestMalformedEventsAreAnswered(t *testing.T) {
	for says, edit := range map[string][2]string{
		"reading the event":            {`"Cluster"`, `7`},
		"does not serve Custom::Other": {"Custom::EKSCluster", "Custom::Other"},
		"lacks its PhysicalResourceId": {"Create", "Update"},
		"Config.roleArn: is required":  {`"ResourceProperties": {`, `"ResourceProperties": [], "x": {`},
	} {
		r := newFixture(t).serve(t.Context(), t, strings.Replace(create, edit[0], edit[1], 1))
		expect(t, r, "FAILED", says)
		if r.PhysicalID != handler.NoResource {
			t.Errorf("the id is %q", r.PhysicalID)
		}
	}
	// The Delete that follows the wrong type must not fail the rollback.
	expect(t, newFixture(t).serve(t.Context(), t, strings.NewReplacer("Custom::EKSCluster", "Custom::Other", `"Create"`, `"Delete", "PhysicalResourceId": "`+handler.NoResource+`"`).Replace(create)), "SUCCESS", "")
}

func TestAPanicIsAnswered(t *testing.T) {
	f := newFixture(t)
	if err := f.OnEvent(t.Context(), f.addressed(create)); err != nil {
		t.Fatal(err)
	}
	f.Handler.Now = func() time.Time { panic("boom") }
	expect(t, f.finish(t, nil), "FAILED", "internal error: boom")
}

func TestAHangingCallIsAnsweredBeforeLambdaTimesOut(t *testing.T) {
	f, release := newFixture(t), make(chan struct{})
	defer close(release)
	f.sim.Intercept = func(c sim.Call) sim.Fault {
		if strings.HasPrefix(c.Action, "eks:") {
			<-release
		}
		return sim.None
	}
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Second)
	defer cancel()
	expect(t, f.serve(ctx, t, create), "FAILED", "deadline exceeded")
}

func TestAFailedAnswerHidesItsURL(t *testing.T) {
	f := newFixture(t)
	f.sim.Intercept = func(sim.Call) sim.Fault { return sim.LoseReply }
	_, err := f.IsComplete(t.Context(), f.addressed(`{"Refusal": "no"}`))
	if err == nil || strings.Contains(err.Error()+f.log.String(), "X-Amz") {
		t.Errorf("the error is %v", err)
	}
}

func TestAStoredRefusalIsAnswered(t *testing.T) {
	var stored struct{ Input json.RawMessage }
	data, _ := os.ReadFile("../testdata/0.1.0/refusal.json")
	if err := json.Unmarshal(data, &stored); err != nil {
		t.Fatal(err)
	}
	f := newFixture(t)
	expect(t, f.finish(t, f.addressed(string(stored.Input))), "FAILED", "Refused, and nothing was changed")
}

// The file is the input of a waiter of state version 1, with an owner tag of format 1.
// Every later release must finish it, so it never changes.
func TestAWaiterOfStateVersion1(t *testing.T) {
	f := newFixture(t)
	_, err := eks.NewFromConfig(f.sim.Config("admin")).CreateCluster(t.Context(), &eks.CreateClusterInput{
		Name: new("prod"), RoleArn: new("arn:role"), Version: new("1.33"), ResourcesVpcConfig: &types.VpcConfigRequest{SubnetIds: []string{"subnet-a", "subnet-b"}},
		Tags: map[string]string{"old": "x", diff.OwnerTag: "1/app/4fc007bdb8bef23271fd1e47/0a1b2c3d-0000-4000-8000-000000000001"},
	})
	input, unreadable := os.ReadFile("testdata/waiter-v1.json")
	if err != nil || unreadable != nil {
		t.Fatal(err, unreadable)
	}
	expect(t, f.finish(t, f.addressed(string(input))), "SUCCESS", "")
	c := f.sim.Clusters()["prod"]
	if got := strings.Join(append(append(c.Logs(), f.sim.Ingress("prod")...), c.Version, c.Tags["team"], c.Tags["old"]), " "); got != "audit 10.1.0.0/16 1.34 payments " {
		t.Errorf("the cluster has %q", got)
	}
}
