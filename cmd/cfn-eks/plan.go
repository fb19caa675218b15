package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/preview"
)

var formats = []string{"text", "json", "markdown"}

func (c *cli) planCommand() *cobra.Command {
	var params paramFlags
	var account accountFlags
	var format string
	var failOn []string
	cmd := &cobra.Command{
		Use:   "plan {OLD NEW | --stack NAME... NEW}",
		Short: "Show what deploying NEW will do to each cluster and Fargate profile",
		Long: `Show what deploying NEW will do to each cluster and Fargate profile.
OLD and NEW are template files or cdk.out folders. With --stack, the old template and
the live cluster are read from AWS; without it, nothing is contacted. --stack can be repeated.

Exit codes: 0 no change or in place, 1 error, 2 the deployment would be refused,
3 it would replace, delete or break a cluster, 4 it has a hazard that --fail-on names.`,
		Example: `  cfn-eks plan old.yaml new.yaml --param Stage=prod
  cfn-eks plan cluster.yaml cluster.yaml --old-param Version=1.33 --param Version=1.34
  cfn-eks plan --stack prod --region eu-west-1 cdk.out --format markdown --fail-on opens-endpoint,unknown`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if !slices.Contains(formats, format) {
				return fmt.Errorf("--format is %q: use text, json or markdown", format)
			}
			gate, err := parseHazards(failOn, cmd.Flags().Changed("fail-on"))
			if err != nil {
				return err
			}
			report, err := c.plan(cmd.Context(), args, &params, &account)
			if err != nil {
				return err
			}
			c.exit = exitCode(report, gate)
			return c.printReport(report, format)
		},
	}
	params.add(cmd)
	account.add(cmd)
	cmd.Flags().StringVar(&format, "format", "text", "text, json or markdown")
	cmd.Flags().StringSliceVar(&failOn, "fail-on", nil, "exit with 4 on these hazards' `CODES`: "+strings.Join(gateWords(), ", "))
	for flag, words := range map[string][]string{"format": formats, "fail-on": gateWords()} {
		cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
	}
	return cmd
}

func gateWords() (words []string) {
	for _, code := range preview.HazardCodes {
		words = append(words, string(code))
	}
	return append(words, "any")
}

// parseHazards refuses a word that names nothing: a gate that is misspelled, or fed an unset variable, would let all through.
func parseHazards(words []string, given bool) (codes []diff.Code, err error) {
	if given && len(words) == 0 {
		words = []string{""}
	}
	for _, word := range words {
		switch word = strings.TrimSpace(word); {
		case word == "any":
			codes = append(codes, preview.HazardCodes...)
		case slices.Contains(preview.HazardCodes, diff.Code(word)):
			codes = append(codes, diff.Code(word))
		default:
			return nil, fmt.Errorf("--fail-on has no code %q: the codes are %s", word, strings.Join(gateWords(), ", "))
		}
	}
	return codes, nil
}

func exitCode(report *preview.Report, gate []diff.Code) int {
	switch {
	case report.Verdict == preview.Destroys:
		return exitDestroys
	case report.Verdict == preview.Refused:
		return exitRefused
	case slices.ContainsFunc(gate, report.Has):
		return exitHazard
	}
	return 0
}

func (c *cli) plan(ctx context.Context, args []string, params *paramFlags, account *accountFlags) (*preview.Report, error) {
	offline := len(account.stacks) == 0
	switch {
	case offline && len(args) != 2, !offline && len(args) != 1, slices.Contains(account.stacks, ""):
		return nil, errors.New("plan takes OLD and NEW, or --stack NAME and NEW")
	case offline && account.profile+account.region != "":
		return nil, errors.New("--profile and --region go with --stack; offline, give --param AWS::Region=REGION")
	case !offline && len(params.old) > 0:
		return nil, errors.New("--old-param does not go with --stack, which has its own values")
	}
	apps, err := params.load(args)
	if err != nil {
		return nil, err
	}
	if offline {
		return preview.Offline(apps[0], apps[1])
	}
	// Credentials are found once for each region: finding them can mean a prompt or a call.
	clients := map[string]preview.Clients{}
	connect := func(region string) (_ preview.Clients, err error) {
		if clients[region].CFN == nil {
			clients[region], err = account.connect(ctx, region, c.sleep)
		}
		return clients[region], err
	}
	return preview.Deployed(ctx, preview.Account{Stacks: account.stacks, Region: account.region, Connect: connect}, apps[0])
}

func (c *cli) printReport(report *preview.Report, format string) error {
	p := c.page()
	switch format {
	case "json":
		var encoded strings.Builder
		encoder := json.NewEncoder(&encoded)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(report); err != nil {
			return err
		}
		p.WriteString(printableJSON(encoded.String()))
	case "markdown":
		p.markdownReport(report)
	default:
		p.textReport(report)
	}
	return p.flush(c.out)
}
