// Package guard decides whether a deployment may let go of a cluster. Its functions take what the
// stack's events and template show and do no I/O, so the handler and the preview share them.
package guard

import (
	"slices"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/stackview"
	"github.com/cfn-eks/cfn-eks/template"
)

// NativeCluster is CloudFormation's own type for a cluster.
const NativeCluster = "AWS::EKS::Cluster"

// IsCluster reports whether a resource of this type is a cluster, ours or native.
func IsCluster(resourceType string) bool {
	return resourceType == NativeCluster || diff.ResourceOf(resourceType) == diff.Cluster
}

// Clusters picks the clusters that a stack holds. One whose creation failed has never run.
func Clusters(held []stackview.Resource) []stackview.Resource {
	return slices.DeleteFunc(slices.Clone(held), func(r stackview.Resource) bool {
		runs := r.PhysicalID != "" && r.Status != "DELETE_COMPLETE" && r.Status != "CREATE_FAILED"
		return !IsCluster(r.Type) || !runs
	})
}

// Dropped lists the clusters of a stack whose logical id its new template lacks. CloudFormation
// will delete them once the update has succeeded, so a Create beside them is most likely a rename.
func Dropped(held []stackview.Resource, updated *template.Stack) (dropped []diff.Dropped) {
	for _, r := range Clusters(held) {
		if updated.Resource(r.LogicalID) == nil {
			dropped = append(dropped, diff.Dropped{LogicalID: r.LogicalID, Name: r.PhysicalID})
		}
	}
	return dropped
}

// Cleanup is the Delete of a cluster in the cleanup of an update.
type Cleanup struct {
	Name, LogicalID string
	Props           diff.Props // the resource's last
	// Replaced is set if the logical id has completed with another cluster.
	Replaced bool
	// Template is the stack's new one, or nil if the stack goes as a whole.
	Template *template.Stack
	// Created has the logical ids of our clusters that the deployment has made in that stack.
	Created []string
}

// Confirmed reports whether a Confirm entry has named the cluster.
func (c Cleanup) Confirmed() bool {
	if c.Props.Deletes(c.Name) || c.Replaced {
		return true
	}
	// A resource whose Condition has turned false is still in the template, so no Create has answered for it.
	if c.Template == nil || c.Template.Resource(c.LogicalID) != nil {
		return false
	}
	return slices.ContainsFunc(c.Created, func(logicalID string) bool {
		successor := c.Template.Resource(logicalID)
		return successor != nil && diff.Read(diff.Cluster, map[string]any{"Confirm": successor.Property("Confirm")}).MayReplace(c.Name)
	})
}
