package trial

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/awscall"
)

// This file asks EKS directly, on a cluster that no stack holds.

type configUpdate = eks.UpdateClusterConfigInput

// provoke is call for what may be refused. It enters a refusal in the report, with what it should mean.
func provoke[In, Out any](ctx context.Context, r *run, means string,
	op func(context.Context, *In, ...func(*eks.Options)) (*Out, error), in *In,
) (out *Out, refused bool, err error) {
	var raw error
	out, err = call(ctx, r.account, "the probe", func(ctx context.Context, in *In, _ ...func(*eks.Options)) (*Out, error) {
		out, raw = op(ctx, in)
		return out, raw
	}, in)
	if awscall.Is(err, awscall.Transient, awscall.Throttled, awscall.Denied) || err == nil {
		return out, false, err
	}
	r.report.addError(actionOf(in), means, raw)
	return nil, true, nil
}

func (r *run) probeRequest(name string) *eks.CreateClusterInput {
	return &eks.CreateClusterInput{
		Name: new(r.named(name)), Version: &r.versions[0], RoleArn: new(r.base["ClusterRole"]), ClientRequestToken: newToken(),
		ResourcesVpcConfig: &types.VpcConfigRequest{
			SubnetIds: []string{r.base["SubnetA"], r.base["SubnetB"]}, SecurityGroupIds: []string{r.base["Blue"]},
		},
	}
}

// begin starts a cluster's creation. It pauses, because a read just after that may not find the cluster.
func (r *run) begin(ctx context.Context, in *eks.CreateClusterInput) error {
	if _, err := call(ctx, r.account, *in.Name, r.eks.CreateCluster, in); err != nil {
		return err
	}
	return r.Sleep(ctx, 15*time.Second)
}

func (r *run) probeEKS(ctx context.Context) error {
	probes := []func(context.Context, string) error{
		r.probeCreation, r.probeLogging, r.probeRefusals, r.probeGroups, r.probeUpgrade, r.probeTier, r.probeRate,
	}
	for _, probe := range probes {
		if err := probe(ctx, r.named("probe")); err != nil {
			return err
		}
	}
	return r.deleteCluster(ctx, r.named("probe"))
}

func (r *run) probeCreation(ctx context.Context, name string) error {
	if err := errors.Join(r.begin(ctx, r.probeRequest("probe")), r.begin(ctx, r.probeRequest("early"))); err != nil {
		return err
	}
	_, refused, err := provoke(ctx, r, "", r.eks.DeleteCluster, &eks.DeleteClusterInput{Name: new(r.named("early"))})
	if err != nil {
		return err
	}
	r.report.answer("NoDeleteWhileMaking", refused, "")
	c, err := r.created(ctx, name)
	if err != nil {
		return err
	}
	if !active(c) || c.CertificateAuthority == nil {
		return fmt.Errorf("cluster %s is %s", name, c.Status)
	}
	bundle, err := base64.StdEncoding.DecodeString(aws.ToString(c.CertificateAuthority.Data))
	r.report.answer("TwoCertificates", strings.Count(string(bundle), "BEGIN CERTIFICATE") > 1, "%d bytes", len(bundle))
	return cmp.Or(err, r.deleteCluster(ctx, r.named("early")))
}

// send starts an update as soon as the cluster is free.
func (a *account) send(ctx context.Context, in configUpdate) (id string, err error) {
	in.ClientRequestToken = cmp.Or(in.ClientRequestToken, newToken())
	err = a.until(ctx, "cluster "+*in.Name, func() (bool, error) {
		out, err := call(ctx, a, *in.Name, a.eks.UpdateClusterConfig, &in)
		if err == nil {
			id = aws.ToString(out.Update.Id)
		}
		return err == nil, awscall.Ignore(err, awscall.Busy)
	})
	return id, err
}

// finish waits for an update. Each cluster that running gets was read before the update had ended.
func (r *run) finish(ctx context.Context, name, id string, running func(*types.Cluster)) (u *Update, err error) {
	err = r.until(ctx, "update "+id, func() (bool, error) {
		c, err := r.cluster(ctx, name)
		if err != nil {
			return false, err
		}
		if u, err = r.follow(ctx, name, id); err == nil && !u.ended() && running != nil {
			running(c)
		}
		return u.ended(), err
	})
	if err == nil && u.Status != string(types.UpdateStatusSuccessful) {
		err = fmt.Errorf("%s ended %s", u.Type, u.Status)
	}
	return u, err
}

func logOn(name string, logType types.LogType) configUpdate {
	setup := types.LogSetup{Enabled: new(true), Types: []types.LogType{logType}}
	return configUpdate{Name: &name, Logging: &types.Logging{ClusterLogging: []types.LogSetup{setup}}, ClientRequestToken: newToken()}
}

