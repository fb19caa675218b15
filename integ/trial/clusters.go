package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
)

// This file has the deployments that try the provider.

func (a *account) cluster(ctx context.Context, name string) (*types.Cluster, error) {
	out, err := call(ctx, a, name, a.eks.DescribeCluster, &eks.DescribeClusterInput{Name: &name})
	if err != nil {
		return nil, err
	}
	return out.Cluster, nil
}

func logs(c *types.Cluster, wanted types.LogType) bool {
	return c.Logging != nil && slices.ContainsFunc(c.Logging.ClusterLogging, func(s types.LogSetup) bool {
		return aws.ToBool(s.Enabled) && slices.Contains(s.Types, wanted)
	})
}

func logging(logTypes ...string) object {
	return object{"clusterLogging": []object{{"enabled": true, "types": logTypes}}}
}

func with(base, changes object) object {
	merged := maps.Clone(base)
	maps.Copy(merged, changes)
	return merged
}

func (r *run) network(group string) object {
	return object{"subnetIds": []string{r.base["SubnetA"], r.base["SubnetB"]}, "securityGroupIds": []string{r.base[group]}}
}

func (r *run) firstConfig(name string) object {
	return object{"name": r.named(name), "version": r.versions[0], "roleArn": r.base["ClusterRole"], "resourcesVpcConfig": r.network("Blue")}
}

func (r *run) declare(typ string, config object) object {
	return object{"Type": typ, "Properties": object{"ServiceToken": r.stacks["provider"].outputs["ServiceToken"], "Config": config}}
}

func (r *run) mainWith(changes object) object {
	return object{"Cluster": r.declare("Custom::EKSCluster", with(r.config, changes))}
}

// update deploys the main stack, and then gives check some time to hold.
func (r *run) update(ctx context.Context, resources object, d deployment, what string, check func(*types.Cluster) bool) (outcome, error) {
	d.stack, d.body = cmp.Or(d.stack, "main"), templateOf(resources)
	name, also := r.named(d.stack), d.meanwhile
	d.meanwhile = func() error {
		if err := r.watchUpdates(ctx, name); err != nil || also == nil {
			return err
		}
		return also()
	}
	o, err := r.deploy(ctx, d)
	if err != nil {
		return o, err
	}
	limit := r.Now().Add(2 * time.Minute) // a read may be stale
	return o, r.until(ctx, what, func() (bool, error) {
		c, err := r.cluster(ctx, name)
		holds := err == nil && check(c)
		if err == nil && !holds && r.Now().After(limit) {
			err = fmt.Errorf("%w: %s", errUnlike, what)
		}
		return holds, err
	})
}

var errUnlike = errors.New("the cluster does not show this")

func active(c *types.Cluster) bool { return c.Status == types.ClusterStatusActive }

func (r *run) create(ctx context.Context) error {
	r.config = r.firstConfig("main")
	var created time.Time
	o, err := r.update(ctx, r.mainWith(nil), deployment{}, "it is active", func(c *types.Cluster) bool {
		created = aws.ToTime(c.CreatedAt)
		return active(c)
	})
	if err != nil {
		return err
	}
	r.report.answer("CallerPermissions", true, "")
	began := aws.ToTime(o.events.find(r.named("main"), "CREATE_IN_PROGRESS").Timestamp)
	r.report.answer("ClocksAgree", created.After(began), "the cluster dates from %.1f s after its stack", created.Sub(began).Seconds())
	return nil
}

func (r *run) refusal(ctx context.Context) error {
	changes := object{"name": r.named("other"), "logging": logging("scheduler")}
	_, err := r.update(ctx, r.mainWith(changes), deployment{ends: rollsBack, says: "Confirm"}, "nothing has changed",
		func(c *types.Cluster) bool { return !logs(c, "scheduler") })
	return err
}

func (r *run) manyChanges(ctx context.Context) error {
	const cidr = "1.1.1.1/32" // EKS takes no reserved range, and this is a public resolver's address
	changes := object{
		"resourcesVpcConfig": with(r.network("Green"), object{"endpointPrivateAccess": true, "publicAccessCidrs": []string{cidr}}),
		"logging":            logging("api"), "deletionProtection": true, "tags": object{"trial": "yes"},
		"accessConfig": object{"authenticationMode": "API_AND_CONFIG_MAP"}, "zonalShiftConfig": object{"enabled": true},
	}
	_, err := r.update(ctx, r.mainWith(changes), deployment{}, "every change is made", func(c *types.Cluster) bool {
		vpc := c.ResourcesVpcConfig
		network := vpc.EndpointPrivateAccess && slices.Equal(vpc.PublicAccessCidrs, []string{cidr}) &&
			slices.Equal(vpc.SecurityGroupIds, []string{r.base["Green"]})
		access := c.AccessConfig != nil && c.AccessConfig.AuthenticationMode == "API_AND_CONFIG_MAP"
		shifts := c.ZonalShiftConfig != nil && aws.ToBool(c.ZonalShiftConfig.Enabled)
		return network && access && shifts && logs(c, "api") && aws.ToBool(c.DeletionProtection) && c.Tags["trial"] == "yes"
	})
	if err == nil || errors.Is(err, errUnlike) {
		r.config = with(r.config, changes)
		r.report.answer("ReportedAsSent", err == nil, "")
	}
	if err == nil {
		r.report.answer("TagConditions", true, "")
	}
	return err
}

