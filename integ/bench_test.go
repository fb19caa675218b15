//go:build cdk

package integ

import (
	"encoding/json"
	"fmt"
	"maps"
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

// rival has both handlers as processes, against one simulator.
type rival struct {
	*env
	b      *testing.B
	binary string
	specs  map[string]stack.Spec // by side and entry
	tokens map[string]string     // each side's ServiceToken: the real framework in front of its handler
	serial int
}

func newRival(b *testing.B, o sim.Options) *rival {
	r := &rival{b: b, binary: buildBootstrap(b), specs: map[string]stack.Spec{}, tokens: map[string]string{}}
	r.env = newCDKEnv(b, r.binary, o)
	r.via = framework
	launch := r.world.Launch
	for side, app := range map[string]string{"ours": "swapped", "cdk": "plain"} {
		r.world.Launch = func(spec stack.Spec) stack.Function {
			if !strings.HasPrefix(spec.Handler, "framework.") {
				r.specs[side+" "+strings.TrimPrefix(spec.Handler, "index.")] = spec
			}
			return launch(spec)
		}
		r.stack = r.world.NewStack(side)
		r.stack.Prepare = func(_ *request, event object) { r.tokens[side] = event["ServiceToken"].(string) }
		r.expect(r.deployApp(app, false), "")
	}
	r.world.Launch = launch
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

// event is a request for the latest stack, which it puts into the given status.
func (r *rival) event(typ, kind, status string, old, new props) object {
	var event object
	r.stack.Prepare = func(_ *request, sent object) { event = sent }
	r.mustDeploy(with(old, props{"name": r.name(), "AttributesRevision": 6}))
	r.stack.Prepare = nil
	id := event["StackId"].(string)
	r.sim.EditStack(id, func(s *sim.Stack) { s.Status = status })
	r.serial++
	event["RequestType"], event["RequestId"], event["ResponseURL"] = typ, fmt.Sprintf("%036d", r.serial), r.sim.ResponseURL("unused")
	event["ResourceType"] = "Custom::AWSCDK-EKS-" + kind
	event["OldResourceProperties"], event["ResourceProperties"] = event["ResourceProperties"], r.resource(kind, new)["Properties"]
	if typ == "Create" {
		delete(event, "PhysicalResourceId")
	}
	return stack.Plain(event).(object)
}

func (r *rival) call(p *process, event object) (result object, took time.Duration) {
	payload := must(json.Marshal(event))
	start := time.Now()
	out, err := p.invoke(r.b.Context(), payload)
	took = time.Since(start)
	if err != nil {
		r.b.Fatalf("%s: %v", event["RequestType"], err)
	}
	must(0, json.Unmarshal(out, &result))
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
	events := map[string]func(r *rival, declared props) object{
		"Create": func(r *rival, p props) object {
			return r.event("Create", "Cluster", "CREATE_IN_PROGRESS", p, with(base, p, props{"name": nil}))
		},
		"Update": func(r *rival, p props) object {
			return r.event("Update", "Cluster", "UPDATE_IN_PROGRESS", p, with(base, p, change))
		},
		"rollback": func(r *rival, p props) object {
			return r.event("Update", "Cluster", "UPDATE_ROLLBACK_IN_PROGRESS", with(p, change), with(base, p))
		},
		"Delete": func(r *rival, p props) object {
			return r.event("Delete", "Cluster", "DELETE_IN_PROGRESS", p, with(base, p))
		},
		"profile": func(r *rival, p props) object {
			return r.event("Create", "FargateProfile", "UPDATE_IN_PROGRESS", p, with(appsSelector, props{"clusterName": r.name(), "podExecutionRoleArn": rolePrefix + "pods"}))
		},
	}
	events["direct"] = events["Update"] // through provider.yaml's entry, which also starts the waiter
	r := newRival(b, sim.Options{Pace: time.Second})
	for _, name := range []string{"Create", "Update", "direct", "rollback", "Delete", "profile"} {
		b.Run(name, func(b *testing.B) {
			sizes(b, func(b *testing.B, settings props, history int) {
				samples := map[string][]float64{}
				for range 15 {
					for _, side := range sides {
						event := events[name](r, with(settings, r.cluster(side, settings)))
						r.sim.AddHistory(r.name(), history)
						spec := r.specs[side+" onEvent"]
						if name == "direct" && side == "ours" {
							spec.Handler, spec.Role, spec.Env = string(direct), "provider", map[string]string{"WAITER_ARN": "waiter"}
						}
						p := newProcess(b, r.sim, r.binary, spec)
						_, took := r.call(p, event)
						r.sim.Take() // that waiter is not to run
						samples[side] = append(samples[side], millis(took))
						p.stop()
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
				event := r.event("Update", "Cluster", "UPDATE_IN_PROGRESS", declared, with(base, declared, props{logs: logging("api")}))
				r.sim.AddHistory(r.name(), history)
				onEvent, isComplete := newProcess(b, r.sim, r.binary, r.specs[side+" onEvent"]), newProcess(b, r.sim, r.binary, r.specs[side+" isComplete"])
				result, _ := r.call(onEvent, event)
				maps.Copy(event, result)
				r.call(isComplete, event)
				before := len(r.sim.Calls())
				for range 60 {
					progress, took := r.call(isComplete, event)
					equal(b, "IsComplete", progress["IsComplete"], any(false))
					times[side] = append(times[side], millis(took))
				}
				memory[side], calls[side] = append(memory[side], isComplete.peakMB()), append(calls[side], float64(len(r.sim.Calls())-before)/60)
				onEvent.stop()
				isComplete.stop()
			}
		}
		report(b, "ms", times)
		report(b, "MB", memory)
		report(b, "calls", calls)
	})
}

// BenchmarkManyChanges makes the six changes of examples/, in simulated time. The CDK's
// handler gets one in each deployment, the most it takes.
func BenchmarkManyChanges(b *testing.B) {
	// Logging comes last: the CDK's handler can take unchanged logging for a second change (aws-cdk#21439).
	changes := []props{{"deletionProtection": true}, {groups: list{"sg-2"}}, {cidrs: list{"52.95.20.0/24"}}, {authMode: "API"}, {"version": "1.34"}, {logs: logging("api", "audit")}}
	minutes := func(e *env, batches []props, name props) (total float64) {
		declared := with(accessEntries, name)
		for _, batch := range batches {
			declared = with(declared, batch)
			request := e.mustDeploy(declared).Requests[0]
			total += request.Ended.Sub(request.Sent).Minutes()
			e.world.Wait(5 * time.Minute) // not counted; the CDK's handler fails on EKS's work after an upgrade
		}
		return total
	}
	plain := started(b, direct, sim.Options{}, accessEntries)
	b.ReportMetric(minutes(plain, []props{with(changes...)}, nil), "provider.yaml-min")
	var own time.Duration
	for _, w := range plain.sim.Work()[1:] {
		own += w.Duration
	}
	b.ReportMetric(own.Minutes(), "eks-min")

	r := newRival(b, sim.Options{})
	b.ReportMetric(minutes(r.env, []props{with(changes...)}, r.cluster("ours", accessEntries)), "construct-min")
	b.ReportMetric(minutes(r.env, changes, r.cluster("cdk", accessEntries)), "cdk-min")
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
