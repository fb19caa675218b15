package diff

import (
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/diff/leaf"
)

// Direction says which way the stack is moving.
type Direction string

// The directions.
const (
	Forward  Direction = "forward"
	Rollback Direction = "rollback"
)

// Input is all that a decision rests on.
type Input struct {
	Name       string // the physical id; empty on Create
	Old, New   Props
	Live       *Live // nil on Create, or when the resource is gone
	Direction  Direction
	Deployment Deployment
	// Account is the stack's, if known. FromCDK marks a resource whose properties the construct writes.
	Account    string
	FromCDK    bool
	ExtraHours int // that the queue has; only the preview can count them
	Facts      Facts
}

// Lookup names a fact that a check needs from AWS.
type Lookup string

// The lookups.
const (
	Subnets         Lookup = "subnets"
	SecurityGroups  Lookup = "security groups"
	VPCRanges       Lookup = "VPC ranges" // of the live cluster
	Versions        Lookup = "versions"
	Nodegroups      Lookup = "node groups"
	Addons          Lookup = "add-ons"
	Insights        Lookup = "insights"
	FargateProfiles Lookup = "Fargate profiles"
	IngressRules    Lookup = "ingress rules" // fills Live.Ingress
	NameInUse       Lookup = "name"
)

// Facts holds the answers to lookups.
type Facts struct {
	// Tried has an entry for each lookup made: empty if it worked, else why it did not.
	Tried map[Lookup]string

	Subnets         map[string]Subnet
	Groups          map[string]string // security group id to VPC id
	VPCRanges       []string
	Versions        map[string]types.ClusterVersionInformation
	Nodegroups      []Nodegroup
	Addons          []Addon
	Insights        []Insight
	FargateProfiles []string
	NameInUse       *Live // what already has the declared name

	// Package guard gives these two.
	Dropped []Dropped // for a Create
	KeyAge  KeyAge    // of the key that an Update adds
}

// Dropped is a cluster whose logical id the new template lacks.
type Dropped struct{ LogicalID, Name string }

// KeyAge tells a KMS key that the deployment's rollback could delete from one that it could not.
type KeyAge int

// The ages.
const (
	KeyOfUnknownAge KeyAge = iota
	OldKey
	NewKey
)

// Subnet is where a subnet lies. An empty field is unknown.
type Subnet struct{ VPC, Zone string }

// SubnetIDs lists the subnets that the Subnets lookup is about.
func (in *Input) SubnetIDs() []string {
	ids := in.New.Subnets()
	if in.Live != nil {
		ids = append(ids, in.Live.Values.list(pSubnets)...)
	}
	return leaf.SortedSet(ids)
}
