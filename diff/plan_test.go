package diff

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"
)

// leaves is properties by path. Nil removes one.
type leaves map[string]any

var (
	plain      = leaves{pName: "prod", pVersion: "1.33", pRole: "arn:role", pSubnets: "a1,b1", pPrivate: "true"}
	entries    = leaves{pAuth: "API_AND_CONFIG_MAP"}
	autoModeOn = leaves{pAuth: "API_AND_CONFIG_MAP", pCompute: "true", pStorage: "true", pBalancing: "true"}
)

const (
	office = "52.94.10.0/24"
	vpn    = "52.95.20.0/24"
)

func (l leaves) and(more leaves) leaves {
	all := leaves{}
	maps.Copy(all, l)
	maps.Copy(all, more)
	return all
}

func (l leaves) read() Props {
	root := object{}
	for path, value := range plain.and(l) {
		if value != nil {
			put(root, strings.Split(path, "."), value)
		}
	}
	return Read(Cluster, root)
}

func logs(enabled string) leaves {
	return leaves{pLogging + ".clusterLogging": object{"enabled": "true", "types": enabled}}
}

func key(id string) leaves { return leaves{pKey: object{"provider": object{"keyArn": id}}} }

// planCase is an input, and the plan that it must give.
type planCase struct {
	old, new leaves // laid over plain
	drift    Values // laid over the cluster that old declares
	edit     func(*Input)

	plan string // the verdict, and the steps or the paths of the problems
	says string // a part of the plan's findings, changes and Confirm line
}

func (c planCase) input() Input {
	in := Input{Name: "prod", Old: c.old.read(), New: c.new.read(), Direction: Forward}
	in.Live = Assume(in.Old, "prod")
	in.Live.VPC, in.Live.Values[pServiceCidr], in.Live.unknown = "vpc-1", "172.20.0.0/16", map[string]bool{}
	maps.Copy(in.Live.Values, c.drift)
	in.Facts = Facts{
		Tried:    map[Lookup]string{Subnets: "", Versions: "", Nodegroups: "", IngressRules: "", NameInUse: ""},
		Subnets:  map[string]Subnet{},
		Versions: map[string]types.ClusterVersionInformation{},
	}
	for _, id := range []string{"a1", "b1", "c1", "a2", "b2"} {
		in.Facts.Subnets[id] = Subnet{VPC: "vpc-" + id[1:], Zone: id[:1]}
	}
	for n := 28; n <= 36; n++ {
		info := types.ClusterVersionInformation{ClusterVersion: new(fmt.Sprint("1.", n)), VersionStatus: types.VersionStatusStandardSupport}
		if n < 33 {
			info.VersionStatus = types.VersionStatusExtendedSupport
		}
		in.Facts.Versions[*info.ClusterVersion] = info
	}
	if c.edit != nil {
		c.edit(&in)
	}
	return in
}

func checkPlans(t *testing.T, cases map[string]planCase) {
	t.Helper()
	for name, c := range cases {
		plan := Decide(c.input())
		var parts []string
		all := fmt.Sprint(plan.Problems, plan.Notes, plan.Confirm)
		for _, step := range plan.Steps {
			parts, all = append(parts, step.ID.String()), fmt.Sprint(all, step.Changes)
		}
		for _, problem := range plan.Problems {
			parts = append(parts, string(problem.Code)+" "+problem.Path[strings.LastIndex(problem.Path, ".")+1:])
		}
		got := strings.TrimSuffix(string(plan.Verdict)+": "+strings.Join(slices.Compact(parts), ", "), ": ")
		if got != c.plan || !strings.Contains(all, c.says) {
			t.Errorf("%s:\n got %s\nwant %s, saying %q\nin %s", name, got, c.plan, c.says, all)
		}
	}
}

