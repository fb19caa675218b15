package sim

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// This file has what carries a request to its answer: Lambda's API, the start of a waiter, and the response bucket.
// Whoever plays CloudFormation takes the executions and responses.

type waiterState struct {
	executions map[string]bool
	started    []Execution
	responses  []Response
}

// Execution is a state machine that has been started.
type Execution struct{ Machine, Name, Input string }

// Response is an answer to CloudFormation.
type Response struct {
	RequestID string
	At        time.Time
	Body      []byte
}

// Take returns the executions and responses that have come since it was last called.
func (s *Sim) Take() (started []Execution, responses []Response) {
	defer s.lock()()
	started, responses, s.started, s.responses = s.started, s.responses, nil, nil
	return started, responses
}

// Signature stands for the secret part of a ResponseURL.
const Signature = "X-Amz-Signature=5ec2e7"

// ResponseURL is signed now, or SignedEarly. Like the real one, it has escapes in its path.
func (s *Sim) ResponseURL(requestID string) string {
	s.Switched("SignedEarly", s.SignedEarly != 0)
	date := s.Now().Add(-s.SignedEarly).Format("20060102T150405Z")
	return s.URL + "/responses/arn%3Aaws%7C" + url.PathEscape(requestID) + "?X-Amz-Date=" + date + "&" + Signature
}

func (s *Sim) putResponse(r *request) (any, *apiError) {
	target, query, _ := strings.Cut(r.RequestURI, "?")
	id, intact := strings.CutPrefix(target, "/responses/arn%3Aaws%7C")
	if !intact || !strings.HasSuffix(query, Signature) || r.Header.Get("Content-Type") != "" {
		return nil, fail(403, "SignatureDoesNotMatch", "The request is not the one that was signed")
	}
	s.responses = append(s.responses, Response{id, s.now, r.body})
	return object{}, nil
}

func (s *Sim) startExecution(r *request) (any, *apiError) {
	var in struct{ StateMachineArn, Name, Input string }
	if err := r.decode(&in); err != nil {
		return nil, err
	}
	if err := s.authorize(r, "states:StartExecution", in.StateMachineArn, nil); err != nil {
		return nil, err
	}
	switch {
	case len(in.Name) > 80 || len(in.Input) > 256<<10 || !json.Valid([]byte(in.Input)):
		return nil, fail(400, "ValidationException", "The name or input is too long or malformed")
	case s.executions[in.Name]:
		return nil, fail(400, "ExecutionAlreadyExists", "Execution Already Exists: %s", in.Name)
	}
	s.executions[in.Name] = in.Name != ""
	s.started = append(s.started, Execution{in.StateMachineArn, in.Name, in.Input})
	return object{"executionArn": in.StateMachineArn + ":" + in.Name, "startDate": epoch(s.now)}, nil
}

// ErrNotReady is what Invoke gives while a function that was idle is waking.
var ErrNotReady = errors.New("resources for the function are being restored")

func (s *Sim) invoke(w http.ResponseWriter, r *http.Request) {
	out, err := s.Invoke(r.PathValue("function"), s.read(r).body)
	switch {
	case errors.Is(err, ErrNotReady): // the Lambda guide, "Function states"
		w.Header().Set("X-Amzn-Errortype", "ResourceNotReadyException")
		w.WriteHeader(http.StatusBadGateway)
		out, _ = json.Marshal(object{"Type": "User", "message": err.Error()})
	case err != nil:
		w.Header().Set("X-Amz-Function-Error", "Unhandled")
		out, _ = json.Marshal(object{"errorMessage": err.Error()})
	}
	_, _ = w.Write(out) // the caller may have gone
}
