package handler

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/diff"
)

const (
	// MaxResponse is CloudFormation's limit on a whole response.
	MaxResponse = 4096
	// envelope covers a response's keys and a physical id of ours.
	envelope = 250
	// frameworkAdditions is the log group and stack trace that the CDK's framework appends, uncut.
	frameworkAdditions = 900
)

func size(v any) int {
	encoded, _ := json.Marshal(v) // strings and maps of them always encode
	return len(encoded)
}

func (e Event) room() int {
	return MaxResponse - envelope - size(e.StackID+e.RequestID+e.LogicalID)
}

// fit words an error so that the response stays within its limit.
func (e Event) fit(err error) error {
	room := e.room() - frameworkAdditions - len(e.PhysicalID)
	text := err.Error()
	if refused, ok := errors.AsType[*refusal](err); ok {
		// Shorter advice for every problem beats full advice for some.
		for width := room; size(text) > room && width > 0; width = width * 3 / 4 {
			text = refused.text(width * 3 / 4)
		}
	}
	const mark = "... (the log has the rest)"
	if size(text) > room {
		for size(text) > room-len(mark) && text != "" {
			text = strings.ToValidUTF8(text[:min(len(text)*19/20, max(room, 0))], "")
		}
		text += mark
	}
	return errors.New(text)
}

// refusal is a plan that was refused before any write.
type refusal struct {
	plan  diff.Plan
	aside string
}

func (r *refusal) Error() string { return r.text(1 << 30) }

// text cuts each problem's advice to width characters.
func (r *refusal) text(width int) string {
	parts := []string{"Refused, and nothing was changed."}
	if r.plan.Confirm != "" {
		parts = append(parts, "If this is meant, add to the resource's properties: "+r.plan.Confirm+".")
	}
	if r.aside != "" {
		parts = append(parts, r.aside+".")
	}
	for i, problem := range r.plan.Problems {
		line := problem.String()
		if advice := []rune(problem.Message); width < 20 {
			line = problem.Path
		} else if len(advice) > width {
			line = problem.Path + ": " + string(advice[:width]) + ".."
		}
		parts = append(parts, fmt.Sprintf("(%d) %s", i+1, line))
	}
	return strings.Join(parts, " ")
}

func (r *request) clusterDone(c *types.Cluster) Progress {
	data := map[string]string{"Name": aws.ToString(c.Name), "Arn": aws.ToString(c.Arn), "Endpoint": aws.ToString(c.Endpoint)}
	var ca, group, issuer, key *string
	if c.CertificateAuthority != nil {
		ca = c.CertificateAuthority.Data
	}
	if c.ResourcesVpcConfig != nil {
		group = c.ResourcesVpcConfig.ClusterSecurityGroupId
	}
	if c.Identity != nil && c.Identity.Oidc != nil {
		issuer = c.Identity.Oidc.Issuer
	}
	if i := slices.IndexFunc(c.EncryptionConfig, func(e types.EncryptionConfig) bool { return e.Provider != nil }); i >= 0 {
		key = c.EncryptionConfig[i].Provider.KeyArn
	}
	data["CertificateAuthorityData"] = aws.ToString(ca)
	data["ClusterSecurityGroupId"] = aws.ToString(group)
	data["OpenIdConnectIssuerUrl"] = aws.ToString(issuer)
	data["OpenIdConnectIssuer"] = strings.TrimPrefix(aws.ToString(issuer), "https://")
	data["EncryptionConfigKeyArn"] = aws.ToString(key)

	if size(data) > r.room() {
		// EKS may append a certificate during rotation. An answer that is too long would fail
		// the deployment and its rollback; the first certificate is the one the stack has had.
		bundle, _ := base64.StdEncoding.DecodeString(aws.ToString(ca))
		if first, _ := pem.Decode(bundle); first != nil {
			data["CertificateAuthorityData"] = base64.StdEncoding.EncodeToString(pem.EncodeToMemory(first))
			r.log.Warn("CertificateAuthorityData holds only the first certificate: the bundle does not fit in a response")
		}
	}
	return Progress{IsComplete: true, PhysicalID: data["Name"], Data: data}
}
