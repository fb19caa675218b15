package stack

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/cfn-eks/cfn-eks/template"
)

const (
	keyType, aliasType       = "AWS::KMS::Key", "AWS::KMS::Alias"
	nodegroupType, addonType = "AWS::EKS::Nodegroup", "AWS::EKS::Addon"
)

// applyNative creates a resource of AWS's own, or updates old to it, and reports whether that worked.
func (s *Stack) applyNative(r, old *resource) bool {
	verb := verbFor(old)
	s.event(r, verb+"_IN_PROGRESS", "")
	s.identify(r, old)
	if old == nil || old.id != r.id {
		s.event(r, verb+"_IN_PROGRESS", creationInitiated)
	}
	if err := s.attach(r, old); err != nil {
		if r.id = ""; old != nil {
			r.id, r.attributes = old.id, old.attributes
		}
		s.event(r, verb+"_FAILED", s.report(r, old, err.Error()))
		r.props = cmp.Or(old, r).props // nothing has changed
		return false
	}
	r.in.held[r.logicalID] = r
	s.install(r)
	s.event(r, verb+"_COMPLETE", "")
	return true
}

// identify gives a plain resource its id and attributes. Ids show the logical id, for people to read.
func (s *Stack) identify(r, old *resource) {
	property := func(of *resource) func(string) any { return func(name string) any { return of.props[name] } }
	if old != nil && old.typ == r.typ && template.ReplacingProperty(r.typ, property(old), property(r)) == "" && !movesOnCluster(r, old) {
		r.id, r.attributes = old.id, old.attributes
		return
	}
	name := strings.ReplaceAll(r.path, "/", "-")
	// A key outlives its resource, so one that is made again needs another id.
	if old != nil || r.typ == keyType && s.keys[name] {
		s.serial++
		name += "-" + strconv.Itoa(s.serial)
	}
	r.id, r.attributes = name, map[string]string{}
	switch r.typ {
	case "AWS::EC2::VPC":
		r.id = "vpc-" + name
		r.attributes["VpcId"] = r.id
	case "AWS::EC2::Subnet":
		r.id = "subnet-" + name
		r.attributes["SubnetId"] = r.id
	case "AWS::EC2::SecurityGroup":
		r.id = "sg-" + name
		r.attributes["GroupId"] = r.id
	case "AWS::IAM::Role":
		r.id = cmp.Or(r.text("RoleName"), s.Name+"-"+name)
		r.attributes["Arn"] = s.Sim.ARN("iam", "role"+cmp.Or(r.text("Path"), "/")+r.id)
	case keyType:
		r.attributes["Arn"], r.attributes["KeyId"], s.keys[name] = s.Sim.ARN("kms", "key/"+name), name, true
		s.Sim.AddKey(name, 0)
	case "AWS::EKS::Cluster":
		r.id = cmp.Or(r.text("Name"), name)
	case aliasType:
		r.id = r.text("AliasName")
	case nodegroupType:
		r.attributes["NodegroupName"] = cmp.Or(r.text("NodegroupName"), name)
		r.id = r.text("ClusterName") + "/" + r.attributes["NodegroupName"]
	case addonType:
		r.id = r.text("ClusterName") + "|" + r.text("AddonName")
	case "AWS::Lambda::Function":
		r.id = s.Name + "-" + name
		r.attributes["Arn"] = s.Sim.ARN("lambda", "function:"+r.id)
	case "AWS::StepFunctions::StateMachine":
		r.id = s.Sim.ARN("states", "stateMachine:"+s.Name+"-"+name)
		r.attributes["Arn"] = r.id
	default:
		s.connect(r, name)
	}
}

// install gives a plain resource its effect.
func (s *Stack) install(r *resource) {
	switch r.typ {
	case "AWS::EC2::VPC":
		s.Sim.SetRanges(r.id, r.text("CidrBlock"))
	case "AWS::EC2::Subnet":
		s.Sim.AddSubnet(r.id, r.text("VpcId"), cmp.Or(r.text("AvailabilityZone"), r.text("AvailabilityZoneId"), "zone of "+r.path))
	case "AWS::EC2::SecurityGroup":
		s.Sim.AddGroup(r.id, r.text("VpcId"))
	case "AWS::Lambda::Function":
		seconds, _ := strconv.Atoi(cmp.Or(r.text("Timeout"), "3"))
		spec := Spec{
			Runtime: r.text("Runtime"), Handler: r.text("Handler"), Role: r.text("Role"), CodeKey: r.text("Code", "S3Key"),
			Env: map[string]string{}, Timeout: time.Duration(seconds) * time.Second,
		}
		variables, _ := dig(r.props, "Environment", "Variables").(map[string]any)
		for key, value := range variables {
			spec.Env[key] = template.Text(value)
		}
		s.setFunction(r.attributes["Arn"], spec)
	case aliasType:
		s.Sim.SetAlias(r.id, r.text("TargetKeyId"))
	case addonType:
		s.Sim.SetAddon(r.text("ClusterName"), r.text("AddonName"), r.known("AddonVersion"))
	case "AWS::StepFunctions::StateMachine":
		s.machines[r.id] = r
	case "AWS::IAM::Role", "AWS::IAM::Policy", "AWS::IAM::RolePolicy":
		if s.EnforceIAM {
			s.installPolicies()
		}
	}
}

// uninstall takes the effect of a deleted resource away, where a cluster could tell.
func (s *Stack) uninstall(r *resource) {
	switch r.typ {
	case keyType: // the CloudFormation user guide, AWS::KMS::Key
		s.Sim.ScheduleKeyDeletion(r.id)
	case aliasType:
		s.Sim.SetAlias(r.id, "")
	case nodegroupType:
		s.Sim.DeleteNodegroup(r.text("ClusterName"), r.attributes["NodegroupName"], 0)
	case addonType:
		s.Sim.RemoveAddon(r.text("ClusterName"), r.text("AddonName"))
	}
}
