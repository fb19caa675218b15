// Package stack plays CloudFormation, Lambda and Step Functions around the simulator:
// it deploys templates, and sends their custom resources' requests to real handlers.
package stack

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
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

// World is the account that stacks are deployed to. Its work runs on the caller's
// goroutine, in the order of the simulator's clock.
type World struct {
	Sim *sim.Sim
	// Launch starts a function, at its first call and after a crash or a new Spec.
	Launch func(Spec) Function
	// UndoReplacementByUpdate is the unconfirmed way of rolling back a replacement:
	// with an Update of the new resource, where the usual way just deletes it.
	UndoReplacementByUpdate bool
	// Faults lists what went wrong with no request to blame, such as a state machine that failed.
	Faults []error

	exports   map[string]string
	functions map[string]*function
	machines  map[string]*resource
	requests  map[string]*Request
	serial    int

	mu    sync.Mutex // for what the simulator's hooks reach
	queue []task
	crash []func() // of the invocations under way, innermost last
}

type function struct {
	spec Spec
	warm Function
}

type task struct {
	at  time.Time
	run func()
}

// NewWorld returns an empty account.
func NewWorld(s *sim.Sim, launch func(Spec) Function) *World {
	w := &World{Sim: s, Launch: launch, exports: map[string]string{}, functions: map[string]*function{}, machines: map[string]*resource{}, requests: map[string]*Request{}}
	s.Invoke = w.Invoke
	return w
}

func (w *World) after(d time.Duration, run func()) {
	at := w.Sim.Now().Add(d)
	w.mu.Lock()
	defer w.mu.Unlock()
	i := slices.IndexFunc(w.queue, func(t task) bool { return t.at.After(at) })
	if i < 0 {
		i = len(w.queue)
	}
	w.queue = slices.Insert(w.queue, i, task{at, run})
}

// step runs the next task that is due by the limit, and reports whether there was one.
func (w *World) step(limit time.Time) bool {
	w.collect() // a test may have invoked a function by itself
	w.mu.Lock()
	if len(w.queue) == 0 || w.queue[0].at.After(limit) {
		w.mu.Unlock()
		return false
	}
	next := w.queue[0]
	w.queue = w.queue[1:]
	w.mu.Unlock()

	w.Sim.Advance(next.at.Sub(w.Sim.Now()))
	next.run()
	w.collect()
	return true
}

func (w *World) collect() {
	started, responses := w.Sim.Take()
	for _, e := range started {
		w.execute(e)
	}
	for _, r := range responses {
		w.receive(r)
	}
}

// Wait lets time pass, with whatever waiters are still running.
func (w *World) Wait(d time.Duration) {
	limit := w.Sim.Now().Add(d)
	for w.step(limit) {
	}
	w.Sim.Advance(limit.Sub(w.Sim.Now()))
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

// Chill makes every function start cold on its next call.
func (w *World) Chill() {
	for _, f := range w.functions {
		f.warm = nil
	}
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
	deadline := w.Sim.Now().Add(f.spec.Timeout)
	ctx, cancel := context.WithCancel(context.WithValue(context.Background(), deadlineKey{}, deadline))
	defer cancel()
	var crashed atomic.Bool
	w.crash = append(w.crash, func() { crashed.Store(true); cancel() })
	if f.warm == nil {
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

// deliver invokes a function as Lambda does an asynchronous event: with two more tries on error.
func (w *World) deliver(arn string, payload []byte, delay time.Duration, tries int) {
	w.after(delay, func() {
		if _, err := w.Invoke(arn, payload); err != nil && tries < 2 {
			w.deliver(arn, payload, time.Duration(tries+1)*time.Minute, tries+1)
		} else if err != nil {
			w.Faults = append(w.Faults, fmt.Errorf("delivering to %s: %w", arn, err))
		}
	})
}
