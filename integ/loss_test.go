package integ

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/integ/stack"
)

// These tests are about the ways in which an ordinary deployment could lose a cluster.

func (e *env) clusterResource(changes ...props) object {
	return e.resource("Cluster", with(base, with(changes...)))
}

func (e *env) redeploy(resources object) stack.Outcome { return e.deployResources(resources, false) }

var (
	unnamed = props{"name": nil}
	topic   = object{"Type": "AWS::SNS::Topic"}
)

func lacks(t tester, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

func TestANewLogicalIDIsRefused(t *testing.T) {
	howeverEventsShow(t, func(t *testing.T, via entry, o sim.Options) {
		restore, line := "(1) restore the logical id Cluster", `Confirm: ["replace:`
		if via == framework {
			restore, line = "(1) give the construct its old id", `useCfnEks: confirm: ["replace:`
		}
		e := started(t, via, o, unnamed)
		name := e.name()
		e.expect(e.redeploy(object{"Main": e.clusterResource(unnamed)}), rolledBack, restore, line+name)
		e.inject("cloudformation:GetTemplate", sim.StaleRead, 1)
		e.expect(e.redeploy(object{"Main": e.clusterResource(unnamed)}), rolledBack, restore)
		e.expect(e.redeploy(object{"Platform": nestedStack(object{"Cluster": e.clusterResource(unnamed)})}), rolledBack, restore)
		equal(t, "clusters", e.clusterNames(), []string{name})

		e.expect(e.redeploy(object{"Main": e.clusterResource(props{"Confirm": "replace:" + name})}), "")
		equal(t, "clusters after a confirmed rename", e.clusterNames(), []string{"prod"})

		for _, confirm := range []any{nil, "replace:prod"} {
			o := e.expect(e.redeploy(object{"Other": e.clusterResource(props{"Confirm": confirm})}), rolledBack, strings.Replace(restore, "Cluster", "Main", 1))
			lacks(t, o.Reasons(), "delete that cluster", "If this is meant", "another name")
		}
	})
}

func TestANativeClusterIsNotConverted(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := newEnv(t, via, quick)
		e.expect(e.redeploy(object{"Native": object{"Type": "AWS::EKS::Cluster"}}), "")
		e.expect(e.deploy(), rolledBack, "logical id Native")
	})
}

func TestASecondClusterNeedsNothing(t *testing.T) {
	howeverEventsShow(t, func(t *testing.T, via entry, o sim.Options) {
		e := started(t, via, o)
		both := object{"Cluster": e.clusterResource(), "Second": e.clusterResource(props{"name": "second"})}
		e.expect(e.deployResources(both, true), rolledBack)
		equal(t, "clusters after its rollback", e.clusterNames(), []string{"prod"})
		e.expect(e.redeploy(both), "")
		equal(t, "clusters", e.clusterNames(), []string{"prod", "second"})
		e.expect(e.stack.Destroy(), "")
		equal(t, "clusters after deleting the stack", len(e.clusterNames()), 0)
	})
}

func TestARemovedClusterIsDeletedOnlyIfConfirmed(t *testing.T) {
	type templates struct{ old, new object }
	for name, c := range map[string]func(cluster, second object) templates{
		"removed": func(cluster, _ object) templates {
			return templates{object{"Cluster": cluster}, object{"Topic": topic}}
		},
		"a condition turns false, beside a new cluster": func(cluster, second object) templates {
			return templates{object{"Cluster": cluster}, object{"Cluster": object(with(cluster, props{"Condition": "Never"})), "Second": second}}
		},
		"its nested stack is removed": func(cluster, _ object) templates {
			return templates{object{"Platform": nestedStack(object{"Cluster": cluster})}, object{"Topic": topic}}
		},
		"moved out of its nested stack": func(cluster, second object) templates {
			return templates{object{"Platform": nestedStack(object{"Cluster": cluster})}, object{"Cluster": second}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			howeverEventsShow(t, func(t *testing.T, via entry, o sim.Options) {
				o.NestedRemovalCleanup, o.GenericCleanupType = o.HideProperties, o.HideProperties
				for _, confirm := range []any{nil, "delete:other", "delete:prod"} {
					e := newEnv(t, via, o)
					both := c(e.clusterResource(props{"Confirm": confirm}), e.clusterResource(props{"name": "second"}))
					e.expect(e.redeploy(both.old), "")
					outcome := e.expect(e.redeploy(both.new), "UPDATE_COMPLETE")
					_, runs := e.sim.Clusters()["prod"]
					if equal(t, "it runs", runs, confirm != "delete:prod"); runs {
						contains(t, outcome.Reasons(), "aws eks delete-cluster --name prod --region us-east-1", `["delete:prod"]`)
					}
				}
			})
		})
	}
}

