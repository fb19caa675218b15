package trial

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/cfn-eks/cfn-eks/awscall"
)

// A witness is a custom resource whose requests the trial itself answers, from a queue.
// So it sees what a handler would, and can read the stack while a request is open.
const witnessType = "Custom::Witness"

type request struct {
	RequestType, RequestID, StackID, ResponseURL string
	LogicalResourceID, PhysicalResourceID        string
	ResourceProperties, OldResourceProperties    map[string]string
}

func (q request) is(requestType, logicalID string) bool {
	return q.RequestType == requestType && q.LogicalResourceID == logicalID
}

// answer fails a request if it has a reason.
type answer struct{ reason string }

// witness declares one. A new Name replaces it, and Fail is the reason with which its Create or Update fails.
func (r *run) witness(properties object, after ...string) object {
	all := with(object{"ServiceToken": r.base["Topic"], "ServiceTimeout": "600"}, properties)
	declared := object{"Type": witnessType, "Properties": all}
	if len(after) > 0 {
		declared["DependsOn"] = after
	}
	return declared
}

func asDeclared(q request) (answer, error) {
	if q.RequestType == "Delete" {
		return answer{}, nil
	}
	return answer{q.ResourceProperties["Fail"]}, nil
}

// answerWitness answers the next request, if one is waiting.
func (a *account) answerWitness(ctx context.Context, queue string, decide func(request) (answer, error)) error {
	if queue == "" {
		return nil
	}
	out, err := call(ctx, a, "the queue", a.sqs.ReceiveMessage, &sqs.ReceiveMessageInput{QueueUrl: &queue, WaitTimeSeconds: 1})
	if err != nil || len(out.Messages) == 0 {
		return err
	}
	var envelope struct{ Message string }
	var q request
	message := out.Messages[0]
	if json.Unmarshal([]byte(aws.ToString(message.Body)), &envelope) == nil && json.Unmarshal([]byte(envelope.Message), &q) == nil {
		if decide == nil {
			decide = asDeclared
		}
		decided, err := decide(q)
		if err != nil {
			return err
		}
		if err := a.respond(ctx, q, decided); err != nil {
			return err
		}
	}
	// Only now, so that the request of a run that is killed comes back.
	_, err = call(ctx, a, "the queue", a.sqs.DeleteMessage, &sqs.DeleteMessageInput{QueueUrl: &queue, ReceiptHandle: message.ReceiptHandle})
	return err
}

// respond takes a 4xx for a request that has expired.
func (a *account) respond(ctx context.Context, q request, decided answer) error {
	id, status := cmp.Or(q.ResourceProperties["Name"], q.LogicalResourceID), "SUCCESS"
	if q.RequestType == "Delete" {
		id = q.PhysicalResourceID
	}
	if decided.reason != "" {
		status = "FAILED"
	}
	body, _ := json.Marshal(map[string]string{ // only strings
		"Status": status, "Reason": decided.reason, "PhysicalResourceId": id,
		"StackId": q.StackID, "RequestId": q.RequestID, "LogicalResourceId": q.LogicalResourceID,
	})
	return a.caller().Retry(ctx, func() error {
		code, err := a.put(ctx, q.ResponseURL, bytes.NewReader(body))
		if code >= 500 {
			return &awscall.Error{Kind: awscall.Transient, Message: "S3 did not take the answer to CloudFormation"}
		}
		return err
	})
}
