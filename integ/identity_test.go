package integ

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/integ/sim"
)

func (e *env) clusterNames() []string { return slices.Sorted(maps.Keys(e.sim.Clusters())) }

var rename = props{"name": "next", "Confirm": "replace:prod", ingress: "10.1.0.0/16"}

func TestGeneratedNameAndAttributes(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := newEnv(t, via, quick)
		create := e.mustDeploy(props{"name": nil}).Requests[0]
		equal(t, "name", e.name(), "Cluster-"+strings.ReplaceAll(create.ID, "-", ""))
		equal(t, "attributes", create.Data, e.attributes())
		if owner := e.cluster().Tags[diff.OwnerTag]; !regexp.MustCompile(`^1/app/[0-9a-f]{24}/` + create.ID + `$`).MatchString(owner) {
			t.Errorf("the owner tag is %q", owner)
		}
	})
}

func TestConfirmedReplacement(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, quick)
		change := props{"name": nil, subnets: "subnet-other-a1,subnet-other-b1", groups: nil, ingress: "10.1.0.0/16", "Confirm": "replace:prod"}
		e.mustDeploy(change)
		equal(t, "steps", strings.Split(e.steps(), ", "), []string{"CreateCluster", "AuthorizeSecurityGroupIngress", "DeleteCluster"})
		equal(t, "clusters", e.clusterNames(), []string{e.name()})
		e.converged(change)
	})
}

func TestReplacementRollsBackEitherWay(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		for _, byUpdate := range []bool{false, true} {
			// The old template happens to confirm the way back.
			e := started(t, via, quick, props{"Confirm": "replace:next"})
			created := e.cluster().Tags[diff.OwnerTag]
			e.sim.UndoReplacementByUpdate = byUpdate
			e.mustRollBack(rename)
			equal(t, "clusters, id and owner", list{e.clusterNames(), e.name(), e.cluster().Tags[diff.OwnerTag]}, list{[]string{"prod"}, "prod", created})
		}
	})
}

func TestALaterRollbackDoesNotReturnToARetainedCluster(t *testing.T) {
	e := started(t, direct, quick, props{"deletionProtection": true})
	e.expect(e.deploy(rename), "UPDATE_COMPLETE", "turn deletionProtection off")
	e.mustRollBack(rename, props{logs: logging("api")})
	equal(t, "clusters and id", list{e.clusterNames(), e.name()}, list{[]string{"next", "prod"}, "next"})
}

func TestFailedReplacementIsRemoved(t *testing.T) {
	for name, arrange := range map[string]func(*env){
		"FAILED":    func(e *env) { e.once("CreateCluster", fails) },
		"too slow":  func(e *env) { e.once("CreateCluster", takes(2*time.Hour)) },
		"cancelled": func(e *env) { e.once("CreateCluster", func(*sim.Work) { e.stack.Cancel() }) },
		"ACTIVE":    func(e *env) { e.inject("ec2:AuthorizeSecurityGroupIngress", sim.Deny, 1) },
	} {
		t.Run(name, func(t *testing.T) {
			bothEntries(t, func(t *testing.T, via entry) {
				e := started(t, via, quick)
				arrange(e)
				o := e.expect(e.deploy(rename), rolledBack)
				e.world.Wait(5 * time.Minute)
				if id := o.Requests[0].ReportedID; id != "prod" && id != "" {
					t.Errorf("the failure reported %q", id)
				}
				equal(t, "clusters", e.clusterNames(), []string{"prod"})
				e.mustDeploy(rename)
			})
		})
	}
}

func TestAReplacementThatCannotBeRemovedIsNamed(t *testing.T) {
	e := started(t, direct, quick)
	e.inject("ec2:AuthorizeSecurityGroupIngress", sim.Deny, 1)
	e.expect(e.deploy(rename, props{"deletionProtection": true}), rolledBack, "cluster next is left running")
	equal(t, "clusters", e.clusterNames(), []string{"next", "prod"})
	e.expect(e.deploy(rename), rolledBack, "a cluster named next exists already")
}

func TestCancelledCreateIsRemoved(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := newEnv(t, via, sim.Options{})
		e.on("CreateCluster", func(*sim.Work) { e.stack.Cancel() })
		e.expect(e.deploy(), "ROLLBACK_COMPLETE")
		e.world.Wait(time.Minute)
		equal(t, "clusters", len(e.sim.Clusters()), 0)
	})
}

