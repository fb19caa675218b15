package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

type object = map[string]any

// A design picks one of the choices of each setting. Every value that holds one of secretParts comes from a NoEcho parameter.
type design map[string]string

var secretParts = []string{"hunter", "52.77.", "10.77."}

func isSecret(text string) bool {
	return slices.ContainsFunc(secretParts, func(part string) bool { return strings.Contains(text, part) })
}

var choices = map[string][]string{
	"name":        {"prod", "", "next", "hunter2", "hunter3"},
	"version":     {"1.32", "1.33", "1.34", "1.31"},
	"auth":        {"API_AND_CONFIG_MAP", "", "API"},
	"public":      {"", "true", "false"},
	"private":     {"true", "true", "false"},
	"cidrs":       {"", "52.94.0.0/16", "52.94.1.0/24,52.95.0.0/16", "52.77.1.0/24", "52.77.0.0/16,52.94.0.0/16", "10.77.0.0/16"},
	"ingress":     {"", "10.1.0.0/16", "10.77.0.0/16", "10.1.0.0/16,10.77.1.0/24"},
	"logs":        {"", "api", "api,audit", "hunter"},
	"tag":         {"", "a", "hunter4", "hunter5"},
	"tagKey":      {"team", "hunter6"},
	"protection":  {"", "false"},
	"remote":      {"", "192.168.0.0/24", "10.77.2.0/24", "10.0.0.0/24"},
	"range":       {"10.0.0.0/16", "10.0.0.0/17"},
	"subnets":     {"A,B", "B,A", "A,B,A2", "A2,B", "A,B,C"},
	"group":       {"Blue", "Green"},
	"description": {"one", "two"},
	"role":        {"eks", "hunter7", "other"},
	"key":         {"", "true", "false"},
	"profile":     {"", "a", "b", "hunter8"},
	"confirm":     {"", "replace:prod", "replace:hunter2", "delete:prod", "delete:hunter2"},
	"keyID":       {"Key", "Key", "NewKey"},
	"hour":        {"no", "yes"},
	"nodes":       {"", "unversioned", "following"},
	"present":     {"yes", "yes", "yes", "no"},
	"id":          {"Cluster", "Cluster", "Renamed"},
}

func (d design) changed(r *rand.Rand, times int) design {
	d, names := maps.Clone(d), slices.Sorted(maps.Keys(choices))
	for range times {
		name := names[r.IntN(len(names))]
		d[name] = choices[name][r.IntN(len(choices[name]))]
	}
	return d
}

// writer makes one template. Its expressions differ from one version to the next, and their values need not.
type writer struct {
	*rand.Rand
	parameters, resources, outputs object
}

func ref(name string) object { return object{"Ref": name} }

// value is an expression that evaluates to the text.
func (w *writer) value(text string) any {
	secret := isSecret(text)
	if text == "" {
		return ref("AWS::NoValue")
	}
	if !secret && w.IntN(2) == 0 {
		return text
	}
	name := fmt.Sprint("P", w.Uint32()) // a deployed stack would keep the value of a name that it has
	w.parameters[name] = object{"Type": "String", "Default": text, "NoEcho": secret}
	var value any = ref(name)
	for range w.IntN(3) {
		value = []object{
			{"Fn::Sub": []any{"${V}", object{"V": value}}},
			{"Fn::Join": []any{"", []any{value, ""}}},
			{"Fn::If": []any{"Never", "other", value}},
			{"Fn::Select": []any{1, object{"Fn::Split": []any{"|", object{"Fn::Join": []any{"|", []any{"x", value}}}}}}},
		}[w.IntN(4)]
	}
	return value
}

func (w *writer) add(id, typ string, properties object) {
	w.resources[id] = object{"Type": typ, "Properties": properties}
}

func (w *writer) String() string {
	never := object{"Never": object{"Fn::Equals": []any{"a", "b"}}}
	return string(must(json.Marshal(object{"Parameters": w.parameters, "Conditions": never, "Resources": w.resources, "Outputs": w.outputs})))
}

// base writes what the cluster needs, and returns how to refer to each part.
func (w *writer) base(d design) object {
	w.add("Vpc", "AWS::EC2::VPC", object{"CidrBlock": w.value(d["range"])})
	w.add("Role", "AWS::IAM::Role", object{"RoleName": w.value(d["role"])})
	w.add(d["keyID"], "AWS::KMS::Key", object{"Enabled": w.value(d["key"])})
	parts := object{"Role": object{"Fn::GetAtt": "Role.Arn"}, "Key": object{"Fn::GetAtt": d["keyID"] + ".Arn"}}
	for _, id := range []string{"A", "A2", "B", "C"} {
		w.add(id, "AWS::EC2::Subnet", object{"VpcId": ref("Vpc"), "AvailabilityZone": "us-east-1" + strings.ToLower(id[:1])})
		parts[id] = ref(id)
	}
	for _, id := range choices["group"] {
		w.add(id, "AWS::EC2::SecurityGroup", object{"VpcId": ref("Vpc"), "GroupDescription": d["description"]})
		parts[id] = ref(id)
	}
	return parts
}

