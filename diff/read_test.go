package diff

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/google/go-cmp/cmp"
)

func TestInputAsPeopleWriteIt(t *testing.T) {
	for config, want := range map[string]Values{
		`{"VERSION": 1.3}`:                                 {pVersion: "1.30"},
		`{"version": "1.4"}`:                               {pVersion: "1.40"},
		`{"version": " v1.31"}`:                            {pVersion: "1.31"},
		`{"ResourcesVpcConfig": {"SubnetIds": "b, a,,b"}}`: {pSubnets: "a, b"},
		`{"resourcesVpcConfig": {"subnetIds": [["b", "a"], ""], "securityGroupIds": []}}`:       {pSubnets: "a, b"},
		`{"resourcesVpcConfig": {"publicAccessCidrs": "52.95.20.9/24"}}`:                        {pCidrs: "52.95.20.0/24"},
		`{"resourcesVpcConfig": {"endpointPublicAccess": "", "endpointPrivateAccess": "True"}}`: {pPrivate: "true"},
		`{"accessConfig": {}, "logging": "", "name": null, "encryptionConfig": [{}], "x": ""}`:  {},
		`{"accessConfig": {"authenticationMode": "api"}}`:                                       {pAuth: "API"},
		`{"kubeApiServerConfig": {"eventTtl": "1h"}}`:                                           {"Config.kubeApiServerConfig.eventTtl": "60m"},
		`{"tags": {"Team": "", "team": true, "a.b": " 1 "}}`:                                    {"Config.tags.Team": "", "Config.tags.team": "true", "Config.tags.a.b": " 1 "},
		`{"Tags": [{"Key": "Team", "Value": "a,b"}]}`:                                           {"Config.tags.Team": "a,b"},
		`{"logging": {"clusterLogging": [{"enabled": "true", "types": []}]}}`:                   {},
		`{"logging": {"clusterLogging": [{"enabled": "true", "types": ["API"]}, {"enabled": "false", "types": ["audit"]}]}}`: {
			"Config.logging.api": "true", "Config.logging.audit": "false",
		},
		`{"Logging": {"ClusterLogging": {"EnabledTypes": [{"Type": "api"}, {"Type": "audit"}]}}}`: {"Config.logging.api": "true", "Config.logging.audit": "true"},
		`{"Logging": {"ClusterLogging": {"EnabledTypes": []}}}`:                                   {},
		`{"resourcesVpcConfig": {"publicAccessCidrs": "0.0.0.0/0,0.0.0.0/1"}}`:                    {pCidrs: "0.0.0.0/0, 0.0.0.0/1"},
		`{"encryptionConfig": {"Provider": {"KeyArn": "k"}}}`:                                     {pKey: "k"},
	} {
		got := Read(Cluster, parse(t, `{"config": `+config+`}`))
		if d := cmp.Diff(want, got.Values); d != "" || len(got.faults) > 0 {
			t.Errorf("%s: %v\n%s", config, got.faults, d)
		}
	}
	got := Read(Cluster, parse(t, `{"Confirm": [{"replace": "prod"}, "Downgrade: 1.3, api-only-auth:prod"]}`)).Values[pConfirm]
	if want := "api-only-auth:prod, downgrade:1.30, replace:prod"; got != want {
		t.Errorf("Confirm reads %q, want %q", got, want)
	}
}

