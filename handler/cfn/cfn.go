// Package cfn puts the handler directly behind CloudFormation, with a Step Functions
// state machine as the waiter.
package cfn

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/handler"
)

// Provider is the pair of entries that provider.yaml installs.
type Provider struct {
	Handler *handler.Handler
	Waiter  string // the state machine's ARN
	HTTP    *http.Client
}

// Entry is the function that a value of _HANDLER selects.
func Entry(name string, p *Provider) (any, error) {
	p.Handler.OwnerRequired = strings.HasPrefix(name, "cfn.")
	switch name {
	case "onEvent":
		return p.Handler.OnEvent, nil
	case "isComplete":
		return p.Handler.IsComplete, nil
	case "cfn.onEvent":
		return p.OnEvent, nil
	case "cfn.isComplete":
		return p.IsComplete, nil
	}
	return nil, fmt.Errorf("_HANDLER is %q: set it to onEvent, isComplete, cfn.onEvent or cfn.isComplete", name)
}

// job is the waiter's input.
type job struct {
	handler.Event
	Refusal string `json:",omitempty"` // onEvent's reason for failing
	// Failure is added by the state machine when polls keep crashing.
	Failure *struct{ Error string } `json:",omitempty"`
}

// answerTime is kept back from the handler for starting the waiter or answering.
const answerTime = 15 * time.Second

// OnEvent takes a request from CloudFormation. Even a refusal goes through the waiter:
// its execution is named after the request, so a second delivery gives no second answer.
func (p *Provider) OnEvent(ctx context.Context, raw json.RawMessage) error {
	var j job
	err := json.Unmarshal(raw, &j.Event) // on a wrong type, this still fills the other fields
	if j.ResponseURL == "" {
		return errors.New("the event has no ResponseURL, so it cannot be answered")
	}
	var result handler.Result
	if err != nil {
		err = fmt.Errorf("reading the event: %w", err)
	} else {
		work, cancel := handler.WithDeadlineMargin(ctx, answerTime)
		result, err = p.Handler.OnEvent(work, j.Event)
		cancel()
	}
	j.State, j.PhysicalID = result.State, cmp.Or(result.PhysicalID, j.PhysicalID, handler.NoResource)
	if err != nil {
		j.Refusal, j.ResourceProperties, j.OldResourceProperties = err.Error(), nil, nil
	}

	if err = p.startWaiter(ctx, j); err == nil {
		return nil
	}
	if j.Refusal == "" {
		j.Refusal = p.Handler.Abandon(ctx, j.Event, fmt.Errorf("starting the waiter: %w", err)).Error()
	}
	return p.answer(ctx, j, handler.Progress{})
}

func (p *Provider) startWaiter(ctx context.Context, j job) error {
	ctx, cancel := handler.WithDeadlineMargin(ctx, answerTime/2)
	defer cancel()
	input, err := json.Marshal(j)
	if err != nil {
		return err
	}
	sum := sha256.Sum256([]byte(j.StackID + j.RequestID))
	name := hex.EncodeToString(sum[:16])
	if diff.ValidName(j.LogicalID) {
		name = j.LogicalID[:min(len(j.LogicalID), 40)] + "-" + name
	}
	return p.Handler.CFN.WithRetry(awscall.StartingWaiter).StartWaiter(ctx, p.Waiter, name, input)
}

// IsComplete is one turn of the waiter. It is complete once CloudFormation has its answer.
func (p *Provider) IsComplete(ctx context.Context, raw json.RawMessage) (handler.Progress, error) {
	var j job
	if err := json.Unmarshal(raw, &j); err != nil {
		j.Refusal = "reading the waiter's state: " + err.Error()
	}
	work, cancel := handler.WithDeadlineMargin(ctx, answerTime)
	defer cancel()

	var progress handler.Progress
	var err error
	switch {
	case j.Refusal != "":
	case j.Failure != nil:
		err = p.Handler.Abandon(work, j.Event, fmt.Errorf("the provider's function kept failing with %s: see its log", j.Failure.Error))
	default:
		if progress, err = p.Handler.IsComplete(work, j.Event); err == nil && !progress.IsComplete {
			return progress, nil
		}
	}
	if err != nil {
		j.Refusal = err.Error()
	}
	return handler.Progress{IsComplete: true}, p.answer(ctx, j, progress)
}
