//go:build cdk

package integ

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/integ/stack"
)

// Run these with -benchtime 1x: each repeats its own measurement, ours and the CDK's in turn,
// and reports medians.

var sides = []string{"ours", "cdk"}

// rival has both handlers behind the real framework, against one simulator.
type rival struct {
	*env
	b      *testing.B
	binary string
	tokens map[string]string // each side's ServiceToken
	serial int
	// before sees each invocation of a handler, in the middle of its deployment.
	before func(spec stack.Spec, payload []byte)
}

func newRival(b *testing.B, o sim.Options) *rival {
	r := &rival{env: newCDKEnv(b, o), b: b, binary: buildBootstrap(b), tokens: map[string]string{}}
	r.via = framework
	launch := r.world.Launch
	r.world.Launch = func(spec stack.Spec) stack.Function {
		function := launch(spec)
		return func(ctx context.Context, payload []byte) ([]byte, error) {
			if r.before != nil {
				r.before(spec, payload)
			}
			return function(ctx, payload)
		}
	}
	for side, app := range map[string]string{"ours": "swapped", "cdk": "plain"} {
		r.stack = r.world.NewStack(side)
		r.stack.Prepare = func(_ *request, event object) { r.tokens[side] = event["ServiceToken"].(string) }
		r.expect(r.deployApp(app, false), "")
	}
	return r
}

// cluster makes a new stack whose cluster one side has created, and returns the name to use.
func (r *rival) cluster(side string, changes ...props) props {
	r.serial++
	name := props{"name": fmt.Sprint("c", r.serial)}
	r.stack = r.world.NewStack(fmt.Sprint("s", r.serial))
	r.stack.Via = r.tokens[side]
	r.mustDeploy(with(changes...), name)
	return name
}

// at measures the next invocation of an entry, with a process of its own. The stack then gets that event a second time.
func (r *rival) at(entry string, measure func(spec stack.Spec, payload []byte)) {
	r.before = func(spec stack.Spec, payload []byte) {
		if strings.TrimPrefix(spec.Handler, "index.") == entry {
			r.before = nil
			measure(spec, payload)
		}
	}
}

func (r *rival) call(p *process, payload []byte) (result object, took time.Duration) {
	start := time.Now()
	out, err := p.invoke(r.b.Context(), payload)
	took = time.Since(start)
	if err == nil {
		err = json.Unmarshal(out, &result)
	}
	if err != nil {
		r.b.Errorf("the measured call failed: %v", err)
	}
	return result, took
}

func report(b *testing.B, unit string, samples map[string][]float64) {
	median := func(side string) float64 { return slices.Sorted(slices.Values(samples[side]))[len(samples[side])/2] }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median("ours"), "ours-"+unit)
	b.ReportMetric(median("cdk"), "cdk-"+unit)
	b.ReportMetric(median("cdk")/median("ours"), "x-"+unit)
}

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }

// sizes has a new cluster, and one with 48 tags, 40 CIDRs and 500 past updates.
func sizes(b *testing.B, run func(b *testing.B, settings props, history int)) {
	var many list
	for i := range 40 {
		many = append(many, fmt.Sprintf("52.95.20.%d/32", i))
	}
	b.Run("small", func(b *testing.B) { run(b, props{}, 0) })
	b.Run("large", func(b *testing.B) { run(b, with(manyTags("tag", 48), props{cidrs: many}), 500) })
}

