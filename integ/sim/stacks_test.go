package sim

import (
	"io"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
)

const stackID = "arn:aws:cloudformation:us-east-1:" + Account + ":stack/app/1"

// withStack has a stack in mid-update, from the template "old" to "new".
func withStack(t *testing.T, o Options) client {
	c := client{Sim: Start(o), t: t}
	t.Cleanup(c.Close)
	for _, step := range [][2]string{{"CREATE_COMPLETE", "old"}, {"UPDATE_IN_PROGRESS", "new"}} {
		c.Advance(time.Minute)
		now, text := c.Now(), step[1]+strings.Repeat(".", 300)
		c.EditStack(stackID, func(s *Stack) { s.Status, s.Template = step[0], step[1] })
		c.EditStack(stackID, func(s *Stack) {
			r := StackResource{LogicalID: step[1]}
			s.Resources = append(s.Resources, r)
			s.Events = append(s.Events, StackEvent{StackResource: r, At: now, Reason: text + "why", Properties: text + "what"})
		})
	}
	return c
}

func (c client) query(values url.Values) string {
	reply, err := c.HTTP().PostForm(c.URL, values)
	if err != nil {
		return "dropped"
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body)
	return reply.Status + string(text)
}

func (c client) readStack(action, has, lacks string) {
	c.t.Helper()
	text := c.query(url.Values{"Action": {action}, "StackName": {"app"}})
	if !strings.Contains(text, has) || strings.Contains(text, lacks) {
		c.t.Errorf("%s gives %s, want %q and no %q", action, text, has, lacks)
	}
}

func (c client) always(fault Fault) { c.Intercept = func(Call) Fault { return fault } }

func (c client) tookEffect(switches ...string) {
	c.t.Helper()
	if got := c.Effects(); !slices.Equal(got, switches) {
		c.t.Errorf("the switches that took effect are %v, want %v", got, switches)
	}
	for _, name := range switches {
		if !slices.Contains(Switches(), name) {
			c.t.Errorf("%s is no switch", name)
		}
	}
}

func TestFaultsOfStackReads(t *testing.T) {
	c := withStack(t, Options{})
	c.readStack("DescribeStacks", "UPDATE_IN_PROGRESS", "CREATE_COMPLETE")
	c.readStack("GetTemplate", ">new", ">old")
	c.always(StaleRead)
	c.readStack("DescribeStacks", "CREATE_COMPLETE", "UPDATE_IN_PROGRESS")
	for _, action := range []string{"DescribeStackEvents", "GetTemplate", "ListStackResources"} {
		c.readStack(action, ">old", ">new")
	}
	c.always(Throttle)
	c.readStack("DescribeStacks", "400 Bad Request<ErrorResponse><Error><Code>Throttling<", "StackStatus")
	c.tookEffect()
}

func TestSwitchesOfStackReads(t *testing.T) {
	c := withStack(t, Options{EventLag: time.Second, RestingListings: true, CutReasons: true, CutProperties: true})
	c.readStack("ListStackResources", ">old", ">new")
	c.readStack("DescribeStackEvents", "<ResourceProperties>old", ">new")
	c.Advance(time.Second)
	c.readStack("DescribeStackEvents", "<ResourceStatusReason>new", ".wh")
	c.HideProperties = true
	c.readStack("DescribeStackEvents", ">new", "ResourceProperties")
	c.tookEffect("CutProperties", "CutReasons", "EventLag", "HideProperties", "RestingListings")
}

func TestACallWithNoRouteHasNoEffect(t *testing.T) {
	c := withCluster(t)
	c.always(NoRoute)
	reply, err := c.HTTP().Post(c.URL+"/clusters/c/updates", "", strings.NewReader(`{"version": "1.34"}`))
	if err == nil {
		reply.Body.Close()
		t.Error("the call was answered")
	}
	if work := c.Work(); len(work) != 1 {
		t.Errorf("the work is %v", work)
	}
}

func TestHowUpdatesAreReported(t *testing.T) {
	c := withCluster(t)
	c.OtherTierName = true
	for body, says := range map[string]string{
		`{"controlPlaneScalingConfig": {"tier": "tier-xl"}}`: `"type":"ScalingTierConfigUpdate"`,
		`{"resourcesVpcConfig": {"endpointPrivateAccess": true, "publicAccessCidrs": ["52.94.10.0/24"]}}`: `"params":[` +
			`{"type":"EndpointPrivateAccess","value":"true"},{"type":"PublicAccessCidrs","value":"[\"52.94.10.0/24\"]"}]`,
		`{"logging": {"clusterLogging": [{"enabled": true, "types": ["api"]}]}}`: `{"type":"ClusterLogging",` +
			`"value":"{\"clusterLogging\":[{\"types\":[\"api\"],\"enabled\":true}]}"}`,
	} {
		c.expect("POST", "/c/update-config", body, says)
		c.Advance(time.Hour)
	}
	c.RenameType = strings.ToUpper
	c.expect("POST", "/c/updates", `{"version": "1.34"}`, `"VERSIONUPDATE"`)
	c.tookEffect("OtherTierName")
}
