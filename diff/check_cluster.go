package diff

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/diff/leaf"
)

func checkTagCount(p *planner) {
	count := len(tagPaths(p.want))
	limit := 50
	if p.from.hasOwner || p.creating && p.New.schema == clusterSchema {
		limit--
	}
	if count > limit {
		p.refuse(Invalid, pTags, "there would be %d tags, those set outside the template included, and %d fit: remove some", count, limit)
	}
}

func checkAuth(p *planner) {
	from, to := slices.Index(authModes, p.live[pAuth]), slices.Index(authModes, p.want[pAuth])
	switch {
	case p.creating:
		if to == 0 && p.want[pCreatorAdmin] == "false" {
			p.refuse(Illegal, pCreatorAdmin, "must be true with CONFIG_MAP authentication, or nobody could reach the cluster")
		}
	case to < from:
		p.refuse(Illegal, pAuth, "EKS cannot go back from %s to %s: declare %[1]s", p.live[pAuth], p.want[pAuth])
	case to-from > 1 && !p.confirmed(confirmAPIOnly, p.Name):
		p.refuse(NeedsConfirm, pAuth, "going from CONFIG_MAP straight to API ends all access through aws-auth for good; "+
			"the safe way is API_AND_CONFIG_MAP, then access entries, then API")
	}
}

func (p *planner) needAccessEntries(path, what string) {
	if p.want[pAuth] == "CONFIG_MAP" {
		p.refuse(Illegal, path, "%s accessConfig.authenticationMode API_AND_CONFIG_MAP or API", what)
	}
}

func (p *planner) needVersion(atLeast int, path, what string) {
	if n := leaf.Minor(p.want[pVersion]); n >= 0 && n < atLeast {
		p.refuse(Illegal, path, "%s version 1.%d or later, not %s", what, atLeast, p.want[pVersion])
	}
}

func (p *planner) haveVersions() bool {
	return p.have(Versions, pVersion, "which versions EKS offers, and which are in extended support")
}

func checkVersion(p *planner) {
	from, to := leaf.Minor(p.live[pVersion]), leaf.Minor(p.want[pVersion])
	if to < 0 {
		return
	}
	if p.haveVersions() && !offered(p.Facts.Versions[p.want[pVersion]]) {
		all := maps.Clone(p.Facts.Versions)
		maps.DeleteFunc(all, func(_ string, v types.ClusterVersionInformation) bool { return !offered(v) })
		p.refuse(Invalid, pVersion, "EKS does not offer %s: it offers %s", p.want[pVersion], leaf.Join(slices.Collect(maps.Keys(all))))
		return
	}
	switch {
	case p.creating:
	case to < from:
		checkDowngrade(p, from-to)
	case to-from > 1 && p.have(Nodegroups, pVersion, "whether managed node groups are attached") && len(p.Facts.Nodegroups) > 0:
		p.refuse(Illegal, pVersion, "the node groups %s must catch up after each version, so go to 1.%d in this deployment",
			leaf.Join(p.Facts.Nodegroups), from+1)
	}
}

func offered(v types.ClusterVersionInformation) bool {
	return v.ClusterVersion != nil && v.VersionStatus != types.VersionStatusUnsupported
}

func checkDowngrade(p *planner, hops int) {
	live := p.live[pVersion]
	if hops > 1 {
		p.refuse(Illegal, pVersion, "the cluster is at %s and EKS goes back one version at most: declare %[1]s", live)
		return
	}
	if !p.confirmed(confirmDowngrade, live) {
		p.refuse(NeedsConfirm, pVersion, "the cluster is at %s, so %s would downgrade it; to stay, declare %[1]s", live, p.want[pVersion])
	}
	p.plan.Goal.Downgrade = true
	p.note(NotChecked, pVersion, "whether EKS allows the downgrade: it wants an upgrade in the last 7 days and no blocking insights")
	checkPolicy(p)
	checkComponents(p)
	if p.want.on(pCompute) {
		p.needVersion(autoModeSince, pCompute, "Auto Mode needs")
	}
}

func (p *planner) support(version string) types.VersionStatus {
	return p.Facts.Versions[version].VersionStatus
}

func checkPolicy(p *planner) {
	if p.want[pPolicy] == "STANDARD" && p.haveVersions() && p.support(p.want[pVersion]) == types.VersionStatusExtendedSupport {
		p.refuse(Illegal, pPolicy, "%s is in extended support, which needs the EXTENDED policy", p.want[pVersion])
	}
}

func checkEncryption(p *planner) {
	live, want := p.live[pKey], p.want[pKey]
	switch {
	case live == "" || strings.HasSuffix(live, "/"+want):
	case strings.Contains(want, "alias/") && (p.Old.Values[pKey] == "" || p.Old.Values[pKey] == want):
		p.note(NotChecked, pKey, "whether %s names the cluster's key, %s", want, live)
	default:
		p.refuse(Illegal, pKey, "EKS cannot change or remove a key: declare %s", live)
	}
}

func checkAutoMode(p *planner) {
	want := p.want
	if want[pStorage] != want[pCompute] || want[pBalancing] != want[pCompute] {
		p.refuse(Illegal, pCompute, "Auto Mode is three settings: give %s and %s the same value as this one", Short(pStorage), Short(pBalancing))
		return
	}
	if harm := endsAutoMode(p.live, want); harm != "" && !p.confirmed(confirmAutoMode, p.Name) {
		p.refuse(NeedsConfirm, pCompute, "turning Auto Mode off would %s", harm)
	}
	if !want.on(pCompute) {
		return
	}
	p.needVersion(autoModeSince, pCompute, "Auto Mode needs")
	p.needAccessEntries(pCompute, "Auto Mode needs")
	switch live := p.live[pNodeRole]; {
	case want[pPools] != "" && want[pNodeRole] == "":
		p.refuse(Illegal, pNodeRole, "is required with nodePools")
	case want[pPools] == "" && p.New.Values[pNodeRole] != "":
		p.refuse(Illegal, pNodeRole, "needs nodePools: add them, or remove the role")
	case want[pPools] != "" && p.live[pPools] != "" && p.live.on(pCompute) && live != want[pNodeRole]:
		p.refuse(Illegal, pNodeRole, "EKS cannot change the role while node pools use it: declare %s, or remove pools and role in one deployment and add them in the next", live)
	}
	if p.creating && p.New.Values.on(pAddons) {
		p.refuse(Illegal, pAddons, "must be false or absent when a cluster is created with Auto Mode")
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
	if p.changed(p.Old, pTier) {
		return Assume(p.New, "").Values[pTier]
	}
	return p.live[pTier]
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
