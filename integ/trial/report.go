package trial

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/diff"
)

// Report is what a trial found. It holds no account id, URL or address.
type Report struct {
	Source, Region, Date string
	Parts                []Part
	Answers              []Answer
	Updates              []Update
	Errors               []Refusal
}

// Part is how a part ended.
type Part struct {
	Name, Result string
	Seconds      int
}

// Answer is "yes", "no" or "not reached".
type Answer struct {
	Name, Question, Answer string
	Detail                 string `json:",omitempty"`
}

// Refusal is an error of AWS. Means is the kind that it was provoked as, if only one would do.
type Refusal struct {
	Action, Means, Code, Message string
	Status                       int
}

const notReached = "not reached"

func yesNo(yes bool) string { return map[bool]string{true: "yes", false: "no"}[yes] }

func newReport(t Target) *Report {
	r := &Report{Source: "AWS", Region: t.Config.Region, Date: t.Now().UTC().Format("2006-01-02")}
	if t.Config.BaseEndpoint != nil {
		r.Source = "a custom endpoint, not AWS"
	}
	for _, q := range questions {
		r.Answers = append(r.Answers, Answer{Name: q.name, Question: q.text, Answer: notReached})
	}
	return r
}

// answer enters an observation. One that is not what the simulator assumes stands, whatever is seen later.
func (r *Report) answer(name string, yes bool, detail string, args ...any) {
	i := slices.IndexFunc(questions, func(q question) bool { return q.name == name })
	if a := &r.Answers[i]; a.Answer != yesNo(!questions[i].assumed) {
		a.Answer, a.Detail = yesNo(yes), scrub(fmt.Sprintf(detail, args...))
	}
}

func (r *Report) addError(action, means string, err error) {
	api, isAPI := errors.AsType[smithy.APIError](err)
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && isAPI {
		r.Errors = append(r.Errors, Refusal{action, means, api.ErrorCode(), scrub(api.ErrorMessage()), response.HTTPStatusCode()})
	}
}

var private = []struct {
	pattern *regexp.Regexp
	by      string
}{
	{regexp.MustCompile(`https?://[^\s"]+`), "<url>"},
	{regexp.MustCompile(`(assumed-role|user)/[^\s"]+`), "$1/<name>"},
	{regexp.MustCompile(`\b\d{12}\b`), "<account>"},
	{regexp.MustCompile(`\b\d{1,3}(\.\d{1,3}){3}\b`), "<address>"},
	{regexp.MustCompile(`\b([0-9a-f]{1,4}:){1,7}(:[0-9a-f]{0,4})+|\b([0-9a-f]{1,4}:){7}[0-9a-f]{1,4}\b`), "<address>"},
}

func scrub(text string) string {
	for _, p := range private {
		text = p.pattern.ReplaceAllString(text, p.by)
	}
	return text
}

var kinds = map[string]awscall.Kind{
	"Busy": awscall.Busy, "Gone": awscall.Gone, "Exists": awscall.Exists, "NoChange": awscall.NoChange, "Rejected": awscall.Rejected,
}

// Disagreements replays the report against the simulator's defaults, the handler's update types and its error classifier.
func (r *Report) Disagreements() (all []string) {
	for _, a := range r.Answers {
		if slices.ContainsFunc(questions, func(q question) bool { return q.name == a.Name && a.Answer == yesNo(!q.assumed) }) {
			all = append(all, fmt.Sprintf("%s: %s The answer is %s, and the opposite is assumed.", a.Name, a.Question, a.Answer))
		}
	}
	for _, u := range r.Updates {
		if !diff.Type(u.Type).Known() && u.Type != "ScalingTierConfigUpdate" { // OtherTierName tells of that one
			all = append(all, "The handler does not know the update type "+u.Type+".")
		}
	}
	for _, e := range r.Errors {
		err := awscall.Caller{}.Do(context.Background(), e.Action, "", func(context.Context) error {
			response := &smithyhttp.Response{Response: &http.Response{StatusCode: e.Status}}
			return &smithyhttp.ResponseError{Response: response, Err: &smithy.GenericAPIError{Code: e.Code, Message: e.Message}}
		})
		if kind, known := kinds[e.Means]; known && !awscall.Is(err, kind) {
			all = append(all, fmt.Sprintf("The classifier does not take this for %s: %s: %s", e.Means, e.Code, e.Message))
		}
	}
	return all
}