// cancel cancels a deployment once EKS has accepted its first update.
func (r *run) cancel(ctx context.Context) error {
	id, known, cancelled := r.stacks["main"].id, len(r.updates), false
	network, _ := r.config["resourcesVpcConfig"].(object)
	changes := object{"resourcesVpcConfig": with(network, object{"securityGroupIds": []string{r.base["Blue"], r.base["Green"]}})}
	d := deployment{ends: rollsBack, meanwhile: func() error {
		if cancelled || len(r.updates) == known {
			return nil
		}
		cancelled = true
		_, err := call(ctx, r.account, id, r.cfn.CancelUpdateStack, &cloudformation.CancelUpdateStackInput{StackName: &id})
		return err
	}}
	_, err := r.update(ctx, r.mainWith(changes), d, "its one security group is back", func(c *types.Cluster) bool {
		return active(c) && len(c.ResourcesVpcConfig.SecurityGroupIds) == 1
	})
	return err
}

// retry leaves a failed attempt's change in place, and retries with another.
func (r *run) retry(ctx context.Context) error {
	failing := with(r.mainWith(object{"logging": logging("audit")}), object{"Gate": r.witness(object{"Fail": failure}, "Cluster")})
	_, err := r.update(ctx, failing, deployment{noRollback: true, ends: leftFailed, says: failure}, "the failed attempt's log type is on",
		func(c *types.Cluster) bool { return logs(c, "audit") })
	if err != nil {
		return err
	}
	r.config["logging"] = logging("authenticator")
	_, err = r.update(ctx, r.mainWith(nil), deployment{noRollback: true}, "only the retry's log type is on",
		func(c *types.Cluster) bool { return logs(c, "authenticator") && !logs(c, "audit") })
	return err
}

func (r *run) rename(ctx context.Context) error {
	renamed := object{"Renamed": r.mainWith(nil)["Cluster"]}
	_, err := r.update(ctx, renamed, deployment{ends: rollsBack, says: "restore the logical id"}, "it is still active", active)
	return err
}

func (r *run) profile(ctx context.Context) error {
	name := r.named("main")
	profile := r.declare("Custom::EKSFargateProfile", object{
		"clusterName": object{"Ref": "Cluster"}, "podExecutionRoleArn": r.base["PodRole"], "selectors": []object{{"namespace": "trial"}},
	})
	for _, added := range []object{{"Profile": profile}, {}} {
		if _, err := r.update(ctx, with(r.mainWith(nil), added), deployment{}, "it is active", active); err != nil {
			return err
		}
		out, err := call(ctx, r.account, name, r.eks.ListFargateProfiles, &eks.ListFargateProfilesInput{ClusterName: &name})
		if err != nil {
			return err
		}
		if len(out.FargateProfileNames) != len(added) {
			return fmt.Errorf("the cluster has %d profiles, and its stack declares %d", len(out.FargateProfileNames), len(added))
		}
	}
	return nil
}

// upgrade gives the extra hour three minutes, so that it must hand the upgrade over.
func (r *run) upgrade(ctx context.Context) (err error) {
	var o outcome
	for _, version := range r.versions {
		r.config["version"] = version
		hour, resources := r.declare("Custom::EKSExtraHour", r.config), r.mainWith(nil)
		maps.Copy(hour["Properties"].(object), object{"Cluster": "Cluster", "ServiceTimeout": 180})
		resources["Hour"], resources["Cluster"].(object)["DependsOn"] = hour, "Hour"
		o, err = r.update(ctx, resources, deployment{}, "it runs "+version, func(c *types.Cluster) bool { return *c.Version == version })
		if err != nil {
			return err
		}
	}
	handedOver := aws.ToTime(o.events.find("Hour", "UPDATE_COMPLETE").Timestamp)
	for _, u := range r.updates {
		if u.Type == "VersionUpdate" && u.began.Before(handedOver) && u.began.Add(u.took()).After(handedOver) {
			return nil
		}
	}
	return errors.New("the cluster was upgraded, but no upgrade was running when the extra hour ended")
}

func (r *run) nestedRollback(ctx context.Context) error {
	config := r.firstConfig("nested")
	first, err := r.nested(ctx, object{"Cluster": r.declare("Custom::EKSCluster", config)})
	second, notUploaded := r.nested(ctx, object{"Cluster": r.declare("Custom::EKSCluster", with(config, object{"logging": logging("api")}))})
	if err := cmp.Or(err, notUploaded); err != nil {
		return err
	}
	if _, err := r.update(ctx, object{"Platform": first}, deployment{stack: "nested"}, "it is active", active); err != nil {
		return err
	}
	failing := object{"Platform": second, "Gate": r.witness(object{"Fail": failure}, "Platform")}
	_, err = r.update(ctx, failing, deployment{stack: "nested", ends: rollsBack, says: failure}, "logging is off again",
		func(c *types.Cluster) bool { return !logs(c, "api") })
	if err != nil {
		return err
	}
	return r.destroy(ctx, "nested")
}

func (r *run) deletion(ctx context.Context) error {
	changes := object{"deletionProtection": false, "tags": object{"trial": "ending"}}
	_, err := r.update(ctx, r.mainWith(changes), deployment{}, "it is unprotected",
		func(c *types.Cluster) bool { return !aws.ToBool(c.DeletionProtection) })
	if err != nil {
		return err
	}
	return r.destroy(ctx, "main")
}

// destroy deletes a stack, and checks that its cluster went with it.
func (r *run) destroy(ctx context.Context, stack string) error {
	if err := r.deleteStack(ctx, r.stacks[stack].id, r.base["Queue"]); err != nil {
		return err
	}
	names, err := r.clusters(ctx)
	if slices.Contains(names, r.named(stack)) {
		return fmt.Errorf("cluster %s has outlived its stack", r.named(stack))
	}
	return err
}
