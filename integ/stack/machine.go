package stack

import (
	"cmp"
	"encoding/json"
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
	Type, Resource, ResultPath, Next, Default string
	End                                       bool
	Seconds                                   int
	Retry                                     []struct {
		ErrorEquals                  []string
		IntervalSeconds, MaxAttempts int
		BackoffRate                  float64
	}
	Catch []struct {
		ErrorEquals      []string
		ResultPath, Next string
	}
	Choices []struct {
		Variable, Next string
		BooleanEquals  bool
	}
}

type document = map[string]json.RawMessage

type execution struct {
	*World
	machine
	name, role string
	ends       time.Time
	steps      int
}

func (w *World) execute(start sim.Execution) {
	declared := cmp.Or(w.machines[start.Machine], &resource{})
	e := &execution{World: w, name: start.Name, role: declared.text("RoleArn")}
	definition := json.NewDecoder(strings.NewReader(declared.text("DefinitionString")))
	definition.DisallowUnknownFields()
	var input document
	if err := cmp.Or(definition.Decode(&e.machine), json.Unmarshal([]byte(start.Input), &input)); err != nil {
		e.fail("reading the definition and input of %s: %v", start.Machine, err)
		return
	}
	e.ends = w.Sim.Now().Add(time.Duration(cmp.Or(e.TimeoutSeconds, 86400)) * time.Second)
	w.after(0, func() { e.enter(e.StartAt, input, 0) })
}

func (e *execution) fail(format string, args ...any) {
	e.Faults = append(e.Faults, fmt.Errorf("execution %s: %s", e.name, fmt.Sprintf(format, args...)))
}

func (e *execution) enter(name string, input document, attempt int) {
	// A history holds 25,000 events, and a state makes up to five.
	e.steps++
	if e.steps > 5000 || e.Sim.Now().After(e.ends) {
		e.fail("ran too long")
		return
	}
	switch s := e.States[name]; s.Type {
	case "Succeed":
	case "Wait":
		e.after(time.Duration(s.Seconds)*time.Second, func() { e.enter(s.Next, input, 0) })
	case "Choice":
		e.choose(s, input)
	case "Task":
		e.task(name, s, input, attempt)
	default:
		e.fail("the state %q is missing or of an unknown type", name)
	}
}

func (e *execution) choose(s state, input document) {
	for _, choice := range s.Choices {
		at, value := input, json.RawMessage(nil)
		for _, key := range strings.Split(choice.Variable, ".")[1:] {
			value, at = at[key], nil
			_ = json.Unmarshal(value, &at) // a leaf has no keys
		}
		if value == nil {
			e.fail("%s is not in the input", choice.Variable)
			return
		}
		if string(value) == fmt.Sprint(choice.BooleanEquals) {
			e.enter(choice.Next, input, 0)
			return
		}
	}
	e.enter(s.Default, input, 0)
}

func (e *execution) task(name string, s state, input document, attempt int) {
	if !e.Sim.Allows(e.role, "lambda:InvokeFunction", s.Resource) {
		e.fail("%s may not invoke %s", e.role, s.Resource)
		return
	}
	payload, _ := json.Marshal(input) // it was JSON before
	out, err := e.Invoke(s.Resource, payload)
	if err == nil {
		if !s.End {
			e.enter(s.Next, place(input, s.ResultPath, out), 0)
		}
		return
	}
	for _, r := range s.Retry {
		if slices.Contains(r.ErrorEquals, "States.ALL") && attempt < r.MaxAttempts {
			seconds := float64(r.IntervalSeconds) * math.Pow(cmp.Or(r.BackoffRate, 2), float64(attempt))
			e.after(time.Duration(seconds)*time.Second, func() { e.enter(name, input, attempt+1) })
			return
		}
	}
	cause, _ := json.Marshal(map[string]string{"errorMessage": err.Error()})
	failure, _ := json.Marshal(map[string]string{"Error": ErrCrashed.Error(), "Cause": string(cause[:min(len(cause), 32768)])})
	for _, c := range s.Catch {
		if slices.Contains(c.ErrorEquals, "States.ALL") {
			e.enter(c.Next, place(input, c.ResultPath, failure), 0)
			return
		}
	}
	e.fail("%s failed: %v", name, err)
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
