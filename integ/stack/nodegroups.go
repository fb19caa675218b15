package stack

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/integ/sim"
)

// The create-only properties of the two schemas.
var createOnly = map[string][]string{
	nodegroupType: {
		"ClusterName", "NodegroupName", "AmiType", "CapacityType", "DiskSize", "InstanceTypes", "NodeRole", "RemoteAccess", "Subnets",
	},
	addonType: {"ClusterName", "AddonName"},
}

// movesOnCluster reports whether a change replaces a node group or an add-on.
func movesOnCluster(r, old *resource) bool {
	return slices.ContainsFunc(createOnly[r.typ], func(name string) bool { return !reflect.DeepEqual(r.props[name], old.props[name]) })
}

// known is a property's text, or nothing if only a real deployment could tell.
func (r *resource) known(name string) string {
	if text := r.text(name); !strings.Contains(text, "${") {
		return text
	}
	return ""
}

// attach does what EKS can refuse of a node group or an add-on. Those of a cluster that is not simulated just exist.
func (s *Stack) attach(r, old *resource) error {
	if r.typ != nodegroupType && r.typ != addonType {
		return nil
	}
	cluster, name, version := r.text("ClusterName"), r.attributes["NodegroupName"], r.known("Version")
	if _, simulated := s.Sim.Clusters()[cluster]; !simulated {
		return nil
	}
	switch isNew := old == nil || movesOnCluster(r, old); {
	case r.typ == addonType && isNew && s.Sim.Addons(cluster)[r.text("AddonName")] != "":
		return fmt.Errorf("%s already exists", r.id)
	case r.typ == addonType:
	case isNew:
		if version == "" && s.Inherited {
			version = diff.NewestNodes(s.Sim.Clusters()[cluster].Version, r.amiType())
		}
		return s.Sim.CreateNodegroup(cluster, sim.Nodegroup{
			Name: name, Version: version, AMIType: r.amiType(), Release: r.known("ReleaseVersion"),
			LaunchTemplate: r.text("LaunchTemplate", "Id"),
		})
	case version != "" && version != old.known("Version"):
		return s.roll(cluster, name, version)
	}
	return nil
}

// amiType is CUSTOM if the group's launch template names an image.
func (r *resource) amiType() string {
	for _, logicalID := range r.needs {
		if t := r.in.held[logicalID]; t != nil && t.id == r.text("LaunchTemplate", "Id") && t.text("LaunchTemplateData", "ImageId") != "" {
			return "CUSTOM"
		}
	}
	return r.known("AmiType")
}

// roll waits for the new nodes, for which the resource type has 36 hours (aws-web-stacks#120).
func (s *Stack) roll(cluster, name, version string) error {
	work, err := s.Sim.RollNodegroup(cluster, name, version)
	if err != nil {
		return err
	}
	s.Wait(work.End().Sub(s.Sim.Now()))
	if work.Outcome != sim.Successful {
		return fmt.Errorf("the update of node group %s to %s ended %s", name, version, work.Outcome)
	}
	return nil
}
