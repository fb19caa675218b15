package handler

import (
	"context"
	"errors"
	"time"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/guard"
	"github.com/cfn-eks/cfn-eks/stackview"
)

// extraHourID is the physical id of every extra hour. No EKS name has a colon, so nothing can take it for a cluster.
const extraHourID = "cfn-eks::EXTRA_HOUR"

// extraHour serves Custom::EKSExtraHour. Its Update works on its cluster's queue, and hands over when its time is up.
type extraHour struct {
	request
	makesNothing
}

// as is the request that the cluster itself would get.
func (h extraHour) as(name string) cluster {
	r := h.request
	r.PhysicalID = name
	return cluster{r}
}

func (h extraHour) Decide(ctx context.Context, s State) (Result, error) {
	if h.RequestType == typeCreate {
		return Result{PhysicalID: extraHourID, State: &s}, nil
	}
	// Old properties that belong to another cluster say nothing about this one.
	if former, _ := diff.SplitExtraHour(rawProps(h.OldResourceProperties)); h.RequestType == typeDelete || former != h.subject {
		return h.decided(s), nil
	}
	place, unplaced := h.locate(ctx, s)
	s = h.placed(s, place)
	name, err := h.clusterName(ctx, unplaced)
	switch {
	case err != nil:
		return Result{}, beforeAnyWrite(withoutStack(err), h.handedOver(place))
	case name == "":
		return h.decided(s), nil
	case s.rollingBack():
		result, err := h.as(name).decideRollback(ctx, s, place)
		result.PhysicalID = h.PhysicalID
		return result, err
	}
	if s, err = h.planForward(ctx, s, place, name, unplaced); err != nil {
		return Result{}, beforeAnyWrite(err, h.handedOver(place))
	}
	return h.decided(s), nil
}

// clusterName is empty if the stack does not have the cluster yet. unplaced is why the stack did not show the request, if so.
func (h extraHour) clusterName(ctx context.Context, unplaced error) (string, error) {
	if awscall.Is(unplaced, awscall.Denied, awscall.Transient) {
		// With a generated name nothing can be done. The cluster's own request then fails, and this one's rollback must not.
		return h.props.Name(), nil
	} else if unplaced != nil {
		return "", unplaced
	}
	held, err := h.stackReader().Resources(ctx, h.StackID)
	for _, r := range guard.Clusters(held) {
		if r.LogicalID == h.subject {
			return r.PhysicalID, nil
		}
	}
	return "", err
}

func (h extraHour) planForward(ctx context.Context, s State, place placement, name string, unplaced error) (State, error) {
	if unplaced == nil {
		if err := h.checkChain(ctx); err != nil {
			return s, err
		}
	}
	d, err := h.as(name).planForward(ctx, s, place, unplaced)
	if d.creates() {
		return s, err // only the cluster's own request can give it a new id
	}
	return d.state, err
}

func (h extraHour) checkChain(ctx context.Context) error {
	fault, err := awscall.ReadTwice(ctx, h.sleep, awscall.SecondLook, func() (error, error) {
		stack, err := h.readStack(ctx, h.StackID)
		if stack.template == nil {
			return stack.fault, err
		}
		if declared := stack.template.Resource(h.LogicalID); declared != nil {
			return guard.CheckExtraHour(declared), nil
		}
		return errors.New("the stack's template lacks it"), nil
	}, func(fault error) bool { return fault != nil })
	if err != nil {
		return withoutStack(err)
	}
	if fault != nil {
		return &refusal{plan: diff.Plan{Problems: []diff.Finding{{Code: diff.Illegal, Path: h.LogicalID, Message: fault.Error()}}}}
	}
	return nil
}

func (h extraHour) Poll(ctx context.Context, s State) (outcome, error) {
	if s.Name == "" {
		return done("", nil), nil
	}
	out, err := h.as(s.Name).pollSteps(ctx, s)
	// A rollback never hands over, since CloudFormation may call the extra hours in any order.
	handsOver := !s.rollingBack() && out.outOfTime(s, h.now())
	if handsOver {
		h.log.Info("handing over", "at", out.waiting)
	} else if err != nil || out.waiting != "" {
		return out, err
	}
	return done("", nil), nil
}

// sharesQueue reports whether a request was for this resource's cluster, or was the Update of one of its extra hours.
func (r request) sharesQueue(other stackview.Request) bool {
	if other.Type != diff.ExtraHourType {
		return other.LogicalID == r.subject
	}
	logicalID, _ := diff.SplitExtraHour(rawProps([]byte(other.Properties)))
	return other.Verb == "UPDATE" && (logicalID == r.subject || logicalID == "") // the event may not show it
}

// queueBegan is when the first extra hour of this attempt opened, or else this request. A step since then is not sent again.
func (r request) queueBegan(place placement) time.Time {
	for _, other := range place.Requests {
		if r.sharesQueue(other) && other.Phase.Forward() && other.PhaseBegan.Equal(place.Since) && !other.Opened.IsZero() {
			return other.Opened
		}
	}
	return place.opened
}

func (r request) handedOver(place placement) bool { return r.queueBegan(place).Before(place.opened) }
