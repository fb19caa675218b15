package cfn

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/cfn-eks/cfn-eks/handler"
)

type response struct {
	Status     string
	Reason     string            `json:",omitempty"`
	PhysicalID string            `json:"PhysicalResourceId"`
	StackID    string            `json:"StackId"`
	RequestID  string            `json:"RequestId"`
	LogicalID  string            `json:"LogicalResourceId"`
	Data       map[string]string `json:",omitempty"`
}

// answer tells CloudFormation. A failure keeps the id that the request came with:
// a new one would make CloudFormation delete something (aws-cdk#4310).
func (p *Provider) answer(ctx context.Context, j job, done handler.Progress) error {
	r := response{Status: "FAILED", Reason: j.Refusal, PhysicalID: cmp.Or(j.PhysicalID, handler.NoResource), StackID: j.StackID,
		RequestID: j.RequestID, LogicalID: j.LogicalID}
	failure := r
	if j.Refusal == "" {
		r.Status, r.PhysicalID, r.Data = "SUCCESS", cmp.Or(done.PhysicalID, r.PhysicalID), done.Data
	}
	body, err := json.Marshal(r)
	if len(body) > handler.MaxResponse {
		failure.Reason = fmt.Sprintf("the answer needs %d bytes, and CloudFormation takes %d", len(body), handler.MaxResponse)
		body, err = json.Marshal(failure)
	}
	if err != nil {
		return err
	}
	for pause := 250 * time.Millisecond; ; pause *= 2 {
		if err = p.put(ctx, j.ResponseURL, body); err == nil {
			p.Handler.Log.Info("answered", "request", j.RequestID, "status", r.Status)
			return nil
		}
		if pause > 4*time.Second || p.Handler.Sleep(ctx, pause) != nil {
			return fmt.Errorf("answering CloudFormation: %w", err)
		}
	}
}

// put sends no Content-Type, which an older kind of signature would have to cover.
func (p *Provider) put(ctx context.Context, signedURL string, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, signedURL, bytes.NewReader(body))
	if err != nil {
		return errors.New("the ResponseURL is no URL")
	}
	reply, err := p.HTTP.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err // the URL is a credential
	} else if err != nil {
		return err
	}
	if err := reply.Body.Close(); reply.StatusCode/100 != 2 {
		return errors.Join(fmt.Errorf("S3 replied %s", reply.Status), err)
	}
	return nil
}
