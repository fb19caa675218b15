package sim

import (
	"cmp"
	"slices"
	"strings"
)

// updateConfig takes one type of update. Presence counts, not change (aws-cdk#21439).
func (s *Sim) updateConfig(r *request, c *cluster) (any, *apiError) {
	return s.update(r, c, func(in *Settings) (change, *apiError) {
		var found []change
		add := func(present bool, typ string, describe func() change) {
			if present {
				ch := describe()
				ch.typ = typ
				found = append(found, ch)
			}
		}
		plain := func(apply func(*Cluster)) func() change { return func() change { return change{apply: apply} } }
		vpc := cmp.Or(in.VPC, &VPC{})

		endpoint, autoMode := vpc.Public != nil || vpc.Private != nil || vpc.Cidrs != nil, in.Compute != nil || in.Storage != nil
		add(endpoint, "EndpointAccessUpdate", func() change { return endpointChange(c, vpc) })
		add(vpc.Subnets != nil || vpc.Groups != nil, "VpcConfigUpdate", func() change { return s.placementChange(c, vpc) })
		add(vpc.Egress != "", "ControlPlaneEgressUpdate", func() change { return egressChange(c, vpc.Egress) })
		add(in.Logging != nil, "LoggingUpdate", func() change { return loggingChange(in.Logging) })
		add(in.Access != nil, "AccessConfigUpdate", func() change { return accessChange(c, in.Access.Mode) })
		add(autoMode || in.Network != nil, "AutoModeUpdate", func() change { return s.autoModeChange(c, in) })
		add(in.Remote != nil, "RemoteNetworkConfigUpdate", func() change { return remoteChange(in.Remote) })
		add(in.hasComponents(), "ControlPlaneComponentConfigUpdate", func() change { return componentChange(c, in) })
		add(in.Policy != nil, "UpgradePolicyUpdate", plain(func(c *Cluster) { c.Policy = in.Policy }))
		add(in.Scaling != nil, "ControlPlaneScalingConfigUpdate", plain(func(c *Cluster) { c.Scaling = in.Scaling }))
		add(in.DeletionProtection != nil, "DeletionProtectionUpdate", plain(func(c *Cluster) {
			c.DeletionProtection = in.DeletionProtection
		}))
		add(in.ZonalShift != nil, "ZonalShiftConfigUpdate", plain(func(c *Cluster) {
			if c.ZonalShift.on() != in.ZonalShift.on() {
				c.ZonalShift = in.ZonalShift
			}
		}))

		switch {
		case len(found) > 1:
			return change{}, invalid("Only one type of update can be allowed.")
		case len(found) == 0 || found[0].apply == nil:
			return change{}, invalid("The type for cluster update was not provided.")
		}
		return found[0], s.authorizeCompute(r, c.arn, c.Tags, in.Compute)
	})
}

// The update's params are the fields that were sent (the user guide, "Configure network access to the cluster endpoint").
func endpointChange(c *cluster, in *VPC) change {
	var params []param
	if in.Public != nil {
		params = append(params, jsonParam("EndpointPublicAccess", in.Public))
	}
	if in.Private != nil {
		params = append(params, jsonParam("EndpointPrivateAccess", in.Private))
	}
	if in.Cidrs != nil {
		params = append(params, jsonParam("PublicAccessCidrs", in.Cidrs))
	}
	return change{
		params: params,
		noOp: invalid("Cluster is already at the desired configuration with endpointPrivateAccess: %t , "+
			"endpointPublicAccess: %t, and Public Endpoint Restrictions: %v",
			*c.VPC.Private, *c.VPC.Public, c.VPC.Cidrs),
		apply: func(c *Cluster) {
			c.VPC.Public, c.VPC.Private = cmp.Or(in.Public, c.VPC.Public), cmp.Or(in.Private, c.VPC.Private)
			// While public access is off, CIDRs are ignored and the old list is kept (containers-roadmap#2002).
			if *c.VPC.Public && len(in.Cidrs) > 0 {
				c.VPC.Cidrs = sorted(in.Cidrs)
			}
			c.openByDefault()
		},
	}
}

func (s *Sim) placementChange(c *cluster, in *VPC) change {
	ch := change{apply: func(c *Cluster) {
		if in.Subnets != nil {
			c.VPC.Subnets = sorted(in.Subnets)
		}
		clears := in.Groups != nil && len(in.Groups) == 0 && len(c.VPC.Groups) > 0
		if len(in.Groups) > 0 || clears && !s.switched("IgnoreEmptyGroups", s.IgnoreEmptyGroups) {
			c.VPC.Groups = sorted(in.Groups)
		}
	}}
	after := clone(c.Cluster)
	ch.apply(&after)
	ch.illegal = s.checkPlacement(after.VPC, "InvalidRequestException")
	if ch.illegal == nil && !slices.Equal(s.zonesOf(after.VPC.Subnets), c.zones) {
		ch.illegal = invalid("Provided subnets belong to the AZs '%s'. "+
			"But they should belong to the exact set of AZs '%s' in which subnets were provided during cluster creation.",
			strings.Join(s.zonesOf(after.VPC.Subnets), ","), strings.Join(c.zones, ","))
	}
	return ch
}

