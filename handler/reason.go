package handler

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cfn-eks/cfn-eks/diff"
)

const (
	// MaxResponse is CloudFormation's limit on a whole response.
	MaxResponse = 4096
	// envelope covers a response's keys and a physical id of ours.
	envelope = 250
	// frameworkAdditions is the log group and stack trace that the CDK's framework appends, uncut.
	frameworkAdditions = 900
)

func size(v any) int {
	encoded, _ := json.Marshal(v) // strings and maps of them always encode
	return len(encoded)
}

func (e Event) room() int {
	return MaxResponse - envelope - size(e.StackID+e.RequestID+e.LogicalID)
}

// truncateReason words an error so that the response stays within its limit.
func (e Event) truncateReason(err error) error {
	room := e.room() - frameworkAdditions - len(e.PhysicalID)
	text := err.Error()
	if refused, ok := errors.AsType[*refusal](err); ok {
		// Shorter advice for every problem beats full advice for some.
		for width := room; size(text) > room && width > 0; width = width * 3 / 4 {
			text = refused.text(width * 3 / 4)
		}
	}
	const mark = "... (the log has the rest)"
	if size(text) > room {
		for size(text) > room-len(mark) && text != "" {
			text = strings.ToValidUTF8(text[:min(len(text)*19/20, max(room, 0))], "")
		}
		text += mark
	}
	return errors.New(text)
}

// A rollback looks for these two in the reasons of the requests that it undoes, so they never change.
const (
	unchanged = "and nothing was changed"
	notDone   = "Not done:"
)

// beforeAnyWrite marks the failure of a request that has written nothing. An extra hour before it may have.
func beforeAnyWrite(err error, handedOver bool) error {
	if refused, ok := errors.AsType[*refusal](err); ok {
		refused.handedOver = handedOver
		return err
	}
	if handedOver || errors.Is(err, errNotAwaited) {
		return err
	}
	return fmt.Errorf("Failed, %s: %w", unchanged, err) //nolint:staticcheck // it opens a reason, as a refusal does
}

// refusal is a plan that was refused before any write.
type refusal struct {
	plan       diff.Plan
	aside      string
	handedOver bool
}

func (r *refusal) Error() string { return r.text(1 << 30) }

// text cuts each problem's advice to width characters. The safe way out, which the problems give, comes before the confirmation.
func (r *refusal) text(width int) string {
	problems := slices.Clone(r.plan.Problems)
	confirmable := func(f diff.Finding) bool { return f.Code == diff.NeedsConfirm }
	first := slices.DeleteFunc(slices.Clone(problems), func(f diff.Finding) bool { return !confirmable(f) })
	parts := []string{"Refused, " + unchanged + "."}
	if r.handedOver {
		parts[0] = "Refused after an extra hour, which may have begun the change."
	}
	for i, problem := range append(first, slices.DeleteFunc(problems, confirmable)...) {
		if advice := []rune(problem.Message); len(advice) > width && (width >= 20 || problem.Path == "") {
			problem.Message = string(advice[:width]) + ".."
		} else if len(advice) > width {
			problem = diff.Finding{Message: problem.Path}
		}
		parts = append(parts, fmt.Sprintf("(%d) %s", i+1, problem))
		if i+1 == len(first) && r.plan.Confirm != "" {
			parts = append(parts, "(If this is meant, add to "+r.plan.ConfirmIn+": "+r.plan.Confirm+")")
		}
	}
	return strings.TrimSpace(strings.Join(append(parts, r.aside), " "))
}

func splitAdvice(fromCDK bool) string {
	return "Split the change: deploy the steps that are done first, and the rest after that. Or " + diff.HoursAdvice(fromCDK, 0)
}

func (r request) timedOut(s State, last outcome) error {
	slowSteps := slices.DeleteFunc(slices.Clone(s.Queue), func(id diff.StepID) bool { return id.Type.Immediate() })
	advice := "EKS carries on by itself: deploy again when it has finished"
	switch {
	case last.trouble && s.rollingBack():
		advice = "Continue the rollback once that has passed"
	case last.trouble:
		advice = "Deploy again once that has passed"
	case s.rollingBack():
		advice = "EKS carries on by itself: continue the rollback when it has finished"
	case len(slowSteps) > 1 && !s.Creates:
		advice = "Let EKS finish. " + splitAdvice(r.fromCDK())
	case !s.Creates && r.RequestType == typeUpdate:
		advice += ". Or " + diff.HoursAdvice(r.fromCDK(), 0)
	}
	return fmt.Errorf("out of time after %.0f minutes: %s. %s%s", r.now().Sub(s.Issued).Minutes(), last.waiting, advice, last.tally)
}

func listed[T any](items []T) string {
	if len(items) == 0 {
		return "nothing"
	}
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = fmt.Sprint(item)
	}
	return strings.Join(names, ", ")
}
