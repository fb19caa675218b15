package stack

import (
	"slices"

	"github.com/cfn-eks/cfn-eks/integ/sim"
)

func (s *Stack) installPolicies() {
	for role := range s.all {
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
	for role := range s.all {
		if role.typ != "AWS::IAM::Role" {
			continue
		}
		for _, st := range slices.DeleteFunc(s.statementsOf(role), func(st sim.Statement) bool { return st.Deny }) {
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
	for r := range s.all {
		if r.props["PolicyDocument"] != nil && (r.text("RoleName") == role.id || slices.Contains(Strings(r.props["Roles"]), role.id)) {
			policies = append(policies, r.props)
		}
	}
	for _, policy := range policies {
		for _, st := range items(dig(policy, "PolicyDocument", "Statement")) {
			statement := sim.Statement{
				Deny: dig(st, "Effect") != "Allow", Actions: Strings(dig(st, "Action")), Resources: Strings(dig(st, "Resource")),
				Conditions: map[string]map[string][]string{},
			}
			conditions, _ := dig(st, "Condition").(map[string]any)
			for operator := range conditions {
				keys, _ := conditions[operator].(map[string]any)
				statement.Conditions[operator] = map[string][]string{}
				for key, values := range keys {
					statement.Conditions[operator][key] = Strings(values)
				}
			}
			statements = append(statements, statement)
		}
	}
	return statements
}

func items(value any) []any {
	list, _ := value.([]any)
	return list
}
