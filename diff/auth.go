package diff

import (
	"slices"
	"time"

	"github.com/cfn-eks/cfn-eks/diff/leaf"
)

const pAuth = "Config.accessConfig.authenticationMode"

var authModes = []string{"CONFIG_MAP", "API_AND_CONFIG_MAP", "API"} // in the only order that EKS allows

func authRule() *rule {
	behind := func(live, want string) bool { return slices.Index(authModes, want) < slices.Index(authModes, live) }
	return &rule{typ: Authentication, oneWay: true, behind: behind, typical: time.Minute, check: checkAuth, steps: authSteps, fields: []field{
		{path: pAuth, kind: leaf.OneOf(authModes...), def: "CONFIG_MAP"},
	}}
}

func checkAuth(p *planner) {
	from, to := slices.Index(authModes, p.live[pAuth]), slices.Index(authModes, p.want[pAuth])
	switch {
	case p.creating:
		if to == 0 && p.want[pCreatorAdmin] == "false" {
			p.refuse(Illegal, pCreatorAdmin, "must be true with CONFIG_MAP authentication, or nobody could reach the cluster")
		}
	case to < from:
		p.refuse(Illegal, pAuth, "EKS cannot go back from %s to %s: declare %[1]s", p.live[pAuth], p.want[pAuth])
	case to-from > 1 && !p.confirmed(confirmAPIOnly, p.Name):
		p.refuse(NeedsConfirm, pAuth, "declare API_AND_CONFIG_MAP, then add access entries, and then declare API: "+
			"going from CONFIG_MAP straight to API ends all access through aws-auth for good")
	}
}

func (p *planner) needAccessEntries(path, what string) {
	if p.want[pAuth] == "CONFIG_MAP" {
		p.refuse(Illegal, path, "%s accessConfig.authenticationMode API_AND_CONFIG_MAP or API", what)
	}
}

func afterAccessEntries(p *planner) []Type {
	if p.live[pAuth] == "CONFIG_MAP" {
		return []Type{Authentication}
	}
	return nil
}

func authSteps(r *rule, g Goal, live *Live, want Values) (steps []Step) {
	from, to := slices.Index(authModes, live.Values[pAuth]), slices.Index(authModes, want[pAuth])
	if from < 0 || to < 0 {
		return oneStep(r, g, live, want)
	}
	for i := from; i < to; i++ {
		steps = append(steps, hop(r.typ, pAuth, authModes[i], authModes[i+1]))
	}
	return steps
}
