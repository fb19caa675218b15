// Package rehearsal deploys two templates in turn to the simulator, through the real
// handler and provider.yaml, and tells what happened.
package rehearsal

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/integ/stack"
	"github.com/cfn-eks/cfn-eks/template"
)

// Options says what goes wrong.
type Options struct {
	FailAt     string // the number of a step, from 1, or the start of its name
	Rollback   bool   // another resource fails after the cluster's update
	NoRollback bool   // a failed deployment stays as it is
	// Names has the generated names that confirmations have told, by the path of the resource.
	Names map[string]string
}

const hidden = "(not shown: the properties hold a secret)"

type rehearsal struct {
	sim      *sim.Sim
	stack    *stack.Stack
	log      recorder
	network  network
	standIns standIns
	names    map[string]string // to give, while the old template is created
	account  string            // the real one, which the simulated one stands for
	err      error             // the first that prepare has met

	secret     map[string]bool // the resources whose properties hold one
	secretName bool
}

// Run creates old and then deploys updated, with a simulator for each account and region.
// It contacts nothing but its own loopback servers, and leaves the apps unfit for another use.
func Run(old, updated *template.App, o Options) (results []*Result, err error) {
	if err := template.Align(old, updated); err != nil {
		return nil, err
	}
	if err := cmp.Or(firstCycle(old), firstCycle(updated)); err != nil {
		return nil, err
	}
	keys := reach(old, updated)
	old.Only = func(r *template.Resource) bool { return keys[r.Key()] }
	updated.Only = old.Only
	if err := cmp.Or(checkSize(old, updated), old.Err(), updated.Err()); err != nil {
		return nil, err
	}
	oldParams, params, matched := old.Params, updated.Params, o.FailAt == ""
	for _, p := range placesOf(old, updated) {
		old.Narrow(p.old)
		updated.Narrow(p.updated)
		old.Params, updated.Params = oldParams, params // a deployment adds those of its region
		result, failed, err := runIn(p.env, old, updated, o)
		if err != nil {
			return nil, err
		}
		results, matched = append(results, result), matched || failed
	}
	if !matched {
		return nil, fmt.Errorf("--fail-at %s matches no step; the steps are: %s", o.FailAt, cmp.Or(stepNames(results), "none"))
	}
	return results, nil
}

// runIn also reports whether a step or a request failed.
func runIn(env template.Env, old, updated *template.App, o Options) (*Result, bool, error) {
	r := &rehearsal{sim: sim.Start(sim.Options{AnyVersion: true, AnyAccount: true, Region: env.Region}), secret: map[string]bool{}}
	defer r.sim.Close()
	assumed := map[string]bool{}
	r.log, r.network, r.standIns = recorder{r.sim.Now, map[string]*record{}}, network{r.sim, assumed}, standIns{assumed, map[string]string{}}
	world := stack.NewWorld(r.sim, stack.InProcess(r.sim, slog.New(slog.DiscardHandler), &r.log))
	// The ARNs in a template belong to a real account, which the simulated policies do not cover.
	_, token, err := world.InstallProvider(false)
	if err != nil {
		return nil, false, err
	}
	r.stack = world.NewStack("rehearsal")
	r.stack.Via, r.stack.Prepare, r.names, r.account = token, r.prepare, o.Names, env.Account
	r.secretName = hasSecretName(old) || hasSecretName(updated)

	names, err := r.create(old)
	if err != nil {
		return nil, false, err
	}
	r.stack.NoRollback = o.NoRollback
	start, failed := r.sim.Now(), r.arm(o.FailAt)
	outcome, err := r.stack.Deploy(updated, o.Rollback)
	if err := cmp.Or(err, r.err); err != nil {
		return nil, false, err
	}
	result, err := r.tell(outcome, start, names)
	if err != nil {
		return nil, false, err
	}
	result.Env = env
	return result, *failed || outcome.Reasons() != "", nil
}

func (r *rehearsal) create(old *template.App) (names map[string]string, err error) {
	r.sim.Pace, r.stack.Inherited = time.Second, true // only the second deployment's time is told
	defer func() { r.sim.Pace, r.stack.Inherited, r.names = 0, false, nil }()
	outcome, err := r.stack.Deploy(old, false)
	if err := cmp.Or(err, r.err); err != nil {
		return nil, err
	}
	for _, request := range outcome.Requests {
		if !request.OK() {
			reason := r.unlessSecret(request.Resource, request.Reason)
			return nil, fmt.Errorf("creating %s as the old template has it: %s", request.Resource, reason)
		}
	}
	names = map[string]string{}
	for path := range r.stack.Clusters() {
		names[path] = r.stack.PhysicalID(path)
		r.sim.MarkUpgraded(names[path]) // whether a real cluster may be downgraded is not known here
	}
	return names, nil
}

// arm makes a step fail, and returns where it records having done so.
func (r *rehearsal) arm(failAt string) (failed *bool) {
	failed, count := new(false), 0
	chosen := func(name string) bool {
		count++
		named := failAt == strconv.Itoa(count) || strings.HasPrefix(strings.ToLower(name), strings.ToLower(failAt))
		hit := failAt != "" && !*failed && named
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
		// What the simulator lists of add-ons is invented.
		if immediate && chosen(call) || call == "DescribeAddonVersions" {
			return sim.Deny
		}
		return sim.None
	}
	return failed
}

func stepNames(results []*Result) string {
	var names []string
	for _, result := range results {
		for _, request := range result.Requests {
			for _, step := range request.Steps {
				names = append(names, step.Name)
			}
		}
	}
	return strings.Join(names, ", ")
}
