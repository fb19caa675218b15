package diff

import (
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/google/go-cmp/cmp"
)

// Every supported version of the CDK has a prop for these, so the construct's config leaves them out.
var cdkProps = []string{
	"name", "roleArn", "version", "logging", "encryptionConfig",
	"kubernetesNetworkConfig.ipFamily", "kubernetesNetworkConfig.serviceIpv4Cidr",
	"resourcesVpcConfig.subnetIds", "resourcesVpcConfig.securityGroupIds",
	"resourcesVpcConfig.endpointPublicAccess", "resourcesVpcConfig.endpointPrivateAccess", "resourcesVpcConfig.publicAccessCidrs",
}

// inConstruct finds a pattern in one of the construct's source files.
func inConstruct(t *testing.T, file, pattern string) [][]string {
	t.Helper()
	source, err := os.ReadFile("../template/cdk/src/" + file)
	if err != nil {
		t.Fatal(err)
	}
	return regexp.MustCompile(pattern).FindAllStringSubmatch(string(source), -1)
}

func TestTheConstructHasEveryConfirmation(t *testing.T) {
	var words []string
	for _, m := range inConstruct(t, "options.ts", "\\| `(.*):\\$\\{string}`") {
		words = append(words, m[1])
	}
	if got, want := slices.Sorted(slices.Values(words)), slices.Sorted(slices.Values(confirmations)); !slices.Equal(got, want) {
		t.Errorf("the type Confirmation in template/cdk/src/options.ts has %v, and the handler %v", got, want)
	}
}

// leafTypes holds the TypeScript type of each leaf, by a path in lower case.
type leafTypes map[string]string

func (l leafTypes) addDeclared(interfaces map[string]string, path, typ string) {
	if item, ok := strings.CutSuffix(strings.TrimPrefix(typ, "readonly "), "[]"); ok {
		l.addDeclared(interfaces, path+"[]", item)
	} else if body, ok := interfaces[typ]; ok {
		for _, m := range regexp.MustCompile(`(?m)^  readonly (\w+)\??: (.*);$`).FindAllStringSubmatch(body, -1) {
			l.addDeclared(interfaces, path+"."+strings.ToLower(m[1]), m[2])
		}
	} else {
		l.add(path, strings.Split(typ, " | ")...)
	}
}

func (l leafTypes) addFromSDK(path string, typ reflect.Type) {
	switch typ.Kind() {
	case reflect.Pointer:
		l.addFromSDK(path, typ.Elem())
	case reflect.Slice:
		l.addFromSDK(path+"[]", typ.Elem())
	case reflect.Struct:
		for f := range typ.Fields() {
			if f.IsExported() {
				l.addFromSDK(path+"."+strings.ToLower(f.Name), f.Type)
			}
		}
	default:
		if enum := reflect.Zero(typ).MethodByName("Values"); enum.IsValid() {
			l.add(path, strings.Fields(strings.Trim(fmt.Sprintf("%q", enum.Call(nil)[0]), "[]"))...)
		} else {
			l.add(path, map[reflect.Kind]string{reflect.Bool: "boolean", reflect.Int32: "number", reflect.String: "string"}[typ.Kind()])
		}
	}
}

func (l leafTypes) add(path string, union ...string) {
	l[path] = strings.Join(slices.Sorted(slices.Values(union)), " | ")
}

// The rule table says which leaves there are, and the SDK what type each has.
func TestTheConstructsConfigIsTheRuleTable(t *testing.T) {
	within := func(path, parent string) bool {
		path, parent = strings.ToLower(path), strings.ToLower(parent)
		return path == parent || strings.HasPrefix(path, parent+".") || strings.HasPrefix(path, parent+"[]")
	}
	sdk, want := leafTypes{}, leafTypes{}
	sdk.addFromSDK("config", reflect.TypeFor[eks.CreateClusterInput]())
	fields := slices.Clone(createOnly)
	for _, r := range rules {
		fields = append(fields, r.fields...)
	}
	for _, f := range fields {
		for path, typ := range sdk {
			if within(path, f.path) && !slices.ContainsFunc(cdkProps, func(prop string) bool { return within(f.path, "Config."+prop) }) {
				want[path] = typ
			}
		}
	}

	interfaces, got := map[string]string{}, leafTypes{}
	for _, m := range inConstruct(t, "config.ts", `(?s)export interface (\w+) \{(.*?)\n}`) {
		interfaces[m[1]] = m[2]
	}
	got.addDeclared(interfaces, "config", "ClusterConfig")
	if d := cmp.Diff(want, got); d != "" {
		t.Errorf("ClusterConfig in template/cdk/src/config.ts differs from the rules (-rules +construct):\n%s", d)
	}
}
