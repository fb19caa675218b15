package sim

import (
	"cmp"
	"regexp"
	"slices"
	"time"
)

type cluster struct {
	Cluster
	id, arn, status string
	account         string // if it is another
	created         time.Time
	zones           []string // fixed at creation

	previous   *Cluster // before the last update that succeeded
	staleUntil time.Time
	busyUntil  time.Time // EKS's own work, which nothing shows
	upgraded   time.Time // zero unless the version was reached by an upgrade
	deleted    time.Time

	updates      []*Work
	nodegroups   map[string]*Nodegroup
	profiles     map[string]*Profile
	addons       map[string]string // name to version
	capabilities map[string]string // name to status
	insights     []Insight
	blocked      string // a reason to refuse deletion
}

// statusLag is how long a cluster stays ACTIVE after a call is accepted (aws-cdk#7526).
const statusLag = 12 * time.Second

func noCluster(name string) *apiError { return notFound("No cluster found for name: %s.", name) }

var clusterName = regexp.MustCompile(`^[0-9A-Za-z][A-Za-z0-9\-_]{0,99}$`)

// replay checks a client token, and returns the first result if that switch is on.
func (s *Sim) replay(token string) (any, *apiError) {
	if token != "" && (len(token) < 33 || len(token) > 126) {
		return nil, invalid("The client request token parameter must be between 33 and 126 characters.")
	}
	if token != "" && s.tokens[token] != nil && s.switched("ReplayTokens", s.ReplayTokens) {
		return s.tokens[token], nil
	}
	return nil, nil
}

func (s *Sim) createCluster(r *request) (any, *apiError) {
	var in struct {
		Cluster
		Addons *bool  `json:"bootstrapSelfManagedAddons"`
		Token  string `json:"clientRequestToken"`
	}
	if err := r.decode(&in); err != nil {
		return nil, err
	}
	if err := s.authorizeCreation(r, &in.Cluster); err != nil {
		return nil, err
	}
	if out, err := s.replay(in.Token); out != nil || err != nil {
		return out, err
	}
	access := cmp.Or(in.Access, &Access{})
	switch {
	case !clusterName.MatchString(in.Name) || in.RoleArn == "" || in.VPC == nil:
		return nil, invalid("name, roleArn or resourcesVpcConfig is missing or malformed")
	case s.clusters[clusterKey(r.account, in.Name)] != nil:
		return nil, inUse("Cluster already exists with name: %s", in.Name)
	case s.now.Before(s.newRoles[in.RoleArn]):
		return nil, invalid("Role could not be assumed because the trusted entity is not correct")
	case in.autoMode() && (in.Addons == nil || *in.Addons): // terraform-provider-aws#40483
		return nil, invalid("When EKS Auto Mode is enabled, bootstrapSelfManagedAddons must be set to false.")
	case access.CreatorAdmin != nil && !*access.CreatorAdmin && cmp.Or(access.Mode, "CONFIG_MAP") == "CONFIG_MAP":
		return nil, invalid("bootstrapClusterCreatorAdminPermissions must be true if cluster authentication mode is set to CONFIG_MAP")
	}

	c := &cluster{
		Cluster: in.Cluster, id: s.newID(), arn: s.eksARN(r.account, "cluster/"+in.Name), account: r.account,
		status: "CREATING", created: s.now,
		nodegroups: map[string]*Nodegroup{}, profiles: map[string]*Profile{}, addons: map[string]string{}, capabilities: map[string]string{},
	}
	if err := s.fillDefaults(c); err != nil {
		return nil, err
	}
	if err := cmp.Or(s.checkOffered(c.Version), s.check(&c.Cluster, true), checkTags(nil, c.Tags)); err != nil {
		return nil, err
	}
	c.zones = s.zonesOf(c.VPC.Subnets)
	c.VPC.ClusterGroup = s.addClusterGroup(c)
	s.clusters[clusterKey(c.account, c.Name)] = c
	s.begin(c, "CreateCluster", "", func(w *Work) {
		if c.status == "CREATING" {
			c.status = w.status("FAILED")
		}
	})
	s.tokens[in.Token] = s.describe(c, clone(c.Cluster), c.status)
	return s.tokens[in.Token], nil
}

