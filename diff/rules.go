package diff

import (
	"math"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/diff/leaf"
)

// Type is a kind of step. Those that EKS runs as an update have EKS's name for it.
// A running waiter's state holds these names and the paths below.
type Type string

// The types of step.
const (
	Untag          Type = "UntagResource"
	Tag            Type = "TagResource"
	AddIngress     Type = "AuthorizeSecurityGroupIngress"
	RevokeIngress  Type = "RevokeSecurityGroupIngress"
	CreateCluster  Type = "CreateCluster"
	DeleteCluster  Type = "DeleteCluster"
	CreateProfile  Type = "CreateFargateProfile"
	DeleteProfile  Type = "DeleteFargateProfile"
	Logging             = Type(types.UpdateTypeLoggingUpdate)
	UpgradePolicy       = Type(types.UpdateTypeUpgradePolicyUpdate)
	ZonalShift          = Type(types.UpdateTypeZonalShiftConfigUpdate)
	Protection          = Type(types.UpdateTypeDeletionProtectionUpdate)
	Network             = Type(types.UpdateTypeVpcConfigUpdate)
	Endpoint            = Type(types.UpdateTypeEndpointAccessUpdate)
	Tier                = Type(types.UpdateTypeControlPlaneScalingConfigUpdate)
	Components          = Type(types.UpdateTypeControlPlaneComponentConfigUpdate)
	RemoteNetworks      = Type(types.UpdateTypeRemoteNetworkConfigUpdate)
	AutoMode            = Type(types.UpdateTypeAutoModeUpdate)
	Authentication      = Type(types.UpdateTypeAccessConfigUpdate)
	Egress              = Type(types.UpdateTypeControlPlaneEgressUpdate)
	Upgrade             = Type(types.UpdateTypeVersionUpdate)
	Downgrade           = Type(types.UpdateTypeVersionRollback)
	Encryption          = Type(types.UpdateTypeAssociateEncryptionConfig)
)

const (
	pAssumeRole = "AssumeRoleArn"
	pTimeout    = "ServiceTimeout"
	pIngress    = "PrivateAccessCidrs"
	pConfirm    = "Confirm"
	pReconcile  = "Reconcile"

	pToken        = "Config.clientRequestToken"
	pTags         = "Config.tags"
	tagPrefix     = pTags + "."
	pLogging      = "Config.logging"
	pName         = "Config.name"
	pRole         = "Config.roleArn"
	pVersion      = "Config.version"
	pSubnets      = "Config.resourcesVpcConfig.subnetIds"
	pGroups       = "Config.resourcesVpcConfig.securityGroupIds"
	pPublic       = "Config.resourcesVpcConfig.endpointPublicAccess"
	pPrivate      = "Config.resourcesVpcConfig.endpointPrivateAccess"
	pCidrs        = "Config.resourcesVpcConfig.publicAccessCidrs"
	pEgress       = "Config.resourcesVpcConfig.controlPlaneEgressMode"
	pAuth         = "Config.accessConfig.authenticationMode"
	pCreatorAdmin = "Config.accessConfig.bootstrapClusterCreatorAdminPermissions"
	pAddons       = "Config.bootstrapSelfManagedAddons"
	pFamily       = "Config.kubernetesNetworkConfig.ipFamily"
	pServiceCidr  = "Config.kubernetesNetworkConfig.serviceIpv4Cidr"
	pBalancing    = "Config.kubernetesNetworkConfig.elasticLoadBalancing.enabled"
	pCompute      = "Config.computeConfig.enabled"
	pPools        = "Config.computeConfig.nodePools"
	pNodeRole     = "Config.computeConfig.nodeRoleArn"
	pStorage      = "Config.storageConfig.blockStorage.enabled"
	pKey          = "Config.encryptionConfig"
	pPolicy       = "Config.upgradePolicy.supportType"
	pProtection   = "Config.deletionProtection"
	pTier         = "Config.controlPlaneScalingConfig.tier"
	pRemoteNodes  = "Config.remoteNetworkConfig.remoteNodeNetworks"
	pRemotePods   = "Config.remoteNetworkConfig.remotePodNetworks"
	pMinPort      = "Config.kubeApiServerConfig.serviceNodePortRange.minPort"
	pMaxPort      = "Config.kubeApiServerConfig.serviceNodePortRange.maxPort"
	pScoring      = "Config.kubeSchedulerConfig.nodeResourcesFit.scoringStrategy"
	pSyncPeriod   = "Config.kubeControllerManagerConfig.horizontalPodAutoscalerControllerConfig.horizontalPodAutoscalerSyncPeriod"
	pPodGC        = "Config.kubeControllerManagerConfig.podGcControllerConfig.terminatedPodGcThreshold"
)

