package eksclient

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/diff"
)

// UpdateIDs lists a cluster's updates, in no useful order (containers-roadmap#1439).
func (c *Client) UpdateIDs(ctx context.Context, cluster string) ([]string, error) {
	in := &eks.ListUpdatesInput{Name: &cluster}
	return awscall.List(ctx, c.caller, "eks:ListUpdates", "cluster "+cluster, c.eks().ListUpdates, in, &in.NextToken,
		func(out *eks.ListUpdatesOutput) ([]string, *string) { return out.UpdateIds, out.NextToken })
}

// Update describes one update.
func (c *Client) Update(ctx context.Context, cluster, id string) (diff.Update, error) {
	out, err := awscall.Call(ctx, c.caller, "eks:DescribeUpdate", "cluster "+cluster, c.eks().DescribeUpdate,
		&eks.DescribeUpdateInput{Name: &cluster, UpdateId: &id})
	if err != nil {
		return diff.Update{}, err
	}
	typ := out.Update.Type
	if typ == "ScalingTierConfigUpdate" { // the user guide's name for it
		typ = types.UpdateTypeControlPlaneScalingConfigUpdate
	}
	u := diff.Update{
		ID: id, Step: diff.StepID{Type: diff.Type(typ)}, Status: out.Update.Status, Created: aws.ToTime(out.Update.CreatedAt),
		Sent: sentLeaves(out.Update.Params), Unrecognised: !slices.Contains(typ.Values(), typ),
	}
	for _, p := range out.Update.Params {
		if p.Type == hopParams[u.Step.Type] {
			u.Step.To = hopTarget(aws.ToString(p.Value))
		}
	}
	var details []string
	for _, e := range out.Update.Errors {
		details = append(details, Detail(string(e.ErrorCode), e.ErrorMessage, e.ResourceIds))
	}
	if out.Update.Cancellation != nil {
		details = append(details, aws.ToString(out.Update.Cancellation.Reason))
	}
	u.Errors = strings.Join(details, "; ")
	return u, nil
}

// Detail words one of EKS's error details or health issues.
func Detail(code string, message *string, resources []string) string {
	text := code + ": " + aws.ToString(message)
	if len(resources) > 0 {
		text += " (" + strings.Join(resources, ", ") + ")"
	}
	return text
}

// sentLeaves reads the parameters of an endpoint or logging update. Each is JSON, and their names vary in letter case.
func sentLeaves(params []types.UpdateParam) diff.Values {
	config, vpc := map[string]any{}, map[string]any{}
	for _, p := range params {
		var value any
		if json.Unmarshal([]byte(aws.ToString(p.Value)), &value) != nil {
			continue
		}
		if strings.EqualFold(string(p.Type), string(types.UpdateParamTypeClusterLogging)) {
			config["logging"] = value
		} else {
			vpc[string(p.Type)] = value // the reader knows the endpoint's three, and passes over the rest
		}
	}
	config["resourcesVpcConfig"] = vpc
	return diff.SentLeaves(config)
}

// hopParams has the parameter that tells the hops of a type apart.
var hopParams = map[diff.Type]types.UpdateParamType{
	diff.Upgrade:        types.UpdateParamTypeVersion,
	diff.Downgrade:      types.UpdateParamTypeVersion,
	diff.Authentication: types.UpdateParamTypeAuthenticationMode,
}

// hopTarget reads the version or mode in a parameter. The mode has been seen bare, in JSON quotes and inside a JSON object.
func hopTarget(value string) string {
	var text string
	var object struct{ AuthenticationMode string }
	switch {
	case json.Unmarshal([]byte(value), &text) == nil:
		return text
	case json.Unmarshal([]byte(value), &object) == nil:
		return object.AuthenticationMode
	}
	return value
}
