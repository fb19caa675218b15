package sim

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (c client) sdk() (*eks.Client, context.Context) {
	return eks.NewFromConfig(c.Config("")), c.t.Context()
}

func (c client) upgrade(version, says string) {
	c.t.Helper()
	c.expect("POST", "/c/updates", `{"version": "`+version+`"}`, says)
	c.Advance(time.Hour)
}

func TestSkew(t *testing.T) {
	c := withCluster(t)
	c.has(fmt.Sprint(c.CreateNodegroup("c", Nodegroup{Name: "old", Version: "1.31", LaunchTemplate: "lt-1"})), "<nil>")
	c.expect("GET", "/c/node-groups/old", "", `"amiType":"AL2023_x86_64_STANDARD","clusterName":"c","launchTemplate":{"id":"lt-1"`)
	c.StrictSkew = true
	c.upgrade("1.34", "Nodegroups old must be updated")
	c.StrictSkew = false
	c.upgrade("1.34", "InProgress")
	c.upgrade("1.35", "Nodegroups old must be updated")
	c.AllowWideSkew = true
	c.upgrade("1.35", "InProgress")
	c.tookEffect("AllowWideSkew", "StrictSkew")
}

func TestWhatANodegroupCannotRollTo(t *testing.T) {
	c := withCluster(t)
	for _, bad := range []struct{ ami, version, says string }{
		{"", "1.34", "not be above"}, {"AL2_x86_64", "1.33", "1.32 or earlier"}, {"CUSTOM", "1.33", "custom AMI"},
	} {
		c.has(fmt.Sprint(c.CreateNodegroup("c", Nodegroup{Name: bad.says, Version: "1.32", AMIType: bad.ami})), "<nil>")
		_, err := c.RollNodegroup("c", bad.says, bad.version)
		c.has(fmt.Sprint(err), bad.says)
	}
}

func TestAddons(t *testing.T) {
	c := withCluster(t)
	api, ctx := c.sdk()
	c.SetAddon("c", "coredns", "")
	c.expect("GET", "/c/addons", "", `["coredns"]`)
	installed := *must(api.DescribeAddon(ctx, &eks.DescribeAddonInput{ClusterName: new("c"), AddonName: new("coredns")})).Addon.AddonVersion
	listed := func(name, version string) (versions []string) {
		in := &eks.DescribeAddonVersionsInput{AddonName: &name, KubernetesVersion: &version}
		for pages := eks.NewDescribeAddonVersionsPaginator(api, in); pages.HasMorePages(); {
			for _, v := range must(pages.NextPage(ctx)).Addons[0].AddonVersions {
				versions = append(versions, fmt.Sprint(*v.AddonVersion, " ", v.Compatibilities[0].DefaultVersion))
			}
		}
		return versions
	}
	if got := listed("coredns", "1.34"); !slices.Equal(got, []string{AddonVersion("coredns", "1.34") + " true", installed + " false"}) {
		t.Errorf("1.34 lists %v", got)
	}
	if got := listed("coredns", "1.35"); slices.Contains(got, installed+" false") {
		t.Errorf("1.35 lists %v", got)
	}
	if got := listed("vpc-cni", "1.35"); len(got) != 4 {
		t.Errorf("the pages hold %v", got)
	}
}

func TestInsights(t *testing.T) {
	c := withCluster(t)
	api, ctx := c.sdk()
	c.SetInsights("c", Insight{Name: "APIs", Version: "1.35", Recommendation: "Migrate"}, Insight{Version: "1.34"},
		Insight{Version: "1.35", Status: "PASSING"}, Insight{Category: "ROLLBACK_READINESS", Status: "UNKNOWN"})
	filter := &types.InsightsFilter{KubernetesVersions: []string{"1.35"}, Statuses: []types.InsightStatusValue{"ERROR"}}
	found := must(api.ListInsights(ctx, &eks.ListInsightsInput{ClusterName: new("c"), Filter: filter})).Insights
	all := must(api.ListInsights(ctx, &eks.ListInsightsInput{ClusterName: new("c")})).Insights
	if len(found) != 1 || len(all) != 4 {
		t.Fatalf("the filter finds %d of %d", len(found), len(all))
	}
	c.expect("GET", "/c/insights/"+*found[0].Id, "", `"name":"APIs","recommendation":"Migrate"`)

	c.upgrade("1.34", "InProgress")
	c.upgrade("1.33", "InvalidStateException")
	c.InsightsBlock = true
	c.upgrade("1.35", "InvalidStateException")
	c.expect("POST", "/c/updates", `{"version": "1.35", "force": true}`, "InProgress")
	if work := c.Work(); work[1].Force || !work[2].Force {
		t.Errorf("the work is %v", work)
	}
	c.tookEffect("InsightsBlock")
}

func TestWhatBlocksADeletion(t *testing.T) {
	c := withCluster(t)
	c.AddCapability("c", "argo")
	c.BlockDeletion("c", "Cluster has widgets attached")
	c.DeleteCapability("c", "argo", time.Minute)
	c.expect("DELETE", "/c", "", "Cluster has capabilities attached")
	c.expect("GET", "/c/capabilities", "", `[{"capabilityName":"argo","status":"DELETING"`)
	c.expect("GET", "/c/capabilities/argo", "", "DELETING")
	c.Advance(time.Minute)
	c.expect("DELETE", "/c", "", "widgets")
	c.BlockDeletion("c", "")
	c.expect("DELETE", "/c", "", "DELETING")
}

func TestAForbiddenZone(t *testing.T) {
	c := withCluster(t)
	c.SetZoneID("b", "use1-az3")
	c.expect("POST", "", newCluster+"}", "UnsupportedAvailabilityZoneException")
}

func TestHiddenVersions(t *testing.T) {
	c := withCluster(t)
	c.HideExtended = true
	c.has(c.call("GET", "/cluster-versions?includeAll=true", ""), "EXTENDED_SUPPORT")
	if strings.Contains(c.call("GET", "/cluster-versions", ""), "EXTENDED_SUPPORT") {
		t.Error("extended support is listed")
	}
	c.tookEffect("HideExtended")
}