// A second waiter for the Create must not take a later rollback for its own.
func TestALateCreateSparesItsCluster(t *testing.T) {
	e := started(t, framework, quick)
	e.world.Wait(time.Minute)
	e.stack.Prepare = func(*request, object) {
		if len(e.sim.Work()) == 2 { // the rollback is about to be sent
			must(e.world.Invoke(e.stack.Via, e.firstEvent))
		}
	}
	e.mustRollBack(props{logs: logging("api")})
	equal(t, "clusters", e.clusterNames(), []string{"prod"})
	equal(t, "steps", e.steps(), "LoggingUpdate, LoggingUpdate")
}

func TestDelete(t *testing.T) {
	deleting := func(id string) func(*env) {
		return func(e *env) {
			e.stack.Prepare = func(r *request, event object) { r.PhysicalID, event["PhysicalResourceId"] = id, id }
		}
	}
	for name, c := range map[string]struct {
		arrange func(*env)
		fails   string
		left    int
		noCalls bool
	}{
		"plain":        {arrange: unchecked},
		"gone already": {arrange: func(e *env) { e.sim.Remove("prod") }},
		"during an update": {arrange: func(e *env) {
			e.on("DeletionProtectionUpdate", takes(9*time.Minute))
			e.edit(func(c *sim.Cluster) { c.DeletionProtection = new(true) })
			e.console(eks.UpdateClusterConfigInput{DeletionProtection: new(false)})
			e.edit(func(c *sim.Cluster) { c.DeletionProtection = new(false) })
		}},
		"another resource's": {arrange: func(e *env) { e.edit(func(c *sim.Cluster) { c.Tags[diff.OwnerTag] = "1/other/00/1" }) }, left: 1},
		"protected":          {arrange: func(e *env) { e.edit(func(c *sim.Cluster) { c.DeletionProtection = new(true) }) }, fails: "turn deletionProtection off", left: 1},
		"denied is not gone": {arrange: func(e *env) { e.inject("eks:DescribeCluster", sim.Deny, -1) }, fails: "was denied", left: 1},
		"another id":         {arrange: deleting("elsewhere"), left: 1},
		"an invented id":     {arrange: deleting("app-Cluster-1A2B3C4D5E6F"), left: 1, noCalls: true},
		"the marker":         {arrange: deleting("AWSCDK::CustomResourceProviderFramework::MISSING_PHYSICAL_ID"), left: 1, noCalls: true},
	} {
		t.Run(name, func(t *testing.T) {
			bothEntries(t, func(t *testing.T, via entry) {
				e := started(t, via, quick)
				c.arrange(e)
				e.mark = len(e.sim.Calls())
				status := "DELETE_COMPLETE"
				if c.fails != "" {
					status = "DELETE_FAILED"
				}
				e.expect(e.stack.Destroy(), status, c.fails)
				equal(t, "clusters left", len(e.sim.Clusters()), c.left)
				equal(t, "only the waiter and the answer", len(e.calls()) == 2, c.noCalls)
			})
		})
	}
}

func TestADeclaredNameThatLooksInventedIsDeleted(t *testing.T) {
	e := started(t, direct, quick, props{"name": "app-Cluster-PRODUCTION01"})
	e.expect(e.stack.Destroy(), "")
	equal(t, "clusters", len(e.sim.Clusters()), 0)
}

func TestUpdateSparesAnotherResourcesCluster(t *testing.T) {
	e := started(t, direct, quick)
	e.edit(func(c *sim.Cluster) { c.Tags[diff.OwnerTag] = "1/other/00/1" })
	e.expect(e.deploy(threeSteps), rolledBack, "belongs to another resource")
	equal(t, "writes", len(e.writes()), 0)
}

// attributes is what EKS itself says of the stack's cluster.
func (e *env) attributes() map[string]string {
	reply, err := e.sim.HTTP().Get(e.sim.URL + "/clusters/" + e.name())
	must(0, err)
	defer reply.Body.Close()
	var out struct {
		Cluster struct {
			Name, Arn, Endpoint  string
			CertificateAuthority struct{ Data string }
			Identity             struct{ Oidc struct{ Issuer string } }
		}
	}
	must(0, json.NewDecoder(reply.Body).Decode(&out))
	c, key := out.Cluster, ""
	if keys := e.cluster().Encryption; len(keys) > 0 {
		key = keys[0].Provider.Key
	}
	return map[string]string{
		"Version": e.cluster().Version, "Name": c.Name, "Arn": c.Arn, "Endpoint": c.Endpoint, "CertificateAuthorityData": c.CertificateAuthority.Data,
		"ClusterSecurityGroupId": e.cluster().VPC.ClusterGroup, "EncryptionConfigKeyArn": key,
		"OpenIdConnectIssuerUrl": c.Identity.Oidc.Issuer, "OpenIdConnectIssuer": strings.TrimPrefix(c.Identity.Oidc.Issuer, "https://"),
	}
}
