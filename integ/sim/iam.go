package sim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

type iamState struct {
	keys     map[string]string // access key to role
	policies map[string][]Statement
	trust    map[string][]string
	used     map[Grant]bool
	newRoles map[string]time.Time // when EKS can first assume each
}

// Statement allows actions on resources.
type Statement struct {
	Actions, Resources []string
	Conditions         map[string]map[string][]string // operator, key, values
}

// Grant is one action on one resource pattern.
type Grant struct{ Role, Action, Resource string }

// SetPolicy limits a role to the statements. A role that has no policy may do anything.
func (s *Sim) SetPolicy(role string, statements []Statement) {
	defer s.lock()()
	s.policies[role] = statements
}

// SetTrust lets roles of the account assume a role without a grant of their own.
func (s *Sim) SetTrust(role string, trusted []string) {
	defer s.lock()()
	s.trust[role] = trusted
}

// DelayRole keeps EKS from assuming a role for a while, as after its creation (aws-cdk#16037).
func (s *Sim) DelayRole(role string, d time.Duration) {
	defer s.lock()()
	s.newRoles = map[string]time.Time{role: s.now.Add(d)}
}

// UsedGrants lists the grants that have allowed a call.
func (s *Sim) UsedGrants() []Grant {
	defer s.lock()()
	return slices.Collect(maps.Keys(s.used))
}

// Allows checks a call that one of AWS's services makes as the role.
func (s *Sim) Allows(role, action, resource string) bool {
	defer s.lock()()
	return s.authorize(&request{role: role}, action, resource, nil) == nil
}

func (s *Sim) key(role string) string {
	defer s.lock()()
	return s.issueKey(role)
}

func (s *Sim) issueKey(role string) string {
	key := fmt.Sprintf("DUMMY%d", len(s.keys))
	s.keys[key] = role
	return key
}

func denied(role, action, resource string) *apiError {
	return fail(403, "AccessDeniedException", "User: %s is not authorized to perform: %s on resource: %s", role, action, resource)
}

// like matches IAM's wildcards, * and ?.
func like(pattern, value string) bool {
	for ; pattern != "" && pattern[0] != '*'; pattern, value = pattern[1:], value[1:] {
		if value == "" || pattern[0] != '?' && pattern[0] != value[0] {
			return false
		}
	}
	if pattern == "" || pattern == "*" {
		return pattern == "*" || value == ""
	}
	for i := range len(value) + 1 {
		if like(pattern[1:], value[i:]) {
			return true
		}
	}
	return false
}

func (st Statement) holds(context map[string]string) bool {
	for operator, keys := range st.Conditions {
		for key, values := range keys {
			value := context[key]
			if !slices.ContainsFunc(values, func(want string) bool {
				return value != "" && (operator == "StringEquals" && want == value || operator == "StringLike" && like(want, value))
			}) {
				return false
			}
		}
	}
	return true
}

func (s *Sim) authorize(r *request, action, resource string, context map[string]string) *apiError {
	statements, limited := s.policies[r.role]
	allowed := !limited
	for _, st := range statements {
		for _, a := range st.Actions {
			if !strings.EqualFold(a, action) && (!strings.ContainsAny(a, "*?") || !like(strings.ToLower(a), strings.ToLower(action))) {
				continue
			}
			for _, pattern := range st.Resources {
				if like(pattern, resource) && st.holds(context) {
					s.used[Grant{r.role, a, pattern}], allowed = true, true
				}
			}
		}
	}
	if !allowed {
		return denied(r.role, action, resource)
	}
	return nil
}

func (s *Sim) authorizePass(r *request, role string) *apiError {
	return s.authorize(r, "iam:PassRole", role, map[string]string{"iam:PassedToService": "eks.amazonaws.com"})
}

func (s *Sim) authorizeKey(r *request, entries []Encryption) (err *apiError) {
	for _, e := range entries {
		key := strings.Replace(e.Provider.Key, ":alias/", ":key/behind-", 1)
		err = cmp.Or(err, s.authorize(r, "kms:DescribeKey", key, nil), s.authorize(r, "kms:CreateGrant", key, nil))
	}
	return err
}

// EKS does some of a creation with the caller's permissions. Which ones is unconfirmed,
// so this asks for those that the CDK's creation role is known to work with.
func (s *Sim) authorizeCreation(r *request, c *Cluster) *apiError {
	arn := s.ARN("eks", "cluster/"+c.Name)
	err := cmp.Or(
		s.authorize(r, "eks:CreateCluster", arn, nil),
		s.authorizePass(r, c.RoleArn),
		s.authorize(r, "iam:GetRole", c.RoleArn, nil),
		s.authorize(r, "iam:ListAttachedRolePolicies", c.RoleArn, nil),
		s.authorize(r, "iam:CreateServiceLinkedRole", s.ARN("iam", "role/aws-service-role/eks.amazonaws.com/AWSServiceRoleForAmazonEKS"),
			map[string]string{"iam:AWSServiceName": "eks.amazonaws.com"}),
		s.authorizeKey(r, c.Encryption),
	)
	for _, what := range []string{"Vpcs", "RouteTables", "DhcpOptions", "Instances", "NetworkInterfaces"} {
		err = cmp.Or(err, s.authorize(r, "ec2:Describe"+what, "*", nil))
	}
	if len(c.Tags) > 0 {
		err = cmp.Or(err, s.authorize(r, "eks:TagResource", arn, nil))
	}
	if c.Compute != nil && c.Compute.NodeRole != "" {
		err = cmp.Or(err, s.authorizePass(r, c.Compute.NodeRole))
	}
	return err
}

func (s *Sim) assumeRole(r *request) (any, *apiError) {
	role := r.form.Get("RoleArn")
	if n := len(r.form.Get("RoleSessionName")); n < 2 || n > 64 {
		return nil, fail(400, "ValidationError", "RoleSessionName must have 2 to 64 characters")
	}
	if !slices.Contains(s.trust[role], r.role) {
		if err := s.authorize(r, "sts:AssumeRole", role, nil); err != nil {
			return nil, err
		}
	}
	// The SDKs judge expiry by the wall clock.
	return tag("Credentials", leaf("AccessKeyId", s.issueKey(role)), leaf("SecretAccessKey", "dummy"), leaf("SessionToken", "dummy"),
		leaf("Expiration", time.Now().UTC().Add(time.Hour))), nil
}
