package eksclient

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/diff"
)

// Observation is a resource as it is now. The handler and the preview both plan from one.
type Observation struct {
	Live    *diff.Live     // nil if there is none
	Cluster *types.Cluster // likewise, and nil for a profile
	Target  Target
	// Unusable says why the owner may not update the cluster, if it may not.
	Unusable error
}

// Observe reads the target: its profile if kind is Profile, else its cluster. What has no valid name yet does not exist.
func (c *Client) Observe(ctx context.Context, kind diff.Resource, t Target) (Observation, error) {
	seen := Observation{Target: t}
	if !diff.ValidName(t.Cluster) || kind == diff.Profile && !diff.ValidName(t.Profile) {
		return seen, nil
	}
	if kind == diff.Profile {
		profile, err := c.Profile(ctx, t.Cluster, t.Profile)
		if profile != nil && profile.Status != types.FargateProfileStatusDeleting {
			seen.Live = diff.LiveProfile(profile)
		}
		return seen, err
	}
	cluster, err := c.ClusterUnlessGone(ctx, t.Cluster)
	if cluster == nil {
		return seen, err
	}
	return Observation{diff.LiveCluster(cluster), cluster, TargetOf(cluster, t.Owner), t.Owner.Unusable(cluster)}, nil
}

// Plan decides on what was observed, and looks up just what the plan's checks ask for. It only reads.
// It also returns the input, completed with all that was read.
func (c *Client) Plan(ctx context.Context, seen Observation, in diff.Input) (diff.Plan, diff.Input) {
	in.Live = seen.Live
	if seen.Unusable != nil {
		return diff.Plan{Verdict: diff.Refused, Problems: []diff.Finding{{Code: diff.Illegal, Message: seen.Unusable.Error()}}}, in
	}
	if in.Facts.Tried == nil {
		in.Facts.Tried = map[diff.Lookup]string{}
	}
	for {
		plan := diff.Decide(in)
		if len(plan.Needs) == 0 {
			return plan, in
		}
		for _, need := range plan.Needs {
			c.Look(ctx, &in, seen.Target, need)
		}
	}
}
