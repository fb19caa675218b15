package template

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

const secrets = `Parameters:
  Secret: {Type: String, NoEcho: true, Default: hunter2}
  List: {Type: CommaDelimitedList, NoEcho: "True", Default: "a, hunter2"}
  Index: {Type: Number, NoEcho: true, Default: 1}
  Open: {Type: String}
Mappings:
  Map: {hunter2: {Key: hunter3}}
Conditions:
  Maybe: !Equals [!Ref Secret, !Ref Open]
  Not: !Not [!Condition Maybe]
Resources:
  Named: {Type: AWS::IAM::Role, Properties: {RoleName: !Ref Secret}}
  Tagged: {Type: AWS::IAM::Role, Properties: {Description: !Ref Secret}}
  Stored: {Type: AWS::SSM::Parameter, Properties: {Value: !Ref Secret}}
  Onward: {Type: Custom::Echo, Properties: {In: !GetAtt Stored.Value}}
  Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: !Ref Secret}}
  Nested: {Type: AWS::CloudFormation::Stack, Properties: {Parameters: {In: !Sub "a,${Secret}"}}}
  It: {Type: T, Properties: {Value: %s}}
`

const echo = `Parameters: {In: {Type: CommaDelimitedList}}
Resources: {}
Outputs: {Out: {Value: !Select [1, !Ref In]}}`

func TestAMarkFollowsItsValue(t *testing.T) {
	for expression, want := range map[string]struct {
		revealed string
		marked   bool
	}{
		`!Ref Secret`:                               {"hunter2", true},
		`!Sub "a-${Secret}"`:                        {"a-hunter2", true},
		`!Sub ["${A}", {A: !Ref Secret}]`:           {"hunter2", true},
		`!Join [-, !Ref List]`:                      {"a-hunter2", true},
		`!Join [!Ref Secret, [a, b]]`:               {"ahunter2b", true},
		`!Select [1, !Split [t, !Ref Secret]]`:      {"er2", true},
		`!Select [!Ref Index, [a, b]]`:              {"b", true},
		`!FindInMap [Map, !Ref Secret, Key]`:        {"hunter3", true},
		`{"Fn::Base64": !Ref Secret}`:               {"${Base64(hunter2)}", true},
		`{"Fn::ImportValue": !Ref Secret}`:          {"imported", true},
		`!If [Not, a, b]`:                           {"${If(Not(Equals(hunter2 Open)) a b)}", true},
		`!Ref Named`:                                {"id of Named", true},
		`!Sub "${Onward.Out}"`:                      {"id of Onward", true},
		`!GetAtt Vpc.CidrBlock`:                     {"hunter2", true},
		`!GetAtt Nested.Outputs.Out`:                {"hunter2", true},
		`"{{resolve:secretsmanager:a}}"`:            {"${resolve:secretsmanager:a}", true},
		`!Join ["", ["{{", "resolve:ssm:", "a}}"]]`: {"${resolve:ssm:a}", true},

		// A mark is no substring, and spreads no further than the value.
		`"NoEcho hunter"`:               {"NoEcho hunter", false},
		`!Select [0, [a, !Ref Secret]]`: {"a", false},
		`!GetAtt Tagged.Arn`:            {"id of Tagged", false},
	} {
		app, err := Parse("t", fmt.Appendf(nil, secrets, expression))
		if err != nil {
			t.Fatal(err)
		}
		resources := app.Stacks[0].byID
		app.Exports = map[string]string{"hunter2": "imported"}
		app.Resolve = func(r *Resource, _ string) any { return "id of " + r.ID }
		if err := resources["Nested"].Nest("echo", []byte(echo)); err != nil {
			t.Fatal(err)
		}
		got := resources["It"].Property("Value")
		if Text(Reveal(got)) != want.revealed || HoldsSecret(got) != want.marked || app.Err() != nil {
			t.Errorf("%s is %q, marked %t: %v", expression, Reveal(got), HoldsSecret(got), app.Err())
		}
		encoded, _ := json.Marshal(got)
		if printed := fmt.Sprintf("%s %v %+v %s", Text(got), got, []any{got}, encoded); strings.Contains(printed, "hunter2") {
			t.Errorf("%s prints as %s", expression, printed)
		}
	}
}

func TestAFaultDoesNotRepeatASecret(t *testing.T) {
	for _, expression := range []string{`{Ref: !Ref Secret}`, `!GetAtt [!Ref Secret, Arn]`, `!FindInMap [Map, !Ref Secret, Nope]`} {
		_, err := value(fmt.Sprintf(secrets, expression))
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", expression, err)
		}
	}
}
