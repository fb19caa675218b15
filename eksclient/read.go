package eksclient

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/diff"
)

// Cluster describes a cluster. It returns nil if there is none.
func (c *Client) Cluster(ctx context.Context, name string) (*types.Cluster, error) {
	out, err := call(ctx, c, "eks:DescribeCluster", "cluster "+name, c.eks().DescribeCluster, &eks.DescribeClusterInput{Name: &name})
	if err != nil {
		return nil, ignore(err, Gone)
	}
	return out.Cluster, nil
}

// Profile describes a Fargate profile. It returns nil if the profile or its cluster is gone.
func (c *Client) Profile(ctx context.Context, cluster, name string) (*types.FargateProfile, error) {
	out, err := call(ctx, c, "eks:DescribeFargateProfile", "profile "+name, c.eks().DescribeFargateProfile,
		&eks.DescribeFargateProfileInput{ClusterName: &cluster, FargateProfileName: &name})
	if err != nil {
		return nil, ignore(err, Gone)
	}
	return out.FargateProfile, nil
}

func ignore(err error, kinds ...Kind) error {
	if Is(err, kinds...) {
		return nil
	}
	return err
}

// ClusterNames lists the region's clusters.
func (c *Client) ClusterNames(ctx context.Context) ([]string, error) {
	in := &eks.ListClustersInput{}
	return list(ctx, c, "eks:ListClusters", "the region", c.eks().ListClusters, in, &in.NextToken,
		func(out *eks.ListClustersOutput) ([]string, *string) { return out.Clusters, out.NextToken })
}

// Update is an entry in a cluster's update history.
type Update struct {
	ID      string
	Type    diff.Type
	Status  types.UpdateStatus
	Created time.Time
	Errors  string
	// Hop is the version or authentication mode that the update goes to.
	Hop string
}

// Succeeded reports whether the update ended well.
func (u Update) Succeeded() bool { return u.Status == types.UpdateStatusSuccessful }

// Failed reports whether the update ended badly.
func (u Update) Failed() bool {
	return u.Status == types.UpdateStatusFailed || u.Status == types.UpdateStatusCancelled
}

// Running reports whether the update has yet to end.
func (u Update) Running() bool { return !u.Succeeded() && !u.Failed() }

// Name is the name of the step that the update would belong to.
func (u Update) Name() string { return diff.Step{Type: u.Type, Hop: u.Hop}.Name() }

// UpdateIDs lists a cluster's updates, in no useful order (containers-roadmap#1439).
func (c *Client) UpdateIDs(ctx context.Context, cluster string) ([]string, error) {
	in := &eks.ListUpdatesInput{Name: &cluster}
	return list(ctx, c, "eks:ListUpdates", "cluster "+cluster, c.eks().ListUpdates, in, &in.NextToken,
		func(out *eks.ListUpdatesOutput) ([]string, *string) { return out.UpdateIds, out.NextToken })
}

// Update describes one update.
func (c *Client) Update(ctx context.Context, cluster, id string) (Update, error) {
	out, err := call(ctx, c, "eks:DescribeUpdate", "cluster "+cluster, c.eks().DescribeUpdate, &eks.DescribeUpdateInput{Name: &cluster, UpdateId: &id})
	if err != nil {
		return Update{}, err
	}
	u := Update{ID: id, Type: diff.Type(out.Update.Type), Status: out.Update.Status, Created: aws.ToTime(out.Update.CreatedAt)}
	for _, p := range out.Update.Params {
		// The mode has been seen bare, in JSON quotes, and inside a JSON object.
		words := strings.FieldsFunc(aws.ToString(p.Value), func(r rune) bool { return strings.ContainsRune(`"{}: `, r) })
		isHop := p.Type == types.UpdateParamTypeVersion && (u.Type == diff.Upgrade || u.Type == diff.Downgrade) ||
			p.Type == types.UpdateParamTypeAuthenticationMode && u.Type == diff.Authentication
		if isHop && len(words) > 0 {
			u.Hop = words[len(words)-1]
		}
	}
	var details []string
	for _, e := range out.Update.Errors {
		details = append(details, Detail(string(e.ErrorCode), e.ErrorMessage, e.ResourceIds))
	}
	if out.Update.Cancellation != nil {
		details = append(details, aws.ToString(out.Update.Cancellation.Reason))
	}
	u.Errors = strings.Join(details, "; ")
	return u, nil
}

// Detail words one of EKS's error details or health issues.
func Detail(code string, message *string, resources []string) string {
	text := code + ": " + aws.ToString(message)
	if len(resources) > 0 {
		text += " (" + strings.Join(resources, ", ") + ")"
	}
	return text
}

func (c *Client) nodegroups(ctx context.Context, cluster string) ([]string, error) {
	in := &eks.ListNodegroupsInput{ClusterName: &cluster}
	return list(ctx, c, "eks:ListNodegroups", "cluster "+cluster, c.eks().ListNodegroups, in, &in.NextToken,
		func(out *eks.ListNodegroupsOutput) ([]string, *string) { return out.Nodegroups, out.NextToken })
}

// Blockers names the node groups and profiles that keep a cluster from being deleted
// and are not going away by themselves.
func (c *Client) Blockers(ctx context.Context, cluster string) (blockers []string, err error) {
	groups, err := c.nodegroups(ctx, cluster)
	if err != nil {
		return nil, err
	}
	for _, name := range groups {
		out, err := call(ctx, c, "eks:DescribeNodegroup", "node group "+name, c.eks().DescribeNodegroup,
			&eks.DescribeNodegroupInput{ClusterName: &cluster, NodegroupName: &name})
		if ignore(err, Gone) != nil {
			return nil, err
		}
		if err == nil && out.Nodegroup.Status != types.NodegroupStatusDeleting {
			blockers = append(blockers, "node group "+name)
		}
	}
	in := &eks.ListFargateProfilesInput{ClusterName: &cluster}
	profiles, err := list(ctx, c, "eks:ListFargateProfiles", "cluster "+cluster, c.eks().ListFargateProfiles, in, &in.NextToken,
		func(out *eks.ListFargateProfilesOutput) ([]string, *string) {
			return out.FargateProfileNames, out.NextToken
		})
	if err != nil {
		return nil, err
	}
	for _, name := range profiles {
		profile, err := c.Profile(ctx, cluster, name)
		if err != nil {
			return nil, err
		}
		if profile != nil && profile.Status != types.FargateProfileStatusDeleting {
			blockers = append(blockers, "Fargate profile "+name)
		}
	}
	slices.Sort(blockers)
	return blockers, nil
}
