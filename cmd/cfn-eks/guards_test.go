package main

import (
	"testing"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/integ/sim"
)

const base = cases + "base.yaml"

func confirming(t *testing.T, path, entry string) string {
	return edited(t, path, "      Config:", "      Confirm: ["+entry+"]\n      Config:")
}

func TestANewLogicalID(t *testing.T) {
	both(t, 2, cases+"native.yaml", cases+"native-converted.yaml", "restore the logical id Native")
	contains(t, run(t, 2, "plan", cases+"native.yaml", cases+"native-converted.yaml"), "Native (cluster prod)", "then delete prod")
	both(t, 3, cases+"native.yaml", confirming(t, cases+"native-converted.yaml", "replace:prod"), "CreateCluster", "Native (cluster prod)")
	both(t, 2, cases+"profile.yaml", cases+"profile-renamed.yaml", "restore the old logical id")

	unnamed := edited(t, base, "name: prod", "")
	renamed := edited(t, unnamed, "  Cluster:", "  Main:")
	both(t, 2, unnamed, renamed, "restore the logical id Cluster")
	confirmed := confirming(t, renamed, "replace:Cluster-0a1b")
	contains(t, run(t, 3, "plan", unnamed, confirmed), "DeleteCluster", "whether the cluster's name is Cluster-0a1b")
	contains(t, run(t, 0, "rehearse", unnamed, confirmed), "CreateCluster", "DeleteCluster")

	const app = apps + "nested"
	both(t, 2, app, editedApp(t, app, "Cluster9EE0221C", "Main0000"), "the options of useCfnEks", `confirm: ["replace:`, "overrideLogicalId")
}

func TestARemovalNeedsConfirming(t *testing.T) {
	without := files(t, "t.yaml", "Resources: {Topic: {Type: AWS::SNS::Topic}}")
	planned, rehearsed := both(t, 3, base, without, "keeps running outside the stack", `Confirm: ["delete:prod"]`)
	lacks(t, planned+rehearsed, "DeleteCluster")
	for _, old := range []string{base, edited(t, base, "name: prod", "")} {
		contains(t, run(t, 3, "plan", confirming(t, old, "delete:prod"), without), "DeleteCluster")
		contains(t, run(t, 0, "rehearse", confirming(t, old, "delete:prod"), without), "DeleteCluster")
	}
}

func TestALeftoverConfirmation(t *testing.T) {
	old := confirming(t, base, "replace:prod")
	both(t, 2, old, edited(t, old, "name: prod", "name: next"), "is left over from an earlier deployment")
}

func TestAKeyComesFirst(t *testing.T) {
	const refusal = "deploy the key first"
	both(t, 2, cases+"base.json", cases+"key-by-sub.json", refusal)
	both(t, 2, base, cases+"key.yaml", refusal)
	keyAlone := edited(t, cases+"key.yaml", "encryptionConfig:", "# ")
	planned, _ := both(t, 0, keyAlone, cases+"key.yaml", "AssociateEncryptionConfig")
	lacks(t, planned, "not checked")
	both(t, 2, keyAlone, edited(t, cases+"key.yaml", "  Key:", "  Next:", "!Ref Key", "!Ref Next"), refusal)
	contains(t, run(t, 0, "plan", base, cases+"key-removed.yaml"), "not checked: encryptionConfig: whether the key is older")

	deployed(t, before, nil)
	withKey := edited(t, before, "name: demo", "name: demo\n        encryptionConfig: [{provider: {keyArn: !GetAtt Key.Arn}}]",
		"  Vpc:\n", "  Key: {Type: AWS::KMS::Key}\n  Vpc:\n")
	contains(t, run(t, 2, "plan", "--stack", "prod", withKey), refusal)
}

func TestARoleOfTheStacksOwnAccount(t *testing.T) {
	as := func(account string) string {
		return edited(t, base, "      Config:", "      AssumeRoleArn: arn:aws:iam::"+account+":role/r\n      Config:", "1.33", "1.34")
	}
	both(t, 0, base, as("444455556666"), "VersionUpdate")
	both(t, 2, as("444455556666"), as("777788889999"), "cannot move to account 777788889999")
}

func TestPlanAgainstAStackWantsTheOwnerTag(t *testing.T) {
	deployed(t, before, nil).Sim.Edit("demo", func(c *sim.Cluster) { delete(c.Tags, diff.OwnerTag) })
	contains(t, run(t, 2, "plan", "--stack", "prod", after), "tag-resource")
}