func egressChange(c *cluster, mode string) change {
	ch := change{apply: func(c *Cluster) { c.VPC.Egress = mode }}
	if mode == "AWS_MANAGED" && c.VPC.Egress != mode {
		ch.illegal = invalid("The egress mode cannot be changed back")
	}
	return ch
}

func loggingChange(in *Logging) change {
	return change{
		noOp:    invalid("No changes needed for the logging config provided"),
		illegal: checkLogging(in),
		params:  []param{jsonParam("ClusterLogging", in)},
		apply:   func(c *Cluster) { c.setLogs(in) },
	}
}

// setLogs switches only the types that are named.
func (c *Cluster) setLogs(in *Logging) {
	state := map[string]bool{}
	for _, g := range slices.Concat(c.Logging.Groups, in.Groups) {
		for _, t := range g.Types {
			state[t] = on(g.Enabled)
		}
	}
	c.Logging = &Logging{}
	for _, enabled := range []bool{true, false} {
		if types := slices.DeleteFunc(slices.Clone(logTypes), func(t string) bool { return state[t] != enabled }); len(types) > 0 {
			c.Logging.Groups = append(c.Logging.Groups, LogGroup{types, &enabled})
		}
	}
}

func accessChange(c *cluster, mode string) change {
	ch := change{target: mode, params: []param{jsonParam("AuthenticationMode", mode)}, apply: func(c *Cluster) { c.Access.Mode = mode }}
	if slices.Index(authModes, mode) != slices.Index(authModes, c.Access.Mode)+1 {
		ch.illegal = invalid("Unsupported authentication mode update from %s to %s", c.Access.Mode, mode)
	}
	return ch
}

func (s *Sim) autoModeChange(c *cluster, in *Settings) change {
	if in.Compute == nil || in.Storage == nil || in.Storage.Block == nil || in.Network == nil || in.Network.Balancing == nil {
		return change{} // terraform-aws-eks#3254
	}
	ch := change{noOp: badRequest("No changes needed for EKS Auto Mode configuration provided")}
	ch.apply = func(c *Cluster) {
		compute, balancing := *in.Compute, *in.Network.Balancing
		if compute.on() && c.autoMode() {
			balancing.Gateway = cmp.Or(balancing.Gateway, c.Network.Balancing.Gateway)
			if compute.Pools == nil {
				compute.Pools = c.Compute.Pools
			}
			if len(compute.Pools) > 0 {
				compute.NodeRole = cmp.Or(compute.NodeRole, c.Compute.NodeRole)
			}
		}
		compute.Pools = sorted(compute.Pools)
		if len(compute.Pools) == 0 {
			compute.Pools = nil
		}
		c.Compute, c.Storage, c.Network.Balancing = &compute, in.Storage, &balancing
		s.defaultGateway(c)
	}
	switch {
	case !in.Compute.on() && !c.autoMode():
		ch.illegal = badRequest("Cannot modify EKS Auto Mode configuration. Auto Mode is not enabled on this cluster.")
	case c.autoMode() && c.Compute.NodeRole != "" && in.Compute.NodeRole != "" && in.Compute.NodeRole != c.Compute.NodeRole:
		ch.illegal = invalid("nodeRoleArn cannot be changed")
	}
	return ch
}

func (s *Sim) defaultGateway(c *Cluster) {
	if b := c.Network.Balancing; b.on() && b.Gateway == nil && s.switched("GatewayByDefault", s.GatewayByDefault) {
		overlay(&b.Gateway, object{"crds": object{"managed": true}})
	}
}

// A list that is left out stays. Both lists present and empty remove the configuration.
func remoteChange(in *Remote) change {
	return change{noOp: invalid("No changes detected for remoteNetworkConfig"), apply: func(c *Cluster) {
		next := *cmp.Or(c.Remote, &Remote{})
		if in.Nodes != nil {
			next.Nodes = in.Nodes
		}
		if in.Pods != nil {
			next.Pods = in.Pods
		}
		if len(next.Pods) == 0 {
			next.Pods = nil
		}
		c.Remote = &next
		if in.Nodes != nil && in.Pods != nil && len(next.Nodes)+len(next.Pods) == 0 {
			c.Remote = nil
		}
	}}
}

func componentChange(c *cluster, in *Settings) change {
	ch := change{apply: func(c *Cluster) { c.setComponents(in) }}
	if minor(c.Version) < 31 {
		ch.illegal = invalid("Control plane configuration requires Kubernetes version 1.31 or later")
	}
	return ch
}
