package stack

import (
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/integ/sim"
)

func TestKeysOfAStack(t *testing.T) {
	const alias = "Alias: {Type: AWS::KMS::Alias, Properties: {AliasName: alias/eks, TargetKeyId: !GetAtt Key.Arn}}"
	f := newFake(t, sim.Options{})
	f.deploy(queue)
	began := f.Sim.Now()
	f.run(true, "Key: {Type: AWS::KMS::Key, DeletionPolicy: RetainExceptOnCreate}",
		"Kept: {Type: AWS::KMS::Key, DeletionPolicy: Retain}", alias)
	equal(t, []string{f.Sim.Key("Key").State, f.Sim.Key("Kept").State, f.Sim.Key("alias/eks").State},
		[]string{"PendingDeletion", "Enabled", ""})

	f.deploy("Key: {Type: AWS::KMS::Key}", alias)
	key := f.Sim.Key("alias/eks")
	equal(t, []any{key.ARN, key.State, key.Created.After(began)}, []any{f.Attributes("Key")["Arn"], "Enabled", true})
	equal(t, f.Sim.Key("Key").State, "PendingDeletion")
	f.Destroy()
	equal(t, f.Sim.Key(key.ID).State, "PendingDeletion")
}

// withCluster has the cluster c at 1.34, outside the stack.
func withCluster(t *testing.T, o sim.Options) *fake {
	f := newFake(t, o)
	f.Sim.AddSubnet("a", "vpc", "a")
	f.Sim.AddSubnet("b", "vpc", "b")
	_, err := eks.NewFromConfig(f.Sim.Config("")).CreateCluster(t.Context(), &eks.CreateClusterInput{
		Name: new("c"), RoleArn: new("r"), Version: new("1.34"), ResourcesVpcConfig: &types.VpcConfigRequest{SubnetIds: []string{"a", "b"}},
	})
	equal(t, err, nil)
	f.Wait(time.Hour)
	return f
}

func nodes(properties string) string {
	return "Nodes: {Type: AWS::EKS::Nodegroup, Properties: {ClusterName: c, " + properties + "}}"
}

func (f *fake) rolls() (targets []string) {
	for _, w := range f.Sim.Work()[1:] {
		targets = append(targets, w.Target)
	}
	return targets
}

func TestNodegroupsAndAddonsOfAStack(t *testing.T) {
	const addon = "DNS: {Type: AWS::EKS::Addon, Properties: {ClusterName: c, AddonName: coredns}}"
	f := withCluster(t, sim.Options{})
	f.deploy(nodes(""), addon, "Elsewhere: {Type: AWS::EKS::Nodegroup, Properties: {ClusterName: other}}")
	equal(t, f.Sim.Nodegroups("c")["Nodes"].Version, "1.34")
	equal(t, f.Sim.Addons("c"), map[string]string{"coredns": sim.AddonVersion("coredns", "1.34")})
	f.expect(f.deploy(nodes("Version: '1.34'"), addon), "UPDATE_COMPLETE")
	equal(t, len(f.rolls()), 0)

	o := f.deploy(nodes("Version: '1.35'"), addon)
	f.expect(o, rolledBack)
	equal(t, strings.Contains(o.Reasons(), "must not be above"), true)

	f.Sim.Edit("c", func(c *sim.Cluster) { c.Version = "1.35" })
	f.expect(f.run(true, nodes("Version: '1.35'"), addon), rolledBack)
	f.expect(f.deploy(nodes("Version: '1.35'"), addon), "UPDATE_COMPLETE")
	equal(t, f.rolls(), []string{"Nodes 1.35", "Nodes 1.34", "Nodes 1.35"})
	equal(t, f.Sim.Nodegroups("c")["Nodes"].Version, "1.35")
	f.Destroy()
	equal(t, len(f.Sim.Nodegroups("c"))+len(f.Sim.Addons("c")), 0)
}

func TestANodegroupThatCannotGoBack(t *testing.T) {
	f := withCluster(t, sim.Options{NoNodeDowngrade: true})
	f.deploy(nodes("Version: '1.33'"))
	f.expect(f.run(true, nodes("Version: '1.34'")), rollbackFailed)
	equal(t, f.Sim.Effects(), []string{"NoNodeDowngrade"})
}

func TestReplacingANodegroup(t *testing.T) {
	const image = "Image: {Type: AWS::EC2::LaunchTemplate, Properties: {LaunchTemplateData: {ImageId: ami-1}}}"
	f := withCluster(t, sim.Options{})
	f.deploy(nodes("NodegroupName: one"))
	f.expect(f.deploy(nodes("NodegroupName: one, DiskSize: 40")), rolledBack)
	f.expect(f.deploy(image, nodes("NodegroupName: two, LaunchTemplate: {Id: !Ref Image}")), "UPDATE_COMPLETE")
	equal(t, []any{len(f.Sim.Nodegroups("c")), f.Sim.Nodegroups("c")["two"].AMIType}, []any{1, "CUSTOM"})
}

func TestAnAttributeThatWasNotReturned(t *testing.T) {
	f := newFake(t, sim.Options{})
	a := custom("A", "V: 1")
	f.expect(f.deploy(a, custom("B", "V: !GetAtt A.V")), "CREATE_COMPLETE", "Create A 1", "Create B 1")
	for _, user := range []string{custom("B", "V: !GetAtt A.Version"), queue + "\nOutputs: {Out: {Value: !GetAtt A.Version}}"} {
		o := f.deploy(a, user)
		f.expect(o, rolledBack)
		equal(t, strings.Contains(o.Reasons(), "doesn't contain Version key"), true)
	}
}
