package handler

import (
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/diff"
)

var noon = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

func stepIDs(names string) (ids []diff.StepID) {
	for name := range strings.SplitSeq(names, ", ") {
		if typ, to, _ := strings.Cut(name, " "); name != "" {
			ids = append(ids, diff.StepID{Type: diff.Type(typ), To: to})
		}
	}
	return ids
}

// viewOf is a poll half an hour before its deadline. The cluster lacks some of the queue's steps.
func viewOf(queue, lacks string, edits ...func(*view)) view {
	v := view{
		State: State{Name: "prod", Direction: diff.Forward, Queue: stepIDs(queue), Deadline: noon.Add(30 * time.Minute)},
		now:   noon, stackAgrees: true, cluster: &types.Cluster{Status: types.ClusterStatusActive},
	}
	for _, id := range v.Queue {
		v.Goal.Order = append(v.Goal.Order, id.Type)
	}
	for _, id := range stepIDs(lacks) {
		v.steps = append(v.steps, diff.Step{ID: id, Changes: []diff.Change{{Path: "leaf", Before: "old", After: "new"}}})
	}
	for _, edit := range edits {
		edit(&v)
	}
	return v
}

func update(step string, status types.UpdateStatus) func(*view) {
	return func(v *view) {
		u := diff.Update{ID: "u1", Step: stepIDs(step)[0], Status: status, Created: noon.Add(-time.Minute)}
		v.history.fresh = append(v.history.fresh, u)
		if u.Running() {
			v.history.running = &u
		}
	}
}

func TestThePollsChoice(t *testing.T) {
	const (
		logging, endpoint, upgrade, tag = "LoggingUpdate", "EndpointAccessUpdate", "VersionUpdate 1.34", "TagResource"
		both, hops                      = logging + ", " + endpoint, upgrade + ", VersionUpdate 1.35"
		revoke                          = "RevokeSecurityGroupIngress 10.0.0.0/8"
	)
	running := func(step string) func(*view) { return update(step, types.UpdateStatusInProgress) }
	succeeded := func(step string) func(*view) { return update(step, types.UpdateStatusSuccessful) }
	failed := func(step string) func(*view) { return update(step, types.UpdateStatusFailed) }
	status := func(s types.ClusterStatus) func(*view) { return func(v *view) { v.cluster.Status = s } }
	after := func(minutes time.Duration) func(*view) {
		return func(v *view) { v.now = noon.Add(minutes * time.Minute) }
	}
	rollback := func(v *view) { v.Direction = diff.Rollback }

	for name, c := range map[string]struct {
		view view
		want string // how the action starts
	}{
		"the first step":              {viewOf(both, both), "start " + logging},
		"the next step":               {viewOf(both, endpoint, succeeded(logging)), "start " + endpoint},
		"nothing is left":             {viewOf(both, "", succeeded(logging), succeeded(endpoint)), "finish"},
		"done in this poll":           {viewOf(both, both, func(v *view) { v.done = stepIDs(logging) }), "start " + endpoint},
		"CREATING":                    {viewOf(both, "", status(types.ClusterStatusCreating)), "wait cluster prod is still CREATING"},
		"FAILED":                      {viewOf(both, "", status(types.ClusterStatusFailed)), "fail cluster prod is FAILED"},
		"FAILED with nothing to undo": {viewOf("", "", rollback, status(types.ClusterStatusFailed)), "finish"},
		"ACTIVE is not idle":          {viewOf(both, both, running(logging)), "wait LoggingUpdate (update u1) is still running"},
		"values that show early":      {viewOf(logging, "", running(logging)), "wait LoggingUpdate"},
		"a step failed":               {viewOf(both, both, failed(logging)), "fail LoggingUpdate (update u1) on cluster prod ended Failed"},
		"someone else's failed":       {viewOf(logging, logging, failed(endpoint)), "start " + logging},
		"a stale read":                {viewOf(both, both, succeeded(logging)), "start " + endpoint},
		"a stale read, at the end":    {viewOf(logging, logging, succeeded(logging)), "wait LoggingUpdate (update u1) succeeded, but leaf"},
		"a read that stays wrong":     {viewOf(logging, logging, succeeded(logging), after(5)), "recheck " + logging},
		"one-way waits for proof":     {viewOf(logging+", "+upgrade, logging+", "+upgrade, succeeded(logging)), "wait LoggingUpdate"},
		"a later hop implies":         {viewOf(hops, hops, succeeded("VersionUpdate 1.35")), "wait VersionUpdate 1.35 (update u1) succeeded"},
		"tags beside an update":       {viewOf(tag, tag, running(upgrade)), "start " + tag},
		"no revoke before endpoint":   {viewOf(endpoint+", "+revoke, revoke, running(endpoint)), "wait " + endpoint},
		"a revoke beside another":     {viewOf(endpoint+", "+revoke, revoke, running(upgrade)), "start " + revoke},
		"a rollback keeps an upgrade": {viewOf("", "", rollback, running(upgrade)), "finish"},
		"past the deadline":           {viewOf(logging, logging, after(30)), "wait LoggingUpdate has not started"},
		"a first one-way step, late":  {viewOf(hops, hops, after(20)), "start " + upgrade},
		"a second in time":            {viewOf(hops, "VersionUpdate 1.35", succeeded(upgrade)), "start VersionUpdate 1.35"},
		"a second without its time":   {viewOf(hops, "VersionUpdate 1.35", succeeded(upgrade), after(20)), "fail VersionUpdate 1.35 cannot be undone"},
		"an extra hour starts it":     {viewOf(hops, "VersionUpdate 1.35", succeeded(upgrade), after(20), func(v *view) { v.handsOver = true }), "start"},
		"before the first write":      {viewOf(both, both, func(v *view) { v.stackAgrees = false }), "ask the stack"},
	} {
		a := c.view.next()
		if got := strings.Join(strings.Fields(string(a.kind)+" "+a.step.ID.String()+" "+a.reason), " "); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}
