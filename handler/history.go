package handler

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/eksclient"
	"github.com/cfn-eks/cfn-eks/stackview"
)

const (
	// cheapHistory is how many earlier updates a forward request describes without a special reason.
	cheapHistory = 25
	// A delivery later than promptly may be a second one.
	promptly = 10 * time.Second
	// listingLag is how long a new update may be missing from EKS's list.
	listingLag = 15 * time.Second
	// historyTime is how long a rollback's polls wait for a history that onEvent could not read.
	historyTime = 5 * time.Minute
)

// openHistory describes the updates with these ids, and records in the state which came before this request.
// An id tells nothing, so that costs a call for each.
func (c cluster) openHistory(ctx context.Context, s State, place placement, client *eksclient.Client, ids []string) (
	State, []diff.Update, error,
) {
	began := cmp.Or(c.queueBegan(place), s.opened())
	ctx, cancel := WithDeadlineMargin(ctx, 20*time.Second)
	defer cancel()
	var all []diff.Update
	var earlier, running []string
	for _, id := range ids {
		u, err := client.Update(ctx, s.Name, id)
		switch {
		case awscall.Is(err, awscall.Gone):
			earlier = append(earlier, id)
			continue
		case err != nil:
			return s, nil, err
		}
		// An extra hour or a first delivery may have started a newer one. But once an
		// unrecognised one is done, the queue lacks its step, and it would be taken for the next.
		if all = append(all, u); !u.Created.After(began) || u.Unrecognised && u.Succeeded() {
			if earlier = append(earlier, id); u.Running() {
				running = append(running, id)
			}
		}
	}
	s.Seen, s.Running = newIDSet(earlier), running
	return s, all, nil
}

// openForward is openHistory for a request whose plan does not rest on the history. It
// describes the updates only where that is cheap, or where some may be the request's own.
func (c cluster) openForward(ctx context.Context, s State, place placement) (State, error) {
	ids, err := c.deciding(s).UpdateIDs(ctx, s.Name)
	s.Seen = newIDSet(ids)
	noneAreOurs := c.now().Sub(s.Issued) <= promptly && !c.handedOver(place)
	if err != nil || noneAreOurs && len(ids) > cheapHistory {
		return s, err
	}
	s, _, err = c.openHistory(ctx, s, place, c.deciding(s), ids)
	if awscall.Retryable(err) && !c.handedOver(place) {
		return s, nil
	}
	return s, err
}

// readDeployment reads the whole history, for a rollback or a retry.
func (c cluster) readDeployment(ctx context.Context, s State, place placement) (State, diff.History, error) {
	if place.Began.IsZero() {
		return s, diff.History{}, errors.New("the stack's events do not show when the deployment began")
	}
	// An attempt that was cut short may have started a step just before.
	interrupted := slices.ContainsFunc(c.attempts(place), func(attempt stackview.Request) bool {
		return !attempt.Completed && !wroteNothing(attempt) && !strings.Contains(attempt.Reason, notDone)
	})
	client := c.eks.WithRetry(awscall.RollingBack)
	ids, err := awscall.ReadTwice(ctx, c.sleep, listingLag,
		func() ([]string, error) { return client.UpdateIDs(ctx, s.Name) },
		func([]string) bool { return interrupted })
	if err != nil {
		return s, diff.History{}, err
	}
	s, all, err := c.openHistory(ctx, s, place, client, ids)
	return s, diff.ReadHistory(all, place.Began, place.UndoBegan), err
}

// history is the part of EKS's update history that concerns one request.
type history struct {
	fresh   []diff.Update // since the request began, oldest first
	running *diff.Update  // fresh or not
}

func (c cluster) readHistory(ctx context.Context, s State) (history, error) {
	if !s.Goal.UsesHistory() {
		return history{}, nil
	}
	h, err := c.listAndDescribe(ctx, s)
	if err != nil && s.HistoryIncomplete {
		if c.now().Sub(s.Issued) < historyTime {
			return h, &awscall.Error{Kind: awscall.Stale, Message: err.Error()}
		}
		return history{}, nil // an undo without the history is better than none
	}
	return h, err
}

func (c cluster) listAndDescribe(ctx context.Context, s State) (h history, err error) {
	ids, err := c.eks.UpdateIDs(ctx, s.Name)
	if err != nil {
		return h, err
	}
	unseen := s.Seen.others(ids)
	for i, id := range slices.Concat(unseen, s.Running) {
		u, err := c.update(ctx, s, id)
		if err != nil {
			return h, err
		}
		// A rollback may not have seen every earlier update, and must not take the step that it undoes for its own.
		if i < len(unseen) && (!s.rollingBack() || u.Created.After(s.opened())) {
			h.fresh = append(h.fresh, u)
		}
		if u.Running() {
			h.running = &u
		}
	}
	slices.SortFunc(h.fresh, func(a, b diff.Update) int { return a.Created.Compare(b.Created) })
	return h, nil
}

func (c cluster) update(ctx context.Context, s State, id string) (diff.Update, error) {
	if u, ok := c.cache.ended[id]; ok {
		return u, nil
	}
	u, err := c.eks.Update(ctx, s.Name, id)
	if awscall.Is(err, awscall.Gone) {
		return u, &awscall.Error{Kind: awscall.Stale, Message: "EKS does not show update " + id + " yet"}
	}
	if err == nil && !u.Running() {
		c.cache.ended[id] = u
		c.log.Info("update ended", "step", u.Step.String(), "update", id, "status", u.Status)
	}
	return u, err
}

// attributed takes each update of an unrecognised type for the queue's next step: steps run one at a time, in order.
func (h history) attributed(queue []diff.StepID) history {
	h.fresh = slices.Clone(h.fresh)
	queue = slices.DeleteFunc(slices.Clone(queue), func(id diff.StepID) bool { return id.Type.Immediate() })
	for i, u := range h.fresh {
		if u.Unrecognised && len(queue) > 0 {
			h.fresh[i].Step = queue[0]
		}
		if h.running != nil && h.running.ID == u.ID {
			h.running = &h.fresh[i]
		}
		queue = queue[slices.Index(queue, h.fresh[i].Step)+1:]
	}
	return h
}

// succeeded finds the update that did the first of the steps. A later hop implies the earlier ones.
func (h history) succeeded(steps []diff.Step) *diff.Update {
	for _, u := range slices.Backward(h.fresh) {
		isStep := func(s diff.Step) bool { return s.ID == u.Step }
		if u.Succeeded() && u.Step.Type == steps[0].ID.Type && slices.ContainsFunc(steps, isStep) {
			return &u
		}
	}
	return nil
}

// find returns the first fresh update that belongs to one of the steps and passes the test.
func (h history) find(steps []diff.StepID, test func(diff.Update) bool) *diff.Update {
	for _, u := range h.fresh {
		if test(u) && slices.Contains(steps, u.Step) {
			return &u
		}
	}
	return nil
}