func TestAClusterIsNotRemovedUnderCoverOfAnEarlierAttempt(t *testing.T) {
	withoutRollback(t, nil, func(t *testing.T, e *env) {
		second := e.clusterResource(props{"name": "second"})
		e.expect(e.deployResources(object{"Cluster": e.clusterResource(), "Second": second}, true), leftInPlace)
		e.expect(e.redeploy(object{"Second": second}), "UPDATE_COMPLETE", "was not deleted")
		equal(t, "clusters", e.clusterNames(), []string{"prod", "second"})
	})
}

func TestDeletingAStackNeedsNoConfirmation(t *testing.T) {
	for name, arrange := range map[string]func(*env){
		"nested": func(e *env) { e.nested = true; e.mustDeploy() },
		"nested, and retained by a root that is long gone": func(e *env) {
			e.mustDeploy()
			e.sim.EditStack(e.sim.Stack("app").ID, func(s *sim.Stack) { s.RootID = e.sim.ARN("cloudformation", "stack/gone/1") })
		},
		"after CREATE_FAILED": func(e *env) {
			e.stack.NoRollback = true
			e.expect(e.run(true), "CREATE_FAILED")
		},
		"after a retried CREATE_FAILED": func(e *env) {
			e.stack.NoRollback = true
			e.once("CreateCluster", fails)
			e.expect(e.deploy(unnamed), "CREATE_FAILED")
			e.mustDeploy(unnamed)
		},
		"after DELETE_FAILED": func(e *env) {
			e.mustDeploy()
			e.inject("eks:DeleteCluster", sim.Deny, 1)
			e.expect(e.stack.Destroy(), "DELETE_FAILED")
		},
		"after rolling back a new nested stack": func(e *env) {
			e.expect(e.redeploy(object{"Topic": topic}), "")
			e.nested = true
			e.mustRollBack()
		},
		"after rolling back its creation": func(e *env) { e.expect(e.run(true), "ROLLBACK_COMPLETE") },
	} {
		t.Run(name, func(t *testing.T) {
			howeverEventsShow(t, func(t *testing.T, via entry, o sim.Options) {
				o.NestedRemovalCleanup, o.DeleteFailedLast = o.HideProperties, o.HideProperties
				e := newEnv(t, via, o)
				arrange(e)
				e.expect(e.stack.Destroy(), "")
				equal(t, "clusters", len(e.clusterNames()), 0)
			})
		})
	}
}

func TestARenamedProfileSurvives(t *testing.T) { // cdk-eks-blueprints#1009
	bothEntries(t, func(t *testing.T, via entry) {
		e := newEnv(t, via, quick)
		e.profile(namedProfile)
		e.mustDeploy()
		e.extra = object{"Renamed": e.extra["Profile"]}
		for _, lookup := range []int{0, 1} { // the name is found taken before the call, or by it
			e.inject("eks:DescribeFargateProfile", sim.Deny, lookup)
			e.expect(e.deploy(), rolledBack, "restore the old logical id")
			equal(t, "profiles", e.profileNames(), []string{"apps"})
		}
	})
}

