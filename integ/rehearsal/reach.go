package rehearsal

import (
	"slices"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/template"
)

// simulated has the types to which the simulator gives ids like the real ones. What refers to any other gets a symbol.
// It is true for those that the handler looks for, and so matter even if nothing refers to them.
var simulated = map[string]bool{
	"AWS::EC2::VPC": false, "AWS::EC2::Subnet": false, "AWS::EC2::SecurityGroup": false, "AWS::IAM::Role": false,
	"AWS::KMS::Key": false, "AWS::EC2::LaunchTemplate": false,
	"AWS::KMS::Alias": true, "AWS::EKS::Cluster": true, "AWS::EKS::Nodegroup": true, "AWS::EKS::Addon": true, diff.ExtraHourType: true,
}

func isOurs(r *template.Resource) bool { return diff.ResourceOf(r.Type) != "" }

// reach finds the keys of the resources to deploy: those that the handler is asked about or looks for, those
// whose values reach them, and the nested stacks around both. One that either app needs is deployed in both.
func reach(apps ...*template.App) map[string]bool {
	keys := map[string]bool{}
	for _, app := range apps {
		var queue []*template.Resource
		seen := map[*template.Resource]bool{}
		add := func(r *template.Resource) {
			if _, isSimulated := simulated[r.Type]; !seen[r] && (isOurs(r) || isSimulated) {
				seen[r], queue = true, append(queue, r)
			}
		}
		app.Forget()
		app.Resolve = func(r *template.Resource, _ string) any { add(r); return nil }
		for _, r := range app.Resources() {
			if isOurs(r) || simulated[r.Type] {
				add(r)
			}
		}
		for ; len(queue) > 0; queue = queue[1:] {
			queue[0].Properties()
			for r := queue[0]; r != nil; r = r.Stack.Parent {
				keys[r.Key()] = true
			}
		}
	}
	return keys
}

// place is the stacks that go to one account and region.
type place struct {
	env          template.Env
	old, updated []*template.Stack
}

// placesOf lists the places where a resource of ours is, with the stacks there that hold something to deploy.
func placesOf(old, updated *template.App) (places []*place) {
	wanted := map[string]bool{}
	for _, r := range slices.Concat(updated.Resources(), old.Resources()) {
		top := r.Stack.Top()
		wanted[top.Key()] = true
		if isOurs(r) && !slices.ContainsFunc(places, func(p *place) bool { return p.env == top.Env }) {
			places = append(places, &place{env: top.Env})
		}
	}
	for _, p := range places {
		isElsewhere := func(s *template.Stack) bool { return s.Env != p.env || !wanted[s.Key()] }
		p.old = slices.DeleteFunc(slices.Clone(old.Stacks), isElsewhere)
		p.updated = asTheCDKDeploys(p.old, slices.DeleteFunc(slices.Clone(updated.Stacks), isElsewhere))
	}
	return places
}

// asTheCDKDeploys keeps a stack that has left the app as it is, and leaves out one that has become empty, which deletes it.
func asTheCDKDeploys(old, updated []*template.Stack) []*template.Stack {
	left := slices.DeleteFunc(slices.Clone(old), func(s *template.Stack) bool {
		return slices.ContainsFunc(updated, func(other *template.Stack) bool { return other.Key() == s.Key() })
	})
	return slices.DeleteFunc(append(left, updated...), (*template.Stack).IsEmptied)
}
