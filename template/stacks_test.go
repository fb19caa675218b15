package template

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func loadFiles(t *testing.T, files map[string]string) *App {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(text), 0o644) != nil {
			t.Fatal("cannot write", path)
		}
	}
	app, err := Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	return app
}

// loadStacks takes a name, an environment and a template for each stack.
func loadStacks(t *testing.T, stacks ...[3]string) *App {
	t.Helper()
	const format = `"s%d": {"type": "aws:cloudformation:stack", "environment": "aws://%s", "properties": {"stackName": %q, "templateFile": "%[1]d"}}`
	files, artifacts := map[string]string{}, []string{}
	for i, s := range stacks {
		files[fmt.Sprint(i)], artifacts = s[2], append(artifacts, fmt.Sprintf(format, i, s[1], s[0]))
	}
	files["manifest.json"] = `{"artifacts": {` + strings.Join(artifacts, ", ") + `}}`
	return loadFiles(t, files)
}

func TestReferencesStayInTheirAccountAndRegion(t *testing.T) {
	const exporter = `Outputs: {O: {Value: !Sub "${AWS::StackName} ${AWS::AccountId} ${AWS::Region}", Export: {Name: place}}}`
	const importer = `Resources: {It: {Type: T, Properties: {Value: [
  !ImportValue place, !ImportValue outside,
  !GetStackOutput {StackName: net, OutputName: O},
  !GetStackOutput {StackName: net, OutputName: O, Region: east, RoleArn: "arn:aws:iam::111111111111:role/r"},
  !GetStackOutput {StackName: net, OutputName: O, Region: north}]}}}`
	app := loadStacks(t, [3]string{"net", "111111111111/east", exporter}, [3]string{"net", "222222222222/west", exporter},
		[3]string{"app", "222222222222/west", importer})
	app.Exports = map[string]string{"place": "as deployed", "outside": "as deployed"}
	want := []any{
		"net 222222222222 west", "as deployed", "net 222222222222 west", "net 111111111111 east",
		Unknown("${GetStackOutput([OutputName: O Region: north StackName: net])}"),
	}
	if d := cmp.Diff(want, app.Resources()[0].Property("Value")); d != "" {
		t.Error(d)
	}
}

func TestAStackIsFoundInAnotherVersion(t *testing.T) {
	const anywhere = "unknown-account/unknown-region"
	for _, c := range []struct {
		before, after []string
		keys          string
	}{
		{[]string{"1/east"}, []string{"1/east"}, "s s"},
		{[]string{anywhere}, []string{"1/east"}, "s s"},
		{[]string{"1/east"}, []string{"2/east"}, "s@1/east s@2/east"},
		{[]string{"2/east"}, []string{"1/east", "2/east"}, "s@2/east s@1/east s@2/east"},
	} {
		var apps []*App
		for _, places := range [][]string{c.before, c.after} {
			var stacks [][3]string
			for _, place := range places {
				stacks = append(stacks, [3]string{"s", place, "{}"})
			}
			apps = append(apps, loadStacks(t, stacks...))
		}
		err := Align(apps[0], apps[1])
		var keys []string
		for _, s := range append(apps[0].Stacks, apps[1].Stacks...) {
			keys = append(keys, s.Key())
		}
		if got := strings.Join(keys, " "); got != c.keys || err != nil {
			t.Errorf("%v to %v: %s, %v", c.before, c.after, got, err)
		}
	}
}

func TestConstructPaths(t *testing.T) {
	id := func(path, id string) string {
		return fmt.Sprintf(`%q: [{"type": "aws:cdk:logicalId", "data": %q}]`, path, id)
	}
	app := loadFiles(t, map[string]string{
		"manifest.json": `{"artifacts": {"S": {"type": "aws:cloudformation:stack", "properties": {"templateFile": "s.json"},
			"additionalMetadataFile": "m.json", "metadata": {` + id("/S/Vpc/Resource", "Vpc") + `}}}}`,
		"m.json": "{" + id("/S/In.NestedStack/In.NestedStackResource", "In") + "," + id("/S/In/Vpc/Resource", "Vpc") + "}",
		"s.json": `{"Resources": {"Vpc": {"Type": "T"}, "Own": {"Type": "T", "Metadata": {"aws:cdk:path": "S/Own"}},
			"In": {"Type": "AWS::CloudFormation::Stack", "Properties": {"TemplateURL": "in.json"}}}}`,
		"in.json": `{"Resources": {"Vpc": {"Type": "T"}}}`,
	})
	var got []string
	for _, r := range app.Resources() {
		got = append(got, r.Construct)
	}
	if d := cmp.Diff([]string{"S/Vpc/Resource", "S/Own", "S/In/Vpc/Resource", "S/In.NestedStack/In.NestedStackResource"}, got); d != "" {
		t.Error(d)
	}
}
