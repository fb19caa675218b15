//go:build cdk

package integ

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cfn-eks/cfn-eks/integ/sim"
)

// behind has a cluster on 1.31 with a node group and two add-ons. The CDK's handler made it, so it has never returned Version.
// From here on, work takes EKS's usual time.
func behind(t testing.TB) *env {
	t.Helper()
	e := newCDKEnv(t, quick)
	e.expect(e.deployApp("plain-behind", false), "")
	e.expect(e.deployApp("swapped-behind", false), "")
	e.expect(e.deployApp("swapped-ready", false), "")
	equal(t, "the steps of adding the options", e.steps(), "")
	e.sim.Pace = 0
	return e
}

func TestCDKCatchesUpThreeVersions(t *testing.T) {
	t.Parallel()
	e := behind(t)
	e.on("VersionUpdate", takes(20*time.Minute))
	earlier := len(e.sim.Work())
	e.expect(e.deployApp("swapped-current", false), "")

	var done []string
	work := e.sim.Work()[earlier:]
	for _, w := range work {
		done = append(done, strings.TrimSpace(w.Type+" "+w.Target))
	}
	equal(t, "EKS's work", done, []string{
		"LoggingUpdate", "VpcConfigUpdate", "EndpointAccessUpdate",
		"VersionUpdate 1.32", "VersionUpdate 1.33", "VersionUpdate 1.34", "UpdateNodegroupVersion workers 1.34",
	})
	if last := len(work) - 1; last > 0 && work[last].Start.Before(work[last-1].End()) {
		t.Errorf("the nodes rolled before the last hop had ended")
	}
	c := e.only()
	equal(t, "the cluster", list{c.Version, c.Logs(), c.VPC.Cidrs, c.VPC.Groups}, list{"1.34", []string{"api", "audit"}, []string{"52.95.20.0/24"}, []string{"sg-SgBF355A6A6"}})
	equal(t, "the nodes", e.sim.Nodegroups("prod")["workers"].Version, "1.34")
	equal(t, "add-ons", len(e.sim.Addons("prod")), 2)
}

func TestCDKAddsAKeyThatTakesNinetyMinutes(t *testing.T) {
	t.Parallel()
	e := behind(t)
	e.on("AssociateEncryptionConfig", takes(90*time.Minute))
	e.expect(e.deployApp("swapped-encrypted", false), "")
	equal(t, "steps", e.steps(), "AssociateEncryptionConfig")
	equal(t, "the key", e.stack.Attributes(cdkCluster)["EncryptionConfigKeyArn"], e.sim.Key(e.only().Encryption[0].Provider.Key).ARN)
}

func TestCDKRollsBackAcrossHours(t *testing.T) {
	t.Parallel()
	e := behind(t)
	before := e.only()
	e.sim.Pace = 25 * time.Second
	e.sim.OnStart = func(w *sim.Work) {
		switch w.Target {
		case "1.32":
			w.Duration = 65 * time.Minute
		case "1.33":
			fails(w)
		}
	}
	e.expect(e.deployApp("swapped-current", false), rolledBack, "simulated failure")
	c := e.only()
	equal(t, "the cluster", list{c.Version, c.Logs(), c.VPC}, list{"1.32", before.Logs(), before.VPC})
}

func TestCDKHoursCanBeRemoved(t *testing.T) {
	t.Parallel()
	e := newCDKEnv(t, quick)
	e.expect(e.deployApp("swapped-hours", false), "")
	for _, app := range []string{"swapped-behind", "swapped-hours", "plain-behind"} {
		outcome := e.expect(e.deployApp(app, false), "")
		if slices.ContainsFunc(outcome.Requests, func(r *request) bool { return r.Type != "Create" }) {
			t.Errorf("%s sent more than the Create of an hour", app)
		}
	}
}

func TestCDKNodegroupsCanStopFollowing(t *testing.T) {
	t.Parallel()
	e := behind(t)
	e.expect(e.deployApp("swapped-behind", false), "")
	equal(t, "steps", e.steps(), "")
	equal(t, "requests of going back", len(e.expect(e.deployApp("plain-behind", false), "").Requests), 0)
}

func TestCDKWaiterOutlastsAWakingFunction(t *testing.T) {
	t.Parallel()
	e := newCDKEnv(t, quick)
	e.expect(e.deployApp("swapped", false), "")
	e.world.Idle("framework.isComplete", 10*time.Minute)
	start := e.sim.Now()
	e.expect(e.deployApp("swapped-unprotected", false), "")
	equal(t, "whether it waited", e.sim.Now().Sub(start) > 10*time.Minute, true)
}
