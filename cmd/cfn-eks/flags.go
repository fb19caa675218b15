package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/spf13/cobra"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/cfnclient"
	"github.com/cfn-eks/cfn-eks/eksclient"
	"github.com/cfn-eks/cfn-eks/preview"
	"github.com/cfn-eks/cfn-eks/template"
)

// paramFlags are the flags of a command that reads templates.
type paramFlags struct{ both, old []string }

func (f *paramFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.both, "param", nil, "a parameter of both templates, as `KEY=VALUE`; repeatable")
	cmd.Flags().StringArrayVar(&f.old, "old-param", nil, "a parameter's former value, as `KEY=VALUE`; repeatable")
}

// load reads OLD and NEW, or NEW alone, side by side.
func (f *paramFlags) load(paths []string) ([]*template.App, error) {
	apps, errs := make([]*template.App, len(paths)), make([]error, len(paths))
	var wg sync.WaitGroup
	for i, path := range paths {
		wg.Go(func() { apps[i], errs[i] = template.Load(path) })
	}
	wg.Wait()
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	both, err := parseParams(f.both, apps)
	if err != nil {
		return nil, err
	}
	former, err := parseParams(f.old, apps[:len(apps)-1])
	for _, app := range apps {
		app.Params = maps.Clone(both)
	}
	maps.Copy(apps[0].Params, former)
	return apps, err
}

func parseParams(pairs []string, apps []*template.App) (map[string]string, error) {
	params := map[string]string{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		declared := slices.ContainsFunc(apps, func(app *template.App) bool {
			return slices.ContainsFunc(app.Stacks, func(s *template.Stack) bool { return s.Declares(key) })
		})
		switch {
		case !ok: // it may be a secret's value, so it is not repeated
			return nil, errors.New("a parameter must be given as KEY=VALUE")
		case !declared && !strings.HasPrefix(key, "AWS::"):
			return nil, fmt.Errorf("no template here has a parameter %s", key)
		}
		params[key] = value
	}
	return params, nil
}

// accountFlags are the flags of a command that reads a deployed stack.
type accountFlags struct {
	stacks          []string
	profile, region string
}

func (f *accountFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.stacks, "stack", nil, "a deployed stack's `NAME` or id")
	cmd.Flags().StringVar(&f.profile, "profile", "", "the AWS profile")
	cmd.Flags().StringVar(&f.region, "region", "", "the AWS region")
}

func (f *accountFlags) connect(ctx context.Context, region string, sleep awscall.Sleep) (none preview.Clients, err error) {
	cfg, err := config.LoadDefaultConfig(ctx, config.WithSharedConfigProfile(f.profile), config.WithRegion(cmp.Or(region, f.region)))
	if err != nil {
		return none, err
	}
	if cfg.Region == "" {
		return none, errors.New("no region is set: give --region")
	}
	// Here, so that missing credentials are not retried as if the network were down.
	if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
		return none, fmt.Errorf("finding AWS credentials: %w", err)
	}
	return preview.Clients{
		EKS: eksclient.New(cfg, sleep).WithRetry(awscall.Interactive),
		CFN: cfnclient.New(cfg, sleep).WithRetry(awscall.Interactive),
	}, nil
}
