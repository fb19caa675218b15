package preview

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

type edits = []string

func added(resources string) edits { return edits{"  Vpc:\n", resources + "\n  Vpc:\n"} }

func config(line string) edits {
	return edits{"        name: demo\n", "        name: demo\n        " + line + "\n"}
}

func mustCompare(t *testing.T, old, updated edits) (*Report, string) {
	t.Helper()
	report, err := compare(example(t, old...), example(t, updated...))
	if err != nil {
		t.Fatal(err)
	}
	text, _ := json.Marshal(report)
	return report, string(text)
}

func TestWhatAClusterNeeds(t *testing.T) {
	and := slices.Concat[edits]
	uses := func(arn string) edits {
		return config("encryptionConfig: [{resources: [secrets], provider: {keyArn: " + arn + "}}]")
	}
	key := func(rest string) edits { return added("  Key: {Type: AWS::KMS::Key, " + rest + "}") }
	var (
		byAlias    = uses("'arn:aws:kms:us-east-1:111122223333:alias/a/b'")
		alias      = added("  Alias: {Type: AWS::KMS::Alias, Properties: {AliasName: alias/a/b, TargetKeyId: !Ref Key}}")
		byRef      = uses("!GetAtt Key.Arn")
		bySub      = uses("!Sub 'arn:${AWS::Partition}:kms:${AWS::Region}:${AWS::AccountId}:key/${Key}'")
		disabled   = key("Properties: {Enabled: false}")
		roleByName = edits{"!GetAtt ClusterRole.Arn", "arn:aws:iam::111122223333:role/path/eks"}
		role       = func(name string) edits {
			return added("  Role: {Type: AWS::IAM::Role, Properties: {RoleName: " + name + "}}")
		}
		retain = edits{"    Type: Custom::EKSCluster\n", "    Type: Custom::EKSCluster\n    DeletionPolicy: Retain\n"}
		off    = func(id string) edits {
			return edits{"  " + id + ":\n", "  " + id + ":\n    Condition: HasAdmin\n"}
		}
		green = edits{"[!Ref BlueGroup]", "[!Ref GreenGroup]"}
	)
	for name, c := range map[string]struct {
		old, new edits
		verdict  Verdict
		says     string
	}{
		"a key and its alias are removed": {and(byAlias, alias, key("")), byAlias, Destroys, "the cluster's key, Key, will be deleted"},
		"a key is disabled":               {and(byRef, key("")), and(byRef, disabled), Destroys, "key, Key, will be disabled"},
		"a key in a Sub is disabled":      {and(bySub, key("")), and(bySub, disabled), Destroys, "key, Key, will be disabled"},
		"a key may be disabled":           {and(byRef, key("")), and(byRef, key("Properties: {Enabled: !ImportValue x}")), Destroys, "disabled"},
		"a key comes under a condition": {
			and(byRef, key("")), and(byRef, key("Condition: C"), edits{"Conditions:\n", "Conditions:\n  C: !Equals [!Ref 'AWS::Region', a]\n"}),
			Destroys, "if its condition is false",
		},
		"a role is removed":          {and(roleByName, role("eks")), roleByName, Destroys, "role, Role, will be deleted"},
		"a role is renamed":          {and(roleByName, role("eks")), and(roleByName, role("next")), Destroys, "as its RoleName changes"},
		"a role stops trusting EKS":  {nil, edits{"eks.amazonaws.com", "ec2.amazonaws.com"}, Destroys, "role, ClusterRole, will be disabled"},
		"a retained cluster's VPC":   {retain, and(off("Cluster"), off("Vpc")), Destroys, "VPC, Vpc, will be deleted"},
		"a retained cluster's group": {retain, and(off("Cluster"), off("BlueGroup")), Destroys, "security group, BlueGroup, will be deleted"},
		"a removed cluster's role":   {nil, and(off("Cluster"), off("ClusterRole")), Destroys, `"deletedWith":["ClusterRole (AWS::IAM::Role)"]`},

		"a retained key is removed": {
			and(byAlias, key("DeletionPolicy: Retain"), alias, edits{"KMS::Alias,", "KMS::Alias, DeletionPolicy: Retain,"}), byAlias, NoChange, "",
		},
		"another key is removed":           {and(byAlias, key("")), byAlias, NoChange, ""},
		"a key is enabled":                 {and(byRef, disabled), and(byRef, key("")), NoChange, ""},
		"another role is removed":          {and(roleByName, role("other")), roleByName, NoChange, ""},
		"a group is swapped and removed":   {nil, and(green, off("BlueGroup")), Changes, ""},
		"a group gives way to a plain id":  {nil, and(edits{"[!Ref BlueGroup]", "[sg-1]"}, off("BlueGroup")), Changes, "may be its own"},
		"a refused stack deletes nothing":  {and(byAlias, alias, key("")), and(byAlias, config("typo: 1")), Refused, ""},
		"a retained cluster keeps its all": {retain, off("Cluster"), NoChange, "keeps it running"},
	} {
		t.Run(name, func(t *testing.T) {
			if report, text := mustCompare(t, c.old, c.new); report.Verdict != c.verdict || !strings.Contains(text, c.says) {
				t.Error(text)
			}
		})
	}
}

