package rehearsal

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/integ/stack"
)

// recorder keeps the handler's log, stamped with the simulator's time.
type recorder struct {
	bytes.Buffer
	now func() time.Time
}

func (r *recorder) handler() slog.Handler {
	return slog.NewJSONHandler(r, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey {
			return slog.Time(a.Key, r.now())
		}
		return a
	}})
}

type record struct {
	Time                                      time.Time
	Msg, Request, Step, Call, Direction, Text string
	Code                                      diff.Code
	Changes                                   []string
}

// request joins what the handler logged to what the simulator did.
func (r *recorder) request(request *stack.Request, work []sim.Work, start time.Time) Request {
	told := Request{
		Type: request.Type, Resource: request.Resource, Status: request.Status, Reason: request.Reason,
		Sent: request.Sent.Sub(start), Ended: request.Ended.Sub(start),
	}
	for line := range bytes.Lines(r.Bytes()) {
		var rec record
		if !bytes.Contains(line, []byte(request.ID)) || json.Unmarshal(line, &rec) != nil || rec.Request != request.ID {
			continue
		}
		switch rec.Msg {
		case "plan":
			told.Rollback = rec.Direction == string(diff.Rollback)
		case "note":
			told.Notes = append(told.Notes, string(rec.Code)+": "+diff.Short(rec.Text))
		case "step started":
			step := Step{Name: rec.Step, Call: rec.Call, At: rec.Time.Sub(start), Result: "done", Changes: rec.Changes}
			if i := slices.IndexFunc(work, func(w sim.Work) bool { return w.Start.Equal(rec.Time) && strings.HasPrefix(rec.Step, w.Type) }); i >= 0 {
				step.Result, step.Took = "still running", 0
				if work[i].Ended {
					step.Result, step.Took = string(work[i].Outcome), work[i].Duration
				}
			}
			told.Steps = append(told.Steps, step)
		}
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
