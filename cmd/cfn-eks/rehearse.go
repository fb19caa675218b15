package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cfn-eks/cfn-eks/integ/rehearsal"
	"github.com/cfn-eks/cfn-eks/preview"
	"github.com/cfn-eks/cfn-eks/template"
)

func (c *cli) rehearseCommand() *cobra.Command {
	var params paramFlags
	var options rehearsal.Options
	cmd := &cobra.Command{
		Use:   "rehearse OLD NEW",
		Short: "Create OLD in a simulator, deploy NEW through the real handler, and show the timeline",
		Long: `Create OLD in the built-in simulator, deploy NEW through the real handler, and show the
timeline in simulated minutes. It needs no AWS account and contacts none.

Exit codes: 0 the deployment succeeds, 1 error, 2 it is refused or fails,
3 it removes a cluster unconfirmed, or loses one in a way that the handler is not asked about.`,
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
			return c.rehearse(apps[0], apps[1], options)
		},
	}
	params.add(cmd)
	cmd.Flags().StringVar(&options.FailAt, "fail-at", "", "make EKS fail this `STEP`: its number in the plan, or the start of its name")
	cmd.Flags().BoolVar(&options.Rollback, "rollback", false, "make another resource fail afterwards, so that the stack rolls back")
	cmd.Flags().BoolVar(&options.NoRollback, "no-rollback", false, "leave a failed deployment as it is, as --disable-rollback does")
	cmd.MarkFlagsMutuallyExclusive("rollback", "no-rollback")
	return cmd
}

// rehearse takes from the plan what the simulator cannot show, since no request to cfn-eks carries it.
func (c *cli) rehearse(old, updated *template.App, options rehearsal.Options) error {
	report, err := preview.Offline(old, updated)
	if err != nil {
		return err
	}
	beyond, playable := beyondTheHandler(report)
	options.Names = map[string]string{}
	for _, e := range report.Resources {
		options.Names[e.Resource] = e.AssumedName
	}
	p := c.page()
	if playable {
		results, err := rehearsal.Run(old, updated, options)
		if err != nil {
			return err
		}
		p.timelines(results, report)
		if slices.ContainsFunc(results, func(r *rehearsal.Result) bool { return !r.OK }) {
			c.exit = exitRefused
		}
	} else {
		c.exit = exitRefused
	}
	if slices.ContainsFunc(beyond.Resources, func(e *preview.Entry) bool { return e.Lost }) {
		c.exit = exitDestroys
	}
	switch {
	case !playable:
		p.line(bold, "There is no timeline, since the outcome is not up to cfn-eks. The plan says:")
		p.textReport(beyond)
	case len(beyond.Resources) > 0:
		p.end()
		p.line(bold, "The plan adds what the handler is not asked about:")
		p.textReport(beyond)
	}
	return p.flush(c.out)
}

// beyondTheHandler picks the part of a plan that a timeline would hide, and reports whether one could be true at all.
func beyondTheHandler(report *preview.Report) (beyond *preview.Report, playable bool) {
	beyond, playable = &preview.Report{Problems: report.Problems}, len(report.Problems) == 0
	for _, e := range report.Resources {
		endedByTheCDK := e.Handler == preview.CDKHandler && e.Lost && len(e.Harms) == 0
		unseenLoss := e.Lost && (len(e.Harms) > 0 || isAbandoned(e) || e.MayDestroy || e.Handler == preview.NativeHandler)
		if e.RefusedUnasked || endedByTheCDK {
			playable = false
		}
		if e.RefusedUnasked || endedByTheCDK || unseenLoss {
			beyond.Resources = append(beyond.Resources, e)
		}
	}
	return beyond, playable
}

func (p *page) timelines(results []*rehearsal.Result, report *preview.Report) {
	if len(results) == 0 {
		p.line(plain, nothingChanges)
	}
	for i, result := range results {
		if i > 0 {
			p.end()
		}
		if len(results) > 1 {
			p.line(bold, "In %s:", result.Env)
		}
		p.timeline(result)
	}
	for _, e := range report.Resources {
		if e.Handler == preview.CDKHandler {
			p.line(yellow, "%s has the CDK's own handler. This is what cfn-eks would do: call useCfnEks to have it.", e.Resource)
		}
	}
}
