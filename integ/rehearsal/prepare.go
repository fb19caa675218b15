package rehearsal

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/guard"
	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/integ/stack"
	"github.com/cfn-eks/cfn-eks/preview"
	"github.com/cfn-eks/cfn-eks/template"
)

// prepare fills in what a template leaves to the account.
func (r *rehearsal) prepare(request *stack.Request, event map[string]any) {
	if request.Secret {
		r.secret[request.Resource] = true
	}
	declared, _ := event["ResourceProperties"].(map[string]any)
	raw, guessed := r.standIns.fill(r.atHome(declared))
	if declared, ok := event["OldResourceProperties"].(map[string]any); ok {
		old, guessedBefore := r.standIns.fill(r.atHome(declared))
		event["OldResourceProperties"] = old
		// A guess is harmless only for a setting that stays as it is.
		if !slices.Equal(guessed, guessedBefore) {
			unknown := r.unlessSecret(request.Resource, strings.Join(slices.Concat(guessedBefore, guessed), ", "))
			r.err = cmp.Or(r.err, fmt.Errorf("%s changes what only --param can tell offline: %s", request.Resource, unknown))
		}
	}
	kind := diff.ResourceOf(template.Text(event["ResourceType"]))
	switch props := diff.Read(kind, raw); {
	case request.Type == "Delete":
	case event["ResourceType"] == diff.ExtraHourType:
		if logicalID, _ := diff.SplitExtraHour(raw); request.Type == "Update" {
			cluster := r.stack.PhysicalID(path.Join(path.Dir(request.Resource), logicalID))
			r.network.assume(props, r.sim.Clusters()[cluster])
		}
	case kind == diff.Profile:
		r.err = cmp.Or(r.err, r.network.assumeCluster(props.ClusterName()))
	default:
		r.network.assume(props, r.sim.Clusters()[request.PhysicalID])
		if name := r.names[request.Resource]; name != "" {
			raw = named(raw, name)
		}
	}
	event["ResourceProperties"] = raw
}

func named(properties map[string]any, name string) map[string]any {
	properties = maps.Clone(properties)
	for key, value := range properties {
		if config, ok := value.(map[string]any); ok && strings.EqualFold(key, "Config") {
			config = maps.Clone(config)
			config["name"], properties[key] = name, config
		}
	}
	return properties
}

// atHome moves an AssumeRoleArn of the stack's own account to the simulated one. If the app names no account, the first role tells it.
func (r *rehearsal) atHome(properties map[string]any) map[string]any {
	role, err := arn.Parse(template.Text(properties["AssumeRoleArn"]))
	if err != nil || role.AccountID == sim.Account {
		return properties
	}
	if r.account = cmp.Or(r.account, role.AccountID); role.AccountID == r.account {
		role.AccountID, properties = sim.Account, maps.Clone(properties)
		properties["AssumeRoleArn"] = role.String()
	}
	return properties
}

// hasSecretName reports whether a cluster's name is secret, or a confirmation that holds it.
// A refusal may name any cluster of its stack, and an upgrade all that runs on one.
func hasSecretName(app *template.App) bool {
	return slices.ContainsFunc(app.Resources(), func(r *template.Resource) bool {
		isNamed := guard.IsCluster(r.Type) && (r.HasSecretName() || template.HoldsSecret(r.Property("Confirm")))
		return isNamed || preview.HasSecretIdentity(r)
	})
}

func (r *rehearsal) isSecret(resource string) bool { return r.secretName || r.secret[resource] }

func (r *rehearsal) unlessSecret(resource, text string) string {
	if r.isSecret(resource) {
		return hidden
	}
	return text
}
