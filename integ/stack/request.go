package stack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/cfn-eks/cfn-eks/integ/sim"
)

// Request is a custom resource's request, and what became of it.
type Request struct {
	Type, ID, Resource, PhysicalID string
	Sent, Ended                    time.Time
	Answer                         // the first, which is the one that counts
	Answers                        int
	Secret                         bool // the properties hold a NoEcho value

	answered bool // in time, and so that CloudFormation could read it
	token    string
	payload  []byte
}

// Answer is a response to CloudFormation.
type Answer struct {
	Status     string
	Reason     string
	ReportedID string `json:"PhysicalResourceId"`
	Data       map[string]string
}

// The reasons that CloudFormation gives by itself.
const (
	TimedOut  = "CloudFormation did not receive a response from your Custom Resource"
	Cancelled = "Resource update cancelled"
)

// OK reports whether the request succeeded.
func (r *Request) OK() bool { return r.Status == "SUCCESS" }

// deliveryTime is how long a request takes to reach its function.
const deliveryTime = 2 * time.Second

// send makes a request, between the events that open and close it.
func (s *Stack) send(typ string, r *resource, oldProps map[string]any) *Request {
	s.serial++
	req := &Request{Type: typ, Resource: r.path, PhysicalID: r.id, Secret: r.secret, token: cmp.Or(s.Via, r.text("ServiceToken"))}
	req.ID = fmt.Sprintf("%08x-0000-4000-8000-%012x", uint32(s.serial)*2246822519, s.serial)
	event := map[string]any{
		"RequestType": typ, "StackId": r.in.id, "LogicalResourceId": r.logicalID, "ResourceType": r.typ,
		"ServiceToken": req.token, "ResourceProperties": r.props,
	}
	if typ != "Create" {
		event["PhysicalResourceId"] = r.id
	}
	if typ == "Update" {
		event["OldResourceProperties"] = oldProps
	}
	if s.Prepare != nil {
		s.Prepare(req, event)
	}
	shown := *r // as Prepare has left it
	shown.props, _ = event["ResourceProperties"].(map[string]any)
	s.openRequest(typ, &shown)
	req.Sent = s.Sim.Now()
	event["RequestId"], event["ResponseURL"] = req.ID, s.Sim.ResponseURL(req.ID)
	req.payload, _ = json.Marshal(event) // maps, lists and strings
	s.requests[req.ID], s.sent = req, append(s.sent, req)
	s.current.Store(req)
	s.deliver(req.token, req.payload, deliveryTime, 0)
	s.await(req, r.text("ServiceTimeout"))
	s.closeRequest(req, &shown)
	return req
}

func (s *Stack) await(req *Request, serviceTimeout string) {
	timeout, _ := strconv.Atoi(serviceTimeout)
	if timeout < 1 || timeout > 3600 {
		timeout = 3600
	}
	limit := req.Sent.Add(time.Duration(timeout) * time.Second)
	for req.Status == "" && !s.cancelled.Load() && s.step(limit) {
	}
	if cancelled := s.cancelled.Swap(false); req.Status == "" || req.Ended.After(limit) {
		req.Answer, req.answered = Answer{Status: "FAILED", Reason: Cancelled}, false
		if !cancelled {
			s.Wait(limit.Sub(s.Sim.Now()))
			req.Reason = TimedOut
		}
		req.Ended = s.Sim.Now()
	} else {
		s.cancelled.Store(cancelled)
	}
}

func (w *World) receive(response sim.Response) {
	req := w.requests[response.RequestID]
	if req == nil {
		w.Faults = append(w.Faults, fmt.Errorf("an answer came for the unknown request %s", response.RequestID))
		return
	}
	req.Answers++
	if req.Status != "" {
		return
	}
	req.Ended = response.At
	var echo struct {
		RequestID string `json:"RequestId"`
	}
	var invalid string
	switch err := cmp.Or(json.Unmarshal(response.Body, &req.Answer), json.Unmarshal(response.Body, &echo)); {
	case len(response.Body) > 4096:
		invalid = "Response object is too long"
	case err != nil || echo.RequestID != req.ID || req.Status != "SUCCESS" && req.Status != "FAILED":
		invalid = "Invalid Response object"
	case req.ReportedID == "" || len(req.ReportedID) > 1024 || req.Type == "Delete" && req.ReportedID != req.PhysicalID:
		invalid = "Invalid PhysicalResourceId"
	default:
		req.answered = true
		return
	}
	req.Answer = Answer{Status: "FAILED", Reason: invalid}
	w.Faults = append(w.Faults, fmt.Errorf("%s of %s: %s", req.Type, req.Resource, invalid))
}

// Cancel cancels the operation that is running. Call it from a hook of the simulator.
func (s *Stack) Cancel() { s.cancelled.Store(true) }

// Redeliver delivers the latest request again, as Lambda may.
func (s *Stack) Redeliver() {
	req := s.current.Load()
	s.deliver(req.token, req.payload, 0, 0)
}
