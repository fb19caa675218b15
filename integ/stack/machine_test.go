package stack

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/cfn-eks/cfn-eks/integ/sim"
)

// play runs states around a function that returns output. It tells when that was called, and what went wrong.
func play(t *testing.T, wake time.Duration, output, states string) (calls []time.Duration, faults string) {
	s := sim.Start(sim.Options{})
	t.Cleanup(s.Close)
	start := s.Now()
	w := NewWorld(s, func(Spec) Function {
		return func(context.Context, []byte) ([]byte, error) {
			calls = append(calls, s.Now().Sub(start).Truncate(time.Second))
			return []byte(output), nil
		}
	})
	w.setFunction("f", Spec{Handler: "poll", Timeout: time.Minute})
	w.Idle("poll", wake)
	w.machines["m"] = &resource{props: map[string]any{"DefinitionString": `{"StartAt": "A", "States": {` + states + `}}`}}
	w.execute(sim.Execution{Machine: "m", Input: "{}"})
	w.Wait(48 * time.Hour)
	return calls, fmt.Sprint(w.Faults)
}

func TestRetriersGoByName(t *testing.T) {
	const (
		notReady = `"Lambda.ResourceNotReadyException"`
		pending  = `"Lambda.CodeArtifactUserPendingException"`
		task     = `"A": {"Type": "Task", "Resource": "f", "End": true, "Retry": [%s]}`
	)
	capped := `{"ErrorEquals": [` + notReady + `,` + pending + `], "IntervalSeconds": 10, "MaxAttempts": 5, "MaxDelaySeconds": 30}`
	calls, faults := play(t, 100*time.Second, "{}", fmt.Sprintf(task, capped))
	equal(t, fmt.Sprint(calls, faults), "[2m0s][]")

	own := `{"ErrorEquals": [` + pending + `], "IntervalSeconds": 60, "MaxAttempts": 1}, {"ErrorEquals": ["States.ALL"], "MaxAttempts": 99}`
	calls, _ = play(t, 61*time.Second, "{}", fmt.Sprintf(task, own))
	equal(t, calls, []time.Duration{61 * time.Second})
	calls, faults = play(t, 62*time.Second, "{}", fmt.Sprintf(task, own))
	equal(t, len(calls) == 0 && strings.Contains(faults, "A failed"), true)
}

func TestWaitingAndTheHistoryLimit(t *testing.T) {
	const loop = `"A": {"Type": "Task", "Resource": "f", "ResultPath": "$.Out", "Next": "B"},
		"B": {"Type": "Wait", "SecondsPath": "$.Out.Pause", "Next": "A"}`
	calls, faults := play(t, 0, `{"Pause": 7}`, loop)
	equal(t, calls[:2], []time.Duration{0, 7 * time.Second})
	equal(t, len(calls), 25000/7)
	equal(t, strings.Contains(faults, "25000 events"), true)

	_, faults = play(t, 0, `{"Pause": 0.5}`, loop)
	equal(t, strings.Contains(faults, "no whole number"), true)
}

func TestAnIdleFunction(t *testing.T) {
	f := newFake(t, sim.Options{})
	f.Idle("provide", 400*time.Second)
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, f.Sim.URL+"/2015-03-31/functions/provider/invocations", nil)
	reply, err := f.Sim.HTTP().Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	equal(t, fmt.Sprint(reply.StatusCode, " ", reply.Header.Get("X-Amzn-Errortype")), "502 ResourceNotReadyException")

	o := f.deploy(custom("A", "V: 1"))
	f.expect(o, "CREATE_COMPLETE", "Create A 1")
	equal(t, o.Requests[0].Ended.Sub(o.Requests[0].Sent) > 390*time.Second, true)
}

func TestAlwaysCold(t *testing.T) {
	f, launches := newFake(t, sim.Options{}), 0
	f.Launch = func(Spec) Function { launches++; return f.provide }
	f.deploy(pair("1", "1")...)
	equal(t, launches, 1)
	f.AlwaysCold = true
	f.deploy(pair("2", "2")...)
	equal(t, launches, 3)
}
