package preview

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/template"
)

// Account is where deployed stacks are read.
type Account struct {
	Stacks []string // names or ids
	Region string   // of those stacks, if the user has said
	// Connect takes an empty region for the default one.
	Connect func(region string) (Clients, error)
}

// survey finds the stacks that a deployment concerns.
type survey struct {
	Account
	*deployed
	ctx     context.Context
	updated *template.App
	found   []*topStack
	seen    map[*template.Stack]bool
	report  Report // what could not be read
}

// Deployed compares stacks as they are with a new template or cloud assembly. It only reads.
func Deployed(ctx context.Context, account Account, updated *template.App) (*Report, error) {
	s := &survey{Account: account, deployed: newDeployed(), ctx: ctx, updated: updated, seen: map[*template.Stack]bool{}}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(account.Stacks))) {
		if err := s.addNamed(name); err != nil {
			return nil, err
		}
	}
	s.addRelated()
	updated.Stacks = slices.DeleteFunc(updated.Stacks, func(stack *template.Stack) bool {
		return !slices.ContainsFunc(s.found, func(t *topStack) bool { return t.updated == stack })
	})
	if err := template.Align(s.app, updated); err != nil {
		return nil, err
	}
	for _, t := range s.found {
		if t.old == nil {
			s.tops[t.updated.Key()] = t
		} else if err := s.readTop(ctx, t); err != nil {
			return nil, err
		}
	}
	s.keepParameters(updated)
	s.readExports()

	report, err := (&comparison{ctx: ctx, old: s.app, new: updated, deployed: s.deployed}).run()
	if err != nil {
		return nil, err
	}
	report.Notes, report.Hazards = append(report.Notes, s.report.Notes...), append(report.Hazards, s.report.Hazards...)
	return report, nil
}

func (s *survey) note(code diff.Code, about *template.Stack, words ...string) {
	s.report.Notes = append(s.report.Notes, finding(code, about, 0, words...))
}

// regionOf is empty if only the default can tell.
func (s *survey) regionOf(name string) string {
	if id, err := arn.Parse(name); err == nil {
		return id.Region
	}
	var regions []string
	for _, stack := range s.updated.Stacks {
		if stack.Name == name && !slices.Contains(regions, stack.Env.Region) {
			regions = append(regions, stack.Env.Region)
		}
	}
	if len(regions) != 1 {
		return s.Region
	}
	return cmp.Or(s.Region, regions[0])
}

func (s *survey) describe(region, name string) (*topStack, error) {
	clients, err := s.Connect(region)
	if err != nil {
		return nil, err
	}
	return describe(s.ctx, clients, name)
}

func (s *survey) addNamed(nameOrID string) error {
	t, err := s.describe(s.regionOf(nameOrID), nameOrID)
	if err != nil {
		return err
	}
	name, stacks := aws.ToString(t.described.StackName), s.updated.Stacks
	i := slices.IndexFunc(stacks, func(stack *template.Stack) bool { return stack.Name == name && stack.Env.Overlaps(t.env()) })
	switch {
	case i >= 0 && s.seen[stacks[i]]:
		return nil
	case i >= 0:
		t.updated = stacks[i]
	case len(stacks) > 1 || len(s.Stacks) > 1:
		return fmt.Errorf("NEW has no stack named %s for %s", name, t.env())
	default:
		t.updated = stacks[0]
		if !t.updated.Env.Overlaps(t.env()) {
			s.note(diff.Warning, t.updated, fmt.Sprintf("the app's stack is for %s, and the one read is in %s", t.updated.Env, t.env()))
		}
	}
	t.updated.Name, t.updated.Env, s.seen[t.updated], s.found = name, t.env(), true, append(s.found, t)
	status := string(t.described.StackStatus)
	if strings.HasSuffix(status, "_IN_PROGRESS") || strings.HasSuffix(status, "ROLLBACK_FAILED") {
		s.note(diff.Warning, t.updated, "the stack", name, "is", status, "and takes no update now")
	}
	return s.addTemplate(s.ctx, t)
}

// addRelated adds the stacks that `cdk deploy` would deploy first, and those whose clusters could lose something.
func (s *survey) addRelated() {
	for i := 0; i < len(s.found); i++ {
		for _, first := range s.found[i].updated.DependsOn {
			s.addOther(first, s.found[i].updated.Env, true)
		}
	}
	deploying := slices.Clone(s.found)
	for _, stack := range s.updated.All() {
		if !slices.ContainsFunc(stack.Declared(), func(r *template.Resource) bool { return kindOf(r) == diff.Cluster }) {
			continue
		}
		for _, t := range deploying {
			if stack.Top().Env.Overlaps(t.updated.Env) {
				s.addOther(stack.Top(), t.updated.Env, false)
			}
		}
	}
}

// addOther reads a stack that the user has not named, and so may have no right to read.
func (s *survey) addOther(stack *template.Stack, near template.Env, deploys bool) {
	if s.seen[stack] {
		return
	}
	s.seen[stack] = true
	unread := func(why string) {
		s.note(diff.NotChecked, stack, "the stack", stack.Name+":", why)
		s.report.Hazards = append(s.report.Hazards, Hazard{Finding: finding(Unknown, stack, 0, "the stack", stack.Name, "was not read")})
	}
	env := stack.Env.Or(near)
	if env.Account != near.Account {
		unread("it is in another account")
		return
	}
	t, err := s.describe(env.Region, stack.Name)
	if err == nil {
		err = s.addTemplate(s.ctx, t)
	}
	switch isNew := awscall.Is(err, awscall.Gone); {
	case err != nil && !isNew:
		unread(err.Error())
	case deploys:
		t.updated, stack.Env, s.found = stack, env, append(s.found, t)
	case !isNew:
		s.found = append(s.found, t)
	}
}

// readExports serves the imports from outside the app. A name with two values, in two regions, stays unknown.
func (s *survey) readExports() {
	values, ambiguous, regions := map[string]string{}, map[string]bool{}, map[string]bool{}
	for _, t := range s.found {
		if t.updated == nil || regions[t.updated.Env.Region] {
			continue
		}
		regions[t.updated.Env.Region] = true
		exports, err := t.CFN.Exports(s.ctx)
		if err != nil {
			s.note(diff.NotChecked, t.updated, "imported values:", err.Error())
		}
		for _, e := range exports {
			name, value := aws.ToString(e.Name), aws.ToString(e.Value)
			if other, twice := values[name]; twice && other != value {
				ambiguous[name] = true
			}
			values[name] = value
		}
	}
	maps.DeleteFunc(values, func(name, _ string) bool { return ambiguous[name] })
	s.app.Exports, s.updated.Exports = values, values
}