// The minor versions that brought Auto Mode and the control-plane settings.
const (
	autoModeSince   = 29
	componentsSince = 31
)

// A rule is one type of step: the leaves that it carries and how they may change.
type rule struct {
	typ     Type
	call    string // the AWS operation; UpdateClusterConfig if empty
	fields  []field
	typical time.Duration // zero for a call that is done when it returns
	oneWay  bool

	// check refuses what EKS would. It runs when the rule has work to do, and on creation.
	check func(*planner)
	// after names the steps that EKS wants first in this plan.
	after func(*planner) []Type
	// harm says what damage undoing this step would do, if any.
	harm func(live, want Values) string
	// steps replaces the usual single step.
	steps func(r *rule, g Goal, live *Live, want Values) []Step
}

// createOnly leaves can change only by replacing the cluster.
var createOnly = []field{
	{path: pName, kind: leaf.Name(100)},
	{path: pRole, kind: leaf.Text},
	{path: pFamily, kind: leaf.OneOf(types.IpFamily("").Values()...), def: "ipv4"},
	{path: pServiceCidr, kind: leaf.ServiceCIDR},
	{path: pCreatorAdmin, kind: leaf.Boolean, def: "true"},
	{path: pAddons, kind: leaf.Boolean, def: "true"},
	{path: "Config.outpostConfig.outpostArns", kind: leaf.Set(leaf.Text)},
	{path: "Config.outpostConfig.controlPlaneInstanceType", kind: leaf.Text},
	{path: "Config.outpostConfig.controlPlanePlacement.groupName", kind: leaf.Text},
	{path: "Config.outpostConfig.controlPlanePlacement.spreadLevel", kind: leaf.OneOf(types.SpreadLevel("").Values()...)},
	{path: "Config.outpostConfig.etcdInstanceType", kind: leaf.Text},
	{path: "Config.outpostConfig.etcdPlacement.spreadLevel", kind: leaf.OneOf(types.SpreadLevel("").Values()...)},
}

var (
	logTypes  = []string{"api", "audit", "authenticator", "controllerManager", "scheduler"}
	authModes = []string{"CONFIG_MAP", "API_AND_CONFIG_MAP", "API"} // in the only order that EKS allows
)

