package stack

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/template"
)

// bind makes the app evaluate against this stack.
func (s *Stack) bind(app *template.App) {
	region := cmp.Or(app.Params["AWS::Region"], s.Sim.Region)
	params := map[string]string{
		"AWS::Region": region, "AWS::Partition": s.Sim.Partition, "AWS::AccountId": sim.Account, "AWS::URLSuffix": "example",
		template.Zones: strings.ReplaceAll("#a,#b,#c,#d,#e,#f", "#", region),
	}
	maps.Copy(params, app.Params)
	app.Params, app.Exports = params, s.exports
	app.Forget()
	app.Resolve = func(declared *template.Resource, attribute string) any {
		r := s.resources[declared.Key()]
		if r == nil {
			return nil
		}
		if value, ok := r.attributes[attribute]; ok {
			return value
		} else if attribute == "" {
			return r.id
		}
		return nil
	}
	for _, t := range app.All() {
		if s.stackIDs[t.Key()] == "" {
			name := s.Name
			if len(s.stackIDs) > 0 {
				name += "-" + strconv.Itoa(len(s.stackIDs))
			}
			s.serial++
			s.stackIDs[t.Key()] = s.Sim.ARN("cloudformation", fmt.Sprintf("stack/%s/%08x-0000-4000-8000-000000000000", name, s.serial))
		}
		id := s.stackIDs[t.Key()]
		t.Params = map[string]string{"AWS::StackId": id, "AWS::StackName": strings.Split(id, "/")[1]}
	}
}

func (s *Stack) evaluate(declared *template.Resource) *resource {
	marked := declared.Properties()
	props, _ := Plain(template.Reveal(marked)).(map[string]any)
	return &resource{
		secret: template.HoldsSecret(marked),
		key:    declared.Key(), path: declared.Path(), logicalID: declared.ID, stackID: s.stackIDs[declared.Stack.Key()], typ: declared.Type, props: props,
		retain: declared.Policy("DeletionPolicy") != "Delete", retainReplaced: declared.Policy("UpdateReplacePolicy") != "Delete",
	}
}

// Plain makes every scalar a string, as in a request. What stays unknown is sent as its symbol.
func Plain(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key := range v {
			v[key] = Plain(v[key])
		}
		return v
	case []any:
		list := make([]any, len(v))
		for i := range v {
			list[i] = Plain(v[i])
		}
		return list
	}
	return template.Text(value)
}

// Strings reads a value that is a list or a single item.
func Strings(value any) (items []string) {
	if list, ok := value.([]any); ok {
		for _, item := range list {
			items = append(items, Strings(item)...)
		}
	} else if value != nil {
		items = []string{template.Text(value)}
	}
	return items
}

func dig(value any, keys ...string) any {
	for _, key := range keys {
		m, _ := value.(map[string]any)
		value = m[key]
	}
	return value
}

func (r *resource) text(keys ...string) string { return template.Text(dig(r.props, keys...)) }

// identify gives a plain resource its id and attributes. Ids show the logical id, for people to read.
func (s *Stack) identify(r, old *resource, declared *template.Resource) {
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
	if declared.Nested != nil {
		r.id = s.stackIDs[declared.Nested.Key()]
	}
}

// install gives a plain resource its effect.
func (s *Stack) install(r *resource) {
	s.resources[r.key] = r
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

func (s *Stack) installPolicies() {
	for _, role := range s.resources {
		if role.typ == "AWS::IAM::Role" {
			var trusted []string
			for _, st := range items(dig(role.props, "AssumeRolePolicyDocument", "Statement")) {
				trusted = append(trusted, Strings(dig(st, "Principal", "AWS"))...)
			}
			s.Sim.SetTrust(role.attributes["Arn"], trusted)
			s.Sim.SetPolicy(role.attributes["Arn"], s.statementsOf(role))
		}
	}
}

// Grants lists what the policies of the stack's roles allow.
func (s *Stack) Grants() (grants []sim.Grant) {
	for _, role := range s.resources {
		if role.typ != "AWS::IAM::Role" {
			continue
		}
		for _, st := range s.statementsOf(role) {
			for _, action := range st.Actions {
				for _, pattern := range st.Resources {
					grants = append(grants, sim.Grant{Role: role.attributes["Arn"], Action: action, Resource: pattern})
				}
			}
		}
	}
	return grants
}

func (s *Stack) statementsOf(role *resource) (statements []sim.Statement) {
	policies := slices.Clone(items(role.props["Policies"]))
	for _, r := range s.resources {
		if r.props["PolicyDocument"] != nil && (r.text("RoleName") == role.id || slices.Contains(Strings(r.props["Roles"]), role.id)) {
			policies = append(policies, r.props)
		}
	}
	for _, policy := range policies {
		for _, st := range items(dig(policy, "PolicyDocument", "Statement")) {
			statement := sim.Statement{Actions: Strings(dig(st, "Action")), Resources: Strings(dig(st, "Resource")), Conditions: map[string]map[string][]string{}}
			conditions, _ := dig(st, "Condition").(map[string]any)
			for operator := range conditions {
				keys, _ := conditions[operator].(map[string]any)
				statement.Conditions[operator] = map[string][]string{}
				for key, values := range keys {
					statement.Conditions[operator][key] = Strings(values)
				}
			}
			if dig(st, "Effect") == "Allow" {
				statements = append(statements, statement)
			}
		}
	}
	return statements
}

func items(value any) []any {
	list, _ := value.([]any)
	return list
}
