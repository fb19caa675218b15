package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfntypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/cfnclient"
)

const prefix = "cfn-eks-trial-"

// All that a run makes has a name that begins with the run's.
var runName = regexp.MustCompile(`^(` + prefix + `[0-9a-f]{8})[-/]`)

func runOf(name string) string {
	if m := runName.FindStringSubmatch(name); m != nil {
		return m[1]
	}
	return ""
}

// Clean removes what the run of this name has left, or what all runs have if name is empty.
func Clean(ctx context.Context, t Target, name string) error {
	a, err := connect(ctx, t)
	if err != nil {
		return err
	}
	return a.clean(ctx, func(thing string) bool { return runOf(thing) != "" && (name == "" || runOf(thing) == name) })
}

// clean goes from the stacks that hold clusters to what they stand on, and stops where something would be pulled from under them.
func (a *account) clean(ctx context.Context, ours func(string) bool) error {
	supports := func(stack string) bool { return stack == runOf(stack)+"-base" || stack == runOf(stack)+"-provider" }
	deleteStacks := func(supporting bool) error {
		return a.eachStack(ctx, func(name string) bool { return ours(name) && supports(name) == supporting }, a.removeStack)
	}
	failed := deleteStacks(false)
	if err := a.eachCluster(ctx, ours, a.deleteCluster); err != nil {
		return errors.Join(failed, err)
	}
	// A stack whose deletion failed now goes without its custom resources, and then so does one that was nested in it.
	for range 3 {
		failed = deleteStacks(false)
	}
	if failed != nil {
		return failed
	}
	if err := errors.Join(deleteStacks(true), a.deleteUploads(ctx, ours)); err != nil {
		return err
	}
	a.say("Nothing of the trial is left in %s.", a.Config.Region)
	return nil
}

// eachStack leaves a nested stack to its parent, if that still exists.
func (a *account) eachStack(ctx context.Context, wanted func(string) bool, do func(ctx context.Context, name, id string) error) error {
	in := &cloudformation.ListStacksInput{}
	all, err := awscall.List(ctx, a.caller(), actionOf(in), "the region", a.cfn.ListStacks, in, &in.NextToken,
		func(out *cloudformation.ListStacksOutput) ([]cfntypes.StackSummary, *string) {
			return out.StackSummaries, out.NextToken
		})
	live := func(id string) bool {
		return slices.ContainsFunc(all, func(s cfntypes.StackSummary) bool { return *s.StackId == id && s.StackStatus != "DELETE_COMPLETE" })
	}
	for _, s := range all {
		if wanted(*s.StackName) && live(*s.StackId) && !live(aws.ToString(s.ParentId)) {
			err = errors.Join(err, do(ctx, *s.StackName, *s.StackId))
		}
	}
	return err
}

func (a *account) removeStack(ctx context.Context, name, id string) error {
	a.say("Deleting stack %s, once it is at rest.", name)
	var queue string
	if !strings.HasSuffix(name, "-base") {
		base, err := a.describe(ctx, runOf(name)+"-base")
		if err := awscall.Ignore(err, awscall.Gone); err != nil {
			return err
		}
		queue = outputsOf(base)["Queue"]
	}
	return a.deleteStack(ctx, id, queue)
}

// deleteStack keeps the custom resources of a stack whose deletion has failed before: clean deletes their clusters itself.
func (a *account) deleteStack(ctx context.Context, id, queue string) error {
	witnesses := func() error { return a.answerWitness(ctx, queue, nil) }
	o, err := a.settle(ctx, id, "", witnesses)
	if err != nil || o.status == "DELETE_COMPLETE" {
		return err
	}
	in := &cloudformation.DeleteStackInput{StackName: &id}
	if o.status == "DELETE_FAILED" {
		resources, err := cfnclient.New(a.Config, a.Sleep).WithRetry(patience).Resources(ctx, id)
		if err != nil {
			return err
		}
		for _, r := range resources {
			if r.Status == "DELETE_FAILED" && (strings.HasPrefix(r.Type, "Custom::") || r.Type == "AWS::CloudFormation::Stack") {
				in.RetainResources = append(in.RetainResources, r.LogicalID)
			}
		}
	}
	if _, err := call(ctx, a, id, a.cfn.DeleteStack, in); err != nil {
		return err
	}
	if o, err = a.settle(ctx, id, o.mark, witnesses); err == nil && o.status != "DELETE_COMPLETE" {
		err = fmt.Errorf("stack %s ended %s: %s", id, o.status, o.events.reasons())
	}
	return err
}