func (r *run) probeLogging(ctx context.Context, name string) error {
	in := logOn(name, "api")
	id, err := r.send(ctx, in)
	if err != nil {
		return err
	}
	if _, _, err := provoke(ctx, r, "Busy", r.eks.UpdateClusterConfig, new(logOn(name, "scheduler"))); err != nil {
		return err
	}
	var early, updating bool
	u, err := r.finish(ctx, name, id, func(c *types.Cluster) {
		early, updating = early || logs(c, "api"), updating || c.Status == types.ClusterStatusUpdating
	})
	after, unread := r.cluster(ctx, name)
	if err := cmp.Or(err, unread); err != nil {
		return err
	}
	r.report.answer("ShowEarly", early, "")
	r.report.answer("QuickUpdatesHide", !updating, "in an update of %d s", u.Seconds)
	r.report.answer("StaleReads", !logs(after, "api"), "")
	again, refused, err := provoke(ctx, r, "NoChange", r.eks.UpdateClusterConfig, &in)
	if err == nil {
		r.report.answer("ReplayTokens", !refused && aws.ToString(again.Update.Id) == id, "")
	}
	return err
}

func (r *run) probeRefusals(ctx context.Context, name string) error {
	policy := &types.UpgradePolicyRequest{SupportType: types.SupportTypeExtended}
	mixed := logOn(name, "audit")
	mixed.UpgradePolicy = policy
	_, _, gone := provoke(ctx, r, "Gone", r.eks.DescribeCluster, &eks.DescribeClusterInput{Name: new(r.named("missing"))})
	_, _, exists := provoke(ctx, r, "Exists", r.eks.CreateCluster, r.probeRequest("probe"))
	_, _, twoTypes := provoke(ctx, r, "Rejected", r.eks.UpdateClusterConfig, &mixed)
	_, _, same := provoke(ctx, r, "NoChange", r.eks.UpdateClusterConfig,
		&configUpdate{Name: &name, ResourcesVpcConfig: &types.VpcConfigRequest{EndpointPublicAccess: new(true)}})
	_, refused, err := provoke(ctx, r, "", r.eks.UpdateClusterConfig, &configUpdate{Name: &name, UpgradePolicy: policy})
	if err == nil {
		r.report.answer("AcceptNoOps", !refused, "")
	}
	return errors.Join(gone, exists, twoTypes, same, err)
}

// apply makes an update, and reads the cluster once stale reads should be over.
func (r *run) apply(ctx context.Context, in configUpdate) (*Update, *types.Cluster, error) {
	id, err := r.send(ctx, in)
	if err != nil {
		return nil, nil, err
	}
	u, err := r.finish(ctx, *in.Name, id, nil)
	if err := cmp.Or(err, r.Sleep(ctx, time.Minute)); err != nil {
		return nil, nil, err
	}
	c, err := r.cluster(ctx, *in.Name)
	return u, c, err
}

func (r *run) probeGroups(ctx context.Context, name string) error {
	_, c, err := r.apply(ctx, configUpdate{Name: &name, ResourcesVpcConfig: &types.VpcConfigRequest{SecurityGroupIds: []string{}}})
	if refusal, ok := errors.AsType[*awscall.Error](err); ok && awscall.Is(err, awscall.Rejected, awscall.NoChange) {
		r.report.answer("IgnoreEmptyGroups", true, "%s", refusal.Message)
		return nil
	}
	if err == nil {
		r.report.answer("IgnoreEmptyGroups", len(c.ResourcesVpcConfig.SecurityGroupIds) > 0, "")
	}
	return err
}

func (r *run) probeUpgrade(ctx context.Context, name string) error {
	out, err := call(ctx, r.account, name, r.eks.UpdateClusterVersion, &eks.UpdateClusterVersionInput{Name: &name, Version: &r.versions[1]})
	if err != nil {
		return err
	}
	if _, err := r.finish(ctx, name, aws.ToString(out.Update.Id), nil); err != nil {
		return err
	}
	_, refused, err := provoke(ctx, r, "Busy", r.eks.UpdateClusterConfig, new(logOn(name, "authenticator")))
	if err == nil {
		r.report.answer("HiddenBusy", refused, "")
	}
	return err
}

func (r *run) probeTier(ctx context.Context, name string) error {
	u, _, err := r.apply(ctx, configUpdate{Name: &name, ControlPlaneScalingConfig: &types.ControlPlaneScalingConfig{Tier: "tier-xl"}})
	if err == nil {
		r.report.answer("OtherTierName", u.Type != "ControlPlaneScalingConfigUpdate", "the type is %s", u.Type)
	}
	return err
}

// probeRate makes one small burst. A larger one could hold up others in the account.
func (r *run) probeRate(ctx context.Context, name string) error {
	const burst = 20
	var throttled atomic.Int32
	var calls sync.WaitGroup
	for range burst {
		calls.Go(func() {
			in := &eks.DescribeClusterInput{Name: &name}
			_, err := awscall.Call(ctx, awscall.Caller{}, actionOf(in), name, r.eks.DescribeCluster, in)
			if awscall.Is(err, awscall.Throttled) {
				throttled.Add(1)
			}
		})
	}
	calls.Wait()
	r.report.answer("CallsPerSecond", throttled.Load() > 0, "%d of %d reads were throttled", throttled.Load(), burst)
	return ctx.Err()
}
