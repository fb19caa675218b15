package preview

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/cfn-eks/cfn-eks/cfnclient"
	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/eksclient"
	"github.com/cfn-eks/cfn-eks/template"
)

// Clients read an account.
type Clients struct {
	EKS *eksclient.Client
	CFN *cfnclient.Client
}

// deployed is what CloudFormation knows of a stack and those nested in it.
type deployed struct {
	Clients
	account  arn.ARN           // the stack's own ARN
	ids      map[string]string // physical ids, by resource key
	stackIDs map[string]string // by stack key
}

// Deployed compares the stack as it is with a new template or cloud assembly. It only reads.
func Deployed(ctx context.Context, clients Clients, stack string, updated *template.App) (*Report, error) {
	described, err := clients.CFN.Stack(ctx, stack)
	if err != nil {
		return nil, err
	}
	id, name := aws.ToString(described.StackId), aws.ToString(described.StackName)
	if len(updated.Stacks) > 1 {
		updated.Stacks = slices.DeleteFunc(updated.Stacks, func(s *template.Stack) bool { return s.Name != name })
		if len(updated.Stacks) == 0 {
			return nil, fmt.Errorf("the cloud assembly has no stack named %s", name)
		}
	}
	d := &deployed{Clients: clients, ids: map[string]string{}, stackIDs: map[string]string{}}
	if d.account, err = arn.Parse(id); err != nil {
		return nil, err
	}
	body, err := clients.CFN.Template(ctx, id)
	if err != nil {
		return nil, err
	}
	old, err := template.Parse("deployed "+name, body)
	if err != nil {
		return nil, err
	}
	old.Stacks[0].Name, updated.Stacks[0].Name = name, name
	if err := d.read(ctx, old.Stacks[0], id); err != nil {
		return nil, err
	}

	// A nested stack's parameters come from its parent's template, which keeps secrets marked.
	for _, p := range described.Parameters {
		old.Stacks[0].Params[aws.ToString(p.ParameterKey)] = aws.ToString(p.ParameterValue)
	}
	// As in `aws cloudformation deploy` and `cdk deploy`, a parameter keeps its value unless it is given.
	old.Params = map[string]string{"AWS::Region": d.account.Region, "AWS::Partition": d.account.Partition, "AWS::AccountId": d.account.AccountID}
	params := maps.Clone(old.Params)
	maps.Copy(params, old.Stacks[0].Params)
	maps.Copy(params, updated.Params)
	updated.Params = params
	for _, s := range updated.All()[1:] {
		if id := d.stackIDs[s.Key()]; id != "" {
			s.Params = stackPseudo(id)
		}
	}

	old.Exports = map[string]string{}
	exports, unreadable := clients.CFN.Exports(ctx)
	for _, e := range exports {
		old.Exports[aws.ToString(e.Name)] = aws.ToString(e.Value)
	}
	updated.Exports = old.Exports

	report, err := (&comparison{ctx: ctx, old: old, new: updated, deployed: d}).run()
	if unreadable != nil {
		report.Notes = append(report.Notes, finding(diff.NotChecked, updated.Stacks[0], 0, "imported values:", unreadable.Error()))
	}
	if status := string(described.StackStatus); strings.HasSuffix(status, "_IN_PROGRESS") || strings.HasSuffix(status, "ROLLBACK_FAILED") {
		report.Notes = append(report.Notes, finding(diff.Warning, updated.Stacks[0], 0, "the stack is", status, "and takes no update now"))
	}
	return report, err
}

func stackPseudo(id string) map[string]string {
	return map[string]string{"AWS::StackId": id, "AWS::StackName": eksclient.StackName(id)}
}