func (w *writer) cluster(d design, parts object) {
	if d["present"] == "no" {
		w.add("Other", "AWS::SNS::Topic", nil)
		return
	}
	var subnets []any
	for id := range strings.SplitSeq(d["subnets"], ",") {
		subnets = append(subnets, parts[id])
	}
	config := object{
		"name": w.value(d["name"]), "version": w.value(d["version"]), "roleArn": parts["Role"], "deletionProtection": w.value(d["protection"]),
		"accessConfig": object{"authenticationMode": w.value(d["auth"])},
		"resourcesVpcConfig": object{
			"subnetIds": subnets, "securityGroupIds": []any{parts[d["group"]]}, "publicAccessCidrs": w.value(d["cidrs"]),
			"endpointPublicAccess": w.value(d["public"]), "endpointPrivateAccess": w.value(d["private"]),
		},
		"logging":             object{"clusterLogging": []any{object{"enabled": true, "types": w.value(d["logs"])}}},
		"remoteNetworkConfig": object{"remoteNodeNetworks": []any{object{"cidrs": w.value(d["remote"])}}},
	}
	if d["tag"] != "" {
		config["tags"] = []any{object{"Key": w.value(d["tagKey"]), "Value": w.value(d["tag"])}}
	}
	if d["key"] != "" {
		config["encryptionConfig"] = []any{object{"provider": object{"keyArn": parts["Key"]}}}
	}
	properties := object{"ServiceToken": "t", "Config": config, "Confirm": w.value(d["confirm"]), "PrivateAccessCidrs": w.value(d["ingress"])}
	w.add(d["id"], "Custom::EKSCluster", properties)
	if d["hour"] == "yes" {
		copied := maps.Clone(properties)
		copied["Cluster"] = d["id"]
		w.add("Hour", "Custom::EKSExtraHour", copied)
		w.resources[d["id"]].(object)["DependsOn"] = "Hour"
	}
	if group := (object{"ClusterName": ref(d["id"])}); d["nodes"] != "" {
		if d["nodes"] == "following" {
			group["Version"] = object{"Fn::GetAtt": d["id"] + ".Version"}
		}
		w.add("Nodes", "AWS::EKS::Nodegroup", group)
	}
	if d["profile"] != "" {
		w.add("Profile", "Custom::EKSFargateProfile", object{"ServiceToken": "t", "Config": object{
			"clusterName": ref(d["id"]), "podExecutionRoleArn": parts["Role"], "selectors": []any{object{"namespace": w.value(d["profile"])}},
		}})
	}
}

var layouts = []string{"one template", "a nested stack", "two stacks"}

// write gives the design as a template file or a cloud assembly.
func (d design) write(t *testing.T, r *rand.Rand, layout string) string {
	first, second := &writer{r, object{}, object{}, object{}}, &writer{r, object{}, object{}, object{}}
	parts, passed := first.base(d), object{}
	switch layout {
	case "a nested stack":
		for name := range parts {
			second.parameters[name], passed[name] = object{"Type": "String"}, ref(name)
		}
		second.cluster(d, passed)
		first.add("Nested", "AWS::CloudFormation::Stack", object{"TemplateURL": "b.json", "Parameters": parts})
		return files(t, "a.json", first.String(), "b.json", second.String())
	case "two stacks":
		for name, value := range parts {
			first.outputs[name], passed[name] = object{"Value": value, "Export": object{"Name": name}}, object{"Fn::ImportValue": name}
		}
		second.cluster(d, passed)
		return twoStacks(t, first.String(), second.String())
	}
	first.cluster(d, parts)
	return files(t, "a.json", first.String())
}

// twoStacks writes a cloud assembly whose second stack depends on the first. They have the names that the simulator gives.
func twoStacks(t *testing.T, a, b string) string {
	const manifest = `{"artifacts": {"prod": {"type": "aws:cloudformation:stack", "properties": {"templateFile": "a"}},
		"prod-1": {"type": "aws:cloudformation:stack", "dependencies": ["prod"], "properties": {"templateFile": "b"}}}}`
	return filepath.Dir(files(t, "manifest.json", manifest, "a", a, "b", b))
}
