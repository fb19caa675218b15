package diff

import (
	"maps"
	"math"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/diff/leaf"
)

// The control plane's tier, and the settings of its components.
const (
	pTier       = "Config.controlPlaneScalingConfig.tier"
	pMinPort    = "Config.kubeApiServerConfig.serviceNodePortRange.minPort"
	pMaxPort    = "Config.kubeApiServerConfig.serviceNodePortRange.maxPort"
	pScoring    = "Config.kubeSchedulerConfig.nodeResourcesFit.scoringStrategy"
	pSyncPeriod = "Config.kubeControllerManagerConfig.horizontalPodAutoscalerControllerConfig.horizontalPodAutoscalerSyncPeriod"
	pPodGC      = "Config.kubeControllerManagerConfig.podGcControllerConfig.terminatedPodGcThreshold"

	componentsSince = 31 // the minor version that brought the settings
)

func tierRule() *rule {
	return &rule{typ: Tier, typical: 8 * time.Minute, check: checkSyncPeriod, after: tierAfter, fields: []field{
		{path: pTier, kind: leaf.OneOf(types.ProvisionedControlPlaneTier("").Values()...), def: "standard"},
	}}
}

func componentsRule() *rule {
	setting := func(path string, kind leaf.Kind, def string) field {
		return field{path: path, kind: kind, def: def, sparse: true, removed: (*planner).componentDefault}
	}
	return &rule{
		typ: Components, typical: 5 * time.Minute,
		check: checkComponents, checkVersion: checkComponents, after: afterVersion(componentsSince),
		steps: componentSteps, creation: createComponents,
		fields: []field{
			setting("Config.kubeApiServerConfig.eventTtl", leaf.Duration(10*time.Minute, time.Hour), "60m"),
			setting(pMinPort, leaf.Between(10260, 32767), "30000"),
			setting(pMaxPort, leaf.Between(10260, 32767), "32767"),
			setting(pScoring+".type", leaf.OneOf(types.ScoringStrategyType("").Values()...), "LeastAllocated"),
			setting(pScoring+".resources", leaf.Weights, "cpu=1, memory=1"),
			setting(pSyncPeriod, leaf.Duration(10*time.Second, 15*time.Second), "15s"),
			setting(pPodGC, leaf.Between(1, math.MaxInt32), ""),
		},
	}
}

// An older version takes no settings, and the check lets only defaults get this far.
func createComponents(r *rule, want, send Values) {
	if lacksComponents(want) {
		for _, f := range r.fields {
			delete(send, f.path)
		}
	}
}

// componentDefault is what removing a component setting goes back to: EKS has no reset.
func (p *planner) componentDefault(f field) string {
	if p.haveVersions() {
		if value := componentDefaults(p.Facts.Versions[p.want[pVersion]], p.wantedTier())[f.path]; value != "" {
			return value
		}
		if value := componentDefaults(p.Facts.Versions[p.live[pVersion]], p.wantedTier())[f.path]; value != "" {
			return value
		}
	}
	if _, tried := p.Facts.Tried[Versions]; f.def == "" && !tried {
		return "${EKS's default}"
	}
	if f.def == "" && p.live[f.path] != "" {
		p.refuse(Illegal, f.path, "EKS has no reset and its default could not be read: declare the value that you want")
	}
	return f.def
}

func (p *planner) wantedTier() string {
	if p.edited(pTier) {
		return Assume(p.New, "").Values[pTier]
	}
	return p.live[pTier]
}

// componentDefaults reads the control-plane defaults of one version and tier.
func componentDefaults(info types.ClusterVersionInformation, tier string) Values {
	defaults := readSDK(clusterSchema, hoistDefaults(toJSON(info.ControlPlaneComponentConfig)))
	for _, t := range info.ControlPlaneScalingTiers {
		if aws.ToString(t.TierName) == tier {
			maps.Copy(defaults, readSDK(clusterSchema, hoistDefaults(toJSON(t.ControlPlaneComponentConfigOverrides))))
		}
	}
	return defaults
}

// hoistDefaults turns {DefaultValue, Constraints} into the default, at any depth.
func hoistDefaults(raw any) any {
	m, _ := raw.(object)
	if value, ok := m["DefaultValue"]; ok {
		return value
	}
	for key, value := range m {
		m[key] = hoistDefaults(value)
	}
	return raw
}

func checkComponents(p *planner) {
	for _, f := range Components.rule().fields {
		if p.want[f.path] != f.def && (f.def != "" || p.New.Values[f.path] != "") {
			p.needVersion(componentsSince, f.path, "control-plane settings need")
		}
	}
	low, _ := strconv.Atoi(p.want[pMinPort])
	if high, err := strconv.Atoi(p.want[pMaxPort]); err == nil && low > high {
		p.refuse(Invalid, pMinPort, "%d is above maxPort, %d", low, high)
	}
	checkSyncPeriod(p)
}

func checkSyncPeriod(p *planner) {
	if p.want[pSyncPeriod] != "15s" && !p.unknown(pSyncPeriod) && p.want[pTier] == "standard" {
		p.refuse(Illegal, pSyncPeriod, "only 15s works on the standard tier: change this or controlPlaneScalingConfig.tier")
	}
}

// A short sync period needs a provisioned tier, so it is reset before the tier goes.
func tierAfter(p *planner) []Type {
	if _, aimed := p.plan.Goal.Set[pSyncPeriod]; aimed && p.want[pTier] == "standard" && leaf.Minor(p.live[pVersion]) >= componentsSince {
		return []Type{Components}
	}
	return nil
}

// lacksComponents reports whether a version is known to have no control-plane settings to read or send.
func lacksComponents(v Values) bool {
	return leaf.Minor(v[pVersion]) >= 0 && leaf.Minor(v[pVersion]) < componentsSince
}

func componentSteps(r *rule, g Goal, live *Live, want Values) []Step {
	if lacksComponents(live.Values) && lacksComponents(want) {
		return nil
	}
	return oneStep(r, g, live, want)
}
