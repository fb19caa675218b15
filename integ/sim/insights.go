package sim

import (
	"cmp"
	"slices"
)

// Insight is a finding of EKS about a cluster.
type Insight struct {
	Name, Reason, Recommendation string
	Version                      string // the Kubernetes version that it concerns
	Category                     string // UPGRADE_READINESS if empty
	Status                       string // ERROR if empty

	id        string
	refreshed float64
}

// SetInsights replaces a cluster's insights.
func (s *Sim) SetInsights(cluster string, insights ...Insight) {
	defer s.lock()()
	c := s.clusters[cluster]
	c.insights = nil
	for _, i := range insights {
		i.id, i.refreshed = s.newID(), epoch(s.now)
		i.Category, i.Status = cmp.Or(i.Category, "UPGRADE_READINESS"), cmp.Or(i.Status, "ERROR")
		c.insights = append(c.insights, i)
	}
}

// checkInsights refuses a change of version that is not forced. Insights block a rollback (the user guide,
// "Rollback cluster"); for upgrades that was withdrawn, and may come back (containers-roadmap#2570).
func (s *Sim) checkInsights(c *cluster, typ, target string) *apiError {
	for _, i := range c.insights {
		blocksRollback := typ == "VersionRollback" && i.Category == "ROLLBACK_READINESS" && (i.Status == "ERROR" || i.Status == "UNKNOWN")
		againstUpgrade := typ == "VersionUpdate" && i.Category == "UPGRADE_READINESS" && i.Status == "ERROR" && i.Version == target
		if blocksRollback || againstUpgrade && s.switched("InsightsBlock", s.InsightsBlock) {
			return fail(400, "InvalidStateException", "The cluster has insights that block this update")
		}
	}
	return nil
}

func (i Insight) summary() object {
	return object{
		"id": i.id, "name": i.Name, "category": i.Category, "kubernetesVersion": i.Version, "lastRefreshTime": i.refreshed,
		"insightStatus": object{"status": i.Status, "reason": i.Reason},
	}
}

func (s *Sim) listInsights(r *request, c *cluster) (any, *apiError) {
	var in struct {
		Filter     struct{ Categories, KubernetesVersions, Statuses []string }
		MaxResults int
		NextToken  string
	}
	if err := r.decode(&in); err != nil {
		return nil, err
	}
	admits := func(wanted []string, value string) bool { return len(wanted) == 0 || slices.Contains(wanted, value) }
	var all []object
	for _, i := range c.insights {
		if f := in.Filter; admits(f.Categories, i.Category) && admits(f.KubernetesVersions, i.Version) && admits(f.Statuses, i.Status) {
			all = append(all, i.summary())
		}
	}
	items, next := page(all, in.NextToken, cmp.Or(in.MaxResults, 100))
	return paged("insights", items, next), nil
}

func (s *Sim) describeInsight(r *request, c *cluster) (any, *apiError) {
	for _, i := range c.insights {
		if i.id == r.PathValue("id") {
			out := i.summary()
			out["recommendation"] = i.Recommendation
			return object{"insight": out}, nil
		}
	}
	return nil, notFound("No insight found for ID: %s", r.PathValue("id"))
}