func TestAKeyMustBeOlderThanTheDeployment(t *testing.T) {
	keys := object{
		"Key":   object{"Type": "AWS::KMS::Key", "DeletionPolicy": "Retain"},
		"Alias": object{"Type": "AWS::KMS::Alias", "Properties": object{"AliasName": "alias/eks", "TargetKeyId": object{"Ref": "Key"}}},
	}
	encrypted := func(e *env, key any) object {
		cluster := e.clusterResource(props{"encryptionConfig": list{object{"provider": object{"keyArn": key}}}})
		return with(keys, props{"Cluster": object(with(cluster, props{"DependsOn": "Alias"}))})
	}
	for name, key := range map[string]any{
		"by ARN": object{"Fn::GetAtt": list{"Key", "Arn"}}, "by Sub": object{"Fn::Sub": keyPrefix + "key/${Key}"}, "by alias": keyPrefix + "alias/eks",
	} {
		t.Run(name, func(t *testing.T) {
			bothEntries(t, func(t *testing.T, via entry) {
				e := started(t, via, quick)
				for _, denials := range []int{0, 1} { // KMS tells, or only the events do
					e.inject("kms:DescribeKey", sim.Deny, denials)
					e.expect(e.redeploy(encrypted(e, key)), rolledBack, "deploy the key first")
					equal(t, "writes", len(e.writes()), 0)
				}
				e.expect(e.redeploy(with(keys, props{"Cluster": e.clusterResource()})), "")
				e.expect(e.deployResources(encrypted(e, key), true), rolledBack)
				equal(t, "the state of an old key", e.sim.Key(e.cluster().Encryption[0].Provider.Key).State, "Enabled")

				e = newEnv(t, via, quick)
				e.expect(e.redeploy(encrypted(e, key)), "") // a new cluster may have a new key
			})
		})
	}
}

func TestAKeyThatTheRootMadeIsRefused(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := newEnv(t, via, quick)
		e.nested = true
		e.mustDeploy()
		inner := nestedStack(object{"Cluster": e.clusterResource(props{"encryptionConfig": key("key/Key")})})
		e.expect(e.redeploy(object{"Key": object{"Type": "AWS::KMS::Key"}, "Platform": object(with(inner, props{"DependsOn": "Key"}))}), rolledBack, "deploy the key first")
	})
}

func TestAKeyOfUnknownAgeIsNoted(t *testing.T) {
	e := started(t, direct, quick)
	e.inject("kms:DescribeKey", sim.Deny, 1)
	e.mustDeploy(props{"encryptionConfig": key("key/1")})
	contains(t, e.log.String(), "whether the key is older than this deployment")
}

func TestBehindTheProviderAnUntaggedClusterIsLeftAlone(t *testing.T) {
	e := started(t, direct, quick)
	owner, attributes := e.cluster().Tags[diff.OwnerTag], e.attributes()
	untag := func() { e.edit(func(c *sim.Cluster) { clear(c.Tags) }) }
	untag()
	restored := owner[:strings.LastIndex(owner, "/")]
	e.expect(e.deploy(threeSteps), rolledBack, "aws eks tag-resource --resource-arn "+attributes["Arn"]+" --tags cfn-eks:owner="+restored)
	equal(t, "writes and attributes", list{len(e.writes()), e.stack.Attributes("Cluster")}, list{0, attributes})

	// The role's policy says the same.
	provider := eks.NewFromConfig(e.sim.Config(e.provider.Attributes("Role")["Arn"]))
	_, deleting := provider.DeleteCluster(context.Background(), &eks.DeleteClusterInput{Name: new("prod")})
	_, updating := provider.UpdateClusterVersion(context.Background(), &eks.UpdateClusterVersionInput{Name: new("prod"), Version: new("1.34")})
	contains(t, fmt.Sprint(deleting, updating), "eks:DeleteCluster", "eks:UpdateClusterVersion")

	e.edit(func(c *sim.Cluster) { c.Tags[diff.OwnerTag] = restored })
	e.mustDeploy(threeSteps)
	untag()
	e.expect(e.stack.Destroy(), "")
	equal(t, "clusters", e.clusterNames(), []string{"prod"})
}

