package diff

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/diff/leaf"
)

const (
	pName         = "Config.name"
	pRole         = "Config.roleArn"
	pFamily       = "Config.kubernetesNetworkConfig.ipFamily"
	pServiceCidr  = "Config.kubernetesNetworkConfig.serviceIpv4Cidr"
	pCreatorAdmin = "Config.accessConfig.bootstrapClusterCreatorAdminPermissions"
	pAddons       = "Config.bootstrapSelfManagedAddons"
)

// createOnly leaves can change only by replacing the cluster.
var createOnly = []field{
	{path: pName, kind: leaf.Name(100)},
	{path: pRole, kind: leaf.Text},
	{path: pFamily, kind: leaf.OneOf(types.IpFamily("").Values()...), def: "ipv4"},
	{path: pServiceCidr, kind: leaf.ServiceCIDR},
	{path: pCreatorAdmin, kind: leaf.Boolean, def: "true"},
	{path: pAddons, kind: leaf.Boolean, def: "true"},
	{path: "Config.outpostConfig.outpostArns", kind: leaf.Set(leaf.Text)},
	{path: "Config.outpostConfig.controlPlaneInstanceType", kind: leaf.Text},
	{path: "Config.outpostConfig.controlPlanePlacement.groupName", kind: leaf.Text},
	{path: "Config.outpostConfig.controlPlanePlacement.spreadLevel", kind: leaf.OneOf(types.SpreadLevel("").Values()...)},
	{path: "Config.outpostConfig.etcdInstanceType", kind: leaf.Text},
	{path: "Config.outpostConfig.etcdPlacement.spreadLevel", kind: leaf.OneOf(types.SpreadLevel("").Values()...)},
}

// DescribeCluster does not return these, so only the properties can be compared.
func writeOnly(path string) bool { return path == pCreatorAdmin || path == pAddons }

// EKS picks one of these when no service range is given.
var defaultServiceCidrs = []string{"10.100.0.0/16", "172.20.0.0/16"}

// replacementCauses lists the changes that only a new cluster can have.
func (p *planner) replacementCauses() (causes []Change) {
	if p.Live == nil {
		return []Change{{Path: pName, Before: p.Name + " (gone)", After: cmp.Or(p.New.Name(), "a generated name")}}
	}
	for _, f := range createOnly {
		c := Change{f.path, p.live[f.path], cmp.Or(p.New.Values[f.path], f.def)}
		if writeOnly(f.path) {
			c.Before = cmp.Or(p.Old.Values[f.path], f.def)
		}
		switch {
		case !p.compares(f.path), c.Before == c.After:
		case f.path == pName && c.After == "":
		case f.path == pServiceCidr && c.After == "" && slices.Contains(defaultServiceCidrs, c.Before):
		case writeOnly(f.path) && p.Old.broken(f.path):
		case (p.unknown(f.path) || writeOnly(f.path) && p.Old.unknown[f.path]) && !plainlyDiffers(c):
			p.dependsOnUnknown = true
			p.note(NotChecked, f.path, "whether %s differs from %s, which would need a new cluster", Shown(c.After), Shown(c.Before))
		default:
			causes = append(causes, c)
		}
	}
	if vpc := p.otherVPC(); vpc != "" {
		causes = append(causes, Change{pSubnets, "subnets of " + p.Live.VPC, "subnets of " + vpc})
	}
	return causes
}

// compares reports whether a create-only leaf is checked against the resource. Reconcile does not reach these.
func (p *planner) compares(path string) bool {
	return p.changed(p.Old, path) || p.retrying() && p.New.Values[path] != ""
}

var placeholder = regexp.MustCompile(`\$\{[^}]*}`)

// plainlyDiffers reports whether two texts have the same unknown parts, and so differ in a known one.
func plainlyDiffers(c Change) bool {
	return slices.Equal(placeholder.FindAllString(c.Before, -1), placeholder.FindAllString(c.After, -1))
}

func (p *planner) replace() {
	if !p.confirmed(confirmReplace, p.Name) {
		for _, c := range p.plan.Causes {
			if p.Live == nil {
				p.refuse(NeedsConfirm, c.Path, "cluster %s no longer exists, so this would make a new, empty one", p.Name)
			} else {
				p.refuse(NeedsConfirm, c.Path, "change it back to keep the cluster: going from %s to %s needs a new, empty one, "+
					"and %s would be deleted with all that runs on it",
					Shown(c.Before), Shown(c.After), p.Name)
			}
		}
	}
	if p.Live != nil && p.New.Name() == p.Name {
		p.refuse(NameTaken, pName, "a replacement cannot have the name of the cluster that it replaces: change or remove the name as well")
	}
	if p.Live != nil && p.live.on(pProtection) {
		p.note(Warning, pProtection, "%s is protected, so it will be left running after its replacement", p.Name)
	}
	p.create(Replace)
	if p.Live != nil {
		p.plan.Steps = append(p.plan.Steps, NewStep(DeleteCluster, p.Name))
	}
}