func TestHarmfulChangesNeedTheirOwnConfirmation(t *testing.T) {
	const replaced = "replace: CreateCluster, DeleteCluster prod"
	cases := map[string]planCase{}
	for name, c := range map[string]struct {
		old, new             leaves
		path, entry, allowed string
	}{
		"name":      {nil, leaves{pName: "next"}, "name", "replace:prod", replaced},
		"role":      {nil, leaves{pName: nil, pRole: "arn:other"}, "roleArn", "replace:prod", replaced},
		"VPC":       {nil, leaves{pName: nil, pSubnets: "a2,b2"}, "subnetIds", "replace:prod", replaced},
		"flag":      {nil, leaves{pName: nil, pAddons: "false"}, "bootstrapSelfManagedAddons", "replace:prod", replaced},
		"downgrade": {nil, leaves{pVersion: "1.32"}, "version", "downgrade:1.33", "in place: VersionRollback 1.32"},
		"Auto Mode": {autoModeOn, entries, "enabled", "disable-auto-mode:prod", "in place: AutoModeUpdate"},
		"API only": {
			nil, leaves{pAuth: "API"}, "authenticationMode", "api-only-auth:prod",
			"in place: AccessConfigUpdate API_AND_CONFIG_MAP, AccessConfigUpdate API",
		},
	} {
		action, _, _ := strings.Cut(c.entry, ":")
		refused := planCase{old: c.old, new: c.new, plan: "refused: needs-confirm " + c.path, says: `Confirm: ["` + c.entry + `"]`}
		cases[name] = refused
		refused.new = c.new.and(leaves{pConfirm: action + ":1.35"})
		cases[name+", confirmed for another"] = refused
		cases[name+", left over"] = planCase{
			old: c.old.and(leaves{pConfirm: c.entry}), new: c.new.and(leaves{pConfirm: c.entry}),
			plan: "refused: needs-confirm Confirm, needs-confirm " + c.path, says: "left over",
		}
		cases[name+", confirmed"] = planCase{old: c.old, new: c.new.and(leaves{pConfirm: c.entry}), plan: c.allowed}
	}
	cases["no downgrade for a template that is behind"] = planCase{
		old: leaves{pVersion: "1.32"}, drift: Values{pVersion: "1.34"}, plan: "refused: illegal version", says: "declare 1.34",
	}
	cases["a far key has no suggestion"] = planCase{new: leaves{"Config.banana": "x"}, plan: "refused: unknown-key banana", says: "remove it]"}
	cases["under the same name"] = planCase{new: leaves{pRole: "arn:other", pConfirm: "replace:prod"}, plan: "refused: name-taken name"}
	checkPlans(t, cases)
}

func TestStepsRunInTheOrderThatEKSNeeds(t *testing.T) {
	quickSync := leaves{pTier: "tier-xl", pSyncPeriod: "10s"}
	checkPlans(t, map[string]planCase{
		"what can be undone comes first": {
			new:  entries.and(logs("api")).and(leaves{pVersion: "1.35", pCidrs: office}),
			plan: "in place: LoggingUpdate, EndpointAccessUpdate, AccessConfigUpdate API_AND_CONFIG_MAP, VersionUpdate 1.34, VersionUpdate 1.35",
		},
		"rules around the endpoint": {
			old: leaves{pIngress: "10.1.0.0/16"}, new: leaves{pIngress: "10.2.0.0/16", pPublic: "false"},
			plan: "in place: AuthorizeSecurityGroupIngress 10.2.0.0/16, EndpointAccessUpdate, RevokeSecurityGroupIngress 10.1.0.0/16",
		},
		"out of extended support": {
			old: leaves{pVersion: "1.32"}, new: leaves{pPolicy: "STANDARD"}, plan: "in place: VersionUpdate 1.33, UpgradePolicyUpdate",
		},
		"in standard support": {new: leaves{pPolicy: "STANDARD", pVersion: "1.34"}, plan: "in place: UpgradePolicyUpdate, VersionUpdate 1.34"},
		"a tier is taken":     {new: quickSync, plan: "in place: ControlPlaneScalingConfigUpdate, ControlPlaneComponentConfigUpdate"},
		"a tier is dropped":   {old: quickSync, plan: "in place: ControlPlaneComponentConfigUpdate, ControlPlaneScalingConfigUpdate"},
		"components need 1.31": {
			old: leaves{pVersion: "1.30"}, new: leaves{pVersion: "1.31", pMinPort: "20000"},
			plan: "in place: VersionUpdate 1.31, ControlPlaneComponentConfigUpdate",
		},
		"Auto Mode needs access entries and 1.29": {
			old: leaves{pVersion: "1.28"}, new: autoModeOn.and(leaves{pVersion: "1.29"}),
			plan: "in place: AccessConfigUpdate API_AND_CONFIG_MAP, VersionUpdate 1.29, AutoModeUpdate",
		},
		"remote networks need access entries": {
			new:  entries.and(leaves{pRemoteNodes: object{"cidrs": "10.80.0.0/16"}}),
			plan: "in place: AccessConfigUpdate API_AND_CONFIG_MAP, RemoteNetworkConfigUpdate",
		},
	})
}

func TestWhatEKSWouldRefuseIsRefusedWhole(t *testing.T) {
	checkPlans(t, map[string]planCase{
		"a new zone":           {new: leaves{pSubnets: "a1,b1,c1"}, plan: "refused: illegal subnetIds"},
		"no endpoint":          {new: leaves{pPublic: "false", pPrivate: "false"}, plan: "refused: illegal endpointPublicAccess"},
		"a key is removed":     {old: key("k"), plan: "refused: illegal encryptionConfig"},
		"a third of Auto Mode": {old: entries, new: entries.and(leaves{pCompute: "true"}), plan: "refused: illegal enabled"},
		"a downgrade from under Auto Mode": {
			old: autoModeOn.and(leaves{pVersion: "1.29"}), new: autoModeOn.and(leaves{pVersion: "1.28", pConfirm: "downgrade:1.29"}),
			plan: "refused: illegal enabled",
		},
		"all problems together": {
			old: entries, new: logs("api").and(leaves{pVersion: "1.40", "Config.typo": "x"}),
			plan: "refused: unknown-key typo, illegal authenticationMode, invalid version",
		},
	})
}