func TestFaultsNameTheirCause(t *testing.T) {
	for config, want := range map[string]string{
		`"text"`:                                 "Config: must be a map",
		`{"version": "1.30.2"}`:                  `Config.version: "1.30.2" must be a major and minor version`,
		`{"version": ["1.30"]}`:                  "must be a single value",
		`{"name": "a b"}`:                        "letters, digits",
		`{"name": "a", "Name": "b"}`:             "given twice",
		`{"clientRequestToken": "x"}`:            "sets a token for each call",
		`{"resourcesVpcConfig": {"subnets": 1}}`: "Config.resourcesVpcConfig.subnets: unknown key: remove it, or did you mean subnetIds?",
		`{"resourcesVpcConfig": {"publicAccessCidrs": "10.0.0.0/8"}}`:                                              "put it in PrivateAccessCidrs",
		`{"logging": {"clusterLogging": [{"types": ["api"]}]}}`:                                                    "needs enabled",
		`{"logging": {"clusterLogging": [{"enabled": true, "types": ["audti"]}]}}`:                                 "must be one of api, audit",
		`{"logging": {"clusterLogging": [{"enabled": true, "types": "api"}, {"enabled": false, "types": "api"}]}}`: "both enabled and disabled",
		`{"resourcesVpcConfig": {"publicAccessCidrs": "203.0.113.0/24"}}`:                                          "is a reserved range",
		`{"resourcesVpcConfig": {"publicAccessCidrs": "100.64.1.0/24"}}`:                                           "is a reserved range",
		`{"resourcesVpcConfig": {"publicAccessCidrs": "2001:db8:1::/48"}}`:                                         "is a reserved range",
		`{"encryptionConfig": [{"provider": {"keyArn": "a"}}, {"provider": {"keyArn": "b"}}]}`:                     "one key",
		`{"encryptionConfig": [{"resources": ["secrets"]}]}`:                                                       "needs provider.keyArn",
		`{"tags": {"a": {"b": "c"}}}`:                                                                              "Config.tags.a: must be a single value",
		`{"tags": {"` + strings.Repeat("k", 129) + `": "v"}}`:                                                      "1 to 128",
		`{"kubeApiServerConfig": {"eventTtl": "2h"}}`:                                                              "from 10m to 60m",
	} {
		faults := Read(Cluster, parse(t, `{"Config": `+config+`}`)).faults
		if len(faults) != 1 || !strings.Contains(faults[0].String(), want) {
			t.Errorf("%s gives %v, want %q", config, faults, want)
		}
	}
}

func TestAnOldFaultHidesNoChange(t *testing.T) {
	for _, c := range []struct {
		config string
		want   Verdict
	}{
		{`{"Version": "1.32", "version": "OLD"}`, Refused},
		{`{"tier": "x", "version": "OLD"}`, InPlace},
		{`{"version": "OLD"}, "Config.version": "x"`, InPlace},
	} {
		read := func(version string) Props {
			return Read(Cluster, parse(t, `{"Config": `+strings.Replace(c.config, "OLD", version, 1)+`}`))
		}
		old := read("1.33")
		if got := Decide(Input{Name: "prod", Old: old, New: read("1.34"), Live: Assume(old, "prod")}).Verdict; got != c.want {
			t.Errorf("%s: %s, want %s", c.config, got, c.want)
		}
	}
}

func TestGeneratedNamesFit(t *testing.T) {
	const request = "0a1b2c3d-0000-4000-8000-00000000000f"
	for resource, kept := range map[Resource]int{Cluster: 67, Profile: 30} {
		if got, want := GeneratedName(resource, strings.Repeat("L", 255), request), strings.Repeat("L", kept)+"-0a1b2c3d00004000800000000000000f"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// Whatever the properties, a rollback is never refused and makes no cluster, a refusal has no
// steps, and every step can be sent.
func FuzzProperties(f *testing.F) {
	seeds := []string{`{}`, `{"Config": "x", "Confirm": {"a": []}}`, `{"Config": {"version": 1.3, "tags": [{"Key": "a"}], "name": "b"}, "PrivateAccessCidrs": "::/0", "Reconcile": {}}`}
	for _, file := range []string{"cluster.json", "profile.json"} {
		data, _ := os.ReadFile("testdata/" + file)
		seeds = append(seeds, string(data))
	}
	for _, a := range seeds {
		for _, b := range seeds {
			f.Add(a, b)
		}
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		var rawA, rawB map[string]any
		if json.Unmarshal([]byte(a), &rawA) != nil || json.Unmarshal([]byte(b), &rawB) != nil {
			return
		}
		for _, resource := range []Resource{Cluster, Profile} {
			old, updated := Read(resource, rawA), Read(resource, rawB)
			for _, in := range []Input{{}, {Name: "prod"}, {Name: "prod", Live: Assume(old, "prod")}, {Name: "prod", Live: Assume(old, "prod"), Direction: Rollback}} {
				in.Old, in.New, in.Facts.Tried = old, updated, map[Lookup]string{Versions: "denied"}
				plan := Decide(in)
				if in.Direction == Rollback && (plan.Verdict == Refused || plan.Verdict == Replace && resource == Cluster) || plan.Verdict == Refused && plan.Steps != nil {
					t.Fatalf("%s in direction %q: %+v", plan.Verdict, in.Direction, plan)
				}
				for _, step := range plan.Steps {
					if err := step.Fill(&eks.CreateClusterInput{}); err != nil {
						t.Fatalf("%s cannot be sent: %v", step.ID, err)
					}
				}
			}
		}
	})
}