func (d *deployed) read(ctx context.Context, s *template.Stack, id string) error {
	d.stackIDs[s.Key()], s.Params = id, stackPseudo(id)
	resources, err := d.CFN.Resources(ctx, id)
	if err != nil {
		return err
	}
	for _, r := range resources {
		d.ids[s.Key()+"/"+aws.ToString(r.LogicalResourceId)] = aws.ToString(r.PhysicalResourceId)
	}
	for _, r := range s.Declared() {
		nested := d.ids[r.Key()]
		if !r.IsStack() || !arn.IsARN(nested) {
			continue
		}
		body, err := d.CFN.Template(ctx, nested)
		if err == nil {
			err = r.Nest("deployed "+eksclient.StackName(nested), body)
		}
		if err == nil {
			err = d.read(ctx, r.Nested, nested)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// attribute derives an attribute from the physical id. It is empty if that cannot be done.
func (d *deployed) attribute(r *template.Resource, attribute string) string {
	id, a := d.ids[r.Key()], d.account
	switch {
	case id == "" || attribute != "" && !isIdentity(r, attribute) && !isName(r, attribute):
		return ""
	case attribute != "Arn":
		return id
	case r.Type == "AWS::IAM::Role":
		a.Service, a.Region, a.Resource = "iam", "", "role"+cmp.Or(plain(r.Property("Path")), "/")+id
	case r.Type == "AWS::KMS::Key":
		a.Service, a.Resource = "kms", "key/"+id
	default:
		a.Service, a.Resource = "lambda", "function:"+id
	}
	return a.String()
}

func (c *comparison) decideLive(old, r *template.Resource, in *diff.Input) diff.Plan {
	client, kind := c.deployed.EKS, kindOf(r)
	target := eksclient.Target{Cluster: in.Name, Owner: eksclient.NewOwner(c.deployed.stackIDs[r.Stack.Key()], r.ID)}
	if kind == diff.Profile {
		target.Cluster, target.Profile = in.New.ClusterName(), in.Name
		if !diff.ValidName(target.Cluster) {
			in.Facts.Tried[diff.NameInUse] = "" // its cluster has yet to be made
		}
	}
	seen, err := client.Observe(c.ctx, kind, target)
	in.Live = seen.Live
	if err != nil && template.HoldsSecret(c.declaration(old).marked) {
		err = fmt.Errorf("reading the live %s of %s failed %s", kind, r.Path(), Hidden)
	}
	c.err = cmp.Or(c.err, err)
	if kind == diff.Cluster {
		c.addUnmade(in, seen.Target)
	}
	plan, completed := client.Plan(c.ctx, seen, *in)
	*in = completed
	return plan
}

// addUnmade adds the subnets and groups that this deployment has yet to make to what EC2 knows.
func (c *comparison) addUnmade(in *diff.Input, target eksclient.Target) {
	unmade := isSymbol
	look := func(what diff.Lookup, ids []string) bool {
		if !slices.ContainsFunc(ids, unmade) {
			return false
		}
		c.deployed.EKS.Look(c.ctx, in, target, what)
		return in.Facts.Tried[what] == ""
	}
	if look(diff.SecurityGroups, in.New.Groups()) {
		for _, id := range slices.DeleteFunc(in.New.Groups(), func(id string) bool { return !unmade(id) }) {
			in.Facts.Groups[id] = ""
		}
	}
	if !look(diff.Subnets, in.SubnetIDs()) {
		return
	}
	// An expression that gives an existing subnet its zone gives a new one the same.
	zones := map[string]string{}
	for id, s := range in.Facts.Subnets {
		if r := c.named[id]; r != nil && r.Property("AvailabilityZone") != nil {
			zones[plain(r.Property("AvailabilityZone"))] = s.Zone
		}
	}
	for _, id := range slices.DeleteFunc(in.SubnetIDs(), func(id string) bool { return !unmade(id) }) {
		var s diff.Subnet
		if r := c.named[id]; r != nil {
			s.VPC, _ = template.Reveal(r.Property("VpcId")).(string)
			s.Zone, _ = template.Reveal(r.Property("AvailabilityZone")).(string)
			s.Zone = cmp.Or(s.Zone, zones[plain(r.Property("AvailabilityZone"))])
		}
		in.Facts.Subnets[id] = s
	}
}
