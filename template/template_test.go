package template

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

const header = `Parameters:
  Stage: {Type: String, Default: prod}
  Cidrs: {Type: CommaDelimitedList, Default: "a, b"}
  Open: {Type: String}
  Stored: {Type: "AWS::SSM::Parameter::Value<String>", Default: /a/b}
  Secret: {Type: String, NoEcho: true, Default: hunter2}
Mappings:
  Sizes: {prod: {Version: 1.30, Zones: [x, y]}, dev: {Version: 1.31}}
Conditions:
  Prod: !Equals [!Ref Stage, prod]
  Dev: !Not [!Condition Prod]
  Maybe: !Equals [!Ref Open, a]
  Sure: !Or [!Condition Maybe, {Condition: Prod}]
  Never: !And [!Condition Maybe, !Condition Dev]
  HasSecret: !Not [!Equals [!Ref Secret, ""]]
Resources:
  Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: &range 10.0.0.0/16, Tags: &tags {a: 1, b: 2}}}
  It:
    Type: Custom::It
    Properties:
      Value: `

// value evaluates the property Value of the resource It.
func value(text string) (any, error) {
	app, err := Parse("t", []byte(text))
	if err != nil {
		return nil, err
	}
	marked := app.Stacks[0].byID["It"].Property("Value")
	return ReplaceSecrets(marked, func(s Secret) any { return "secret " + s.Symbol() }), app.Err()
}

