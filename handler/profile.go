package handler

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/eksclient"
)

// profile serves the Create and Update of a Fargate profile.
type profile struct{ request }

func (r request) profileTarget(name string) eksclient.Target {
	return eksclient.Target{Cluster: r.props.ClusterName(), Profile: name, Owner: r.owner}
}

func (p profile) Decide(ctx context.Context, s State) (Result, error) {
	s, plan, err := p.plan(ctx, s)
	switch {
	case err != nil:
		return Result{}, beforeAnyWrite(err, false)
	case plan.Verdict == diff.Create || plan.Verdict == diff.Replace:
		return p.create(ctx, s, plan.Steps[0])
	}
	return p.decided(s), nil
}

func (p profile) plan(ctx context.Context, s State) (_ State, plan diff.Plan, err error) {
	place, unplaced := p.locate(ctx, s)
	s = p.placed(s, place)
	in := p.inputAt(ctx, s, place)
	seen, err := p.deciding(s).Observe(ctx, diff.Profile, p.profileTarget(in.Name))
	if err != nil {
		return s, plan, err
	}
	if seen.Live != nil {
		s.Name = in.Name
	}
	plan, _ = p.deciding(s).Plan(ctx, seen, in)
	if unplaced != nil && plan.Verdict != diff.NoChange {
		return s, plan, withoutStack(unplaced)
	}
	s, err = p.follow(s, plan)
	return s, plan, err
}

func (p profile) create(ctx context.Context, s State, step diff.Step) (Result, error) {
	s = p.creating(s)
	_, err := p.start(ctx, p.deciding(s), p.profileTarget(s.Name), step)
	leftToPolls := awscall.Retryable(err) || awscall.Is(err, awscall.Exists, awscall.InUse)
	switch {
	case err != nil && !leftToPolls:
		return Result{}, err
	case p.RequestType == typeUpdate:
		return p.decided(s), nil
	case leftToPolls:
		// A name that is not yet ours must not reach the Delete that follows a failure.
		return Result{PhysicalID: NoResource, State: &s}, nil
	}
	return Result{PhysicalID: s.Name, State: &s}, nil
}

func (p profile) Poll(ctx context.Context, s State) (outcome, error) {
	out, err := p.pollProfile(ctx, s)
	if err != nil {
		return out, err
	}
	return p.whileCreating(ctx, s, out)
}

func (p profile) pollProfile(ctx context.Context, s State) (outcome, error) {
	if s.Name == "" {
		return profileDone("", nil), nil
	}
	live, err := p.eks.Profile(ctx, p.props.ClusterName(), s.Name)
	switch {
	case err != nil:
		return retryOrFail(err)
	case live == nil && s.Creates:
		return p.takeTurn(ctx, s)
	case live == nil && s.rollingBack():
		return profileDone("", nil), nil
	case live == nil:
		return outcome{}, fmt.Errorf("profile %s was deleted during this deployment", s.Name)
	case live.Status == types.FargateProfileStatusCreating, live.Status == types.FargateProfileStatusDeleting:
		return waiting("profile %s is still %s", s.Name, live.Status), nil
	case s.Creates && !p.made(s, live) && (!s.rollingBack() || !p.props.Matches(diff.LiveProfile(live))):
		return outcome{}, errors.New(diff.Taken(diff.Profile, s.Name))
	case live.Status != types.FargateProfileStatusActive && (s.Creates || !s.rollingBack()):
		return outcome{}, profileFailure(live)
	}
	return p.retag(ctx, s, live)
}

// made reports whether this very request made the profile. A request that 0.1.0 began has given it no tag.
func (p profile) made(s State, live *types.FargateProfile) bool {
	untagged := s.Opened.IsZero() && !aws.ToTime(live.CreatedAt).Before(s.Issued) && p.props.Matches(diff.LiveProfile(live))
	return p.owner.Made(live.Tags) || untagged
}

// takeTurn creates the profile when it can: EKS changes one profile of a cluster at a time.
func (p profile) takeTurn(ctx context.Context, s State) (outcome, error) {
	if s.lateAt(p.now()) {
		return waiting("profile %s has not been created", s.Name), nil
	}
	if held, err := p.mayWrite(ctx, s); err != nil || held.waiting != "" {
		return held, err
	}
	_, err := p.start(ctx, p.eks, p.profileTarget(s.Name), p.props.Creation())
	if awscall.Ignore(err, awscall.Exists, awscall.InUse) != nil {
		return retryOrFail(err)
	}
	return waiting("profile %s is still CREATING", s.Name), nil
}

func (p profile) retag(ctx context.Context, s State, live *types.FargateProfile) (outcome, error) {
	steps, err := s.Goal.Steps(diff.LiveProfile(live))
	if err != nil {
		return outcome{}, err
	}
	if len(steps) > 0 {
		if held, err := p.mayWrite(ctx, s); err != nil || held.waiting != "" {
			return held, err
		}
	}
	target := p.profileTarget(s.Name)
	target.ARN = aws.ToString(live.FargateProfileArn)
	for _, step := range steps {
		if _, err := p.start(ctx, p.eks, target, step); err != nil {
			return retryOrFail(err)
		}
	}
	return profileDone(s.Name, live.FargateProfileArn), nil
}

func profileDone(name string, arn *string) outcome {
	return done(name, map[string]string{"fargateProfileArn": aws.ToString(arn)})
}

func profileFailure(p *types.FargateProfile) error {
	parts := []string{fmt.Sprintf("profile %s is %s", aws.ToString(p.FargateProfileName), p.Status)}
	if p.Health != nil {
		for _, issue := range p.Health.Issues {
			parts = append(parts, eksclient.Detail(string(issue.Code), issue.Message, issue.ResourceIds))
		}
	}
	return errors.New(strings.Join(parts, "; "))
}
