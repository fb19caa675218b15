package sim

import (
	"maps"
	"reflect"
	"slices"
	"time"
)

// Options has a switch for each behaviour of AWS that is unconfirmed. The zero value is the likeliest reading.
type Options struct {
	// EKS.
	ReplayTokens        bool          // a repeated client token returns the first result
	AcceptNoOps         bool          // update types with no reported "no change" error accept one
	IgnoreEmptyGroups   bool          // securityGroupIds: [] leaves the groups as they are
	QuickUpdatesHide    bool          // short updates never show UPDATING
	ShowEarly           bool          // DescribeCluster shows a running update's values
	StrictSkew          bool          // an upgrade needs every node group at the cluster's version, as before 2023
	AllowWideSkew       bool          // an upgrade may leave a node group four or more minor versions behind
	NoNodeDowngrade     bool          // a node group cannot go back to an earlier version
	InsightsBlock       bool          // an insight in ERROR blocks an upgrade that is not forced
	HideExtended        bool          // DescribeClusterVersions lists versions in extended support only with includeAll
	NeedsAccessEntry    bool          // whoever turns Auto Mode on needs eks:CreateAccessEntry
	NeedsCDKReads       bool          // a cluster's creator needs all the EC2 reads of the CDK's creation role
	TwoCertificates     bool          // the CA data holds a second certificate
	ResolveAliases      bool          // a KMS alias is reported as its key
	GatewayByDefault    bool          // Auto Mode manages the Gateway API's CRDs unless told not to
	NoDeleteWhileMaking bool          // a CREATING cluster cannot be deleted
	OtherTierName       bool          // a tier update is reported as ScalingTierConfigUpdate, as in the user guide's samples
	StaleReads          time.Duration // how long old values outlive a successful update
	HiddenBusy          time.Duration // EKS's own work after an upgrade; two minutes if zero
	CallsPerSecond      int           // EKS's rate limit; none if zero

	// The requests that CloudFormation sends.
	UndoReplacementByUpdate bool          // a replacement is rolled back with an Update of the new resource, not just a Delete
	RetryFromFailed         bool          // after a failed Update that was left in place, the old properties are that Update's
	DeleteFailedLast        bool          // a retry deletes what failed to be created in its cleanup, not before the new Create
	DeleteWithNewProperties bool          // a replaced resource's Delete carries the properties of its replacement
	ReverseRollback         bool          // a rollback updates dependants first
	UndoUnstarted           bool          // a rollback also updates resources that the failed update never reached
	KeepDependencies        bool          // after a failed Delete, a cleanup leaves what the resource depended on
	SignedEarly             time.Duration // how long before its request a ResponseURL is signed

	// What CloudFormation tells of a stack.
	NoRollbackOpening    bool          // a custom resource's rollback Update has no IN_PROGRESS event
	NoCleanupOpening     bool          // nor has its Delete in a cleanup
	GenericCleanupType   bool          // the events of that Delete have the type AWS::CloudFormation::CustomResource
	SwapSameSecond       bool          // the IN_PROGRESS that comes with an answer is listed after the COMPLETE
	NestedRemovalCleanup bool          // a nested stack that a cleanup removes shows that cleanup's status, not DELETE_IN_PROGRESS
	CutProperties        bool          // an event's properties are cut short, and so are no JSON
	HideProperties       bool          // events have no properties
	CutReasons           bool          // an event's reason is cut short
	RestingListings      bool          // during an operation, ListStackResources tells what was there before it
	EventLag             time.Duration // how long an event takes to be listed

	// These set the scene, and are no switches.
	Region, Partition string        `switch:"no"` // us-east-1 and aws if empty
	Pace              time.Duration `switch:"no"` // if set, how long all work takes
	AnyVersion        bool          `switch:"no"` // offer every version, in standard support
	AnyAccount        bool          `switch:"no"` // take every account in an ARN for the simulated one
}

// Switches names the fields of Options that are switches.
func Switches() (names []string) {
	for field := range reflect.TypeFor[Options]().Fields() {
		if field.Tag == "" {
			names = append(names, field.Name)
		}
	}
	return names
}

// Effects names the switches that have changed an outcome so far.
func (s *Sim) Effects() []string {
	defer s.lock()()
	return slices.Sorted(maps.Keys(s.effects))
}

// Switched returns on, and counts the switch as having taken effect if it is.
// Ask it last, when the switch alone decides.
func (s *Sim) Switched(name string, on bool) bool {
	defer s.lock()()
	return s.switched(name, on)
}

func (s *Sim) switched(name string, on bool) bool {
	if on {
		s.effects[name] = true
	}
	return on
}
