package preview

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/template"
)

func example(t testing.TB, pairs ...string) string {
	t.Helper()
	data, err := os.ReadFile("../cmd/cfn-eks/testdata/before.yaml")
	text := string(data)
	for i := 0; i < len(pairs); i += 2 {
		if err != nil || !strings.Contains(text, pairs[i]) {
			t.Fatalf("the example lacks %q: %v", pairs[i], err)
		}
		text = strings.ReplaceAll(text, pairs[i], pairs[i+1])
	}
	return text
}

func compare(old, updated string) (*Report, error) {
	a, err := template.Parse("old", []byte(old))
	if err != nil {
		return nil, err
	}
	b, err := template.Parse("new", []byte(updated))
	if err != nil {
		return nil, err
	}
	return Offline(a, b)
}

func TestWhatTheHandlerNeverSees(t *testing.T) {
	const typ, token = "    Type: Custom::EKSCluster\n", "\n        Fn::ImportValue: !Sub ${ProviderStack}-ServiceToken"
	var (
		renamedID = edits{"  Cluster:\n", "  Main:\n", "!Ref Cluster\n", "!Ref Main\n", "!GetAtt Cluster.", "!GetAtt Main."}
		unnamed   = edits{"        name: demo\n", ""}
		confirmed = edits{"name: demo", "name: next", "      Config:", "      Confirm: [replace:demo]\n      Config:"}
		condition = func(c string) edits {
			return edits{typ, typ + "    Condition: C\n", "Conditions:\n", "Conditions:\n  C: " + c + "\n"}
		}
	)
	for name, c := range map[string]struct {
		old, new          edits
		verdicts          string
		refused, destroys bool
		says              string
	}{
		"nothing": {verdicts: "no change"},
		"a new logical id": {old: unnamed, new: append(renamedID, unnamed...), verdicts: "refused, delete", refused: true,
			says: "restore the logical id Cluster"},
		"a new logical id, same name":   {new: renamedID, verdicts: "refused, delete", refused: true, says: "restore the logical id Cluster"},
		"a new logical id, confirmed":   {new: append(renamedID, confirmed...), verdicts: "create, delete", destroys: true, says: "DeleteCluster"},
		"a condition turns false":       {new: condition("!Equals [a, b]"), verdicts: "delete", destroys: true},
		"a condition that is not known": {new: condition("!Equals [!Ref 'AWS::Region', b]"), verdicts: "unknown", destroys: true, says: "leaves the stack"},
		"the type":                      {new: edits{"Custom::EKSCluster", "AWS::EKS::Cluster"}, verdicts: "refused", refused: true, says: "cannot change a resource's type"},
		"the token":                     {old: edits{token, " arn:a"}, new: edits{token, " arn:b"}, verdicts: "refused", refused: true, says: "from arn:a to arn:b"},
		"the token's export":            {new: edits{"Default: cfn-eks", "Default: other"}, verdicts: "no change", says: "CloudFormation refuses any other"},
		"the role is replaced": {new: edits{"      ManagedPolicyArns:", "      Path: /eks/\n      ManagedPolicyArns:"}, verdicts: "refused", refused: true,
			says: "ClusterRole, which is itself replaced as its Path changes"},
		"the role's policies change": {new: edits{"AmazonEKSClusterPolicy", "Other"}, verdicts: "no change"},
		"the VPC is replaced":        {new: edits{"10.0.0.0/16", "10.0.0.0/17"}, verdicts: "refused", refused: true, says: "Vpc, which is itself replaced as its CidrBlock changes"},
		"a subnet is replaced":       {new: edits{"10.0.16.0/20", "10.0.32.0/20"}, verdicts: "in place", says: "SubnetB, which is itself replaced"},
		"a subnet changes its zone":  {new: edits{"!Select [1,", "!Select [2,"}, verdicts: "refused", refused: true, says: "exactly the zones"},
		"a confirmed rename":         {new: confirmed, verdicts: "replace", destroys: true, says: `"after":"next","file":"new","line":25`},
		"a retained replacement":     {new: append(edits{typ, typ + "    UpdateReplacePolicy: Retain\n"}, confirmed...), verdicts: "replace", destroys: true, says: "leaves the old cluster running"},
		"a cycle":                    {new: edits{"  BlueGroup:\n", "  BlueGroup:\n    DependsOn: Cluster\n"}, refused: true, says: `Cluster -\u003e BlueGroup -\u003e Cluster`},
		"too long":                   {new: edits{`"1.33"`, `"1.36"`, "      Config:", "      ServiceTimeout: 1800\n      Config:"}, verdicts: "in place", says: "typically take 45 minutes and CloudFormation waits 30"},
		"subnets from elsewhere":     {new: edits{"[!Ref SubnetA, !Ref SubnetB]", "[subnet-1, subnet-2]"}, verdicts: "in place", says: "whether the subnets lie in one VPC"},
		"an imported role":           {new: edits{"!GetAtt ClusterRole.Arn", "!ImportValue role"}, verdicts: "unknown", says: "would need a new cluster"},
		"a known part differs": {old: edits{"name: demo", "name: !Sub ${AWS::StackName}-a"}, new: edits{"name: demo", "name: !Sub ${AWS::StackName}-b"},
			verdicts: "refused", refused: true, says: "replace:${AWS::StackName}-a"},
		"a key that a rollback would delete": {verdicts: "refused", refused: true, says: "deploy the key first",
			new: edits{"name: demo", "name: demo\n        encryptionConfig: [{provider: {keyArn: !GetAtt Key.Arn}}]", "  Vpc:\n", "  Key: {Type: AWS::KMS::Key}\n  Vpc:\n"}},
		"CIDRs behind a switch that is not known": {old: edits{"endpointPrivateAccess: true", "endpointPublicAccess: !ImportValue public"},
			new: edits{"endpointPrivateAccess: true", "endpointPublicAccess: !ImportValue public", "52.94.10.0", "52.95.20.0"}, verdicts: "in place", says: "EndpointAccessUpdate"},
		"a loop may declare it": {new: edits{"  Cluster:\n", "  Fn::ForEach::All:\n"}, verdicts: "unknown", destroys: true, says: "loop or macro"},
	} {
		t.Run(name, func(t *testing.T) {
			report, err := compare(example(t, c.old...), example(t, c.new...))
			if err != nil {
				t.Fatal(err)
			}
			var verdicts []string
			for _, e := range report.Resources {
				verdicts = append(verdicts, string(e.Verdict))
			}
			text, _ := json.Marshal(report)
			if strings.Join(verdicts, ", ") != c.verdicts || (report.Verdict == Refused) != c.refused || (report.Verdict == Destroys) != c.destroys || !strings.Contains(string(text), c.says) {
				t.Errorf("%s", text)
			}
		})
	}
}

// No template crashes the reader or the plan, and one that is compared with itself changes nothing.
func FuzzTemplate(f *testing.F) {
	f.Add(example(f))
	f.Add(`{"Resources": {"C": {"Type": "Custom::EKSCluster", "Properties": {"Config": {"Fn::If": ["X", {"name": 1.30}, null]}}}}, "Conditions": {"X": {"Fn::Equals": [{"Ref": "AWS::Region"}, []]}}}`)
	f.Add("a: &a {Type: Custom::EKSFargateProfile, Properties: {Config: {clusterName: !Ref C}}}\nResources: {P: {<<: *a}, C: {Type: Custom::EKSCluster}}")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = compare(example(t), text)
		report, err := compare(text, text)
		if err != nil {
			return
		}
		for _, e := range report.Resources {
			if e.Verdict != diff.NoChange {
				t.Errorf("%s against itself: %+v", e.Resource, e)
			}
		}
	})
}
