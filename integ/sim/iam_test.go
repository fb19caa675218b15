package sim

import (
	"net/url"
	"strings"
	"testing"
)

const (
	isDenied   = "AccessDeniedException"
	newCluster = `{"name": "d", "roleArn": "r", "resourcesVpcConfig": {"subnetIds": ["a", "b"]}`
)

func allow(actions ...string) Statement { return Statement{Actions: actions, Resources: []string{"*"}} }

func (st Statement) when(operator, key string, values ...string) Statement {
	st.Conditions = map[string]map[string][]string{operator: {key: values}}
	return st
}

func (c client) has(text string, parts ...string) {
	c.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			c.t.Errorf("%q is missing from %s", part, text)
		}
	}
}

func TestConditionOperators(t *testing.T) {
	// Each gives the result for no value, for a1, for b, and for both. A dash is not asked.
	for condition, want := range map[string]string{
		"Null true": "ynn-", "Null false": "nyy-",
		"StringEquals a1": "nyn-", "StringEquals a*": "nnn-", "StringEqualsIfExists a1": "yyn-",
		"StringLike a?": "nyn-", "StringNotLike *1": "yny-", "StringNotEquals a1": "yny-",
		"ForAnyValue:StringLike a*": "nyny", "ForAllValues:StringLike a*": "yynn",
		"ForAnyValue:StringNotLike a*": "nnyy", "ForAllValues:StringNotLike a*": "ynyn",
	} {
		operator, value, _ := strings.Cut(condition, " ")
		for i, values := range [][]string{nil, {"a1"}, {"b"}, {"a1", "b"}} {
			if got := allow().when(operator, "KEY", value).holds(facts{"key": values}); want[i] != '-' && got != (want[i] == 'y') {
				t.Errorf("%s on %v is %t", condition, values, got)
			}
		}
	}
}

func TestAnUnknownOperatorIsLoud(t *testing.T) {
	c := withCluster(t)
	defer func() {
		if recover() == nil {
			t.Error("the policy was taken")
		}
	}()
	c.SetPolicy("role", []Statement{allow("*").when("StringEqual", "key", "a")})
}

func TestTagConditions(t *testing.T) {
	c := withCluster(t)
	c.role = "role"
	keepOwner := allow("eks:UntagResource").when("ForAnyValue:StringEquals", "aws:TagKeys", "owner")
	keepOwner.Deny = true
	c.SetPolicy(c.role, []Statement{
		allow("iam:*", "ec2:*"), keepOwner,
		allow("eks:*").when("Null", "aws:ResourceTag/owner", "false"),
		allow("eks:CreateCluster", "eks:TagResource").when("StringLike", "aws:RequestTag/owner", "*"),
	})
	c.expect("DELETE", "/c", "", isDenied)
	c.expect("DELETE", "/gone", "", isDenied)
	c.expect("POST", "", newCluster+`}`, isDenied)
	c.expect("POST", "", newCluster+`, "tags": {"owner": "me", "team": "a"}}`, "CREATING")
	c.Advance(durations["CreateCluster"])

	tags := "/tags/" + url.PathEscape(c.ARN("eks", "cluster/d"))
	c.has(c.call("DELETE", tags+"?tagKeys=team&tagKeys=owner", ""), "explicit deny")
	c.has(c.call("DELETE", tags+"?tagKeys=team", ""), "{}")
	const profile = `{"podExecutionRoleArn": "r", "selectors": [{"namespace": "n"}], "fargateProfileName": `
	c.expect("POST", "/d/fargate-profiles", profile+`"eks-p"}`, "reserved prefix")
	c.expect("POST", "/d/fargate-profiles", profile+`"p"}`, "CREATING")
	c.expect("GET", "/d/fargate-profiles/p", "", isDenied)
	c.has(c.call("POST", "/tags/"+url.PathEscape(c.Profiles("d")["p"].ARN), `{"tags": {"owner": "me"}}`), "{}")
	c.expect("GET", "/d/fargate-profiles/p", "", "CREATING")
}

func TestWhatEKSNeedsFromItsCaller(t *testing.T) {
	c := withCluster(t)
	c.role = "role"
	c.SetPolicy(c.role, []Statement{
		allow("eks:CreateCluster", "eks:UpdateClusterConfig", "iam:*", "ec2:DescribeSubnets", "ec2:DescribeVpcs"),
	})
	const auto = `"computeConfig": {"enabled": true}, "storageConfig": {"blockStorage": {"enabled": true}},
		"kubernetesNetworkConfig": {"elasticLoadBalancing": {"enabled": true}}}`
	const create = newCluster + `, "accessConfig": {"authenticationMode": "API"}, "bootstrapSelfManagedAddons": false, ` + auto
	c.NeedsAccessEntry = true
	c.expect("POST", "", create, "eks:CreateAccessEntry")
	c.expect("POST", "/c/update-config", "{"+auto, "eks:CreateAccessEntry")
	c.NeedsAccessEntry, c.NeedsCDKReads = false, true
	c.expect("POST", "", create, "ec2:DescribeSecurityGroups")
	c.NeedsCDKReads = false
	c.expect("POST", "", create, "CREATING")
	c.tookEffect("NeedsAccessEntry", "NeedsCDKReads")
}

func TestAnotherAccountHasItsOwnClusters(t *testing.T) {
	c := withCluster(t)
	other := c
	other.role = "arn:aws:iam::444455556666:role/r"
	other.expect("GET", "/c", "", "No cluster found")
	other.has(other.call("POST", "/tags/"+url.PathEscape(c.ARN("eks", "cluster/c")), `{"tags": {"a": "b"}}`), "NotFoundException")
	other.expect("POST", "", newCluster+"}", ":444455556666:cluster/d")
	other.expect("GET", "", "", `["d"]`)
	c.expect("GET", "", "", `["c"]`)
	c.AnyAccount = true
	other.expect("GET", "/c", "", "ACTIVE")
}
