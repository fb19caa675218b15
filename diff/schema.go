package diff

import (
	"slices"
	"strings"

	"github.com/cfn-eks/cfn-eks/diff/leaf"
)

// A field is one leaf of the properties.
type field struct {
	path string
	kind leaf.Kind
	def  string // what absent means
	// when, if set, says whether the leaf means anything. Otherwise it is neither compared nor sent.
	when func(Values) bool
	// sparse leaves are sent only when they or a sibling change. Others always travel with their call.
	sparse bool
	// decisive leaves the verdict open while the leaf's new value is not known. So does every one-way leaf.
	decisive bool
	// loosens, if set, reports whether going from one set of values to another weakens the cluster's defences at this leaf.
	loosens func(from, to Values) bool
	// removed, if set, replaces def as what removing the leaf sends. Nothing is sent if it is empty.
	removed func(*planner, field) string
}

func (f field) loosened(from, to Values) bool { return f.loosens != nil && f.loosens(from, to) }

// safeguard is a switch that protects the cluster while it is on.
func safeguard(path string) field {
	f := offByDefault(path)
	f.loosens = func(from, to Values) bool { return from.on(path) && !to.on(path) }
	return f
}

func offByDefault(path string) field { return field{path: path, kind: leaf.Boolean, def: "false"} }

// isOn counts a switch that is not known offline as on.
func isOn(path string) func(Values) bool { return func(v Values) bool { return v[path] != "false" } }

func (f field) active(v Values) bool { return f.when == nil || f.when(v) }

// A schema is the keys that a resource type takes.
type schema struct {
	name     string // the path of the resource's name
	rules    []*rule
	ruleOf   map[string]*rule // by the path of a field
	fields   map[string]field
	children map[string][]string
	lenient  bool // for EKS's responses: keep any value, and find no fault
}

const (
	pAssumeRole   = "AssumeRoleArn"
	pTimeout      = "ServiceTimeout"
	pServiceToken = "ServiceToken"
	pConfirm      = "Confirm"
	pReconcile    = "Reconcile"
	pToken        = "Config.clientRequestToken"
)

var commonFields = []field{
	{path: pAssumeRole, kind: leaf.Text},
	{path: pTimeout, kind: leaf.Between(1, 3600)},
	{path: pServiceToken, kind: leaf.Anything},
	{path: "AttributesRevision", kind: leaf.Anything},
	{path: pToken, kind: ownToken},
}

var (
	rules                        []*rule
	clusterSchema, profileSchema *schema
)

// The rules' checks read the table and the schemas, so Go cannot order these by itself.
func init() {
	rules = table()
	fields := slices.Concat(commonFields, createOnly, []field{
		{path: pIngress, kind: leaf.Set(leaf.AnyCIDR)},
		{path: pConfirm, kind: leaf.Set(confirmation)},
		{path: pReconcile, kind: leaf.Anything},
	})
	for _, r := range rules {
		fields = append(fields, r.fields...)
	}
	clusterSchema = newSchema(pName, rules, fields)
	profileSchema = newSchema(pProfileName, []*rule{Untag.rule(), Tag.rule()}, slices.Concat(commonFields, profileFields))
}

func newSchema(name string, rules []*rule, fields []field) *schema {
	s := &schema{name: name, rules: rules, fields: map[string]field{}, children: map[string][]string{}}
	s.ruleOf = map[string]*rule{}
	for _, r := range rules {
		for _, f := range r.fields {
			s.ruleOf[f.path] = r
		}
	}
	for _, f := range fields {
		s.fields[f.path] = f
		parent := ""
		for key := range strings.SplitSeq(f.path, ".") {
			if !slices.Contains(s.children[parent], key) {
				s.children[parent] = append(s.children[parent], key)
			}
			parent = child(parent, key)
		}
	}
	s.children["Config"] = append(s.children["Config"], "tags")
	return s
}
