package rehearsal

import (
	"slices"
	"strings"
	"time"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/integ/stack"
)

// recorder keeps what the handler plans and starts, by request, on the simulator's clock.
type recorder struct {
	now       func() time.Time
	byRequest map[string]*record
}

type record struct {
	direction diff.Direction
	notes     []diff.Finding
	started   []startedStep
}

type startedStep struct {
	diff.Step
	at time.Time
}

func (r *recorder) of(requestID string) *record {
	if r.byRequest[requestID] == nil {
		r.byRequest[requestID] = &record{}
	}
	return r.byRequest[requestID]
}

func (r *recorder) Planned(requestID string, direction diff.Direction, plan diff.Plan) {
	r.of(requestID).direction, r.of(requestID).notes = direction, plan.Notes
}

func (r *recorder) Started(requestID string, step diff.Step) {
	r.of(requestID).started = append(r.of(requestID).started, startedStep{step, r.now()})
}

// request joins what the handler told to what the simulator did.
func (r *recorder) request(request *stack.Request, work []sim.Work, start time.Time) Request {
	rec := r.of(request.ID)
	told := Request{
		Type: request.Type, Resource: request.Resource, Status: request.Status, Reason: request.Reason,
		Rollback: rec.direction == diff.Rollback, Sent: request.Sent.Sub(start), Ended: request.Ended.Sub(start),
	}
	for _, note := range rec.notes {
		told.Notes = append(told.Notes, string(note.Code)+": "+diff.Short(note.String()))
	}
	for _, s := range rec.started {
		step := Step{Name: s.ID.String(), Call: s.Call(), At: s.at.Sub(start), Result: "done"}
		for _, change := range s.Changes {
			step.Changes = append(step.Changes, change.String())
		}
		if i := slices.IndexFunc(work, func(w sim.Work) bool { return w.Start.Equal(s.at) && w.Type == string(s.ID.Type) }); i >= 0 {
			step.Result = "still running"
			if work[i].Ended {
				step.Result, step.Took = string(work[i].Outcome), work[i].Duration
			}
		}
		told.Steps = append(told.Steps, step)
	}
	return told
}

// hide drops all that could hold a value.
func (r *Request) hide() {
	for i, step := range r.Steps {
		r.Steps[i].Name, _, _ = strings.Cut(step.Name, " ")
		r.Steps[i].Changes = nil
	}
	r.Notes = []string{"values " + hidden}
	if r.Reason != "" {
		r.Reason = hidden
	}
}
