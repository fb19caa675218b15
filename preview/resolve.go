package preview

import (
	"cmp"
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
	"AWS::KMS::Alias":         {""},
	"AWS::Lambda::Function":   {"", "Arn"},
	"AWS::SNS::Topic":         {"", "TopicArn"},
}

// afterUpdate marks an attribute of a resource that is updated in place.
const afterUpdate = " (after its update)"

func isIdentity(r *template.Resource, attribute string) bool {
	return slices.Contains(identities[r.Type], attribute)
}

func isName(r *template.Resource, attribute string) bool {
	return kindOf(r) != "" && (attribute == "" || attribute == "Name")
}

func symbol(r *template.Resource, attribute, remark string) template.Unknown {
	return template.Symbol(strings.TrimSuffix(r.Path()+"."+attribute, ".") + remark)
}

// physicalID is empty offline.
func (c *comparison) physicalID(r *template.Resource) string {
	if c.deployed == nil {
		return ""
	}
	return c.deployed.ids[r.Key()]
}

// currentName is empty if it cannot be known.
func (c *comparison) currentName(old *template.Resource) string {
	return cmp.Or(c.physicalID(old), c.declaration(old).props.Name())
}

// shownName is currentName for print.
func (c *comparison) shownName(old *template.Resource) string {
	if d := c.declaration(old); d.secretName {
		return d.shown.Name()
	}
	return c.currentName(old)
}

func (c *comparison) resolveOld(r *template.Resource, attribute string) any {
	if c.deployed != nil {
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
	case isIdentity(r, attribute) || kindOf(r) != "" || c.deployed != nil && attribute == "" || !c.isUpdated(old, r):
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
		return cmp.Or(c.declaration(r).props.Name(), symbol(r, "", remark).Symbol())
	case isIdentity(r, attribute):
		return c.remember(r, symbol(r, "", remark).Symbol())
	}
	return symbol(r, attribute, remark)
}

// replacement is why a resource is replaced.
type replacement struct {
	reason string // empty if it is not
	value  any    // of the property that forces it
}

func (c *comparison) isReplaced(old, r *template.Resource) bool {
	if kindOf(r) != "" {
		return c.entry(r).Verdict == diff.Replace
	}
	known := c.replaced[r.Key()]
	if known == nil {
		known = &replacement{}
		c.replaced[r.Key()] = known
		before := func(name string) any { return template.Reveal(old.Property(name)) }
		after := func(name string) any { return template.Reveal(r.Property(name)) }
		if property := template.ReplacingProperty(r.Type, before, after); property != "" {
			value := after(property)
			*known = replacement{property + " changes", value}
			if !template.Known(before(property)) || !template.Known(value) {
				known.reason = property + " may change"
			}
		}
	}
	return known.reason != ""
}

var symbols = regexp.MustCompile(`\$\{[^}]*}`)

// replacedBehind tells of the replaced resources whose ids a value holds, and of the nearest that force those.
func (c *comparison) replacedBehind(value any) (reasons []string) {
	seen := map[*template.Resource]bool{}
	for queue := []any{value}; len(queue) > 0 && len(reasons) < 20; queue = queue[1:] {
		for _, id := range symbols.FindAllString(template.Text(queue[0]), -1) {
			r := c.named[id]
			if r == nil || seen[r] || r.Stack.App != c.new {
				continue
			}
			seen[r] = true
			if known := c.replaced[r.Key()]; known != nil && known.reason != "" {
				reasons = append(reasons, "it depends on "+label(r)+", which is itself replaced as its "+known.reason)
				queue = append(queue, known.value)
			}
		}
	}
	slices.Sort(reasons)
	return reasons
}

// isUpdated compares a resource's properties once, however many of its attributes are read.
func (c *comparison) isUpdated(old, r *template.Resource) bool {
	updated, done := c.updated[r]
	if !done {
		c.updated[r] = false // a cycle leads back here
		updated = !sameProperties(old, r)
		c.updated[r] = updated
	}
	return updated
}
