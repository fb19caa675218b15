package integ

import (
	"flag"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cfn-eks/cfn-eks/integ/sim"
)

// The seed is fixed unless the command line sets another.
func TestMain(m *testing.M) {
	must(0, flag.Set("rapid.seed", "1"))
	must(0, flag.Set("rapid.nofailfile", "true"))
	debug.SetGCPercent(400) // the SDK makes much garbage
	os.Exit(m.Run())
}

var authModes = []any{nil, "CONFIG_MAP", "API_AND_CONFIG_MAP", "API"}

// drawCluster draws properties that EKS would create. From floor on, what is one-way only moves forward.
func drawCluster(t *rapid.T, floor props) props {
	pick := func(label string, values ...any) any { return rapid.SampledFrom(values).Draw(t, label) }
	some := func(label string, values ...any) any {
		if subset := rapid.SliceOfNDistinct(rapid.SampledFrom(values), 0, len(values), rapid.ID).Draw(t, label); len(subset) > 0 {
			return subset
		}
		return nil
	}
	from := func(path string, values ...any) any {
		at := max(slices.Index(values, floor[path]), 0)
		return pick(path, values[at:min(at+3, len(values))]...)
	}
	p := props{
		"version":                  from("version", "1.28", "1.29", "1.30", "1.31", "1.32", "1.33", "1.34", "1.35"),
		authMode:                   from(authMode, authModes...),
		egress:                     from(egress, nil, "AWS_MANAGED", "CUSTOMER_ROUTED"),
		subnets:                    list{pick("a", "subnet-a1", "subnet-a2"), pick("b", "subnet-b1", "subnet-b2")},
		groups:                     some(groups, "sg-1", "sg-2"),
		public:                     pick(public, nil, true, false),
		private:                    pick(private, nil, true, false),
		cidrs:                      some(cidrs, "52.95.20.0/24", "52.94.10.7/32", "0.0.0.0/0"),
		ingress:                    some(ingress, "10.1.0.0/16", "10.2.0.0/16", "2001:db8::/32"),
		"deletionProtection":       pick("protection", nil, true, false),
		"zonalShiftConfig.enabled": pick("zonal", nil, true, false),
		tier:                       pick(tier, nil, "standard", "tier-xl"),
		"tags.a":                   pick("a", nil, "", "1"),
		"tags.B":                   pick("B", nil, "true", "2"),
		"Confirm":                  "api-only-auth:prod,disable-auto-mode:prod",
	}
	if floor == nil {
		p["Confirm"] = nil // it counts only in the deployment that adds it
		p["version"] = pick("first version", "1.28", "1.30", "1.32", "1.33")
	}
	if types, ok := some(logs, "api", "audit", "authenticator", "controllerManager", "scheduler").(list); ok {
		p[logs] = logging(types...)
	}
	if p[public] == false {
		p[private] = true
	}
	if floor["encryptionConfig"] != nil || rapid.Bool().Draw(t, "key") {
		p["encryptionConfig"] = key("key/1")
	}
	version := p["version"].(string)
	p[policy] = pick(policy, nil, "EXTENDED", "STANDARD")
	if version < "1.33" {
		p[policy] = nil
	}
	if version >= "1.31" {
		p[eventTTL], p[podGC] = pick(eventTTL, nil, "1h", "15m"), pick(podGC, nil, 100)
		if p[tier] == "tier-xl" {
			p[syncEvery] = pick(syncEvery, nil, "10s", "15s")
		}
	}
	if slices.Index(authModes, p[authMode]) >= 2 {
		if nodes, ok := some(nodeNets, "10.80.0.0/16", "10.81.0.0/16").(list); ok {
			p[nodeNets], p[podNets] = networks(nodes...), pick(podNets, nil, networks("10.85.0.0/16"))
		}
		if version >= "1.29" {
			p = with(p, pick("Auto Mode", props{}, autoMode(false), autoMode(true), pools("node", "system"), pools("node", "system", "general-purpose")).(props))
		}
	}
	return p
}

func drawEnv(t *rapid.T, first props) *env {
	o := sim.Options{
		Pace: 5 * time.Second, HiddenBusy: 15 * time.Second,
		ReplayTokens: rapid.Bool().Draw(t, "replay"), AcceptNoOps: rapid.Bool().Draw(t, "no-ops"), ShowEarly: rapid.Bool().Draw(t, "early"),
		StaleReads: rapid.SampledFrom([]time.Duration{0, 25 * time.Second}).Draw(t, "stale"),
	}
	return started(t, rapid.SampledFrom([]entry{direct, framework}).Draw(t, "entry"), o, first)
}

func TestUpdatingEqualsCreating(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		a := drawCluster(t, nil)
		b := drawCluster(t, a)
		e := drawEnv(t, a)
		e.mustDeploy(b)
		e.noRejections()
		e.converged(b)
	})
}

func TestRollbackRestoresWhatItCan(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		a := drawCluster(t, nil)
		b := drawCluster(t, a)
		e := drawEnv(t, a)
		before := e.state()
		e.mustRollBack(b)
		e.noRejections()
		equal(t, "the cluster", e.state(), undone(before, e.state()))
		e.mustDeploy(b)
		e.converged(b)
	})
}

// Here the leaves of B come from two clusters, so that they need not go together.
func TestAnyChangeIsAppliedOrRefusedWhole(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		a := drawCluster(t, nil)
		b, other := drawCluster(t, a), drawCluster(t, nil)
		for _, path := range []string{"version", authMode, egress, public, private, tier, policy, nodeNets, "encryptionConfig", "computeConfig.enabled", "computeConfig.nodePools", "Confirm"} {
			if rapid.IntRange(0, 5).Draw(t, "swap "+path) == 0 {
				b[path] = other[path]
			}
		}
		e := drawEnv(t, a)
		if o := e.deploy(b); o.OK() {
			e.noRejections()
			e.converged(b)
		} else if e.expect(o, rolledBack); !strings.HasPrefix(o.Reasons(), "Refused") || len(e.writes()) > 0 {
			t.Fatalf("%d writes and then: %s", len(e.writes()), o.Reasons())
		}
	})
}