func TestEvaluation(t *testing.T) {
	type m = map[string]any
	for expression, want := range map[string]any{
		`1.30`:                             "1.30",
		`[yes, "yes", Off, ~, 2012-10-17]`: []any{"true", "yes", "false", "2012-10-17"},
		`!Ref Stage`:                       "prod",
		`{Ref: Cidrs}`:                     []any{"a", "b"},
		`!Sub "${Stage}-${!Kept}-${ Vpc.CidrBlock }"`:                       "prod-${Kept}-10.0.0.0/16",
		`!Sub ["${A}${Stage}", {A: !Ref Stage, Stage: x}]`:                  "prodx",
		`!Join [-, !Split [",", "a,b"]]`:                                    "a-b",
		`!Select ["1", !FindInMap [Sizes, !Ref Stage, Zones]]`:              "y",
		`!FindInMap [Sizes, prod, Version]`:                                 "1.30",
		`!FindInMap [Sizes, test, Version, {DefaultValue: d}]`:              "d",
		`{a: !If [Dev, 1, !Ref "AWS::NoValue"], b: [!Ref "AWS::NoValue"]}`:  m{"b": []any{}},
		`[!If [Sure, 1, 2], !If [Never, 1, 2], !If [Maybe, 3, 3]]`:          []any{"1", "2", "3"},
		`[!GetAtt Vpc.CidrBlock, {"Fn::GetAtt": [Vpc, CidrBlock]}, *range]`: []any{"10.0.0.0/16", "10.0.0.0/16", "10.0.0.0/16"},
		`{<<: *tags, b: 3}`:                      m{"a": "1", "b": "3"},
		`!If [HasSecret, set, unset]`:            "set",
		`!Sub "x-${Secret}"`:                     "secret x-${NoEcho Secret}",
		`!Sub "${AWS::Region}a"`:                 Unknown("${AWS::Region}a"),
		`!Ref Stored`:                            Unknown("${SSM(/a/b)}"),
		`"{{resolve:ssm:/a}}"`:                   "secret ${resolve:ssm:/a}",
		`!If [Maybe, 1, 2]`:                      Unknown("${If(Equals(Open a) 1 2)}"),
		`!Select [0, !GetAZs ""]`:                Unknown("${Select(0 GetAZs())}"),
		`!FindInMap [Sizes, !Ref Open, Version]`: Unknown("${FindInMap([Sizes Open Version] [dev: 1.31 prod: 1.30])}"),
	} {
		got, err := value(header + expression)
		if d := cmp.Diff(want, got); d != "" || err != nil {
			t.Errorf("%s: %v\n%s", expression, err, d)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{header + "é 1.30\n", "\n{\n\t\"Resources\": {\"It\": {\"Type\": \"a\\/b\", \"Properties\": {\"Value\": \"\\u00e9 1.30\"}}}\n}\n"} {
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		for name, saved := range map[string]string{"plain": text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "BOM": "\ufeff" + text, "UTF-16": utf16} {
			if got, err := value(saved); got != "é 1.30" {
				t.Errorf("%s: %v, %v", name, got, err)
			}
		}
	}
	if got, err := value("---\n" + header + "a\n---\n"); got != "a" {
		t.Errorf("with document marks: %v, %v", got, err)
	}
}

func TestFaultsHaveFileLineAndCause(t *testing.T) {
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := range 9 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 10))
	}
	tower := "a0: &a0 x\n"
	for i := range 300 {
		tower += fmt.Sprintf("a%d: &a%[1]d [*a%d]\n", i+1, i)
	}
	doubling := "x"
	for range 30 {
		doubling = `!Sub ["${A}${A}", {A: ` + doubling + `}]`
	}
	for text, want := range map[string]string{
		header + "!Reff Stage":              "t:21: !Reff is no tag",
		header + "{Fn::Joint: []}":          "t:21: Fn::Joint is no function",
		header + "!Ref Nope":                `t:21: "Nope" is neither a parameter nor a resource`,
		header + "!If [Nope, 1, 2]":         `t:21: the condition "Nope" is not declared`,
		header + "!If [Prod, 1]":            "t:21: Fn::If takes a list of 3",
		header + "!Select [2, !Ref Cidrs]":  "t:21: Fn::Select has no such item",
		header + "!FindInMap [Sizes, a, b]": "t:21: Mappings has no entry",
		header + "a\n\tb: c":                "t:22: not valid YAML",
		header + "a\n     b: c\n  Z: {}":    "t:22: not valid YAML: did not find expected key",
		"a:\n\tb: c":                        "t:2: not valid YAML: found character that cannot start any token; indent with spaces",
		header + "a\n\u00a0\u00a0b: c":      "t:22: replace the non-breaking spaces",
		"// note\n{\n\"a\": 1}":             "remove what precedes its opening brace",
		header + "*nope\n  Z: {}":           "t:21: not valid YAML: unknown anchor",
		header + "a\n---\nb: c":             "t:23: a second YAML document",
		header + "&a [*a]":                  "t:21: the alias *a lies inside its own anchor",
		header + doubling:                   "t:21: this value is longer than 1 MB",
		"{\n\"a\": [1,\n]}":                 "t:3: not valid JSON",
		"{\n\"a\": 1":                       "t:2: not valid JSON",
		"{}\n{}":                            "t:2: text follows the end",
		"":                                  "t: not a CloudFormation template",
		"Resources:\n  A: {}":               "t:2: the resource A has no Type",
		`{"a":` + strings.Repeat("[", 300):  "t:1: nested more than 200 levels",
		"a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300): "t:1: nested more than 200 levels",
		tower:                               "nested more than 200 levels",
		laughs:                              "once aliases and nested stacks are expanded",
		strings.Repeat(" ", maxFileBytes+1): "t: larger than 16 MB",
		strings.Replace(header, "Dev: !Not [!Condition Prod]", "Dev: !Not [!Condition Dev]", 1) + "!If [Dev, 1, 2]": "depends on itself",
	} {
		if _, err := value(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheLastOfARepeatedKeyCounts(t *testing.T) {
	var many strings.Builder // a large map has an index
	for i := range 30 {
		fmt.Fprintf(&many, `"k%d": 0, `, i)
	}
	for _, others := range []string{"", many.String()} {
		properties := `{` + others + `"Value": "first",` + "\n" + `"Value": "last"}`
		for _, format := range []string{`Resources: {It: {Type: T, Properties: %s}}`, `{"Resources": {"It": {"Type": "T", "Properties": %s}}}`} {
			text := fmt.Sprintf(format, properties)
			app, _ := Parse("t", []byte(text))
			const warning = `[t:2: the key "Value" is given twice, so its value on line 1 is ignored]`
			if got, err := value(text); got != "last" || fmt.Sprint(app.Stacks[0].Warnings) != warning {
				t.Errorf("%s: %v, %v, %v", text, got, err, app.Stacks[0].Warnings)
			}
		}
	}
}

func TestCyclesAndOrder(t *testing.T) {
	app, _ := Parse("t", []byte(`Resources:
  A: {Type: T, Properties: {X: !Sub "${B.Arn}"}}
  B: {Type: T, DependsOn: [C]}
  C: {Type: T, Properties: {X: [!Ref A]}}
  D: {Type: T, Properties: {X: !Sub ["${D}", {D: !GetAtt E.Arn}]}}
  E: {Type: T}`))
	if cycles := app.Stacks[0].Cycles(); len(cycles) != 1 || CyclePath(cycles[0]) != "A -> B -> C -> A" {
		t.Errorf("the cycles are %v", cycles)
	}
	if got := CyclePath(app.Resources()[3:]); got != "E -> D" {
		t.Errorf("the order is %s", got)
	}
}

func TestCloudAssembly(t *testing.T) {
	app := loadFiles(t, map[string]string{
		"manifest.json": `{"artifacts": {"assembly-Prod": {"type": "cdk:cloud-assembly", "properties": {"directoryName": "assembly-Prod"}}}}`,
		"assembly-Prod/manifest.json": `{"artifacts": {
			"App": {"type": "aws:cloudformation:stack", "dependencies": ["Net"], "properties": {"templateFile": "App.template.json", "stackName": "Prod-App"}},
			"Net": {"type": "aws:cloudformation:stack", "properties": {"templateFile": "Net.template.json"}}}}`,
		"assembly-Prod/Net.template.json": `{"Resources": {}, "Outputs": {"O": {"Value": "shared", "Export": {"Name": "net"}}}}`,
		"assembly-Prod/App.assets.json":   `{"files": {"abc": {"source": {"path": "Inner.nested.template.json"}}}}`,
		"assembly-Prod/App.template.json": `{"Resources": {
			"It": {"Type": "T", "Properties": {"Value": {"Fn::GetAtt": ["Inner", "Outputs.Echo"]}}},
			"Inner": {"Type": "AWS::CloudFormation::Stack", "Properties": {
				"TemplateURL": {"Fn::Join": ["", ["https://", {"Ref": "AWS::URLSuffix"}, "/bucket/abc.json"]]}, "Parameters": {"P": {"Fn::ImportValue": "net"}}}}}}`,
		"assembly-Prod/Inner.nested.template.json": `{"Parameters": {"P": {"Type": "String"}}, "Resources": {"Deep": {"Type": "T"}}, "Outputs": {"Echo": {"Value": {"Ref": "P"}}}}`,
	})
	var got []any
	for _, r := range app.Resources() {
		got = append(got, r.Path(), r.Property("Value"))
	}
	if d := cmp.Diff([]any{"Prod-App/Inner/Deep", nil, "Prod-App/Inner", nil, "Prod-App/It", "shared"}, got); d != "" {
		t.Error(d)
	}
}
