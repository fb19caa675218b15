package handler

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/eksclient"
)

// cheapHistory is a number of updates that is worth describing on the off chance.
const cheapHistory = 25

// openJournal records which updates came before this request, and returns those that it
// described. An id tells nothing, so learning more costs a call for each: a rollback
// always pays that, and others where it is cheap or a second delivery is likely.
func (r *request) openJournal(ctx context.Context, c *types.Cluster, thorough bool) (earlier []eksclient.Update, err error) {
	client := r.patient()
	ids, err := client.UpdateIDs(ctx, *c.Name)
	if err != nil {
		r.State.Unlisted = true
		return nil, err
	}
	defer func() { r.State.Seen = newIDSet(ids) }()
	if !thorough && len(ids) > cheapHistory && r.Now().Sub(r.State.Issued) <= promptly {
		return nil, nil
	}
	ctx, cancel := Spare(ctx, 20*time.Second)
	defer cancel()
	for _, id := range slices.Clone(ids) {
		u, err := client.Update(ctx, *c.Name, id)
		switch {
		case eksclient.Is(err, eksclient.Gone):
		case err != nil && thorough, eksclient.Is(err, eksclient.Denied):
			return earlier, err
		case err != nil:
			return earlier, nil
		case r.sinceIssued(u.Created):
			// Newer than the request, so its first delivery may have started it.
			ids = slices.DeleteFunc(ids, func(other string) bool { return other == id })
		default:
			earlier = append(earlier, u)
			if u.Running() {
				r.State.Running = append(r.State.Running, id)
			}
		}
	}
	return earlier, nil
}

// journal is the part of EKS's update history that concerns one request.
type journal struct {
	fresh   []eksclient.Update // since the request began, oldest first
	running *eksclient.Update  // fresh or not
}

func (r *request) readJournal(ctx context.Context) (j journal, err error) {
	if !r.State.Goal.UsesHistory() {
		return j, nil
	}
	fresh := slices.Collect(maps.Keys(r.ended)) // without a list, those that this function started
	if !r.State.Unlisted {
		ids, err := r.client.UpdateIDs(ctx, r.State.Name)
		if err != nil {
			return j, err
		}
		fresh = r.State.Seen.others(ids)
	}
	for i, id := range slices.Concat(fresh, r.State.Running) {
		u, err := r.update(ctx, id)
		if err != nil {
			return j, err
		}
		// The cancelled request's last step may have been too new for the rollback's first listing.
		age := r.State.Issued.Sub(u.Created)
		if missed := r.rollingBack() && age > 0 && age < time.Minute; i < len(fresh) && !missed {
			j.fresh = append(j.fresh, u)
		}
		if u.Running() {
			j.running = &u
		}
	}
	slices.SortFunc(j.fresh, func(a, b eksclient.Update) int { return a.Created.Compare(b.Created) })
	return j, nil
}

func (r *request) update(ctx context.Context, id string) (eksclient.Update, error) {
	if u, ok := r.ended[id]; ok {
		return u, nil
	}
	u, err := r.client.Update(ctx, r.State.Name, id)
	if eksclient.Is(err, eksclient.Gone) {
		return u, waitf("EKS does not show update %s yet", id)
	}
	if err == nil && !u.Running() {
		r.ended[id] = u
		r.log.Info("update ended", "step", u.Name(), "update", id, "status", u.Status)
	}
	return u, err
}

// succeeded finds the update that did the first of the steps. A later hop implies the earlier ones.
func (j journal) succeeded(steps []diff.Step) *eksclient.Update {
	for _, u := range slices.Backward(j.fresh) {
		if u.Succeeded() && u.Type == steps[0].Type && slices.ContainsFunc(steps, func(s diff.Step) bool { return s.Name() == u.Name() }) {
			return &u
		}
	}
	return nil
}

// find returns the first fresh update that belongs to one of the named steps and passes the test.
func (j journal) find(names []string, test func(eksclient.Update) bool) *eksclient.Update {
	for _, u := range j.fresh {
		if test(u) && slices.Contains(names, u.Name()) {
			return &u
		}
	}
	return nil
}
