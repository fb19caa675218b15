// Package stack plays CloudFormation, Lambda and Step Functions around the simulator:
// it deploys templates, and sends their custom resources' requests to real handlers.
package stack

import (
	"slices"
	"sync"
	"time"

	"github.com/cfn-eks/cfn-eks/integ/sim"
)

// World is the account that stacks are deployed to. Its work runs on the caller's
// goroutine, in the order of the simulator's clock.
type World struct {
	Sim *sim.Sim
	// Launch starts a function, at its first call and after a crash or a new Spec.
	Launch func(Spec) Function
	// AlwaysCold makes every invocation a cold start.
	AlwaysCold bool
	// Faults lists what went wrong with no request to blame, such as a state machine that failed.
	Faults []error

	exports   map[string]string
	functions map[string]*function
	machines  map[string]*resource
	requests  map[string]*Request
	keys      map[string]bool // the ids of those that stacks have made
	serial    int
	events    int
	topics    map[string]bool       // by ARN; nil unless the world is served
	pause     func(until time.Time) // set while a server's operation has its turn

	mu    sync.Mutex // for what the simulator's hooks reach
	queue []task
	idle  map[string]*sleeper // by handler
	crash []func()            // of the invocations under way, innermost last
}

type task struct {
	at  time.Time
	run func()
}

// NewWorld returns an empty account.
func NewWorld(s *sim.Sim, launch func(Spec) Function) *World {
	w := &World{
		Sim: s, Launch: launch, exports: map[string]string{}, functions: map[string]*function{},
		idle: map[string]*sleeper{}, machines: map[string]*resource{}, requests: map[string]*Request{}, keys: map[string]bool{},
	}
	s.Invoke = w.Invoke
	return w
}

// After runs a task once the clock has moved on by d.
func (w *World) After(d time.Duration, run func()) {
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
	if w.pause != nil { // the server runs the tasks, and comes back after each
		early := w.Sim.Now().Before(limit)
		if early {
			w.pause(limit)
		}
		return early
	}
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
