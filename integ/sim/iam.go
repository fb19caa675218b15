package sim

import (
	"cmp"
	"encoding/json"
	"fmt"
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

// foreign is the account of an ARN, if that is not the simulated one.
func (s *Sim) foreign(arn string) string {
	if parts := strings.SplitN(arn, ":", 6); len(parts) == 6 && parts[4] != Account && !s.AnyAccount {
		return parts[4]
	}
	return ""
}

// clusterKey keeps the clusters of other accounts apart.
func clusterKey(account, name string) string { return strings.TrimPrefix(account+"/"+name, "/") }

func (s *Sim) eksARN(account, resource string) string {
	return strings.Replace(s.ARN("eks", resource), Account, cmp.Or(account, Account), 1)
}

// authorizeEKS checks a call against the resource and the condition keys of the Service Authorization Reference.
// What is gone has no tags, so a policy that asks for one answers 403 (eks-hybrid#450).
func (s *Sim) authorizeEKS(r *request, action string) *apiError {
	resource := s.resourceOf(r)
	var sent struct{ Tags map[string]string }
	if action == "eks:TagResource" || action == "eks:CreateFargateProfile" {
		_ = json.Unmarshal(r.body, &sent) // the operation refuses what is malformed
	}
	f := tagFacts(s.tagsAt(r, resource), sent.Tags)
	if action == "eks:UntagResource" {
		f["aws:TagKeys"] = r.URL.Query()["tagKeys"]
	}
	return s.authorize(r, action, resource, f)
}

func (s *Sim) resourceOf(r *request) string {
	name := r.PathValue("cluster")
	if c := s.clusters[clusterKey(r.account, name)]; c != nil && c.profiles[r.PathValue("profile")] != nil {
		return c.profiles[r.PathValue("profile")].ARN
	}
	for _, part := range [][2]string{
		{"profile", "fargateprofile/%s/%s/id"}, {"nodegroup", "nodegroup/%s/%s/id"},
		{"addon", "addon/%s/%s/id"}, {"capability", "capability/%s/ack/%s/id"},
	} {
		if value := r.PathValue(part[0]); value != "" {
			return s.eksARN(r.account, fmt.Sprintf(part[1], name, value))
		}
	}
	if name != "" {
		return s.eksARN(r.account, "cluster/"+name)
	}
	return cmp.Or(r.PathValue("arn"), "*")
}

func (s *Sim) authorizePass(r *request, role string) *apiError {
	return s.authorize(r, "iam:PassRole", role, facts{"iam:PassedToService": {"eks.amazonaws.com"}})
}

// EKS does some of a creation with the caller's permissions. This asks for handlers.create.permissions of the
// AWS::EKS::Cluster schema (terraform-provider-awscc at 0236747), less the instance profiles, which seem to be for Outposts.
func (s *Sim) authorizeCreation(r *request, c *Cluster) *apiError {
	arn, tags := s.eksARN(r.account, "cluster/"+c.Name), tagFacts(nil, c.Tags)
	err := cmp.Or(
		s.authorize(r, "eks:CreateCluster", arn, tags),
		s.authorizePass(r, c.RoleArn),
		s.authorize(r, "iam:GetRole", c.RoleArn, nil),
		s.authorize(r, "iam:ListAttachedRolePolicies", c.RoleArn, nil),
		s.authorize(r, "iam:CreateServiceLinkedRole", s.ARN("iam", "role/aws-service-role/eks.amazonaws.com/AWSServiceRoleForAmazonEKS"),
			facts{"iam:AWSServiceName": {"eks.amazonaws.com"}}),
		s.checkKeys(r, c.Encryption),
	)
	described := []string{"Subnets", "Vpcs"}
	if s.switched("NeedsCDKReads", s.NeedsCDKReads) { // the CDK's creation role has these too
		described = append(described, "SecurityGroups", "RouteTables", "DhcpOptions", "Instances", "NetworkInterfaces")
	}
	for _, what := range described {
		err = cmp.Or(err, s.authorize(r, "ec2:Describe"+what, "*", nil))
	}
	if len(c.Tags) > 0 {
		err = cmp.Or(err, s.authorize(r, "eks:TagResource", arn, tags))
	}
	return cmp.Or(err, s.authorizeCompute(r, arn, nil, c.Compute))
}

// The schema's create handler has had eks:CreateAccessEntry since it has known Auto Mode,
// whose nodes join through an access entry of the type EC2.
func (s *Sim) authorizeCompute(r *request, arn string, tags map[string]string, compute *Compute) (err *apiError) {
	if compute != nil && compute.NodeRole != "" {
		err = s.authorizePass(r, compute.NodeRole)
	}
	if compute != nil && compute.on() && s.switched("NeedsAccessEntry", s.NeedsAccessEntry) {
		f := tagFacts(tags, nil)
		f["eks:accessEntryType"] = []string{"EC2"}
		err = cmp.Or(err, s.authorize(r, "eks:CreateAccessEntry", arn, f))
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
