package sim

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// Nodegroup is a managed node group.
type Nodegroup struct {
	Name           string
	Version        string // the cluster's if empty
	AMIType        string // EKS's default if empty; CUSTOM for a launch template's own image
	Release        string // invented if empty
	LaunchTemplate string // its id, if any
	Status         string
}

// AddNodegroup attaches a managed node group at the cluster's version.
func (s *Sim) AddNodegroup(cluster, name string) {
	if err := s.CreateNodegroup(cluster, Nodegroup{Name: name}); err != nil {
		panic(err)
	}
}

// CreateNodegroup attaches a managed node group at once. It may lag, as if the cluster had been upgraded since.
func (s *Sim) CreateNodegroup(cluster string, g Nodegroup) error {
	defer s.lock()()
	c := s.clusters[cluster]
	if c == nil {
		return noCluster(cluster)
	}
	g.Version, g.Status = cmp.Or(g.Version, c.Version), "ACTIVE"
	if g.AMIType == "" && minor(g.Version) < 30 {
		g.AMIType = "AL2_x86_64"
	}
	g.AMIType, g.Release = cmp.Or(g.AMIType, "AL2023_x86_64_STANDARD"), cmp.Or(g.Release, g.latestRelease())
	if c.nodegroups[g.Name] != nil {
		return inUse("NodeGroup already exists with name %s and cluster name %s", g.Name, cluster)
	}
	// With AnyVersion the past is not known either: the group may date from a version that had its AMI type.
	if err := checkNodegroup(c, g); err != nil && (!s.AnyVersion || minor(g.Version) > minor(c.Version)) {
		return err
	}
	c.nodegroups[g.Name] = &g
	return nil
}

func (g Nodegroup) latestRelease() string {
	if g.AMIType == "CUSTOM" {
		return "ami-0123456789abcdef0"
	}
	return g.Version + ".0-20260101"
}

// The SDK's UpdateNodegroupVersion has the first rule. The second is as reported.
func checkNodegroup(c *cluster, g Nodegroup) *apiError {
	switch {
	case minor(g.Version) > minor(c.Version):
		return invalid("Nodegroup Kubernetes version %s must not be above the cluster's %s", g.Version, c.Version)
	case strings.HasPrefix(g.AMIType, "AL2_") && minor(g.Version) > 32:
		return invalid("AMI Type %s is only supported for kubernetes versions 1.32 or earlier", g.AMIType)
	}
	return nil
}

// RollNodegroup starts to replace a group's nodes with those of another version. Its own version takes no work.
func (s *Sim) RollNodegroup(cluster, name, version string) (Work, error) {
	defer s.lock()()
	c := s.clusters[cluster]
	if c == nil || c.nodegroups[name] == nil {
		return Work{}, notFound("No node group found for name: %s.", name)
	}
	g := c.nodegroups[name]
	next := *g
	next.Version = version
	switch err := checkNodegroup(c, next); {
	case version == g.Version:
		return Work{Start: s.now, Outcome: Successful, Ended: true}, nil
	case err != nil:
		return Work{}, err
	case g.AMIType == "CUSTOM": // the SDK's UpdateNodegroupVersion
		return Work{}, invalid("A node group with a custom AMI takes no version")
	case minor(version) < minor(g.Version) && s.switched("NoNodeDowngrade", s.NoNodeDowngrade):
		return Work{}, invalid("A node group cannot go back to an earlier version")
	}
	g.Status = "UPDATING"
	return *s.begin(c, "UpdateNodegroupVersion", name+" "+version, func(w *Work) {
		if g.Status = "ACTIVE"; w.Outcome == Successful {
			g.Version, g.Release = version, next.latestRelease()
		}
	}), nil
}

// DeleteNodegroup starts to delete a node group, if there is one. It is gone at once if that takes no time.
func (s *Sim) DeleteNodegroup(cluster, name string, takes time.Duration) {
	defer s.lock()()
	switch c := s.clusters[cluster]; {
	case c == nil || c.nodegroups[name] == nil:
	case takes == 0:
		delete(c.nodegroups, name)
	default:
		c.nodegroups[name].Status = "DELETING"
		s.begin(c, "DeleteNodegroup", name, func(*Work) { delete(c.nodegroups, name) }).Duration = takes
	}
}

// Nodegroups returns a cluster's node groups, by name.
func (s *Sim) Nodegroups(cluster string) map[string]Nodegroup {
	defer s.lock()()
	all := map[string]Nodegroup{}
	if c := s.clusters[cluster]; c != nil {
		for name, g := range c.nodegroups {
			all[name] = *g
		}
	}
	return all
}

// checkSkew refuses an upgrade that would leave nodes too far behind. They may lag three
// minor versions (containers-roadmap#2250); before 2023, none (terraform-provider-aws#19478).
func (s *Sim) checkSkew(c *cluster, target string) *apiError {
	var lagging []string
	for name, g := range c.nodegroups {
		lag := minor(target) - minor(g.Version)
		if lag > 3 && !s.switched("AllowWideSkew", s.AllowWideSkew) || lag > 1 && s.switched("StrictSkew", s.StrictSkew) {
			lagging = append(lagging, name)
		}
	}
	if len(lagging) == 0 {
		return nil
	}
	return invalid("Nodegroups %s must be updated to match cluster version %s before updating cluster version",
		strings.Join(sorted(lagging), ", "), c.Version)
}

func (s *Sim) listNodegroups(r *request, c *cluster) (any, *apiError) {
	return listing(r, "nodegroups", slices.Sorted(maps.Keys(c.nodegroups))), nil
}

func (s *Sim) describeNodegroup(r *request, c *cluster) (any, *apiError) {
	g := c.nodegroups[r.PathValue("nodegroup")]
	if g == nil {
		return nil, notFound("No node group found for name: %s.", r.PathValue("nodegroup"))
	}
	out := object{
		"nodegroupName": g.Name, "clusterName": c.Name, "status": g.Status,
		"version": g.Version, "amiType": g.AMIType, "releaseVersion": g.Release,
	}
	if g.LaunchTemplate != "" {
		out["launchTemplate"] = object{"id": g.LaunchTemplate, "version": "1"}
	}
	return object{"nodegroup": out}, nil
}
