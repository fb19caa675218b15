package preview

import (
	"cmp"
	"context"
	"maps"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/cfn-eks/cfn-eks/cfnclient"
	"github.com/cfn-eks/cfn-eks/eksclient"
	"github.com/cfn-eks/cfn-eks/template"
)

// Clients read one region of an account.
type Clients struct {
	EKS *eksclient.Client
	CFN *cfnclient.Client
}

// deployed is what CloudFormation knows of some stacks and those nested in them.
type deployed struct {
	app      *template.App
	tops     map[string]*topStack // by stack key
	ids      map[string]string    // physical ids, by resource key
	stackIDs map[string]string    // by stack key
}

// topStack is a top-level stack in the account and in the new app. Either may lack it.
type topStack struct {
	Clients
	described    types.Stack
	arn          arn.ARN
	old, updated *template.Stack
}

func newDeployed() *deployed {
	return &deployed{&template.App{}, map[string]*topStack{}, map[string]string{}, map[string]string{}}
}

func (d *deployed) eks(r *template.Resource) *eksclient.Client {
	return d.tops[r.Stack.Top().Key()].EKS
}

func describe(ctx context.Context, clients Clients, name string) (t *topStack, err error) {
	t = &topStack{Clients: clients}
	if t.described, err = clients.CFN.Stack(ctx, name); err == nil {
		t.arn, err = arn.Parse(t.id())
	}
	return t, err
}

func (t *topStack) id() string { return aws.ToString(t.described.StackId) }

func (t *topStack) env() template.Env {
	return template.Env{Account: t.arn.AccountID, Region: t.arn.Region}
}

// addTemplate adds the stack to the old app.
func (d *deployed) addTemplate(ctx context.Context, t *topStack) error {
	body, err := t.CFN.Template(ctx, t.id())
	if err != nil {
		return err
	}
	name := aws.ToString(t.described.StackName)
	if t.old, err = d.app.Add("deployed "+name, body); err != nil {
		return err
	}
	t.old.Name, t.old.Env = name, t.env()
	d.app.Params = map[string]string{"AWS::Partition": t.arn.Partition}
	return nil
}

// readTop reads the stack's resources and parameters, once its key is settled.
// A nested stack's parameters come from its parent's template, which keeps secrets marked.
func (d *deployed) readTop(ctx context.Context, t *topStack) error {
	d.tops[t.old.Key()] = t
	err := d.read(ctx, t.CFN, t.old, t.id())
	for _, p := range t.described.Parameters {
		t.old.Params[aws.ToString(p.ParameterKey)] = aws.ToString(p.ParameterValue)
	}
	return err
}

func stackPseudo(id string) map[string]string {
	return map[string]string{"AWS::StackId": id, "AWS::StackName": eksclient.StackName(id)}
}

func (d *deployed) read(ctx context.Context, cfn *cfnclient.Client, s *template.Stack, id string) error {
	d.stackIDs[s.Key()], s.Params = id, stackPseudo(id)
	resources, err := cfn.Resources(ctx, id)
	if err != nil {
		return err
	}
	for _, r := range resources {
		d.ids[s.Key()+"/"+r.LogicalID] = r.PhysicalID
	}
	for _, r := range s.Declared() {
		nested := d.ids[r.Key()]
		if !r.IsStack() || !arn.IsARN(nested) {
			continue
		}
		body, err := cfn.Template(ctx, nested)
		if err == nil {
			err = r.Nest("deployed "+eksclient.StackName(nested), body)
		}
		if err == nil {
			err = d.read(ctx, cfn, r.Nested, nested)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// keepParameters does as `aws cloudformation deploy` and `cdk deploy`: a parameter keeps its value unless it is given.
func (d *deployed) keepParameters(updated *template.App) {
	for _, s := range updated.All() {
		switch id := d.stackIDs[s.Key()]; {
		case id == "":
		case s.Parent != nil:
			s.Params = stackPseudo(id)
		default:
			s.Params = maps.Clone(d.tops[s.Key()].old.Params)
			maps.Copy(s.Params, updated.Params)
		}
	}
	params := maps.Clone(d.app.Params)
	maps.Copy(params, updated.Params)
	updated.Params = params
}

// attribute derives an attribute from the physical id. It is empty if that cannot be done.
func (d *deployed) attribute(r *template.Resource, attribute string) string {
	id, a := d.ids[r.Key()], d.tops[r.Stack.Top().Key()].arn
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