func TestABlankValueNeverLoosens(t *testing.T) {
	cases := map[string]planCase{}
	for path, tight := range (leaves{pPublic: "false", pPrivate: "true", pProtection: "true", pCidrs: vpn}) {
		name, old := path[strings.LastIndex(path, ".")+1:], leaves{path: tight}
		step := "in place: " + string(clusterSchema.ruleOf[path].typ)
		cases[name+" is blank"] = planCase{old: old, new: leaves{path: " "}, plan: "refused: invalid " + name, says: "is blank"}
		cases[name+" is removed"] = planCase{old: old, new: leaves{path: nil}, plan: step}
		cases[name+" has its default already"] = planCase{old: leaves{path: nil}, new: leaves{path: ""}, plan: "no change"}
	}
	cases["in a replacement"] = planCase{
		old: leaves{pPublic: "false"}, new: leaves{pPublic: "", pName: "next", pConfirm: "replace:prod"}, plan: "refused: invalid endpointPublicAccess",
	}
	checkPlans(t, cases)
}

func TestOnlyChangedLeavesAreTouched(t *testing.T) {
	checkPlans(t, map[string]planCase{
		"drift elsewhere": {new: logs("api"), drift: Values{pCidrs: vpn}, plan: "in place: LoggingUpdate"},
		"already right":   {new: leaves{pCidrs: vpn}, drift: Values{pCidrs: vpn}, plan: "no change"},
		"removal":         {old: leaves{pCidrs: vpn}, plan: "in place: EndpointAccessUpdate", says: vpn + " -> 0.0.0.0/0"},
		"no version":      {new: leaves{pVersion: nil, pName: nil}, plan: "no change"},
		"Reconcile": {
			old: leaves{pCidrs: office}, new: leaves{pCidrs: office, pReconcile: "1"}, drift: Values{pCidrs: vpn, pProtection: "true"},
			plan: "in place: EndpointAccessUpdate",
		},
	})
}

func TestAnUnknownTypeOfStepIsAnError(t *testing.T) {
	live := Assume(leaves{}.read(), "prod")
	if _, err := (Goal{Order: []Type{Logging}}).Steps(live); err != nil {
		t.Error(err)
	}
	if steps, err := (Goal{Order: []Type{"FutureUpdate"}}).Steps(live); err == nil {
		t.Errorf("the goal gives %v and no error", steps)
	}
	if step := NewStep("FutureUpdate", ""); step.Fill(&struct{}{}) == nil || step.ID.Type.Immediate() {
		t.Error("the step can be sent, or counts as immediate")
	}
}

func TestTheWayToAVersionThatIsTooFar(t *testing.T) {
	for lagging, want := range map[string][]string{
		"1.33": nil,
		"1.32": {"version 1.35, and Version 1.35 on every node group", "version 1.36"},
		"1.30": {"version 1.33, and Version 1.33 on every node group", "version 1.36"},
	} {
		in := planCase{new: leaves{pVersion: "1.36"}}.input()
		in.Facts.Nodegroups = []Nodegroup{{Name: "a", Version: "1.33"}, {Name: "b", Version: lagging}}
		if got := Decide(in).Deployments; !slices.Equal(got, want) {
			t.Errorf("from %s: %q, want %q", lagging, got, want)
		}
	}
}

func TestWhatAnUpgradeNeedsBesides(t *testing.T) {
	addon := func(installed, byDefault string) func(*Input) {
		return func(in *Input) {
			in.Facts.Tried[Addons] = ""
			in.Facts.Addons = []Addon{{"dns", installed, []string{"v1.9.0-b.1", "v1.11.0-b.10", "v1.11.0-b.2"}, byDefault, ""}}
		}
	}
	const hop, hops = "in place: VersionUpdate 1.34", "in place: VersionUpdate 1.31, VersionUpdate 1.32, VersionUpdate 1.33, VersionUpdate 1.34"
	upgrade, old := leaves{pVersion: "1.34"}, leaves{pVersion: "1.30"}
	checkPlans(t, map[string]planCase{
		"EKS's default":              {new: upgrade, edit: addon("v1.8.0-b.1", "v1.9.0-b.1"), plan: hop, says: "AddonVersion to v1.9.0-b.1"},
		"unless that is a step back": {new: upgrade, edit: addon("v1.10.0-b.1", "v1.9.0-b.1"), plan: hop, says: "AddonVersion to v1.11.0-b.10"},
		"hours":                      {old: old, new: upgrade, plan: hops, says: "take 60 minutes and CloudFormation waits 60: give the cluster 1 of Custom::EKSExtraHour"},
		"hours, in the CDK":          {old: old, new: upgrade, edit: func(in *Input) { in.FromCDK = true }, plan: hops, says: "hours: 2"},
	})
}
