package integ

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/integ/sim"
)

var (
	appsSelector = props{"selectors": list{object{"namespace": "apps", "labels": object{"Tier": "web", "blank": ""}}}}
	jobsSelector = props{"selectors": list{object{"namespace": "jobs"}}}
	namedProfile = props{"fargateProfileName": "apps"}
)

// profile puts a profile into the template for the deployments that follow.
func (e *env) profile(changes ...props) {
	p := with(props{"clusterName": object{"Ref": "Cluster"}, "podExecutionRoleArn": rolePrefix + "pods"}, appsSelector, with(changes...))
	e.extra = object{"Profile": e.resource("FargateProfile", p)}
}

func (e *env) profileNames() []string { return slices.Sorted(maps.Keys(e.sim.Profiles(e.name()))) }

func (e *env) liveProfile() sim.Profile {
	return e.sim.Profiles(e.name())[e.stack.PhysicalID("Profile")]
}

func declaredTags(p sim.Profile) map[string]string {
	delete(p.Tags, diff.OwnerTag)
	return p.Tags
}

func TestProfileLifecycle(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := newEnv(t, via, quick)
		e.profile(props{"tags.a": "1", "tags.b": "2"})
		o := e.mustDeploy()
		first := e.liveProfile()
		equal(t, "name", first.Name, "Profile-"+strings.ReplaceAll(o.Requests[1].ID, "-", ""))
		equal(t, "attributes", o.Requests[1].Data, map[string]string{"fargateProfileArn": first.ARN})
		equal(t, "labels and tags", list{first.Selectors[0].Labels, declaredTags(first)}, list{map[string]string{"Tier": "web", "blank": ""}, map[string]string{"a": "1", "b": "2"}})

		e.profile(props{"tags.a": "3"})
		e.mustDeploy()
		equal(t, "steps for tags", e.steps(), "UntagResource, TagResource")
		equal(t, "the profile", list{e.liveProfile().ARN, declaredTags(e.liveProfile())}, list{first.ARN, map[string]string{"a": "3"}})

		for _, change := range []props{jobsSelector, {"subnets": "subnet-a2"}, nil, {"podExecutionRoleArn": rolePrefix + "other"}} {
			e.profile(jobsSelector, change)
			e.mustDeploy()
			equal(t, "steps for settings", e.steps(), "CreateFargateProfile, DeleteFargateProfile")
			equal(t, "profiles", e.profileNames(), []string{e.stack.PhysicalID("Profile")})
		}
		e.expect(e.stack.Destroy(), "")
		equal(t, "clusters", len(e.sim.Clusters()), 0)
	})
}

func TestProfileCannotBeReplacedUnderItsName(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := newEnv(t, via, quick)
		e.profile(namedProfile)
		e.mustDeploy()
		for _, change := range []props{jobsSelector, {"subnets": "subnet-a2"}} {
			e.profile(namedProfile, change)
			e.expect(e.deploy(), rolledBack, "cannot keep the name apps")
			equal(t, "writes", len(e.writes()), 0)
		}
	})
}

func TestProfileOfAnotherResourceIsSpared(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := newEnv(t, via, quick)
		e.profile(namedProfile)
		e.mustDeploy()
		first := e.extra["Profile"]
		e.profile(namedProfile, jobsSelector)
		e.extra = object{"Profile": first, "Second": e.extra["Profile"]}
		for _, lookup := range []int{0, 1} {
			e.inject("eks:DescribeFargateProfile", sim.Deny, lookup)
			e.expect(e.deploy(), rolledBack, "exists already and this request did not make it")
			equal(t, "profiles", e.profileNames(), []string{"apps"})
		}
	})
}

func TestProfilesTakeTurns(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, sim.Options{Pace: 4 * time.Minute})
		// A cancelled request leaves its profile CREATING, and then removes it.
		e.once("CreateFargateProfile", func(*sim.Work) { e.stack.Cancel() })
		e.profile()
		e.expect(e.deploy(), rolledBack)
		e.world.Wait(time.Minute)
		e.profile(namedProfile, jobsSelector)
		e.mustDeploy()
		contains(t, e.log.String(), "in status CREATING")
	})
}

func TestFailedProfileIsRemoved(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := newEnv(t, via, quick)
		e.profile(namedProfile)
		e.mustDeploy()
		e.on("CreateFargateProfile", fails)
		e.profile(jobsSelector)
		e.expect(e.deploy(), rolledBack, "CREATE_FAILED")
		equal(t, "profiles", e.profileNames(), []string{"apps"})
	})
}

func TestProfileFollowsItsCluster(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := newEnv(t, via, quick)
		e.profile()
		e.mustDeploy()
		e.mustDeploy(rename)
		equal(t, "clusters and profiles", list{e.clusterNames(), e.profileNames()}, list{[]string{"next"}, []string{e.stack.PhysicalID("Profile")}})
		e.sim.Remove("next")
		e.expect(e.stack.Destroy(), "")
	})
}

func TestProfileDeleteCanBeTriedAgain(t *testing.T) {
	e := newEnv(t, direct, quick)
	e.profile()
	e.mustDeploy()
	e.once("DeleteFargateProfile", fails)
	e.expect(e.stack.Destroy(), "DELETE_FAILED", "DELETE_FAILED")
	e.expect(e.stack.Destroy(), "")
}

func TestDeleteLeavesOnlyAnotherResourcesProfile(t *testing.T) {
	for owner, left := range map[string]int{"1/other/00/1": 1, "": 0} {
		e := newEnv(t, direct, quick)
		e.profile()
		e.mustDeploy()
		admin, arn := eks.NewFromConfig(e.sim.Config("admin")), e.liveProfile().ARN
		must(admin.UntagResource(t.Context(), &eks.UntagResourceInput{ResourceArn: &arn, TagKeys: []string{diff.OwnerTag}}))
		if owner != "" {
			must(admin.TagResource(t.Context(), &eks.TagResourceInput{ResourceArn: &arn, Tags: map[string]string{diff.OwnerTag: owner}}))
		}
		e.extra = nil
		e.mustDeploy()
		equal(t, "profiles", len(e.profileNames()), left)
	}
}
