package awscall

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// Kind is what an error means to its caller.
type Kind int

// The kinds of error.
const (
	Rejected    Kind = iota // AWS will say the same again
	Transient               // a 5xx or the network; a write may have taken effect
	Throttled               // nothing took effect
	Busy                    // something else is running
	Stale                   // the call rested on a read that was out of date
	Gone                    // no such thing
	Exists                  // the name or rule is there already
	InUse                   // a conflict that does not say whether it will pass
	NoChange                // the cluster is as asked already
	Denied                  // by IAM
	Propagating             // EKS cannot use a role yet; a wrong role looks the same
)

// Error is a failed AWS call.
type Error struct {
	Kind                  Kind
	Action, Subject, Role string
	Message               string
}

func (e *Error) Error() string {
	if e.Action == "" {
		return e.Message
	}
	if e.Kind == Denied {
		return fmt.Sprintf("%s on %s was denied to %s: %s", e.Action, e.Subject, e.Role, e.Message)
	}
	return fmt.Sprintf("calling %s on %s: %s", e.Action, e.Subject, e.Message)
}

// kindOfError is the kind of a non-nil error. What AWS did not cause is Rejected.
func kindOfError(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return Rejected
}

// Is reports whether err is an error of one of the kinds.
func Is(err error, kinds ...Kind) bool { return err != nil && slices.Contains(kinds, kindOfError(err)) }

// Ignore is nil for an error of one of the kinds.
func Ignore(err error, kinds ...Kind) error {
	if Is(err, kinds...) {
		return nil
	}
	return err
}

// Retryable reports whether the same call may work a little later.
func Retryable(err error) bool { return Is(err, Transient, Throttled, Busy, Stale) }

func classify(err error, action, subject, role string) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*Error](err); ok {
		return inner // the role could not be assumed
	}
	e := &Error{Kind: Transient, Action: action, Subject: subject, Role: role, Message: err.Error()}
	status := 0
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		status = response.HTTPStatusCode()
	}
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		e.Kind, e.Message = kindOf(status, api.ErrorCode(), api.ErrorMessage()), api.ErrorCode()+": "+api.ErrorMessage()
	} else if _, ok := errors.AsType[smithy.InvalidParamsError](err); ok {
		e.Kind = Rejected
	}
	return e
}

// EKS has one code for many causes, so some kinds rest on its wording.
var (
	noChangeTexts = []string{
		"No changes needed",                        // logging; Auto Mode (terraform-aws-eks#3516)
		"No changes detected",                      // remote networks
		"already at the desired configuration",     // endpoint access (boto3#2592)
		"Auto Mode is not enabled on this cluster", // aws-controllers-k8s/community#3046
	}
	busyTexts = []string{
		"in progress",         // with or without an update id (containers-roadmap#2677)
		"in status",           // another Fargate profile is changing (terraform-aws-eks#866)
		"not in Active State", // the cluster is still being created
	}
	// The texts on which Terraform's AWS provider waits for IAM.
	propagatingTexts = []string{
		"does not exist",
		"Error in role params",
		"Role could not be assumed",
		"doesn't have the Amazon EKS Managed Policies",
		"IAM role's policy must include",
		"Misconfigured PodExecutionRole Trust Policy",
	}
)

func kindOf(status int, code, message string) Kind {
	says := func(texts ...string) bool {
		return slices.ContainsFunc(texts, func(t string) bool { return strings.Contains(message, t) })
	}
	_, throttled := retry.DefaultThrottleErrorCodes[code]
	_, retryable := retry.DefaultRetryableErrorCodes[code]
	switch {
	case throttled, status == http.StatusTooManyRequests:
		return Throttled
	case retryable, status >= 500:
		return Transient
	case strings.HasPrefix(code, "AccessDenied"), code == "UnauthorizedOperation", status == http.StatusForbidden:
		return Denied
	case code == "ResourceNotFoundException", code == "NotFoundException", code == "InvalidSecurityGroupRuleId.NotFound",
		code == "ClientException" && says("No cluster found"), code == "ValidationError" && says("does not exist"):
		return Gone
	case code == "ExecutionAlreadyExists", code == "InvalidPermission.Duplicate", code == "ResourceInUseException" && says("already exists"):
		return Exists
	case says(noChangeTexts...):
		return NoChange
	case (code == "ResourceInUseException" || code == "InvalidRequestException") && says(busyTexts...):
		return Busy
	case code == "ResourceInUseException":
		return InUse
	case code == "InvalidParameterException" && says(propagatingTexts...):
		return Propagating
	}
	return Rejected
}

var hopRefusal = regexp.MustCompile(`Unsupported .* update from (\S+) to `)

// MarkStaleHop marks a refused hop whose error shows that the cluster is not where we read it.
// EKS words a repeated hop and an illegal one alike (aws-cdk#31032).
func MarkStaleHop(err error, from string) error {
	if e, ok := errors.AsType[*Error](err); ok {
		if m := hopRefusal.FindStringSubmatch(e.Message); m != nil && m[1] != from {
			e.Kind = Stale
		}
	}
	return err
}
