package sim

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Profile is a Fargate profile.
type Profile struct {
	Name      string   `json:"fargateProfileName"`
	Cluster   string   `json:"clusterName"`
	ARN       string   `json:"fargateProfileArn"`
	Role      string   `json:"podExecutionRoleArn"`
	Subnets   []string `json:"subnets"`
	Selectors []struct {
		Namespace string            `json:"namespace"`
		Labels    map[string]string `json:"labels"`
	} `json:"selectors"`
	Tags    map[string]string `json:"tags"`
	Status  string            `json:"status"`
	Created float64           `json:"createdAt"`
}

// Profiles returns each profile that is not being deleted, by name.
func (s *Sim) Profiles(cluster string) map[string]Profile {
	defer s.lock()()
	all := map[string]Profile{}
	if c := s.clusters[cluster]; c != nil {
		for name, p := range c.profiles {
			if p.Status != "DELETING" {
				all[name] = clone(*p)
			}
		}
	}
	return all
}

// changingProfile enforces one creation or deletion at a time (terraform-aws-eks#866).
func changingProfile(c *cluster, verb, name string) *apiError {
	for _, p := range c.profiles {
		if p.Status == "CREATING" || p.Status == "DELETING" {
			return inUse("Cannot %s Fargate Profile %s because cluster %s currently has Fargate profile %s in status %s",
				verb, name, c.Name, p.Name, p.Status)
		}
	}
	return nil
}

func (s *Sim) createProfile(r *request, c *cluster) (any, *apiError) {
	var in struct {
		Profile
		Token string `json:"clientRequestToken"`
	}
	if err := r.decode(&in); err != nil {
		return nil, err
	}
	if out, err := s.replay(in.Token); out != nil || err != nil {
		return out, err
	}
	p := &in.Profile
	switch {
	case c.status != "ACTIVE":
		return nil, badRequest("Cluster is currently not in Active State, so it cannot be updated")
	case c.profiles[p.Name] != nil:
		return nil, inUse("A Fargate Profile already exists with this name in this cluster.")
	case len(c.profiles) >= 10:
		return nil, fail(400, "ResourceLimitExceededException", "A cluster may have 10 Fargate profiles")
	case strings.HasPrefix(p.Name, "eks-"): // pulumi-eks#426
		return nil, invalid("The fargate profile name starts with the reserved prefix: 'eks-'")
	case !clusterName.MatchString(p.Name) || p.Role == "" || len(p.Selectors) == 0 || len(p.Selectors) > 5:
		return nil, invalid("The name, role or selectors are missing or malformed")
	}
	if err := cmp.Or(s.authorizePass(r, p.Role), checkTags(nil, p.Tags), changingProfile(c, "create", p.Name)); err != nil {
		return nil, err
	}
	if len(p.Subnets) == 0 {
		p.Subnets = c.VPC.Subnets
	}
	if p.Tags == nil {
		p.Tags = map[string]string{}
	}
	p.Cluster, p.Status, p.Created = c.Name, "CREATING", epoch(s.now)
	p.ARN = s.eksARN(c.account, "fargateprofile/"+c.Name+"/"+p.Name+"/"+s.newID())
	c.profiles[p.Name] = p
	s.begin(c, "CreateFargateProfile", p.Name, func(w *Work) {
		p.Status = w.status("CREATE_FAILED")
	})
	s.tokens[in.Token] = object{"fargateProfile": clone(*p)}
	return s.tokens[in.Token], nil
}

func (s *Sim) listProfiles(r *request, c *cluster) (any, *apiError) {
	return listing(r, "fargateProfileNames", slices.Sorted(maps.Keys(c.profiles))), nil
}

func (s *Sim) describeProfile(r *request, c *cluster) (any, *apiError) {
	if p := c.profiles[r.PathValue("profile")]; p != nil && (!r.stale || p.Status != "CREATING") {
		return object{"fargateProfile": p}, nil
	}
	return nil, notFound("No Fargate Profile found with name: %s.", r.PathValue("profile"))
}

func (s *Sim) deleteProfile(r *request, c *cluster) (any, *apiError) {
	p := c.profiles[r.PathValue("profile")]
	if p == nil {
		return s.describeProfile(r, c)
	}
	if err := changingProfile(c, "delete", p.Name); err != nil {
		return nil, err
	}
	p.Status = "DELETING"
	s.begin(c, "DeleteFargateProfile", p.Name, func(w *Work) {
		p.Status = "DELETE_FAILED"
		if w.Outcome == Successful {
			delete(c.profiles, p.Name)
		}
	})
	return object{"fargateProfile": p}, nil
}
