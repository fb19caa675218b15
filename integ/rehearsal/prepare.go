package rehearsal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/integ/stack"
	"github.com/cfn-eks/cfn-eks/template"
)

// prepare fills in what a template leaves to the account.
func (r *rehearsal) prepare(request *stack.Request, event map[string]any) {
	if request.Secret {
		r.secret[request.Resource] = true
	}
	declared, _ := event["ResourceProperties"].(map[string]any)
	raw, guessed := r.standIns.fill(declared)
	if declared, ok := event["OldResourceProperties"].(map[string]any); ok {
		old, guessedBefore := r.standIns.fill(declared)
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
	case kind == diff.Profile:
		r.err = cmp.Or(r.err, r.network.assumeCluster(props.ClusterName()))
	default:
		r.network.assume(props, r.sim.Clusters()[request.PhysicalID])
		// A cluster that declares no name gets the one that the new template confirms.
		if name := r.upcoming[request.Resource].NewlyConfirmedName(props); name != "" && props.Name() == "" {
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

func confirmations(app *template.App) map[string]diff.Props {
	all := map[string]diff.Props{}
	for _, r := range app.Resources() {
		if diff.ResourceOf(r.Type) == diff.Cluster {
			all[r.Path()] = diff.Read(diff.Cluster, map[string]any{"Confirm": template.Reveal(r.Property("Confirm"))})
		}
	}
	return all
}

// hasSecretName reports whether a cluster's name is secret. A refusal may name any cluster of its stack.
func hasSecretName(app *template.App) bool {
	return slices.ContainsFunc(app.Resources(), func(r *template.Resource) bool {
		return diff.ResourceOf(r.Type) != diff.Profile && strings.Contains(r.Type, "EKS") && r.HasSecretName()
	})
}

func (r *rehearsal) isSecret(resource string) bool { return r.secretName || r.secret[resource] }

func (r *rehearsal) unlessSecret(resource, text string) string {
	if r.isSecret(resource) {
		return hidden
	}
	return text
}
