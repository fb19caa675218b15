package stack

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/template"
)

// Server carries out the calls of CloudFormation's API that reach the simulator. Their operations
// run side by side, and only while Pass moves the clock. Roles are limited to their policies.
type Server struct {
	world *World

	mu      sync.Mutex
	stacks  map[string]*served // by id, nested ones too
	running []*operation
}

type served struct {
	*Stack
	unit *unit
}

// operation is a coroutine, which yields the time until which it has nothing to do.
type operation struct {
	stack  *Stack
	resume func() (time.Time, bool)
	yield  func(time.Time) bool
	wake   time.Time
}

// Serve makes the simulator take CloudFormation's writes. From then on, use the world through the server alone.
func (w *World) Serve() *Server {
	s := &Server{world: w, stacks: map[string]*served{}}
	w.topics, w.Sim.Operate = map[string]bool{}, s.operate
	return s
}

// Pass lets time pass.
func (s *Server) Pass(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pass(d)
}

func (s *Server) pass(d time.Duration) {
	w := s.world
	w.collect()
	for limit := w.Sim.Now().Add(d); ; {
		next := limit
		s.running = slices.DeleteFunc(s.running, s.ends)
		for _, op := range s.running {
			if op.wake.Before(next) {
				next = op.wake
			}
		}
		if !w.Sim.Now().Before(limit) {
			return
		}
		if !w.step(next) {
			w.Sim.Advance(next.Sub(w.Sim.Now()))
		}
	}
}

// ends gives an operation its turn, and reports whether that was its last.
func (s *Server) ends(op *operation) bool {
	var more bool
	s.world.pause = func(until time.Time) { op.yield(until) }
	op.wake, more = op.resume()
	s.world.pause = nil
	return !more
}

// start returns once the operation shows in the stack's status.
func (s *Server) start(stack *Stack, run func()) {
	op := &operation{stack: stack}
	op.resume, _ = iter.Pull(func(yield func(time.Time) bool) {
		op.yield = yield
		run()
	})
	s.running = append(s.running, op)
	s.pass(time.Second)
}

func (s *Server) operate(call sim.StackCall) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	shown := s.world.Sim.Stack(call.Stack)
	target := cmp.Or(s.stacks[shown.ID], &served{Stack: s.world.NewStack(call.Stack)})
	busy := strings.HasSuffix(shown.Status, "_IN_PROGRESS") && shown.Status != "REVIEW_IN_PROGRESS"
	// An operation outlives its last status by a moment.
	for !busy && slices.ContainsFunc(s.running, func(op *operation) bool { return op.stack == target.Stack }) {
		s.pass(time.Second)
	}
	switch {
	case call.Action == "CancelUpdateStack" && shown.Status == "UPDATE_IN_PROGRESS":
		target.Cancel()
	case call.Action == "CancelUpdateStack":
		return "", fmt.Errorf("CancelUpdateStack cannot be called from current stack status %s", shown.Status)
	case call.Action == "DeleteStack":
		return "", s.delete(target, shown, call.Retain)
	case busy, strings.HasPrefix(shown.Status, "ROLLBACK_"), strings.HasPrefix(shown.Status, "DELETE_"), shown.Status == rollbackFailed:
		return "", fmt.Errorf("stack %s is in %s state and can not be updated", shown.ID, shown.Status)
	default:
		return s.deploy(target.Stack, shown, call)
	}
	return "", nil
}

// CloudFormation would also delete a stack that is being created. That is not simulated.
func (s *Server) delete(target *served, shown sim.Stack, retain []string) error {
	switch {
	case target.unit == nil, shown.Status == "DELETE_COMPLETE", shown.Status == "DELETE_IN_PROGRESS":
	case shown.Status == "REVIEW_IN_PROGRESS":
		s.world.Sim.EditStack(shown.ID, func(stack *sim.Stack) { stack.Status = "DELETE_COMPLETE" })
	case strings.HasSuffix(shown.Status, "_IN_PROGRESS"):
		return fmt.Errorf("stack [%s] cannot be deleted while in status %s", shown.Name, shown.Status)
	case len(retain) > 0 && shown.Status != "DELETE_FAILED":
		return fmt.Errorf("invalid operation on stack [%s]: resources can be retained only when it is in DELETE_FAILED", shown.ID)
	default:
		for _, r := range slices.AppendSeq(target.unit.leftovers(), maps.Values(target.unit.held)) {
			if slices.Contains(retain, r.logicalID) {
				r.onDelete = "Retain"
			}
		}
		s.start(target.Stack, func() { target.destroy(target.unit, "DELETE_IN_PROGRESS") })
	}
	return nil
}

func (s *Server) deploy(stack *Stack, shown sim.Stack, call sim.StackCall) (string, error) {
	app, err := template.Parse("template", []byte(call.Template))
	if err != nil {
		return "", err
	}
	app.Params = call.Parameters
	top := app.Stacks[0]
	if err := cmp.Or(s.nest(top), checkCall(top, call)); err != nil {
		return "", err
	}
	stack.bind(app)
	for _, u := range stack.units {
		s.stacks[u.id] = &served{stack, u}
	}
	id := stack.units[top.Key()].id
	same := shown.Template == call.Template && maps.Equal(shown.Parameters, parametersOf(top))
	switch {
	case same && strings.HasSuffix(shown.Status, "_COMPLETE"):
		return id, sim.ErrNoUpdates
	case call.ReviewOnly:
		s.world.Sim.EditStack(id, func(*sim.Stack) {})
		return id, nil
	}
	stack.NoRollback, stack.EnforceIAM = call.DisableRollback, true
	s.start(stack, func() {
		if _, err := stack.Deploy(app, false); err != nil {
			s.world.Faults = append(s.world.Faults, err)
		}
	})
	return id, nil
}

// nest reads nested templates from the simulator's buckets, by URLs of the form https://BUCKET.s3.HOST/KEY.
func (s *Server) nest(t *template.Stack) error {
	for _, r := range t.Declared() {
		if !r.IsStack() {
			continue
		}
		at, err := url.Parse(template.Text(r.Property("TemplateURL")))
		if err != nil {
			return err
		}
		bucket, _, _ := strings.Cut(at.Host, ".s3.")
		body := s.world.Sim.Object(bucket, strings.TrimPrefix(at.Path, "/"))
		if body == nil {
			return fmt.Errorf("S3 error: the specified key does not exist: %s", at)
		}
		if err := r.Nest(at.Path, body); err != nil {
			return err
		}
		if err := s.nest(r.Nested); err != nil {
			return err
		}
	}
	return nil
}

func checkCall(t *template.Stack, call sim.StackCall) error {
	for name := range call.Parameters {
		if !t.Declares(name) {
			return fmt.Errorf("parameters [%s] do not exist in the template", name)
		}
	}
	for _, p := range t.Parameters() {
		if !template.Known(template.Reveal(p.Value)) {
			return fmt.Errorf("parameters [%s] must have values", p.Name)
		}
	}
	t.App.Forget()
	hasIAM := slices.ContainsFunc(t.Declared(), func(r *template.Resource) bool { return strings.HasPrefix(r.Type, "AWS::IAM::") })
	if hasIAM && !slices.ContainsFunc(call.Capabilities, func(c string) bool { return strings.HasSuffix(c, "_IAM") }) {
		return sim.ErrCapabilities
	}
	return nil
}