func (a *account) clusters(ctx context.Context) ([]string, error) {
	in := &eks.ListClustersInput{}
	return awscall.List(ctx, a.caller(), actionOf(in), "the region", a.eks.ListClusters, in, &in.NextToken,
		func(out *eks.ListClustersOutput) ([]string, *string) { return out.Clusters, out.NextToken })
}

func (a *account) eachCluster(ctx context.Context, wanted func(string) bool, do func(context.Context, string) error) error {
	names, err := a.clusters(ctx)
	for _, name := range names {
		if wanted(name) {
			err = errors.Join(err, do(ctx, name))
		}
	}
	return err
}

// created waits for the end of a cluster's creation.
func (a *account) created(ctx context.Context, name string) (c *types.Cluster, err error) {
	err = a.until(ctx, "cluster "+name, func() (bool, error) {
		c, err = a.cluster(ctx, name)
		return err == nil && c.Status != types.ClusterStatusCreating, err
	})
	return c, err
}

func (a *account) deleteCluster(ctx context.Context, name string) error {
	a.say("Deleting cluster %s.", name)
	err := a.until(ctx, "the deletion of cluster "+name, func() (bool, error) {
		c, err := a.cluster(ctx, name)
		if err != nil || c.Status == types.ClusterStatusDeleting {
			return false, err
		}
		if aws.ToBool(c.DeletionProtection) {
			_, err = a.send(ctx, configUpdate{Name: &name, DeletionProtection: new(false)})
			return false, awscall.Ignore(err, awscall.Rejected, awscall.NoChange) // the read may be stale
		}
		if _, err = call(ctx, a, name, a.eks.DeleteCluster, &eks.DeleteClusterInput{Name: &name}); awscall.Is(err, awscall.InUse) {
			err = a.deleteProfiles(ctx, name)
		}
		return false, awscall.Ignore(err, awscall.Busy)
	})
	return awscall.Ignore(err, awscall.Gone)
}

func (a *account) deleteProfiles(ctx context.Context, cluster string) error {
	out, err := call(ctx, a, cluster, a.eks.ListFargateProfiles, &eks.ListFargateProfilesInput{ClusterName: &cluster})
	if err != nil || len(out.FargateProfileNames) == 0 {
		return awscall.Ignore(err, awscall.Gone)
	}
	in := &eks.DeleteFargateProfileInput{ClusterName: &cluster, FargateProfileName: &out.FargateProfileNames[0]}
	_, err = call(ctx, a, cluster, a.eks.DeleteFargateProfile, in)
	return awscall.Ignore(err, awscall.Gone, awscall.InUse)
}

// uploads lists every version, so that a versioned bucket keeps nothing either.
func (a *account) uploads(ctx context.Context, under string) (all []*s3.DeleteObjectInput, err error) {
	in := &s3.ListObjectVersionsInput{Bucket: &a.Bucket, Prefix: &under, ExpectedBucketOwner: &a.Account}
	for pages := s3.NewListObjectVersionsPaginator(a.s3, in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, v := range page.Versions {
			all = append(all, &s3.DeleteObjectInput{Bucket: &a.Bucket, Key: v.Key, VersionId: v.VersionId})
		}
	}
	return all, nil
}

func (a *account) deleteUploads(ctx context.Context, ours func(string) bool) error {
	all, err := a.uploads(ctx, prefix)
	for _, in := range all {
		if ours(*in.Key) {
			_, failed := a.s3.DeleteObject(ctx, in)
			err = cmp.Or(err, failed)
		}
	}
	return err
}
