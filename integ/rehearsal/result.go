package rehearsal

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/eksclient"
	"github.com/cfn-eks/cfn-eks/integ/stack"
	"github.com/cfn-eks/cfn-eks/template"
)

// Result is the second deployment, in one account and region.
type Result struct {
	Env      template.Env
	Status   string
	OK       bool
	Took     time.Duration
	Requests []Request
	Rolls    []Step // of node groups, which CloudFormation makes itself
	Clusters []Cluster
	Assumed  []string // what the templates leave to the account
}

// Request is one request to the handler. Times count from the start of the deployment.
type Request struct {
	Type, Resource string
	Rollback       bool
	Sent, Ended    time.Duration
	Steps          []Step
	Notes          []string
	Status, Reason string
}

// Step is a call that AWS accepted.
type Step struct {
	Name, Call string
	At, Took   time.Duration
	Result     string
	Changes    []string
}

// Cluster is a cluster of the stack afterwards.
type Cluster struct {
	Resource, Name string
	Same           bool // as before the deployment
	// Differs has the leaves that are not as the stack's template declares (Before), but as After.
	Differs []diff.Change
}

func (r *rehearsal) tell(outcome stack.Outcome, start time.Time, names map[string]string) (*Result, error) {
	result := &Result{Status: outcome.Status, OK: outcome.OK(), Took: r.sim.Now().Sub(start)}
	if len(r.secret) == 0 {
		result.Assumed = r.network.listed()
	}
	work := r.sim.Work()
	for _, request := range outcome.Requests {
		told := r.log.request(request, work, start)
		if r.isSecret(request.Resource) {
			told.hide()
		}
		result.Requests = append(result.Requests, told)
	}
	for _, w := range work {
		if w.Type == "UpdateNodegroupVersion" && w.Start.After(start) {
			name := strings.Replace(w.Target, " ", " to ", 1)
			if r.secretName || len(r.secret) > 0 {
				name = template.Masked
			}
			result.Rolls = append(result.Rolls, Step{Name: name, At: w.Start.Sub(start), Took: w.Duration, Result: string(w.Outcome)})
		}
	}
	result.dropStaleNotes()
	client := eksclient.New(r.sim.Config("reader"), nil)
	clusters := r.stack.Clusters()
	for _, path := range slices.Sorted(maps.Keys(clusters)) {
		c := Cluster{Resource: path, Name: r.stack.PhysicalID(path), Same: r.stack.PhysicalID(path) == names[path]}
		live, err := client.Cluster(context.Background(), c.Name)
		if live == nil {
			return nil, cmp.Or(err, fmt.Errorf("the cluster of %s is gone", path))
		}
		declared, _ := r.standIns.fill(clusters[path])
		props := diff.Read(diff.Cluster, declared)
		c.Differs = diff.Decide(diff.Input{Name: c.Name, Old: props, New: props, Live: diff.LiveCluster(live)}).Drift
		if r.isSecret(path) {
			c.Name = template.Masked
			for i := range c.Differs {
				c.Differs[i] = diff.Change{Path: withoutTagKey(c.Differs[i].Path), Before: template.Masked, After: template.Masked}
			}
		}
		result.Clusters = append(result.Clusters, c)
	}
	return result, nil
}

func withoutTagKey(path string) string {
	if strings.HasPrefix(path, "Config.tags.") {
		return "Config.tags"
	}
	return path
}

// dropStaleNotes tells what an upgrade leaves to do once, however many links say it, and not of a node group that has followed since.
func (r *Result) dropStaleNotes() {
	told := map[string]bool{}
	for i, request := range r.Requests {
		r.Requests[i].Notes = slices.DeleteFunc(request.Notes, func(note string) (stale bool) {
			rolled := func(roll Step) bool { return strings.Contains(note, "node group "+strings.Fields(roll.Name)[0]+" ") }
			stale, told[note] = told[note] || slices.ContainsFunc(r.Rolls, rolled), true
			return stale && strings.HasPrefix(note, string(diff.Afterwards))
		})
	}
}
