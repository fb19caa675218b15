package handler

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/eksclient"
)

// cheapHistory is how many earlier updates a forward request describes without a special reason.
const cheapHistory = 25

// openHistory records which updates came before this request, and returns those that it
// described. An id tells nothing, so learning more costs a call for each: a rollback
// always pays that, and others where it is cheap or a second delivery is likely.
func (c cluster) openHistory(ctx context.Context, s State, thorough bool) (State, []eksclient.Update, error) {
	client := c.deciding(s)
	ids, err := client.UpdateIDs(ctx, s.Name)
	if err != nil {
		s.HistoryListFailed = true
		return s, nil, err
	}
	s.Seen = newIDSet(ids)
	if !thorough && len(ids) > cheapHistory && c.now().Sub(s.Issued) <= promptly {
		return s, nil, nil
	}
	ctx, cancel := WithDeadlineMargin(ctx, 20*time.Second)
	defer cancel()
	var earlier []eksclient.Update
	for _, id := range slices.Clone(ids) {
		u, err := client.Update(ctx, s.Name, id)
		switch {
		case awscall.Is(err, awscall.Gone):
		case err != nil && thorough, awscall.Is(err, awscall.Denied):
			return s, earlier, err
		case err != nil:
			return s, earlier, nil
		case c.sinceIssued(s, u.Created):
			// Newer than the request, so its first delivery may have started it.
			ids = slices.DeleteFunc(ids, func(other string) bool { return other == id })
			s.Seen = newIDSet(ids)
		default:
			earlier = append(earlier, u)
			if u.Running() {
				s.Running = append(s.Running, id)
			}
		}
	}
	return s, earlier, nil
}

// history is the part of EKS's update history that concerns one request.
type history struct {
	fresh   []eksclient.Update // since the request began, oldest first
	running *eksclient.Update  // fresh or not
}

func (c cluster) readHistory(ctx context.Context, s State) (h history, err error) {
	if !s.Goal.UsesHistory() {
		return h, nil
	}
	fresh := slices.Collect(maps.Keys(c.cache.ended)) // without a list, those that this function started
	if !s.HistoryListFailed {
		ids, err := c.eks.UpdateIDs(ctx, s.Name)
		if err != nil {
			return h, err
		}
		fresh = s.Seen.others(ids)
	}
	for i, id := range slices.Concat(fresh, s.Running) {
		u, err := c.update(ctx, s, id)
		if err != nil {
			return h, err
		}
		// The cancelled request's last step may have been too new for the rollback's first listing.
		age := s.Issued.Sub(u.Created)
		if missed := s.rollingBack() && age > 0 && age < time.Minute; i < len(fresh) && !missed {
			h.fresh = append(h.fresh, u)
		}
		if u.Running() {
			h.running = &u
		}
	}
	slices.SortFunc(h.fresh, func(a, b eksclient.Update) int { return a.Created.Compare(b.Created) })
	return h, nil
}

func (c cluster) update(ctx context.Context, s State, id string) (eksclient.Update, error) {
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

// succeeded finds the update that did the first of the steps. A later hop implies the earlier ones.
func (h history) succeeded(steps []diff.Step) *eksclient.Update {
	for _, u := range slices.Backward(h.fresh) {
		isStep := func(s diff.Step) bool { return s.ID == u.Step }
		if u.Succeeded() && u.Step.Type == steps[0].ID.Type && slices.ContainsFunc(steps, isStep) {
			return &u
		}
	}
	return nil
}

// find returns the first fresh update that belongs to one of the steps and passes the test.
func (h history) find(steps []diff.StepID, test func(eksclient.Update) bool) *eksclient.Update {
	for _, u := range h.fresh {
		if test(u) && slices.Contains(steps, u.Step) {
			return &u
		}
	}
	return nil
}
