package diff

import (
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"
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

// A rule is one type of step: the leaves that it carries and how they may change.
// Each EKS feature has its rules in a file of its own.
type rule struct {
	typ       Type
	call      string // the AWS operation; UpdateClusterConfig if empty
	fields    []field
	typical   time.Duration
	immediate bool // done when its call returns, and absent from EKS's update history
	oneWay    bool

	// target adds to the goal what the fields do not say.
	target func(*planner)
	// inGoal lists the goal's leaves that belong to a rule with no fixed fields.
	inGoal func(Goal) []string
	// check refuses what EKS would. It runs when the rule has work to do, and on creation.
	check func(*planner)
	// checkVersion refuses a downgrade that the rule's settings rule out.
	checkVersion func(*planner)
	// after names the steps that EKS wants first in this plan. Several flip with the direction of the change.
	after func(*planner) []Type
	// behind, for a one-way rule, reports whether the cluster has moved past a value.
	behind func(live, want string) bool
	// harm says what going from live to want would destroy, if anything.
	harm func(live, want Values) string
	// steps replaces the usual single step.
	steps func(r *rule, g Goal, live *Live, want Values) []Step
	// creation corrects what CreateCluster sends.
	creation func(r *rule, want, send Values)
}

// table is in running order: what can be undone, then what cannot.
func table() []*rule {
	return append(tagRules(),
		addIngressRule(),
		protectionRule(),
		loggingRule(),
		policyRule(),
		&rule{typ: ZonalShift, typical: 20 * time.Second, fields: []field{offByDefault("Config.zonalShiftConfig.enabled")}},
		networkRule(),
		endpointRule(),
		revokeIngressRule(),
		tierRule(),
		componentsRule(),
		remoteRule(),
		autoModeRule(),
		authRule(),
		egressRule(),
		versionRule(),
		encryptionRule(), // last, because it has been seen to take over an hour (terraform-aws-eks#1588)
	)
}

// lifecycle has the steps that make or remove a whole resource.
var lifecycle = []*rule{
	{typ: CreateCluster, call: string(CreateCluster), typical: 11 * time.Minute},
	{typ: DeleteCluster, call: string(DeleteCluster), typical: 6 * time.Minute, oneWay: true},
	{typ: CreateProfile, call: string(CreateProfile), typical: 2 * time.Minute},
	{typ: DeleteProfile, call: string(DeleteProfile), typical: 2 * time.Minute},
}

// rule returns the type's rule, or nil for an update that only others make.
func (t Type) rule() *rule {
	if t == Downgrade {
		t = Upgrade
	}
	for _, table := range [][]*rule{rules, lifecycle} {
		if i := slices.IndexFunc(table, func(r *rule) bool { return r.typ == t }); i >= 0 {
			return table[i]
		}
	}
	return nil
}

// Known reports whether this version can run a step of this type.
func (t Type) Known() bool { return t.rule() != nil }

// Typical is how long EKS usually takes over a step of this type; zero if that is not known.
func (t Type) Typical() time.Duration {
	if !t.Known() {
		return 0
	}
	return t.rule().typical
}

// OneWay reports whether a step of this type stays when the stack rolls back.
func (t Type) OneWay() bool { return t.Known() && t.rule().oneWay }

// Immediate reports whether a step of this type is done when its call returns.
func (t Type) Immediate() bool { return t.Known() && t.rule().immediate }

// leavesIn lists the rule's leaves that the goal sets or removes.
func (r *rule) leavesIn(g Goal) (paths []string) {
	if r.inGoal != nil {
		return r.inGoal(g)
	}
	for _, f := range r.fields {
		paths = append(paths, g.among(f.path)...)
	}
	return paths
}
