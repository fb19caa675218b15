package trial

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// part is a piece of a trial, which RUN can select.
type part struct {
	name    string
	minutes int
	dollars float64 // an hour
	onMain  bool    // it needs the cluster of the part create
	do      func(*run, context.Context) error
}

// A cluster costs $0.10 an hour, $0.50 more in extended support, and $1.65 more in the tier that the part eks tries last.
var parts = []part{
	{"create", 12, 0.10, false, (*run).create},
	{"refusal", 2, 0.10, true, (*run).refusal},
	{"changes", 20, 0.10, true, (*run).manyChanges},
	{"cancel", 17, 0.10, true, (*run).cancel},
	{"retry", 4, 0.10, true, (*run).retry},
	{"rename", 2, 0.10, true, (*run).rename},
	{"profile", 6, 0.10, true, (*run).profile},
	{"upgrade", 17, 0.10, true, (*run).upgrade},
	{"delete", 8, 0.10, true, (*run).deletion},
	{"nested", 22, 0.10, false, (*run).nestedRollback},
	{"eks", 60, 0.60, false, (*run).probeEKS},
	{"nodes", 85, 0.45, false, (*run).probeNodes},
	{"stacks", 20, 0, false, (*run).probeStacks},
	{"hours", 66, 0, false, (*run).probeHours},
}

func choose(selection string) (chosen []part, err error) {
	wanted := strings.Fields(strings.ReplaceAll(selection, ",", " "))
	var names []string
	for _, p := range parts {
		if names = append(names, p.name); len(wanted) == 0 || slices.Contains(wanted, p.name) {
			chosen = append(chosen, p)
		}
	}
	for _, name := range wanted {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("there is no part %q; the parts are %s", name, strings.Join(names, ", "))
		}
	}
	if chosen[0].onMain {
		chosen = slices.Insert(chosen, 0, parts[0])
	}
	return chosen, nil
}

// run is one trial.
type run struct {
	*account
	name     string
	report   *Report
	offered  []string           // the versions that EKS offers, oldest first
	versions []string           // the newest two
	base     map[string]string  // the outputs of base.yaml
	stacks   map[string]outcome // by the end of their name
	config   object             // of the main cluster
	updates  map[string]*Update // by id
}

func (r *run) named(suffix string) string { return r.name + "-" + suffix }

// EKS wants at least 33 characters.
func newToken() *string { return new("trial" + rand.Text() + rand.Text()) }

// Run runs the selected parts, or all, with the provider's zip, and then removes what it made, even if ctx has ended.
// It calls save with the report after each part.
func Run(ctx context.Context, t Target, selection string, zip []byte, save func(*Report) error) error {
	chosen, err := choose(selection)
	if err != nil {
		return err
	}
	a, err := connect(ctx, t)
	if err != nil {
		return err
	}
	var id [4]byte
	rand.Read(id[:])
	r := &run{
		account: a, name: fmt.Sprintf("%s%x", prefix, id), report: newReport(t),
		stacks: map[string]outcome{}, updates: map[string]*Update{},
	}
	r.announce(chosen)
	if err := r.Sleep(ctx, 10*time.Second); err != nil {
		return err
	}
	err = r.runParts(ctx, chosen, zip, save)
	r.say("Removing what the trial made.")
	if left := r.clean(context.WithoutCancel(ctx), func(name string) bool { return runOf(name) == r.name }); left != nil {
		left = fmt.Errorf("something is left, and may cost money: %w\nRun: make clean-aws ACCOUNT=%s BUCKET=%s TRIAL=%s",
			left, t.Account, t.Bucket, r.name)
		return errors.Join(err, left)
	}
	return err
}

func (r *run) announce(chosen []part) {
	minutes, dollars := 10, 0.0 // to install and remove
	var names []string
	for _, p := range chosen {
		minutes, dollars, names = minutes+p.minutes, dollars+p.dollars*float64(p.minutes)/60, append(names, p.name)
	}
	r.say("This trial runs in account %s, %s, under the name %s.", r.Account, r.Config.Region, r.name)
	r.say("Its parts are %s.", strings.Join(names, ", "))
	r.say("It creates stacks with the provider, a VPC without gateways, IAM roles, log groups, a topic and a queue;")
	r.say("EKS clusters without nodes, as its parts need them; and objects in s3://%s/%s/.", r.Bucket, r.name)
	r.say("It takes about %d minutes and costs roughly $%.2f. It removes all of that at the end, or after Ctrl-C.", minutes, dollars+0.25)
	r.say("It starts in 10 seconds.")
}

// runParts goes on after a part that fails, since a second run would cost hours.
func (r *run) runParts(ctx context.Context, chosen []part, zip []byte, save func(*Report) error) (failures error) {
	install := part{name: "install", do: func(r *run, ctx context.Context) error { return r.install(ctx, zip) }}
	failed := map[string]bool{}
	for _, p := range slices.Insert(chosen, 0, install) {
		if ctx.Err() != nil || failed["install"] || p.onMain && failed["create"] {
			continue
		}
		r.say("%s ...", p.name)
		began, result := r.Now(), "passed"
		if err := p.do(r, ctx); err != nil {
			result, failed[p.name], failures = "failed: "+err.Error(), true, errors.Join(failures, fmt.Errorf("%s: %w", p.name, err))
		}
		took := r.Now().Sub(began).Round(time.Second)
		r.say("%s, after %v, %s", p.name, took, result)
		r.report.Parts = append(r.report.Parts, Part{p.name, scrub(result), int(took.Seconds())})
		failures = errors.Join(failures, save(r.report))
	}
	return errors.Join(failures, ctx.Err())
}
