package diff

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks"
)

var update = flag.Bool("update", false, "rewrite the table in docs/properties.md")

func parse(t testing.TB, text string) (raw map[string]any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &raw); err != nil {
		t.Fatal(err)
	}
	return raw
}

// unset lists the leaves of an SDK value that are not set.
func unset(path string, v reflect.Value) (paths []string) {
	switch {
	case v.IsZero():
		return []string{path}
	case v.Kind() == reflect.Pointer && v.Elem().Kind() == reflect.Struct:
		return unset(path, v.Elem())
	case v.Kind() == reflect.Slice:
		return unset(path, v.Index(0))
	case v.Kind() == reflect.Struct:
		for f, value := range v.Fields() {
			if f.IsExported() {
				paths = append(paths, unset(path+"."+f.Name, value)...)
			}
		}
	}
	return paths
}

// An SDK upgrade that adds a field fails here, until a rule claims it and testdata sets it.
func TestEveryLeafOfTheSDKIsClaimed(t *testing.T) {
	for _, c := range []struct {
		resource Resource
		file     string
		input    any
	}{{Cluster, "cluster.json", &eks.CreateClusterInput{}}, {Profile, "profile.json", &eks.CreateFargateProfileInput{}}} {
		data, err := os.ReadFile("testdata/" + c.file)
		if err != nil {
			t.Fatal(err)
		}
		props := Read(c.resource, parse(t, string(data)))
		if err := props.Creation().Fill(c.input); err != nil || len(props.faults) > 0 {
			t.Fatal(err, props.faults)
		}
		// The token is refused in a template, since each call needs its own.
		if got := unset("", reflect.ValueOf(c.input)); !slices.Equal(got, []string{".ClientRequestToken"}) {
			t.Errorf("%s: no rule carries %v", c.resource, got)
		}
	}
}

// A field that EKS can update must be one that its rule's call can carry.
func TestEveryUpdatableLeafFitsItsCall(t *testing.T) {
	data, _ := os.ReadFile("testdata/cluster.json")
	values := Read(Cluster, parse(t, string(data))).Values
	inputs := map[string]func() any{
		"UpdateClusterConfig":       func() any { return &eks.UpdateClusterConfigInput{} },
		"UpdateClusterVersion":      func() any { return &eks.UpdateClusterVersionInput{} },
		"AssociateEncryptionConfig": func() any { return &eks.AssociateEncryptionConfigInput{} },
	}
	for _, r := range rules {
		for _, f := range r.fields {
			step := Step{ID: StepID{Type: r.typ}, send: Values{f.path: values[f.path]}}
			input := inputs[step.Call()]()
			if err := step.Fill(input); err != nil {
				t.Fatal(err)
			}
			if sent := readSDK(clusterSchema, toJSON(input))[f.path]; sent == "" || sent != values[f.path] {
				t.Errorf("%s sends %s as %q, not %q", step.Call(), f.path, sent, values[f.path])
			}
		}
	}
}

func referenceTable() string {
	var b strings.Builder
	row := func(path, def, how, rollback, removal string) {
		if def != "" {
			def = "`" + def + "`"
		}
		fmt.Fprintf(&b, "| `%s` | %s | %s | %s | %s |\n", Short(path), def, how, rollback, removal)
	}
	b.WriteString("| `Config` leaf | Default | A change runs as | A rollback | Removing it |\n|---|---|---|---|---|\n")
	row(pTags, "", "`UntagResource`, then `TagResource`; at once", "undoes it", "removes the tags that were declared")
	for _, r := range rules {
		how, rollback := fmt.Sprintf("`%s`, about %s", r.typ, strings.NewReplacer("m0s", " min", "s", " s").Replace(r.typical.String())), "undoes it"
		if r.oneWay {
			rollback = "**keeps it**"
		}
		for _, f := range r.fields {
			removal := "sends the default"
			switch {
			case f.path == pVersion:
				removal = "changes nothing"
			case f.path == pSubnets:
				removal = "is refused"
			case r.oneWay:
				removal = "is refused, unless the cluster has the default"
			case r.typ == Components:
				removal = "sends the version's default"
			case f.def == "":
				removal = "clears it"
			}
			if r.typ != Logging {
				row(f.path, f.def, how, rollback, removal)
			}
		}
		if r.typ == Logging {
			row(pLogging+".clusterLogging", "", how, rollback, "turns off the types that were declared")
		}
	}
	for _, f := range createOnly {
		row(f.path, f.def, "**replacement**", "returns to the old cluster", cmp.Or(map[string]string{
			pName: "changes nothing", pRole: "is refused", pServiceCidr: "replaces, unless the cluster has a range that EKS picks",
		}[f.path], "replaces, unless the cluster has the default"))
	}
	return b.String()
}

func TestTheReferenceIsTheRuleTable(t *testing.T) {
	const path, begin, end = "../docs/properties.md", "<!-- rules: go test ./diff -update -->\n", "<!-- end of rules -->"
	page, err := os.ReadFile(path)
	head, rest, _ := strings.Cut(string(page), begin)
	table, tail, found := strings.Cut(rest, end)
	switch {
	case err != nil || !found:
		t.Fatalf("%s lacks its table: %v", path, err)
	case *update:
		if err := os.WriteFile(path, []byte(head+begin+referenceTable()+end+tail), 0o644); err != nil {
			t.Fatal(err)
		}
	case table != referenceTable():
		t.Errorf("%s is out of date: run go test ./diff -update", path)
	}
}
