package trial

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/cfn-eks/cfn-eks/cfnclient"
	"github.com/cfn-eks/cfn-eks/stackview"
)

// onlooker deploys a stack of witnesses, and reads it while each request is open.
type onlooker struct {
	*run
	reader   *cfnclient.Client
	declared object
	opened   map[string]bool // the ids of the events that have opened a request
	sights   []sight         // of the last deployment
}

// sight is a request, and what its stack showed.
type sight struct {
	request
	status, template string
	listed           []stackview.Resource
	opening          types.StackEvent
	lag              time.Duration
}

func (s sight) lists(logicalID string) bool {
	return slices.ContainsFunc(s.listed, func(r stackview.Resource) bool { return r.LogicalID == logicalID })
}

func (o *onlooker) look(ctx context.Context, q request) (s sight, err error) {
	s.request = q
	status := types.ResourceStatus(strings.ToUpper(q.RequestType) + "_IN_PROGRESS")
	for began := o.Now(); s.lag <= time.Minute; s.lag = o.Now().Sub(began) {
		all, err := o.events(ctx, q.StackID)
		if err != nil {
			return s, err
		}
		// An answer repeats IN_PROGRESS, with a reason.
		all = slices.DeleteFunc(all, func(e types.StackEvent) bool { return aws.ToString(e.ResourceStatusReason) != "" })
		if e := all.find(q.LogicalResourceID, status); e.EventId != nil && !o.opened[*e.EventId] {
			s.opening, o.opened[*e.EventId] = e, true
			break
		}
		if err := o.Sleep(ctx, pollInterval); err != nil {
			return s, err
		}
	}
	stack, err := o.describe(ctx, q.StackID)
	if err != nil {
		return s, err
	}
	body, err := o.reader.Template(ctx, q.StackID)
	if err != nil {
		return s, err
	}
	s.status, s.template = string(stack.StackStatus), string(body)
	s.listed, err = o.reader.Resources(ctx, q.StackID)
	return s, err
}

// change deploys the stack with some resources changed, or removed if nil. It keeps a change that succeeds.
func (o *onlooker) change(ctx context.Context, changes object, d deployment) (outcome, error) {
	next := maps.Clone(o.declared)
	maps.Copy(next, changes)
	maps.DeleteFunc(next, func(_ string, r any) bool { return r == nil })
	d.stack, d.body, o.sights = "witness", templateOf(next), nil
	d.witness = func(q request) (answer, error) {
		s, err := o.look(ctx, q)
		if err != nil {
			return answer{}, err
		}
		o.sights = append(o.sights, s)
		o.readOpening(s)
		if q.is("Delete", "Stuck") {
			return answer{"The trial refuses this deletion."}, nil
		}
		return asDeclared(q)
	}
	result, err := o.deploy(ctx, d)
	if err == nil && d.ends == succeeds {
		o.declared = next
	}
	return result, err
}

func (o *onlooker) readOpening(s sight) {
	found, shown := s.opening.EventId != nil, aws.ToString(s.opening.ResourceProperties)
	switch {
	case s.status == "UPDATE_ROLLBACK_IN_PROGRESS":
		o.report.answer("NoRollbackOpening", !found, "")
	case strings.Contains(s.status, "CLEANUP"):
		o.report.answer("NoCleanupOpening", !found, "")
	case s.RequestType != "Delete":
		o.report.answer("ForwardOpening", found, "")
	}
	if !found {
		return
	}
	o.report.answer("EventLag", s.lag > 0, "an event came %.0f s after its request", s.lag.Seconds())
	o.report.answer("EventsKeepUp", s.lag < 45*time.Second, "")
	if at, err := url.Parse(s.ResponseURL); err == nil {
		if signed, err := time.Parse("20060102T150405Z", at.Query().Get("X-Amz-Date")); err == nil {
			early := s.opening.Timestamp.Sub(signed)
			o.report.answer("SignedEarly", early > 5*time.Second, "signed %.0f s before the request's event", early.Seconds())
		}
	}
	if s.RequestType == "Delete" {
		return
	}
	o.report.answer("HideProperties", shown == "", "")
	if shown != "" {
		var properties map[string]string
		whole := json.Unmarshal([]byte(shown), &properties) == nil
		o.report.answer("CutProperties", !whole, "%d bytes were shown", len(shown))
		if whole {
			o.report.answer("EventProperties", maps.Equal(properties, s.ResourceProperties), "")
		}
	}
}

// index is the place of the last such request in the last deployment, or -1.
func (o *onlooker) index(requestType, logicalID string) int {
	for i, s := range slices.Backward(o.sights) {
		if s.is(requestType, logicalID) {
			return i
		}
	}
	return -1
}

func (o *onlooker) saw(requestType, logicalID string) (sight, error) {
	if i := o.index(requestType, logicalID); i >= 0 {
		return o.sights[i], nil
	}
	return sight{}, fmt.Errorf("CloudFormation sent no %s for %s", requestType, logicalID)
}

func (r *run) probeStacks(ctx context.Context) error {
	o := &onlooker{run: r, reader: cfnclient.New(r.Config, r.Sleep).WithRetry(patience), declared: object{}, opened: map[string]bool{}}
	for _, probe := range []func(context.Context) error{o.creation, o.rollback, o.replacement, o.cleanup, o.retries, o.nesting} {
		if err := probe(ctx); err != nil {
			return err
		}
	}
	return nil
}