func TestANativeCluster(t *testing.T) {
	native := func(rest, properties string) edits {
		return added("  Native: {Type: AWS::EKS::Cluster, " + rest + " Properties: {RoleArn: r, " + properties + "}}")
	}
	for name, c := range map[string]struct {
		old, new edits
		verdict  Verdict
		says     string
	}{
		"is removed":      {native("", "Name: a"), nil, Destroys, `"kind":"cluster","name":"a","verdict":"delete"`},
		"is renamed":      {native("", "Name: a"), native("", "Name: b"), Destroys, `"path":"Name","before":"a","after":"b"`},
		"gets a key":      {native("", ""), native("", "EncryptionConfig: [{Provider: {KeyArn: k}}]"), Destroys, `"path":"EncryptionConfig"`},
		"may be renamed":  {native("", "Name: a"), native("", "Name: !ImportValue n"), Destroys, "may replace"},
		"changes a range": {native("", ""), native("", "KubernetesNetworkConfig: {ServiceIpv4Cidr: 10.9.0.0/16}"), Destroys, "will replace"},
		"loses its group": {
			native("", "ResourcesVpcConfig: {SecurityGroupIds: [!Ref GreenGroup]}"),
			append(native("", "ResourcesVpcConfig: {SecurityGroupIds: [!Ref GreenGroup]}"), "  GreenGroup:\n", "  GreenGroup:\n    Condition: HasAdmin\n"),
			Destroys, "GreenGroup, will be deleted",
		},
		"is upgraded": {native("", "Version: '1.33'"), native("", "Version: '1.34'"), NoChange, ""},
		"is retained": {native("DeletionPolicy: Retain,", ""), nil, NoChange, "keeps it running"},
		"is added":    {nil, native("", "Name: a"), NoChange, ""},
	} {
		t.Run(name, func(t *testing.T) {
			if report, text := mustCompare(t, c.old, c.new); report.Verdict != c.verdict || !strings.Contains(text, c.says) {
				t.Error(text)
			}
		})
	}
}

func TestWhoseHandlerGetsTheRequest(t *testing.T) {
	behind := func(runtime, entry string, more ...string) edits {
		return slices.Concat(edits{"Custom::EKSCluster", "Custom::AWSCDK-EKS-Cluster"},
			edits{"Fn::ImportValue: !Sub ${ProviderStack}-ServiceToken", "!GetAtt Framework.Arn"}, more, added(`
  Framework: {Type: AWS::Lambda::Function, Properties: {Environment: {Variables: {USER_ON_EVENT_FUNCTION_ARN: !GetAtt OnEvent.Arn}}}}
  OnEvent: {Type: AWS::Lambda::Function, Properties: {Runtime: `+runtime+`, Handler: `+entry+`}}`))
	}
	ours := func(more ...string) edits { return behind("provided.al2023", "onEvent", more...) }
	cdk := func(more ...string) edits { return behind("nodejs22.x", "index.onEvent", more...) }
	rename, unname, upgrade := edits{"name: demo", "name: next"}, edits{"        name: demo\n", ""}, edits{`"1.33"`, `"1.34"`}
	otherRole := edits{"!GetAtt ClusterRole.Arn", "arn:other"}
	for name, c := range map[string]struct {
		old, new edits
		handler  Handler
		verdict  Verdict
		says     string
	}{
		"adopted":                   {cdk(), ours(), OurHandler, NoChange, ""},
		"adopted with a change":     {cdk(), ours(upgrade...), OurHandler, Changes, "alone first"},
		"ours refuses a rename":     {ours(), ours(rename...), OurHandler, Refused, "replace:demo"},
		"ours ignores a lost name":  {ours(), ours(unname...), OurHandler, NoChange, ""},
		"dropped":                   {ours(), cdk(), CDKHandler, NoChange, "drops-protection"},
		"dropped with a rename":     {ours(), cdk(rename...), CDKHandler, Destroys, "the CDK's own handler will replace"},
		"the name is removed":       {cdk(), cdk(unname...), CDKHandler, Destroys, "the CDK's own handler will replace"},
		"another role, and no name": {cdk(unname...), cdk(append(unname, otherRole...)...), CDKHandler, Destroys, `"path":"Config.roleArn"`},
		"another role, same name":   {cdk(), cdk(otherRole...), CDKHandler, Refused, "while it keeps its name"},
		"a default is spelled out":  {cdk(), cdk(config("bootstrapSelfManagedAddons: true")...), CDKHandler, NoChange, ""},
		"one update":                {cdk(), cdk(upgrade...), CDKHandler, Changes, "what cfn-eks would do"},
		"two updates":               {cdk(), cdk(append(upgrade, "[api]", "[audit]")...), CDKHandler, Changes, "makes one update"},
		"the runtime is set back":   {ours(), behind("nodejs22.x", "onEvent", unname...), UnknownHandler, NoChange, "replaces the cluster unasked"},
	} {
		t.Run(name, func(t *testing.T) {
			report, text := mustCompare(t, c.old, c.new)
			if report.Resources[0].Handler != c.handler || report.Verdict != c.verdict || !strings.Contains(text, c.says) {
				t.Error(text)
			}
		})
	}
}
