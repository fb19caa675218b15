package preview

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/template"
)

// The attributes that name a resource itself. Two such resources are certainly not the same.
var identities = map[string][]string{
	"AWS::EC2::VPC":           {"", "VpcId"},
	"AWS::EC2::Subnet":        {"", "SubnetId"},
	"AWS::EC2::SecurityGroup": {"", "GroupId", "Id"},
	"AWS::IAM::Role":          {"", "Arn"},
	"AWS::KMS::Key":           {"", "Arn", "KeyId"},
	"AWS::Lambda::Function":   {"", "Arn"},
	"AWS::SNS::Topic":         {"", "TopicArn"},
}

// afterUpdate marks an attribute of a resource that is updated in place.
const afterUpdate = " (after its update)"

func isIdentity(r *template.Resource, attribute string) bool {
	return slices.Contains(identities[r.Type], attribute)
}

func isName(r *template.Resource, attribute string) bool {
	return diff.ResourceOf(r.Type) != "" && (attribute == "" || attribute == "Name")
}

func symbol(r *template.Resource, attribute, remark string) template.Unknown {
	return template.Symbol(strings.TrimSuffix(r.Path()+"."+attribute, ".") + remark)
}

// currentName is empty if it cannot be known. A NoEcho name stays its symbol.
func (c *comparison) currentName(old *template.Resource) string {
	name := declaredName(old)
	if c.deployed == nil || strings.Contains(name, template.SecretMark) {
		return name
	}
	return c.deployed.ids[old.Key()]
}

func declaredName(r *template.Resource) string {
	return diff.Read(diff.ResourceOf(r.Type), r.Properties()).Name()
}

func (c *comparison) resolveOld(r *template.Resource, attribute string) any {
	if c.deployed != nil {
		if isName(r, attribute) && strings.Contains(c.currentName(r), template.SecretMark) {
			return template.Unknown(c.remember(r, c.currentName(r)))
		}
		if value := c.deployed.attribute(r, attribute); value != "" {
			return c.remember(r, value)
		}
	}
	switch {
	case isName(r, attribute):
		return cmp.Or(c.currentName(r), symbol(r, "", "").Symbol())
	case isIdentity(r, attribute):
		return c.remember(r, symbol(r, "", "").Symbol())
	}
	return symbol(r, attribute, "")
}

func (c *comparison) remember(r *template.Resource, id string) string {
	c.named[id] = r
	return id
}

func (c *comparison) resolveNew(r *template.Resource, attribute string) any {
	old := c.before[r.Key()]
	remark := ""
	switch {
	case old == nil:
	case c.isReplaced(old, r):
		remark = " (replaced)"
	case isIdentity(r, attribute) || diff.ResourceOf(r.Type) != "" || c.deployed != nil && attribute == "" || reflect.DeepEqual(old.Properties(), r.Properties()):
		// A nested stack that is declared as before has its outputs still, found or not.
		if output := old.Output(attribute); output != nil {
			return output
		}
		return c.resolveOld(old, attribute)
	default:
		remark = afterUpdate
	}
	switch {
	case isName(r, attribute):
		return cmp.Or(declaredName(r), symbol(r, "", remark).Symbol())
	case isIdentity(r, attribute):
		return c.remember(r, symbol(r, "", remark).Symbol())
	}
	return symbol(r, attribute, remark)
}

// replacement is whether a resource is replaced, and the replacements that lead to that.
type replacement struct {
	happens bool
	story   []string
}

func (c *comparison) isReplaced(old, r *template.Resource) bool {
	if diff.ResourceOf(r.Type) != "" {
		return c.entry(r).Verdict == diff.Replace
	}
	known := c.replaced[r.Key()]
	if known == nil {
		known = &replacement{}
		c.replaced[r.Key()] = known
		outer := c.met
		c.met = nil
		if property := template.ReplacingProperty(r.Type, old.Property, r.Property); property != "" {
			verb := "changes"
			if !template.Known(old.Property(property)) || !template.Known(r.Property(property)) {
				verb = "may change"
			}
			c.met = append(c.met, "it depends on "+r.Path()+", which is itself replaced as its "+property+" "+verb)
			known.happens, known.story = true, c.met
		}
		c.met = outer
	}
	c.met = append(c.met, known.story...)
	return known.happens
}

func (c *comparison) decideOffline(r *template.Resource, kind diff.Resource, in *diff.Input) diff.Plan {
	if in.Name != "" {
		in.Live = diff.Assume(in.Old, in.Name)
	}
	if kind == diff.Cluster {
		in.Facts.Subnets, in.Facts.Tried[diff.Subnets] = c.placeSubnets(in.SubnetIDs()), ""
		if in.Live != nil && len(in.Old.Subnets()) > 0 {
			in.Live.VPC = in.Facts.Subnets[in.Old.Subnets()[0]].VPC
		}
		in.Facts.Groups = c.declaredGroups(in.New.Groups())
		if len(in.Facts.Groups) == len(in.New.Groups()) {
			in.Facts.Tried[diff.SecurityGroups] = ""
		}
	}
	// CloudFormation creates before it deletes, so a name that the old template uses is taken.
	for _, old := range c.before {
		if kind == diff.Cluster && diff.ResourceOf(old.Type) == kind && old.Key() != r.Key() && old.Stack.Top().Name == r.Stack.Top().Name && c.currentName(old) == in.New.Name() {
			in.Facts.Namesake, in.Facts.Tried[diff.Namesake] = &diff.Live{}, ""
		}
	}
	return diff.Decide(*in)
}

func (c *comparison) declaredGroups(ids []string) map[string]string {
	groups := map[string]string{}
	for _, id := range ids {
		if c.named[id] != nil {
			groups[id] = ""
		}
	}
	return groups
}

// The nth zone of the region is not known, but it is no other zone of that list.
var nthZone = regexp.MustCompile(`^\$\{Select\(\d+ GetAZs\(\)\)}$`)

// placeSubnets reads VPC and zone from the templates. Where two cannot be told apart
// or alike, it leaves them unknown.
func (c *comparison) placeSubnets(ids []string) map[string]diff.Subnet {
	vpcs, zoneForms, allVPCsKnown := map[string]bool{}, map[string]bool{}, true
	subnets := map[string]diff.Subnet{}
	for _, id := range ids {
		r := c.named[id]
		if r == nil {
			subnets[id] = diff.Subnet{}
			continue
		}
		vpc, zone := r.Property("VpcId"), r.Property("AvailabilityZone")
		form := "name"
		if zone == nil {
			zone, form = r.Property("AvailabilityZoneId"), "id"
		}
		s := diff.Subnet{VPC: template.Text(vpc), Zone: template.Text(zone)}
		if nthZone.MatchString(s.Zone) {
			form = "nth"
		} else if !template.Known(zone) {
			s.Zone = ""
		}
		subnets[id], vpcs[s.VPC], zoneForms[form] = s, true, true
		allVPCsKnown = allVPCsKnown && template.Known(vpc)
	}
	for id, s := range subnets {
		if len(vpcs) > 1 && !allVPCsKnown {
			s.VPC = ""
		}
		if len(zoneForms) > 1 {
			s.Zone = ""
		}
		subnets[id] = s
	}
	return subnets
}
