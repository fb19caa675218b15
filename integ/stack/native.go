package stack

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/cfn-eks/cfn-eks/template"
)

// applyNative creates a resource of AWS's own, or updates old to it, and reports whether that worked.
func (s *Stack) applyNative(r, old *resource) bool {
	verb := verbFor(old)
	s.event(r, verb+"_IN_PROGRESS", "")
	s.identify(r, old)
	if old == nil || old.id != r.id {
		s.event(r, verb+"_IN_PROGRESS", creationInitiated)
	}
	r.in.held[r.logicalID] = r
	s.install(r)
	s.event(r, verb+"_COMPLETE", "")
	return true
}

// identify gives a plain resource its id and attributes. Ids show the logical id, for people to read.
func (s *Stack) identify(r, old *resource) {
	property := func(of *resource) func(string) any { return func(name string) any { return of.props[name] } }
	if old != nil && old.typ == r.typ && template.ReplacingProperty(r.typ, property(old), property(r)) == "" {
		r.id, r.attributes = old.id, old.attributes
		return
	}
	name := strings.ReplaceAll(r.path, "/", "-")
	if old != nil {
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
	case "AWS::KMS::Key":
		r.attributes["Arn"] = s.Sim.ARN("kms", "key/"+name)
	case "AWS::Lambda::Function":
		r.id = s.Name + "-" + name
		r.attributes["Arn"] = s.Sim.ARN("lambda", "function:"+r.id)
	case "AWS::StepFunctions::StateMachine":
		r.id = s.Sim.ARN("states", "stateMachine:"+s.Name+"-"+name)
		r.attributes["Arn"] = r.id
	}
}

// install gives a plain resource its effect.
func (s *Stack) install(r *resource) {
	switch r.typ {
	case "AWS::EC2::Subnet":
		s.Sim.AddSubnet(r.id, r.text("VpcId"), cmp.Or(r.text("AvailabilityZone"), r.text("AvailabilityZoneId"), "zone of "+r.path))
	case "AWS::EC2::SecurityGroup":
		s.Sim.AddGroup(r.id, r.text("VpcId"))
	case "AWS::Lambda::Function":
		seconds, _ := strconv.Atoi(cmp.Or(r.text("Timeout"), "3"))
		spec := Spec{r.text("Runtime"), r.text("Handler"), r.text("Role"), r.text("Code", "S3Key"), map[string]string{}, time.Duration(seconds) * time.Second}
		variables, _ := dig(r.props, "Environment", "Variables").(map[string]any)
		for key, value := range variables {
			spec.Env[key] = template.Text(value)
		}
		s.setFunction(r.attributes["Arn"], spec)
	case "AWS::StepFunctions::StateMachine":
		s.machines[r.id] = r
	case "AWS::IAM::Role", "AWS::IAM::Policy", "AWS::IAM::RolePolicy":
		if s.EnforceIAM {
			s.installPolicies()
		}
	}
}
