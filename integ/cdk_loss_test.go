//go:build cdk

package integ

import (
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/diff"
)

// adopted has the cluster "prod", made by the CDK's handler and so without an owner tag, behind the construct.
func adopted(t *testing.T) *env {
	t.Helper()
	e := newCDKEnv(t, quick)
	e.expect(e.deployApp("plain-named", false), "")
	e.expect(e.deployApp("swapped-named", false), "")
	return e
}

// untouched checks that "prod" is the only cluster, and that it still has its profile.
func (e *env) untouched() {
	e.t.Helper()
	equal(e.t, "clusters", e.clusterNames(), []string{"prod"})
	equal(e.t, "profiles", len(e.sim.Profiles("prod")), 1)
}

// The new construct has a creation role of its own. The old role must last until its cluster is gone.
func TestCDKConstructGetsANewLogicalID(t *testing.T) {
	t.Parallel()
	for _, edit := range []string{"new-id", "under-construct", "into-nested"} {
		t.Run(edit, func(t *testing.T) {
			e := adopted(t)
			for app, says := range map[string]string{edit + "-same": "its old id and scope", edit: `confirm: ["replace:prod"]`} {
				e.expect(e.deployApp(app, false), rolledBack, cdkCluster, says)
				equal(t, "writes", len(e.writes()), 0)
			}
			e.expect(e.deployApp(edit+"-confirmed", true), rolledBack)
			e.untouched()
			if edit == "into-nested" {
				// The old stack's cleanup does not see a Create in another stack.
				e.expect(e.deployApp("swapped-deletable", false), "")
			}
			e.expect(e.deployApp(edit+"-confirmed", false), "")
			equal(t, "clusters", e.clusterNames(), []string{"next"})
		})
	}
}

func TestCDKMoveIntoANestedStackKeepsTheOldCluster(t *testing.T) {
	t.Parallel()
	e := adopted(t)
	e.expect(e.deployApp("into-nested-confirmed", false), "UPDATE_COMPLETE", "aws eks delete-cluster --name prod")
	equal(t, "clusters", e.clusterNames(), []string{"next", "prod"})
}

// The cleanup removes the provider and the creation role too, and with a nested cluster, whole stacks.
func TestCDKConstructIsRemoved(t *testing.T) {
	t.Parallel()
	for name, apps := range map[string][2]string{"top": {"swapped-named", "swapped-deletable"}, "nested": {"swapped-deep", "swapped-deep-deletable"}} {
		start := func(t *testing.T) *env {
			e := newCDKEnv(t, quick)
			e.expect(e.deployApp(apps[0], false), "")
			return e
		}
		t.Run(name+", unconfirmed", func(t *testing.T) {
			e := start(t)
			e.expect(e.deployApp("removed", false), "UPDATE_COMPLETE", "aws eks delete-cluster")
			equal(t, "clusters", e.clusterNames(), []string{"prod"})
		})
		t.Run(name+", confirmed", func(t *testing.T) {
			e := start(t)
			e.expect(e.deployApp(apps[1], false), "")
			e.expect(e.deployApp("removed", false), "")
			equal(t, "clusters", len(e.sim.Clusters()), 0)
		})
		t.Run(name+", with its stack", func(t *testing.T) {
			e := start(t)
			e.expect(e.stack.Destroy(), "")
			equal(t, "clusters", len(e.sim.Clusters()), 0)
		})
	}
}

// The rollback returns the role's policy to the old name before the new cluster and its profile are deleted.
func TestCDKRenameRollsBack(t *testing.T) {
	t.Parallel()
	for _, apps := range [][2]string{{"swapped-named", "swapped-renamed"}, {"swapped-deep", "swapped-deep-renamed"}} {
		t.Run(apps[0], func(t *testing.T) {
			e := newCDKEnv(t, quick)
			e.expect(e.deployApp(apps[0], false), "")
			equal(t, "reasons", e.expect(e.deployApp(apps[1], true), rolledBack).Reasons(), "")
			e.untouched()

			e.once("CreateCluster", fails)
			e.expect(e.deployApp(apps[1], false), rolledBack, "is FAILED")
			e.untouched()
		})
	}
}

func TestCDKRoleCannotDeleteTheClustersOfOtherStacks(t *testing.T) {
	t.Parallel()
	for _, app := range []string{"swapped-named", "swapped-deep"} {
		t.Run(app, func(t *testing.T) {
			e := newCDKEnv(t, quick)
			e.expect(e.deployApp(app, false), "")
			client := func(role string) *eks.Client { return eks.NewFromConfig(e.sim.Config(role)) }
			var role string
			for _, properties := range e.stack.Clusters() {
				role = properties["AssumeRoleArn"].(string)
			}
			for name, c := range map[string]struct {
				tags    map[string]string
				allowed bool
			}{
				"untagged":  {},
				"neighbour": {tags: map[string]string{diff.OwnerTag: "1/Demo-staging/0123/4567"}},
				"own":       {map[string]string{diff.OwnerTag: e.only().Tags[diff.OwnerTag]}, true},
			} {
				must(client("admin").CreateCluster(t.Context(), &eks.CreateClusterInput{
					Name: &name, RoleArn: new(rolePrefix + "cluster"), Tags: c.tags,
					ResourcesVpcConfig: &types.VpcConfigRequest{SubnetIds: []string{"subnet-a1", "subnet-b1"}},
				}))
				e.world.Wait(time.Minute)
				_, err := client(role).DeleteCluster(t.Context(), &eks.DeleteClusterInput{Name: &name})
				equal(t, fmt.Sprintf("whether %s may be deleted (%v)", name, err), err == nil, c.allowed)
			}
		})
	}
}