// table is in running order: what can be undone, then what cannot.
func table() []*rule {
	flag := func(path string) field { return field{path: path, kind: leaf.Boolean, def: "false"} }
	// A switch that is unknown offline may be on.
	isOn := func(path string) func(Values) bool { return func(v Values) bool { return v[path] != "false" } }
	var logFields []field
	for _, logType := range logTypes {
		logFields = append(logFields, flag(child(pLogging, logType)))
	}
	return []*rule{
		// The limit of 50 tags is on the result of each call, so removal goes first.
		{typ: Untag, call: string(Untag), steps: untagSteps},
		{typ: Tag, call: string(Tag), steps: tagSteps, check: checkTagCount},
		{typ: AddIngress, call: string(AddIngress), steps: addIngressSteps, check: checkIngress},
		{typ: Protection, typical: 20 * time.Second, harm: dropsProtection, fields: []field{flag(pProtection)}},
		{typ: Logging, typical: 30 * time.Second, fields: logFields},
		{typ: UpgradePolicy, typical: 20 * time.Second, check: checkPolicy, after: policyAfter, fields: []field{
			{path: pPolicy, kind: leaf.OneOf(types.SupportType("").Values()...), def: "EXTENDED"},
		}},
		{typ: ZonalShift, typical: 20 * time.Second, fields: []field{flag("Config.zonalShiftConfig.enabled")}},
		{typ: Network, typical: 8 * time.Minute, check: checkNetwork, fields: []field{
			{path: pSubnets, kind: leaf.Set(leaf.Text)},
			{path: pGroups, kind: leaf.Set(leaf.Text)},
		}},
		{typ: Endpoint, typical: 6 * time.Minute, check: checkEndpoint, harm: widensAccess, fields: []field{
			{path: pPublic, kind: leaf.Boolean, def: "true"},
			flag(pPrivate),
			{path: pCidrs, kind: leaf.Set(leaf.PublicCIDR), def: "0.0.0.0/0", when: isOn(pPublic)},
		}},
		{typ: RevokeIngress, call: string(RevokeIngress), steps: revokeIngressSteps},
		{typ: Tier, typical: 8 * time.Minute, check: checkSyncPeriod, after: tierAfter, fields: []field{
			{path: pTier, kind: leaf.OneOf(types.ProvisionedControlPlaneTier("").Values()...), def: "standard"},
		}},
		{typ: Components, typical: 5 * time.Minute, check: checkComponents, after: afterVersion(componentsSince), steps: componentSteps, fields: []field{
			{path: "Config.kubeApiServerConfig.eventTtl", kind: leaf.Duration(10*time.Minute, time.Hour), def: "60m", sparse: true},
			{path: pMinPort, kind: leaf.Between(10260, 32767), def: "30000", sparse: true},
			{path: pMaxPort, kind: leaf.Between(10260, 32767), def: "32767", sparse: true},
			{path: pScoring + ".type", kind: leaf.OneOf(types.ScoringStrategyType("").Values()...), def: "LeastAllocated", sparse: true},
			{path: pScoring + ".resources", kind: leaf.Weights, def: "cpu=1, memory=1", sparse: true},
			{path: pSyncPeriod, kind: leaf.Duration(10*time.Second, 15*time.Second), def: "15s", sparse: true},
			{path: pPodGC, kind: leaf.Between(1, math.MaxInt32), sparse: true},
		}},
		{typ: RemoteNetworks, typical: 5 * time.Minute, check: checkRemote, after: afterAccessEntries, steps: remoteSteps, fields: []field{
			{path: pRemoteNodes, kind: leaf.Networks},
			{path: pRemotePods, kind: leaf.Networks},
		}},
		{typ: AutoMode, typical: 5 * time.Minute, check: checkAutoMode, after: autoModeAfter, harm: endsAutoMode, fields: []field{
			flag(pCompute), flag(pStorage), flag(pBalancing),
			{path: pPools, kind: leaf.Set(leaf.Text), when: isOn(pCompute)},
			{path: pNodeRole, kind: leaf.Text, when: func(v Values) bool { return isOn(pCompute)(v) && v[pPools] != "" }},
			{path: "Config.kubernetesNetworkConfig.elasticLoadBalancing.gatewayApi.crds.managed", kind: leaf.Boolean, def: "false", when: isOn(pCompute), sparse: true},
		}},
		{typ: Authentication, oneWay: true, typical: time.Minute, check: checkAuth, steps: authSteps, fields: []field{
			{path: pAuth, kind: leaf.OneOf(authModes...), def: "CONFIG_MAP"},
		}},
		{typ: Egress, oneWay: true, typical: 8 * time.Minute, check: checkEgress, fields: []field{
			{path: pEgress, kind: leaf.OneOf(types.ControlPlaneEgressModeType("").Values()...), def: "AWS_MANAGED"},
		}},
		{typ: Upgrade, call: "UpdateClusterVersion", oneWay: true, typical: 15 * time.Minute, check: checkVersion, steps: versionSteps, fields: []field{
			{path: pVersion, kind: leaf.Version},
		}},
		// Last, because it has been seen to take over an hour (terraform-aws-eks#1588).
		{typ: Encryption, call: string(Encryption), oneWay: true, typical: 30 * time.Minute, check: checkEncryption, steps: encryptionSteps, fields: []field{
			{path: pKey, kind: leaf.Encryption},
		}},
	}
}

// lifecycle has the steps that make or remove a whole resource.
var lifecycle = []*rule{
	{typ: CreateCluster, call: string(CreateCluster), typical: 11 * time.Minute},
	{typ: DeleteCluster, call: string(DeleteCluster), typical: 6 * time.Minute, oneWay: true},
	{typ: CreateProfile, call: string(CreateProfile), typical: 2 * time.Minute},
	{typ: DeleteProfile, call: string(DeleteProfile), typical: 2 * time.Minute},
}

// rule returns the type's rule, or an empty one for an update that only others make.
func (t Type) rule() *rule {
	if t == Downgrade {
		t = Upgrade
	}
	for _, table := range [][]*rule{rules, lifecycle} {
		if i := slices.IndexFunc(table, func(r *rule) bool { return r.typ == t }); i >= 0 {
			return table[i]
		}
	}
	return &rule{}
}

// Typical is how long EKS usually takes over a step of this type; zero if unknown or immediate.
func (t Type) Typical() time.Duration { return t.rule().typical }

// OneWay reports whether a step of this type stays when the stack rolls back.
func (t Type) OneWay() bool { return t.rule().oneWay }