func (s *Sim) fillDefaults(c *cluster) *apiError {
	given := clone(c.Settings)
	c.Version = cmp.Or(c.Version, defaultVersion)
	c.Access = &Access{Mode: cmp.Or(cmp.Or(c.Access, &Access{}).Mode, "CONFIG_MAP")} // the creator flag is not returned
	c.Policy = cmp.Or(c.Policy, &Policy{"EXTENDED"})
	c.Scaling = cmp.Or(c.Scaling, &Scaling{"standard"})
	c.DeletionProtection = new(on(c.DeletionProtection))
	c.Network = cmp.Or(c.Network, &Network{})
	c.Network.Balancing = cmp.Or(c.Network.Balancing, &Balancing{Switch: Switch{new(false)}}) // community#3046
	c.Network.Family = cmp.Or(c.Network.Family, "ipv4")
	if c.Network.Family == "ipv4" {
		c.Network.ServiceCidr = cmp.Or(c.Network.ServiceCidr, "172.20.0.0/16")
	}
	if c.Tags == nil {
		c.Tags = map[string]string{}
	}

	vpc := c.VPC
	vpc.Public, vpc.Private = cmp.Or(vpc.Public, new(true)), new(on(vpc.Private))
	vpc.Subnets, vpc.Groups, vpc.Cidrs = sorted(vpc.Subnets), sorted(vpc.Groups), sorted(vpc.Cidrs)
	vpc.Egress = cmp.Or(vpc.Egress, "AWS_MANAGED")
	if len(vpc.Subnets) > 0 {
		vpc.ID = s.subnets[vpc.Subnets[0]].vpc
	}
	if !*vpc.Public {
		vpc.Cidrs = []string{}
	}
	c.openByDefault()
	s.defaultGateway(&c.Cluster)

	c.Logging = &Logging{}
	c.setLogs(cmp.Or(given.Logging, &Logging{}))
	c.Encryption = s.resolveAliases(c.Encryption)
	c.APIServer, c.Scheduler, c.Controllers = nil, nil, nil
	if given.hasComponents() && minor(c.Version) < 31 {
		return invalid("Control plane configuration requires Kubernetes version 1.31 or later")
	}
	c.setComponents(&given)
	return checkLogging(given.Logging)
}

func (c *Cluster) openByDefault() {
	if *c.VPC.Public && len(c.VPC.Cidrs) == 0 {
		c.VPC.Cidrs = []string{"0.0.0.0/0"}
		if c.Network.Family == "ipv6" {
			c.VPC.Cidrs = append(c.VPC.Cidrs, "::/0")
		}
	}
}

func (c *cluster) running() *Work {
	if i := slices.IndexFunc(c.updates, func(w *Work) bool { return !w.Ended }); i >= 0 {
		return c.updates[i]
	}
	return nil
}

func (s *Sim) listClusters(r *request) (any, *apiError) {
	var names []string
	for _, c := range s.clusters {
		if c.account == r.account {
			names = append(names, c.Name)
		}
	}
	return listing(r, "clusters", sorted(names)), nil
}

func (s *Sim) deleteCluster(_ *request, c *cluster) (any, *apiError) {
	switch {
	case c.status == "DELETING":
		return nil, inUse("Cluster %s is being deleted", c.Name)
	case c.status == "CREATING" && s.switched("NoDeleteWhileMaking", s.NoDeleteWhileMaking):
		return nil, inUse("Cluster %s is being created", c.Name)
	case c.status == "ACTIVE" && *c.DeletionProtection:
		return nil, badRequest("Cluster %s cannot be deleted while DeletionProtection is enabled.", c.Name)
	case c.running() != nil || s.switched("HiddenBusy", s.now.Before(c.busyUntil)):
		return nil, inUse("Cannot delete because cluster %s currently has an update in progress", c.Name)
	case len(c.nodegroups) > 0:
		return nil, inUse("Cluster has nodegroups attached")
	case len(c.profiles) > 0:
		return nil, inUse("Cluster has Fargate profiles attached")
	case len(c.capabilities) > 0:
		return nil, inUse("Cluster has capabilities attached")
	case c.blocked != "":
		return nil, inUse("%s", c.blocked)
	}
	if c.status == "ACTIVE" {
		c.deleted = s.now
	}
	c.status = "DELETING"
	s.begin(c, "DeleteCluster", "", func(*Work) { s.remove(c) })
	return s.describe(c, c.Cluster, c.status), nil
}

func (s *Sim) remove(c *cluster) {
	delete(s.clusters, clusterKey(c.account, c.Name))
	delete(s.groups, c.VPC.ClusterGroup)
}

// Clusters returns the true state of each cluster that is not being deleted, by name.
// One in another account goes by account/name, here and in every control.
func (s *Sim) Clusters() map[string]Cluster {
	defer s.lock()()
	all := map[string]Cluster{}
	for name, c := range s.clusters {
		if c.status != "DELETING" {
			all[name] = clone(c.Cluster)
		}
	}
	return all
}

// Edit changes a cluster at once, as if someone had done so long ago.
func (s *Sim) Edit(name string, change func(*Cluster)) {
	defer s.lock()()
	change(&s.clusters[name].Cluster)
	s.clusters[name].previous = nil
}

// Remove makes a cluster vanish.
func (s *Sim) Remove(name string) {
	defer s.lock()()
	s.remove(s.clusters[name])
}

// MarkUpgraded makes a cluster eligible for a downgrade.
func (s *Sim) MarkUpgraded(name string) {
	defer s.lock()()
	s.clusters[name].upgraded = s.now
}