func TestBehindTheCDKAnUntaggedClusterIsManaged(t *testing.T) {
	e := started(t, framework, quick)
	e.edit(func(c *sim.Cluster) { clear(c.Tags) })
	e.mustDeploy(threeSteps)
	e.expect(e.stack.Destroy(), "")
	equal(t, "clusters", len(e.clusterNames()), 0)
}

func TestAnEventThatCloudFormationNeverMadeDeletesNothing(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, quick)
		own := e.sim.Stack("app").ID
		for _, c := range []struct {
			stackID string
			tagged  bool
		}{{own, true}, {own, false}, {strings.Replace(own, "/app/", "/made-up/", 1), false}} {
			if !c.tagged {
				e.edit(func(c *sim.Cluster) { clear(c.Tags) })
			}
			id := fmt.Sprint("made-up-", c.tagged, len(c.stackID))
			must(e.world.Invoke(e.stack.Via, must(json.Marshal(object{
				"RequestType": "Delete", "RequestId": id, "ResponseURL": e.sim.ResponseURL(id), "StackId": c.stackID,
				"LogicalResourceId": "Cluster", "PhysicalResourceId": "prod", "ResourceType": "Custom::EKSCluster",
			}))))
			e.world.Wait(time.Hour)
			equal(t, "clusters, and answers that nobody asked for", list{e.clusterNames(), len(e.world.Faults)}, list{[]string{"prod"}, 1})
			e.world.Faults = nil
		}
	})
}

func TestADeniedWriteToAClusterThatIsGone(t *testing.T) { // eks-hybrid#450
	e := started(t, direct, quick)
	e.sim.Intercept = func(c sim.Call) sim.Fault {
		if c.Action == "eks:DeleteCluster" {
			e.sim.Remove("prod")
		}
		return sim.None
	}
	e.mark = len(e.sim.Calls())
	e.expect(e.stack.Destroy(), "")
	equal(t, "the deletion's error", e.writes()[0].Error, "AccessDeniedException")
}

func TestAClusterCannotMoveToAnotherAccount(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, quick)
		e.expect(e.deploy(props{"AssumeRoleArn": "arn:aws:iam::444455556666:role/eks", "Confirm": "replace:prod"}), rolledBack, "cannot move to account 444455556666")
		equal(t, "writes", len(e.writes()), 0)
		e.mustDeploy(props{"AssumeRoleArn": rolePrefix + "another"})
	})
}

func TestAConfirmationCountsOnce(t *testing.T) {
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, quick, props{"Confirm": "replace:prod"})
		e.expect(e.deploy(rename), rolledBack, "replace:prod is left over")
		e.mustDeploy()
		e.mustRollBack(rename)

		e.stack.NoRollback, e.sim.RetryFromFailed = true, true
		e.expect(e.deploy(rename, props{"typo": "x"}), leftInPlace)
		e.mustDeploy(rename)
		equal(t, "clusters", e.clusterNames(), []string{"next"})
	})
}

func TestADeletionThatEKSWillNeverAccept(t *testing.T) { // aws-nuke#970
	bothEntries(t, func(t *testing.T, via entry) {
		e := started(t, via, quick)
		promptly := func(says string) {
			r := e.expect(e.stack.Destroy(), "DELETE_FAILED", says).Requests[0]
			if took := r.Ended.Sub(r.Sent); took > time.Minute {
				t.Errorf("it failed after %s", took)
			}
		}
		e.sim.AddCapability("prod", "argocd")
		promptly("capability argocd")
		e.sim.DeleteCapability("prod", "argocd", 5*time.Minute)
		e.expect(e.stack.Destroy(), "")

		e = started(t, via, quick)
		e.sim.BlockDeletion("prod", "Cluster has widgets attached")
		promptly("Cluster has widgets attached")
	})
}

func TestTheProviderCanCreateAnAutoModeCluster(t *testing.T) {
	e := started(t, direct, sim.Options{Pace: time.Second, NeedsAccessEntry: true}, accessEntries, pools("node", "system"))
	equal(t, "switches that took effect", e.sim.Effects(), []string{"NeedsAccessEntry"})
}
