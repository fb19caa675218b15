package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/integ/rehearsal"
)

func (c *cli) rehearseCommand() *cobra.Command {
	var params paramFlags
	var options rehearsal.Options
	cmd := &cobra.Command{
		Use:   "rehearse OLD NEW",
		Short: "Create OLD in a simulator, deploy NEW through the real handler, and show the timeline",
		Long: `Create OLD in the built-in simulator, deploy NEW through the real handler, and show the
timeline in simulated minutes. It needs no AWS account and contacts none.

Exit codes: 0 the deployment succeeds, 1 error, 2 it is refused or rolls back.`,
		Example: `  cfn-eks rehearse old.yaml new.yaml
  cfn-eks rehearse old.yaml new.yaml --fail-at VersionUpdate
  cfn-eks rehearse old-cdk.out cdk.out --rollback`,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return errors.New("rehearse takes OLD and NEW")
			}
			apps, err := params.load(args)
			if err != nil {
				return err
			}
			result, err := rehearsal.Run(apps[0], apps[1], options)
			if err != nil {
				return err
			}
			if !result.OK {
				c.exit = exitRefused
			}
			p := c.page()
			p.timeline(result)
			return p.flush(c.out)
		},
	}
	params.add(cmd)
	cmd.Flags().StringVar(&options.FailAt, "fail-at", "", "make EKS fail this `STEP`: its number in the plan, or the start of its name")
	cmd.Flags().BoolVar(&options.Rollback, "rollback", false, "make another resource fail afterwards, so that the stack rolls back")
	return cmd
}

func outcome(ok bool) style {
	if ok {
		return green
	}
	return red
}

func (p *page) timeline(r *rehearsal.Result) {
	if len(r.Requests) == 0 {
		p.line(plain, "No cluster or Fargate profile changes, so the handler is not called.")
	} else {
		p.line(faint, "%6s  (simulated minutes and seconds)", "time")
	}
	for _, request := range r.Requests {
		p.request(request)
	}
	p.end()
	p.put(outcome(r.OK), "%s", r.Status).line(plain, " after %s", clock(r.Took))
	for _, c := range r.Clusters {
		identity := "the same cluster as before"
		if !c.Same {
			identity = "a new cluster"
		}
		if len(c.Differs) == 0 {
			p.line(plain, "%s is %s, %s, as the stack's template declares it.", c.Resource, c.Name, identity)
			continue
		}
		p.line(plain, "%s is %s, %s, and has kept:", c.Resource, c.Name, identity)
		for _, d := range c.Differs {
			p.line(yellow, "  %s: %s, where the stack's template has %s", diff.Short(d.Path), diff.Shown(d.After), diff.Shown(d.Before))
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