// BenchmarkFirstAnswer times a cold function from the start of its process to onEvent's answer.
func BenchmarkFirstAnswer(b *testing.B) {
	change := props{logs: logging("api")}
	// Each calls arm just before the request to be measured.
	operations := map[string]func(r *rival, declared props, arm func()){
		"Create": func(r *rival, p props, arm func()) {
			via := r.stack.Via
			r.stack = r.world.NewStack(r.stack.Name + "-new")
			r.stack.Via = via
			arm()
			r.deploy(p, props{"name": nil})
		},
		"Update": func(r *rival, p props, arm func()) {
			arm()
			r.deploy(p, change)
		},
		"rollback": func(r *rival, p props, arm func()) {
			requests := 0
			r.stack.Prepare = func(*request, object) {
				if requests++; requests == 2 {
					arm()
				}
			}
			r.run(true, p, change)
		},
		"Delete": func(r *rival, _ props, arm func()) {
			arm()
			r.stack.Destroy()
		},
		"profile": func(r *rival, p props, arm func()) {
			r.profile(nil)
			arm()
			r.deploy(p)
			r.extra = nil
		},
	}
	operations["direct"] = operations["Update"] // through provider.yaml's entry, which also starts the waiter
	r := newRival(b, sim.Options{Pace: time.Second})
	for _, name := range []string{"Create", "Update", "direct", "rollback", "Delete", "profile"} {
		b.Run(name, func(b *testing.B) {
			sizes(b, func(b *testing.B, settings props, history int) {
				samples := map[string][]float64{}
				for range 15 {
					for _, side := range sides {
						declared := with(settings, r.cluster(side, settings))
						r.sim.AddHistory(r.name(), history)
						measure := func(spec stack.Spec, payload []byte) {
							if name == "direct" && side == "ours" {
								spec.Handler, spec.Env = string(direct), map[string]string{"WAITER_ARN": "waiter"}
							}
							p := newProcess(b, r.sim, r.binary, spec)
							_, took := r.call(p, payload)
							r.sim.Take() // that waiter is not to run
							samples[side] = append(samples[side], millis(took))
							p.stop()
						}
						operations[name](r, declared, func() { r.at("onEvent", measure) })
					}
				}
				report(b, "ms", samples)
			})
		})
	}
}

// BenchmarkWaitingPoll polls a running update 60 times in one warm function.
func BenchmarkWaitingPoll(b *testing.B) {
	r := newRival(b, sim.Options{Pace: time.Second})
	sizes(b, func(b *testing.B, settings props, history int) {
		times, memory, calls := map[string][]float64{}, map[string][]float64{}, map[string][]float64{}
		for range 5 {
			for _, side := range sides {
				declared := with(settings, r.cluster(side, settings))
				r.sim.AddHistory(r.name(), history)
				r.once("LoggingUpdate", takes(10*time.Second))
				r.at("isComplete", func(spec stack.Spec, payload []byte) {
					p := newProcess(b, r.sim, r.binary, spec)
					defer p.stop()
					r.call(p, payload)
					before := len(r.sim.Calls())
					for range 60 {
						progress, took := r.call(p, payload)
						equal(b, "IsComplete", progress["IsComplete"], any(false))
						times[side] = append(times[side], millis(took))
					}
					memory[side], calls[side] = append(memory[side], p.peakMB()), append(calls[side], float64(len(r.sim.Calls())-before)/60)
				})
				r.mustDeploy(declared, props{logs: logging("api")})
			}
		}
		report(b, "ms", times)
		report(b, "MB", memory)
		report(b, "calls", calls)
	})
}

// minutes makes a deployment of each batch of changes, and adds up the simulated time of the requests.
func (e *env) minutes(declared props, batches ...props) (total float64) {
	for _, batch := range batches {
		declared = with(declared, batch)
		total += spent(e.mustDeploy(declared))
		e.world.Wait(5 * time.Minute) // not counted; the CDK's handler fails on EKS's work after an upgrade
	}
	return total
}

// spent is the minutes from a deployment's first request to its last answer.
func spent(o stack.Outcome) float64 {
	return o.Requests[len(o.Requests)-1].Ended.Sub(o.Requests[0].Sent).Minutes()
}

