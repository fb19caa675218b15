package handler

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/eksclient"
)

func (r *request) profileTarget() eksclient.Target {
	return eksclient.Target{Cluster: r.props.ClusterName(), Profile: r.State.Name, Owner: r.owner}
}

func (r *request) decideProfile(ctx context.Context) error {
	b := r.orient(ctx)
	if b.outdated != nil {
		return b.outdated
	}
	in, client := r.input(), r.patient()
	if diff.ValidName(in.Name) && r.props.ClusterName() != "" {
		p, err := client.Profile(ctx, r.props.ClusterName(), in.Name)
		if err != nil {
			return err
		}
		if p != nil && p.Status != types.FargateProfileStatusDeleting {
			in.Live, r.State.Name = diff.LiveProfile(p), in.Name
		}
	}
	plan := client.Decide(ctx, &in, eksclient.Target{Owner: r.owner})
	if err := r.adopt(plan, b); err != nil || plan.Verdict != diff.Create && plan.Verdict != diff.Replace {
		return err
	}

	// Profiles carry no owner tag, so one that fits is taken as this request's own.
	r.willMake(r.newName())
	err := r.start(ctx, client, r.profileTarget(), plan.Steps[0])
	if err != nil && !passing(err) && !eksclient.Is(err, eksclient.Exists, eksclient.InUse) {
		return err
	}
	if r.RequestType == "Create" {
		// A name that is not yet ours must not reach the Delete that follows a failure.
		r.PhysicalID = NoResource
		if err == nil {
			r.PhysicalID = r.State.Name
		}
	}
	return nil
}

func (r *request) pollProfile(ctx context.Context) (Progress, error) {
	name, target := r.State.Name, r.profileTarget()
	if name == "" {
		return profileDone("", &types.FargateProfile{}), nil
	}
	p, err := r.client.Profile(ctx, target.Cluster, name)
	switch {
	case err != nil:
		return Progress{}, err
	case p == nil && r.State.Makes:
		return Progress{}, r.createProfile(ctx)
	case p == nil && r.rollingBack():
		return profileDone("", &types.FargateProfile{}), nil
	case p == nil:
		return Progress{}, fmt.Errorf("profile %s was deleted during this deployment", name)
	case p.Status == types.FargateProfileStatusCreating, p.Status == types.FargateProfileStatusDeleting:
		return Progress{}, waitf("profile %s is still %s", name, p.Status)
	case r.State.Makes && !r.props.Fits(diff.LiveProfile(p)):
		return Progress{}, fmt.Errorf("a profile named %s exists already, with other settings: choose another name", name)
	case p.Status != types.FargateProfileStatusActive && (r.State.Makes || !r.rollingBack()):
		return Progress{}, profileFailure(p)
	}
	target.ARN = aws.ToString(p.FargateProfileArn)
	for _, step := range r.State.Goal.Steps(diff.LiveProfile(p)) {
		if r.held != nil {
			return Progress{}, r.held
		}
		if err := r.start(ctx, r.client, target, step); err != nil {
			return Progress{}, err
		}
	}
	return profileDone(name, p), nil
}

// createProfile takes its turn: EKS changes one profile of a cluster at a time.
func (r *request) createProfile(ctx context.Context) error {
	if r.held != nil || r.late() {
		return waitf("profile %s has not been created", r.State.Name)
	}
	err := r.start(ctx, r.client, r.profileTarget(), r.props.Creation())
	if err == nil || eksclient.Is(err, eksclient.Exists, eksclient.InUse) {
		return waitf("profile %s is still CREATING", r.State.Name)
	}
	return err
}

func profileDone(name string, p *types.FargateProfile) Progress {
	return Progress{IsComplete: true, PhysicalID: name, Data: map[string]string{"fargateProfileArn": aws.ToString(p.FargateProfileArn)}}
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

// deleteProfile asks for the deletion, and leaves passing trouble to the next poll.
func (r *request) deleteProfile(ctx context.Context, client *eksclient.Client) error {
	err := r.start(ctx, client, r.profileTarget(), diff.Step{Type: diff.DeleteProfile})
	if passing(err) || eksclient.Is(err, eksclient.Gone, eksclient.InUse) {
		return nil
	}
	return err
}

func (r *request) pollProfileDelete(ctx context.Context) error {
	p, err := r.client.Profile(ctx, r.props.ClusterName(), r.State.Name)
	switch {
	case p == nil:
		return err
	case p.Status == types.FargateProfileStatusDeleteFailed:
		return profileFailure(p)
	case p.Status != types.FargateProfileStatusDeleting:
		if err := r.deleteProfile(ctx, r.client); err != nil {
			return err
		}
	}
	return waitf("profile %s is still being deleted", r.State.Name)
}

// removeProfile deletes the profile that a failed request made. Left behind, it would
// block the deletion of its cluster.
func (r *request) removeProfile(ctx context.Context, client *eksclient.Client) error {
	p, err := client.Profile(ctx, r.props.ClusterName(), r.State.Name)
	switch {
	case p == nil || p.Status == types.FargateProfileStatusDeleting || !r.props.Fits(diff.LiveProfile(p)):
		return err
	case aws.ToTime(p.CreatedAt).Before(r.State.Issued.Add(-slack)), r.RequestType == "Update" && r.PhysicalID == r.State.Name:
		return nil // it was there before, or the stack knows it
	case p.Status == types.FargateProfileStatusCreating:
		return waitf("profile %s is still CREATING", r.State.Name)
	}
	return r.start(ctx, client, r.profileTarget(), diff.Step{Type: diff.DeleteProfile})
}
