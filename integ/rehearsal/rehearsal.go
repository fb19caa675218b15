// Package rehearsal deploys two templates in turn to the simulator, through the real
// handler and provider.yaml, and tells what happened.
package rehearsal

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/eksclient"
	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/integ/stack"
	"github.com/cfn-eks/cfn-eks/template"
)

// Options says what goes wrong.
type Options struct {
	FailAt   string // the number of a step, from 1, or the start of its name
	Rollback bool   // another resource fails after the cluster's update
}

// Result is the second deployment.
type Result struct {
	Status   string
	OK       bool
	Took     time.Duration
	Requests []Request
	Clusters []Cluster
	Assumed  []string // the subnets, groups and CIDRs that the templates leave to the account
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

const hidden = "(not shown: the properties hold a NoEcho value)"

type rehearsal struct {
	sim      *sim.Sim
	stack    *stack.Stack
	log      recorder
	network  network
	secret   map[string]bool       // by resource
	upcoming map[string]diff.Props // the new template's Confirm, while the old one is created
}

// Run creates old and then deploys updated. It contacts nothing but its own loopback server.
func Run(old, updated *template.App, o Options) (*Result, error) {
	if err := template.Align(old, updated); err != nil {
		return nil, err
	}
	for _, s := range slices.Concat(old.All(), updated.All()) {
		if cycles := s.Cycles(); len(cycles) > 0 {
			return nil, &template.Error{File: s.File, Line: cycles[0][0].Line, Cause: "dependency cycle: " + template.CyclePath(cycles[0])}
		}
	}
	r := &rehearsal{sim: sim.Start(sim.Options{AnyVersion: true}), secret: map[string]bool{}}
	defer r.sim.Close()
	r.log.now, r.network = r.sim.Now, network{r.sim, map[string]bool{}, map[string]string{}}
	world := stack.NewWorld(r.sim, stack.InProcess(r.sim, slog.New(r.log.handler())))
	// The ARNs in a template belong to a real account, which the simulated policies do not cover.
	_, token, err := world.InstallProvider(false)
	if err != nil {
		return nil, err
	}
	r.stack = world.NewStack("rehearsal")
	r.stack.Via, r.stack.Prepare, r.upcoming = token, r.prepare, confirmations(updated)

	names, err := r.create(old)
	if err != nil {
		return nil, err
	}
	start, failed := r.sim.Now(), r.arm(o.FailAt)
	outcome, err := r.stack.Deploy(updated, o.Rollback)
	if err != nil {
		return nil, err
	}
	result, err := r.tell(outcome, start, names)
	if err == nil && o.FailAt != "" && !*failed && outcome.Reasons() == "" {
		return nil, fmt.Errorf("--fail-at %s matches no step; the steps are: %s", o.FailAt, cmp.Or(stepNames(result), "none"))
	}
	return result, err
}

func (r *rehearsal) create(old *template.App) (names map[string]string, err error) {
	r.sim.Pace = time.Second // only the second deployment's time is told
	defer func() { r.sim.Pace, r.upcoming = 0, nil }()
	outcome, err := r.stack.Deploy(old, false)
	if err != nil {
		return nil, err
	}
	if !outcome.OK() {
		reason := outcome.Reasons()
		if slices.Contains(slices.Collect(maps.Values(r.secret)), true) {
			reason = hidden
		} else if strings.Contains(reason, "${") {
			reason += " What is written ${...} is not known offline: give parameters with --param."
		}
		return nil, fmt.Errorf("creating %s: %s", old.Stacks[0].File, reason)
	}
	names = map[string]string{}
	for path := range r.stack.Clusters() {
		names[path] = r.stack.PhysicalID(path)
		r.sim.MarkUpgraded(names[path]) // whether a real cluster may be downgraded is not known here
	}
	return names, nil
}

// prepare fills in what a template leaves to the account.
func (r *rehearsal) prepare(request *stack.Request, event map[string]any) {
	r.secret[request.Resource] = r.secret[request.Resource] || request.Secret
	raw, _ := event["ResourceProperties"].(map[string]any)
	if diff.ResourceOf(template.Text(event["ResourceType"])) != diff.Cluster || request.Type == "Delete" {
		return
	}
	raw = r.network.standIns(raw)
	props := diff.Read(diff.Cluster, raw)
	r.network.assume(props, r.sim.Clusters()[request.PhysicalID])
	// A cluster that declares no name gets the one that the new template confirms.
	if name := r.upcoming[request.Resource].NewlyConfirmedName(props); name != "" && props.Name() == "" {
		for key, value := range raw {
			if config, ok := value.(map[string]any); ok && strings.EqualFold(key, "Config") {
				config["name"] = name
			}
		}
	}
	event["ResourceProperties"] = raw
	if old, ok := event["OldResourceProperties"].(map[string]any); ok {
		event["OldResourceProperties"] = r.network.standIns(old)
	}
}

func confirmations(app *template.App) map[string]diff.Props {
	all := map[string]diff.Props{}
	for _, s := range app.All() {
		for _, declared := range s.Declared() {
			if diff.ResourceOf(declared.Type) == diff.Cluster {
				all[declared.Path()] = diff.Read(diff.Cluster, map[string]any{"Confirm": declared.Property("Confirm")})
			}
		}
	}
	return all
}

// arm makes a step fail, and returns where it records having done so.
func (r *rehearsal) arm(failAt string) (failed *bool) {
	failed, count := new(false), 0
	chosen := func(name string) bool {
		count++
		hit := failAt != "" && !*failed && (failAt == strconv.Itoa(count) || strings.HasPrefix(strings.ToLower(name), strings.ToLower(failAt)))
		*failed = *failed || hit
		return hit
	}
	r.sim.OnStart = func(w *sim.Work) {
		if chosen(w.Type + " " + w.Target) {
			w.Outcome = sim.Failed
		}
	}
	r.sim.Intercept = func(c sim.Call) sim.Fault {
		_, call, _ := strings.Cut(c.Action, ":")
		immediate := slices.Contains([]diff.Type{diff.Tag, diff.Untag, diff.AddIngress, diff.RevokeIngress}, diff.Type(call))
		if immediate && chosen(call) {
			return sim.Deny
		}
		return sim.None
	}
	return failed
}

func stepNames(result *Result) string {
	var names []string
	for _, request := range result.Requests {
		for _, step := range request.Steps {
			names = append(names, step.Name)
		}
	}
	return strings.Join(names, ", ")
}

func (r *rehearsal) tell(outcome stack.Outcome, start time.Time, names map[string]string) (*Result, error) {
	result := &Result{Status: outcome.Status, OK: outcome.OK(), Took: r.sim.Now().Sub(start), Assumed: r.network.listed()}
	for _, request := range outcome.Requests {
		told := r.log.request(request, r.sim.Work(), start)
		if r.secret[request.Resource] {
			told.hide()
		}
		result.Requests = append(result.Requests, told)
	}
	client := eksclient.New(r.sim.Config("reader"), nil)
	clusters := r.stack.Clusters()
	for _, path := range slices.Sorted(maps.Keys(clusters)) {
		c := Cluster{Resource: path, Name: r.stack.PhysicalID(path), Same: r.stack.PhysicalID(path) == names[path]}
		live, err := client.Cluster(context.Background(), c.Name)
		if live == nil {
			return nil, cmp.Or(err, fmt.Errorf("the cluster of %s is gone", path))
		}
		props := diff.Read(diff.Cluster, r.network.standIns(clusters[path]))
		c.Differs = diff.Decide(diff.Input{Name: c.Name, Old: props, New: props, Live: diff.LiveCluster(live)}).Drift
		if r.secret[path] {
			c.Name, result.Assumed = template.Masked, nil
			for i := range c.Differs {
				c.Differs[i].Before, c.Differs[i].After = template.Masked, template.Masked
			}
		}
		result.Clusters = append(result.Clusters, c)
	}
	return result, nil
}