// BenchmarkQueue compares a queue's simulated time with EKS's own: the six changes of examples/, and the five
// quickest steps. The CDK's handler gets one change in each deployment, the most it takes.
func BenchmarkQueue(b *testing.B) {
	// Logging comes last: the CDK's handler can take unchanged logging for a second change (aws-cdk#21439).
	protect, api, audit := props{"deletionProtection": true}, props{authMode: "API"}, props{logs: logging("api", "audit")}
	queues := map[string][]props{
		"example": {protect, {groups: list{"sg-2"}}, {cidrs: list{"52.95.20.0/24"}}, api, {"version": "1.34"}, audit},
		"quick":   {protect, {policy: "STANDARD"}, {"zonalShiftConfig.enabled": true}, api, audit},
	}
	for _, name := range []string{"example", "quick"} {
		b.Run(name, func(b *testing.B) {
			changes := queues[name]
			plain, r := started(b, direct, sim.Options{}, accessEntries), newRival(b, sim.Options{})
			totals := map[string]float64{
				"provider.yaml": plain.minutes(accessEntries, with(changes...)),
				"construct":     r.minutes(with(accessEntries, r.cluster("ours", accessEntries)), with(changes...)),
			}
			if name == "example" { // it drops two of the quick changes
				totals["cdk"] = r.minutes(with(accessEntries, r.cluster("cdk", accessEntries)), changes...)
				b.ReportMetric(float64(len(changes)), "cdk-deployments")
			}
			var own float64
			for _, w := range plain.sim.Work()[1:] {
				own += w.Duration.Minutes()
			}
			for side, total := range totals {
				b.ReportMetric(total, side+"-min")
				b.ReportMetric((total/own-1)*100, side+"-idle-%")
			}
			b.ReportMetric(own, "eks-min")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkCatchingUp goes up three versions, at 20 minutes a hop, with the endpoint, logging and security groups
// changed too. It counts the control plane's time: the nodes roll afterwards.
func BenchmarkCatchingUp(b *testing.B) {
	e := behind(b)
	e.on("VersionUpdate", takes(20*time.Minute))
	b.ReportMetric(spent(e.expect(e.deployApp("swapped-current", false), "")), "construct-min")
	b.ReportMetric(1, "construct-deployments")

	r := newRival(b, sim.Options{})
	r.on("VersionUpdate", takes(20*time.Minute))
	old := props{"version": "1.31"}
	declared := with(old, r.cluster("cdk", old))
	r.sim.AddNodegroup(r.name(), "workers")
	changes := []props{{groups: list{"sg-2"}}, {cidrs: list{"52.95.20.0/24"}}, {"version": "1.32"}, {"version": "1.33"}, {"version": "1.34"}, {logs: logging("api", "audit")}}
	b.ReportMetric(r.minutes(declared, changes...), "cdk-min")
	b.ReportMetric(float64(len(changes)), "cdk-deployments")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkPairs counts the pairs of update types that one deployment applies.
func BenchmarkPairs(b *testing.B) {
	r := newRival(b, sim.Options{Pace: time.Second})
	counts := map[string]float64{}
	for i, first := range updateTypes {
		for _, second := range updateTypes[i+1:] {
			if first.change[ingress] != nil || second.change[ingress] != nil {
				continue // no EKS update, and no property of the CDK's
			}
			counts["pairs"]++
			change := with(accessEntries, first.change, second.change)
			want := string(must(json.Marshal(fresh(b, change))))
			for _, side := range sides {
				switch ok := r.deploy(change, r.cluster(side, accessEntries)).OK(); {
				case !ok:
					counts[side+"-failed"]++
				case string(must(json.Marshal(r.state()))) == want:
					counts[side+"-applied"]++
				default:
					counts[side+"-dropped"]++
				}
			}
		}
	}
	for name, n := range counts {
		b.ReportMetric(n, name)
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkThrottledRollback is the simulated time of a rollback's onEvent, with 500 past
// updates and five EKS calls a second.
func BenchmarkThrottledRollback(b *testing.B) {
	e := started(b, direct, sim.Options{CallsPerSecond: 5})
	e.sim.AddHistory("prod", 500)
	rollback := e.mustRollBack(props{"deletionProtection": true}).Requests[1]
	calls := e.calls()
	started := calls[slices.IndexFunc(calls, func(c sim.Call) bool { return c.At.After(rollback.Sent) && c.Action == "states:StartExecution" })]
	b.ReportMetric(started.At.Sub(rollback.Sent).Seconds(), "simulated-s")
	b.ReportMetric(0, "ns/op")
}
