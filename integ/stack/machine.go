package stack

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cfn-eks/cfn-eks/integ/sim"
)

// machine is the part of the States Language that the two waiters use.
// A definition with anything else fails to run.
type machine struct {
	StartAt        string
	TimeoutSeconds int
	States         map[string]state
}

type state struct {
	Type, Resource, ResultPath, Next, Default, SecondsPath string
	End                                                    bool
	Seconds                                                int
	Retry                                                  []retrier
	Catch                                                  []struct {
		ErrorEquals      []string
		ResultPath, Next string
	}
	Choices []struct {
		Variable, Next string
		BooleanEquals  bool
	}
}

type retrier struct {
	ErrorEquals                      []string
	IntervalSeconds, MaxDelaySeconds int
	MaxAttempts                      *int
	BackoffRate                      float64
}

func (r retrier) delay(attempt int) time.Duration {
	seconds := float64(cmp.Or(r.IntervalSeconds, 1)) * math.Pow(cmp.Or(r.BackoffRate, 2), float64(attempt))
	return time.Duration(min(seconds, float64(cmp.Or(r.MaxDelaySeconds, 86400))) * float64(time.Second))
}

// An execution fails when its history is full. Entering and leaving a state are two events,
// and each call of a function three more: scheduled, started and ended.
const historyLimit, stateEvents, callEvents = 25000, 2, 3

type document = map[string]json.RawMessage

type execution struct {
	*World
	machine
	name, role string
	ends       time.Time
	history    int
	refusals   int // by a function that is waking
}

func (w *World) execute(start sim.Execution) {
	declared := cmp.Or(w.machines[start.Machine], &resource{})
	e := &execution{World: w, name: start.Name, history: 1, role: declared.text("RoleArn")}
	definition := json.NewDecoder(strings.NewReader(declared.text("DefinitionString")))
	definition.DisallowUnknownFields()
	var input document
	if err := cmp.Or(definition.Decode(&e.machine), json.Unmarshal([]byte(start.Input), &input)); err != nil {
		e.fail("reading the definition and input of %s: %v", start.Machine, err)
		return
	}
	e.ends = w.Sim.Now().Add(time.Duration(cmp.Or(e.TimeoutSeconds, 86400)) * time.Second)
	w.After(0, func() { e.enter(e.StartAt, input) })
}

func (e *execution) fail(format string, args ...any) {
	e.Faults = append(e.Faults, fmt.Errorf("execution %s: %s", e.name, fmt.Sprintf(format, args...)))
}

// record adds events to the history, and reports whether the execution goes on.
func (e *execution) record(events int) bool {
	e.history += events
	switch {
	case e.history >= historyLimit:
		e.fail("its history has reached %d events", historyLimit)
	case e.Sim.Now().After(e.ends):
		e.fail("timed out")
	default:
		return true
	}
	return false
}

func (e *execution) enter(name string, input document) {
	if !e.record(stateEvents) {
		return
	}
	switch s := e.States[name]; s.Type {
	case "Succeed":
	case "Wait":
		e.wait(s, input)
	case "Choice":
		e.choose(s, input)
	case "Task":
		e.task(name, s, input, make([]int, len(s.Retry)))
	default:
		e.fail("the state %q is missing or of an unknown type", name)
	}
}

// find follows a path such as $.a.b.
func find(at document, path string) (value json.RawMessage) {
	for _, key := range strings.Split(path, ".")[1:] {
		value, at = at[key], nil
		_ = json.Unmarshal(value, &at) // a leaf has no keys
	}
	return value
}

func (e *execution) wait(s state, input document) {
	if s.SecondsPath != "" {
		var seconds *int
		if err := json.Unmarshal(find(input, s.SecondsPath), &seconds); err != nil || seconds == nil || *seconds < 0 {
			e.fail("%s is no whole number of seconds", s.SecondsPath)
			return
		}
		s.Seconds = *seconds
	}
	e.After(time.Duration(s.Seconds)*time.Second, func() { e.enter(s.Next, input) })
}

func (e *execution) choose(s state, input document) {
	for _, choice := range s.Choices {
		value := find(input, choice.Variable)
		if value == nil {
			e.fail("%s is not in the input", choice.Variable)
			return
		}
		if string(value) == fmt.Sprint(choice.BooleanEquals) {
			e.enter(choice.Next, input)
			return
		}
	}
	e.enter(s.Default, input)
}

// task calls a function. Each retrier has its own count of attempts, and only the first that matches an error is asked.
func (e *execution) task(name string, s state, input document, attempts []int) {
	if !e.record(callEvents) {
		return
	}
	if !e.Sim.Allows(e.role, "lambda:InvokeFunction", s.Resource) {
		e.fail("%s may not invoke %s", e.role, s.Resource)
		return
	}
	payload, _ := json.Marshal(input) // it was JSON before
	out, err := e.Invoke(s.Resource, payload)
	if err == nil {
		if !s.End {
			e.enter(s.Next, place(input, s.ResultPath, out))
		}
		return
	}
	errorName := e.nameOf(err)
	matches := func(names []string) bool {
		return slices.Contains(names, errorName) || slices.Contains(names, "States.ALL") || slices.Contains(names, "States.TaskFailed")
	}
	if i := slices.IndexFunc(s.Retry, func(r retrier) bool { return matches(r.ErrorEquals) }); i >= 0 {
		if r := s.Retry[i]; attempts[i] < *cmp.Or(r.MaxAttempts, new(3)) {
			e.After(r.delay(attempts[i]), func() { e.task(name, s, input, attempts) })
			attempts[i]++
			return
		}
	}
	cause, _ := json.Marshal(map[string]string{"errorMessage": err.Error()})
	failure, _ := json.Marshal(map[string]string{"Error": errorName, "Cause": string(cause[:min(len(cause), 32768)])})
	for _, c := range s.Catch {
		if matches(c.ErrorEquals) {
			e.enter(c.Next, place(input, c.ResultPath, failure))
			return
		}
	}
	e.fail("%s failed: %v", name, err)
}

// nameOf is an error's name to Retry and Catch. A waking function is reported under
// two names (aws-cdk#20123), so they take turns: a definition must cope with both.
func (e *execution) nameOf(err error) string {
	switch {
	case errors.Is(err, sim.ErrNotReady):
		e.refusals++
		return []string{"Lambda.ResourceNotReadyException", "Lambda.CodeArtifactUserPendingException"}[e.refusals%2]
	case errors.Is(err, ErrCrashed):
		return ErrCrashed.Error()
	}
	return "Error"
}

// place applies a ResultPath.
func place(input document, path string, result []byte) (out document) {
	if key, ok := strings.CutPrefix(path, "$."); ok {
		out = maps.Clone(input)
		out[key] = result
		return out
	}
	_ = json.Unmarshal(result, &out) // the next state fails on what is no object
	return out
}
