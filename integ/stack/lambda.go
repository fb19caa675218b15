package stack

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/cfn-eks/cfn-eks/integ/sim"
)

// Function is a running Lambda function.
type Function func(ctx context.Context, payload []byte) ([]byte, error)

// Spec is a function as its template declares it.
type Spec struct {
	Runtime, Handler, Role, CodeKey string
	Env                             map[string]string
	Timeout                         time.Duration
}

type function struct {
	spec Spec
	warm Function
}

// ErrCrashed is what Lambda reports of a function that died.
var ErrCrashed = errors.New("Runtime.ExitError")

// Crash kills the function that is running. Call it from a hook of the simulator.
func (w *World) Crash() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.crash) > 0 {
		w.crash[len(w.crash)-1]()
	}
}

// ColdStart makes every function start cold on its next call.
func (w *World) ColdStart() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, f := range w.functions {
		f.warm = nil
	}
}

// sleeper is a function that has been idle for weeks (the Lambda guide, "Function states"; aws-cdk#20123).
type sleeper struct {
	takes time.Duration
	awake time.Time // zero until the first call
}

// left starts the waking if need be, and tells how much of it remains.
func (s *sleeper) left(now time.Time) time.Duration {
	if s.awake.IsZero() {
		s.awake = now.Add(s.takes)
	}
	return s.awake.Sub(now)
}

// Idle makes the functions with this Handler refuse calls, with sim.ErrNotReady, until wake has passed since the first.
func (w *World) Idle(handlerName string, wake time.Duration) {
	w.ColdStart()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.idle[handlerName] = &sleeper{takes: wake}
}

type deadlineKey struct{}

// invocationTime stands for the latency of Lambda and Step Functions.
const invocationTime = 150 * time.Millisecond

// Invoke calls a function by its ARN.
func (w *World) Invoke(arn string, payload []byte) ([]byte, error) {
	w.mu.Lock()
	f := w.functions[arn]
	if f == nil {
		w.mu.Unlock()
		return nil, fmt.Errorf("there is no function %s", arn)
	}
	if idle := w.idle[f.spec.Handler]; idle != nil && idle.left(w.Sim.Now()) > 0 {
		w.mu.Unlock()
		return nil, sim.ErrNotReady
	}
	deadline := w.Sim.Now().Add(f.spec.Timeout)
	ctx, cancel := context.WithCancel(context.WithValue(context.Background(), deadlineKey{}, deadline))
	defer cancel()
	var crashed atomic.Bool
	w.crash = append(w.crash, func() { crashed.Store(true); cancel() })
	if f.warm == nil || w.AlwaysCold {
		f.warm = w.Launch(f.spec)
	}
	run := f.warm
	w.mu.Unlock()

	w.Sim.Advance(invocationTime)
	out, err := run(ctx, payload)

	w.mu.Lock()
	defer w.mu.Unlock()
	w.crash = w.crash[:len(w.crash)-1]
	if crashed.Load() || w.Sim.Now().After(deadline) {
		f.warm, out, err = nil, nil, ErrCrashed
	}
	return out, err
}

func (w *World) setFunction(arn string, spec Spec) {
	if f := w.functions[arn]; f == nil || !reflect.DeepEqual(f.spec, spec) {
		w.functions[arn] = &function{spec: spec}
	}
}

// deliver invokes a function as Lambda does an asynchronous event: with two more tries if it fails,
// and at doubling intervals of up to five minutes for as long as it cannot be run.
func (w *World) deliver(arn string, payload []byte, delay time.Duration, tries int) {
	w.After(delay, func() {
		switch _, err := w.Invoke(arn, payload); {
		case errors.Is(err, sim.ErrNotReady):
			w.deliver(arn, payload, min(max(2*delay, time.Second), 5*time.Minute), tries)
		case err != nil && tries < 2:
			w.deliver(arn, payload, time.Duration(tries+1)*time.Minute, tries+1)
		case err != nil:
			w.Faults = append(w.Faults, fmt.Errorf("delivering to %s: %w", arn, err))
		}
	})
}
