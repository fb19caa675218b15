package sim

import (
	"maps"
	"slices"
	"time"
)

// AddCapability attaches a capability, which keeps its cluster from being deleted (aws-nuke#970).
func (s *Sim) AddCapability(cluster, name string) {
	defer s.lock()()
	s.clusters[cluster].capabilities[name] = "ACTIVE"
}

// DeleteCapability starts to delete a capability.
func (s *Sim) DeleteCapability(cluster, name string, takes time.Duration) {
	defer s.lock()()
	c := s.clusters[cluster]
	c.capabilities[name] = "DELETING"
	s.begin(c, "DeleteCapability", name, func(*Work) { delete(c.capabilities, name) }).Duration = takes
}

// BlockDeletion makes DeleteCluster answer 409 with the message, as for a kind of dependant
// that EKS does not have yet. An empty message ends that.
func (s *Sim) BlockDeletion(cluster, message string) {
	defer s.lock()()
	s.clusters[cluster].blocked = message
}

func (c *cluster) capability(name string) object {
	return object{"capabilityName": name, "type": "ACK", "status": c.capabilities[name]}
}

func (s *Sim) listCapabilities(r *request, c *cluster) (any, *apiError) {
	var all []object
	for _, name := range slices.Sorted(maps.Keys(c.capabilities)) {
		all = append(all, c.capability(name))
	}
	return listing(r, "capabilities", all), nil
}

func (s *Sim) describeCapability(r *request, c *cluster) (any, *apiError) {
	name := r.PathValue("capability")
	if c.capabilities[name] == "" {
		return nil, notFound("No capability found for name: %s", name)
	}
	return object{"capability": c.capability(name)}, nil
}
