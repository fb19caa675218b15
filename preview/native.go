package preview

import (
	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/guard"
	"github.com/cfn-eks/cfn-eks/template"
)

func isNative(r *template.Resource) bool { return r.Type == guard.NativeCluster }

// kindOf is empty for a resource that is neither ours nor a native cluster.
func kindOf(r *template.Resource) diff.Resource {
	if isNative(r) {
		return diff.Cluster
	}
	return diff.ResourceOf(r.Type)
}

// The create-only properties in the schema of AWS::EKS::Cluster.
var nativeReplacesOn = []replacer{
	{path: "Name"}, {path: "RoleArn"}, {path: "OutpostConfig"}, {path: "EncryptionConfig"},
	{path: "KubernetesNetworkConfig.IpFamily"}, {path: "KubernetesNetworkConfig.ServiceIpv4Cidr"},
	{path: "AccessConfig.BootstrapClusterCreatorAdminPermissions"}, {path: "BootstrapSelfManagedAddons"},
}

// planNative tells only whether a native cluster survives. Its other changes are CloudFormation's business.
func (c *comparison) planNative(old, r *template.Resource) *Entry {
	e := c.newEntry(old, r, diff.Plan{Verdict: diff.NoChange})
	if old == nil {
		return e
	}
	before, after := c.declaration(old), c.declaration(r)
	if causes, certain := replacingChanges(before, after, nativeReplacesOn); len(causes) > 0 {
		e.replaceUnasked(causes, certain, "CloudFormation")
		if name := after.props.Name(); name != "" && name == before.props.Name() {
			e.note(diff.Note, "Name", "the replacement fails for as long as the name stays, and goes ahead once it changes")
		}
	}
	checkCondition(e, old, r)
	return e
}
