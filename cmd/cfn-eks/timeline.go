package main

import (
	"strings"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/integ/rehearsal"
)

const nothingChanges = "No cluster or Fargate profile changes, so the handler is not called."

func outcome(ok bool) style {
	if ok {
		return green
	}
	return red
}

func (p *page) timeline(r *rehearsal.Result) {
	if len(r.Requests) == 0 {
		p.line(plain, nothingChanges)
	} else {
		p.line(faint, "%6s  (simulated minutes and seconds)", "time")
	}
	for _, request := range r.Requests {
		p.request(request)
	}
	for _, roll := range r.Rolls {
		p.put(plain, "%6s  Node group %s  ", clock(roll.At), roll.Name).put(outcome(roll.Result != "Failed"), "%s", roll.Result)
		p.line(plain, " after %s", clock(roll.Took))
	}
	p.end()
	p.put(outcome(r.OK), "%s", r.Status).line(plain, " after %s", clock(r.Took))
	verb := "has kept"
	if r.Status == "UPDATE_FAILED" {
		verb = "has yet to change"
		p.line(yellow, "The steps that succeeded are left in place. Deploy again to go on, or roll the stack back to undo them.")
	}
	for _, c := range r.Clusters {
		identity := "the same cluster as before"
		if !c.Same {
			identity = "a new cluster"
		}
		if len(c.Differs) == 0 {
			p.line(plain, "%s is %s, %s, as the stack's template declares it.", c.Resource, c.Name, identity)
			continue
		}
		p.line(plain, "%s is %s, %s, and %s:", c.Resource, c.Name, identity, verb)
		for _, d := range c.Differs {
			p.line(yellow, "  %s: %s, where the stack's template has %s",
				diff.Short(d.Path), diff.Shown(d.After), diff.Shown(d.Before))
		}
	}
	if len(r.Assumed) > 0 {
		p.line(yellow, "Assumed to exist and to suit the cluster: %s", strings.Join(r.Assumed, ", "))
	}
}

func (p *page) request(r rehearsal.Request) {
	title := r.Type + " " + r.Resource
	if r.Rollback {
		title += " (rollback)"
	}
	p.put(plain, "%6s  ", clock(r.Sent)).line(bold, "%s", title)
	for _, note := range r.Notes {
		p.line(yellow, "          %s", note)
	}
	nameWidth, callWidth := 0, 0
	for _, s := range r.Steps {
		nameWidth, callWidth = max(nameWidth, len(s.Name)), max(callWidth, len(s.Call))
	}
	for _, s := range r.Steps {
		p.put(plain, "%6s    %-*s  %-*s  ", clock(s.At), nameWidth, s.Name, callWidth, s.Call).put(outcome(s.Result != "Failed"), "%s", s.Result)
		if s.Took > 0 {
			p.put(plain, " after %s", clock(s.Took))
		}
		p.end()
		for _, change := range s.Changes {
			p.line(faint, "            %s", change)
		}
	}
	p.put(plain, "%6s  ", clock(r.Ended))
	if r.Reason == "" {
		p.line(green, "%s", r.Status)
	} else {
		p.put(red, "%s", r.Status).line(plain, ": %s", r.Reason)
	}
}
