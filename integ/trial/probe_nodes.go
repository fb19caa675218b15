package trial

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/awscall"
)

// widestSkew is the most versions by which nodes may lag their cluster.
const widestSkew = 3

// probeNodes upgrades a cluster away from a node group without nodes, until EKS refuses.
func (r *run) probeNodes(ctx context.Context) error {
	if len(r.offered) < widestSkew+2 {
		return fmt.Errorf("EKS offers too few versions: %v", r.offered)
	}
	versions, name, in := r.offered[len(r.offered)-widestSkew-2:], r.named("nodes"), r.probeRequest("nodes")
	in.Version = &versions[0]
	if err := r.begin(ctx, in); err != nil {
		return err
	}
	if _, err := r.created(ctx, name); err != nil {
		return err
	}
	if _, err := r.deploy(ctx, r.nodegroups(versions[0], versions[0])); err != nil {
		return err
	}
	if err := r.widenSkew(ctx, name, versions); err != nil {
		return err
	}
	if err := r.deleteStack(ctx, r.stacks["nodes"].id, ""); err != nil {
		return err
	}
	return r.deleteCluster(ctx, name)
}

func (r *run) nodegroups(staying, moving string) deployment {
	group := func(version string) object {
		return object{"Type": "AWS::EKS::Nodegroup", "Properties": object{
			"ClusterName": r.named("nodes"), "Version": version, "NodeRole": r.base["NodeRole"], "AmiType": "AL2023_x86_64_STANDARD",
			"Subnets": []string{r.base["SubnetA"], r.base["SubnetB"]}, "ScalingConfig": object{"MinSize": 0, "DesiredSize": 0, "MaxSize": 1},
		}}
	}
	return deployment{stack: "nodes", body: templateOf(object{"Staying": group(staying), "Moving": group(moving)})}
}

func (r *run) widenSkew(ctx context.Context, name string, versions []string) error {
	for lag := 1; lag < len(versions); lag++ {
		refused, err := r.hop(ctx, name, versions[lag])
		switch {
		case err != nil:
		case lag == 2:
			r.report.answer("StrictSkew", refused, "")
		case lag > widestSkew:
			r.report.answer("AllowWideSkew", !refused, "")
		case refused:
			err = errors.New("EKS refused the upgrade to " + versions[lag])
		case lag == 1:
			err = r.probeDowngrade(ctx, versions)
		}
		if err != nil || refused {
			return err
		}
	}
	return nil
}

func (r *run) probeDowngrade(ctx context.Context, versions []string) error {
	if _, err := r.deploy(ctx, r.nodegroups(versions[0], versions[1])); err != nil {
		return err
	}
	o, err := r.deploy(ctx, r.nodegroups(versions[0], versions[0]))
	if err != nil && o.status != rollsBack {
		return err
	}
	r.report.answer("NoNodeDowngrade", err != nil, "%s", o.events.reasons())
	return nil
}

// hop upgrades a cluster as soon as it is free.
func (r *run) hop(ctx context.Context, name, version string) (refused bool, err error) {
	var update *types.Update
	in := &eks.UpdateClusterVersionInput{Name: &name, Version: &version, ClientRequestToken: newToken()}
	err = r.until(ctx, "cluster "+name, func() (bool, error) {
		out, err := call(ctx, r.account, name, r.eks.UpdateClusterVersion, in)
		if err == nil {
			update = out.Update
		}
		return err == nil, awscall.Ignore(err, awscall.Busy)
	})
	if awscall.Is(err, awscall.Rejected) && strings.Contains(strings.ToLower(err.Error()), "nodegroup") {
		return true, nil
	}
	if err == nil {
		_, err = r.finish(ctx, name, aws.ToString(update.Id), nil)
	}
	return false, err
}
