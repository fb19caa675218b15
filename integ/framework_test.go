package integ

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/cfn-eks/cfn-eks/cfnclient"
	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/integ/stack"
)

const createFailed = "AWSCDK::CustomResourceProviderFramework::CREATE_FAILED"

// framework plays the CDK's provider framework, so that `make test` needs no Node.js.
// `make test-cdk` runs the real one.
func (e *env) framework(spec stack.Spec) stack.Function {
	return func(ctx context.Context, payload []byte) ([]byte, error) {
		var event object
		if err := json.Unmarshal(payload, &event); err != nil {
			return nil, err
		}
		if e.firstEvent == nil {
			e.firstEvent = payload
		}
		if spec.Handler == "framework.onTimeout" {
			var cause struct{ ErrorMessage string }
			err := json.Unmarshal([]byte(event["Cause"].(string)), &cause)
			if err = cmp.Or(err, json.Unmarshal([]byte(cause.ErrorMessage), &event)); err != nil {
				return nil, err
			}
			return nil, e.respond(ctx, event, "FAILED", "Operation timed out")
		}
		if event["RequestType"] == "Delete" && event["PhysicalResourceId"] == createFailed {
			return nil, e.respond(ctx, event, "SUCCESS", "SUCCESS")
		}

		out, err := e.world.Invoke(spec.Env["HANDLER"], payload)
		for waited := 0; errors.Is(err, sim.ErrNotReady) && waited < 300; waited += 5 { // as long as the real one waits
			e.sim.Advance(5 * time.Second)
			out, err = e.world.Invoke(spec.Env["HANDLER"], payload)
		}
		var result object
		if err = cmp.Or(err, json.Unmarshal(out, &result)); err == nil && result["IsComplete"] == false && result["Data"] != nil {
			err = errors.New(`"Data" is not allowed if "IsComplete" is "False"`)
		}
		switch {
		case err != nil:
			event["PhysicalResourceId"] = cmp.Or[any](event["PhysicalResourceId"], createFailed)
			return nil, e.respond(ctx, event, "FAILED", err.Error()+strings.Repeat(" ", 900)) // the log group and a stack trace
		case result["IsComplete"] == false:
			return nil, errors.New(string(payload))
		}
		maps.Copy(event, result)
		event["PhysicalResourceId"] = cmp.Or(event["PhysicalResourceId"], event["RequestId"])
		if result["IsComplete"] == true {
			return nil, e.respond(ctx, event, "SUCCESS", "SUCCESS")
		}
		// Executions are unnamed, so a second delivery starts a second waiter.
		e.executions++
		input, _ := json.Marshal(event)
		return nil, cfnclient.New(e.sim.Config(frameworkRole), nil).StartWaiter(ctx, spec.Env["WAITER"], strconv.Itoa(e.executions), input)
	}
}

func (e *env) respond(ctx context.Context, event object, status, reason string) error {
	body := object{"Status": status, "Reason": reason}
	for _, key := range []string{"StackId", "RequestId", "LogicalResourceId", "PhysicalResourceId", "Data"} {
		body[key] = event[key]
	}
	encoded, _ := json.Marshal(body)
	request, _ := http.NewRequestWithContext(ctx, http.MethodPut, event["ResponseURL"].(string), bytes.NewReader(encoded))
	reply, err := e.sim.HTTP().Do(request)
	if err != nil {
		return err
	}
	return reply.Body.Close()
}
