package stack

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/template"
)

// resource is a resource as deployed. A change makes a new one.
type resource struct {
	in, nested           *unit
	path, logicalID, typ string
	needs                []string // the logical ids that it depends on
	turn                 int      // when it was last deployed
	onDelete, onReplace  string   // its DeletionPolicy and UpdateReplacePolicy

	id         string // empty if it failed before anything was made
	props      map[string]any
	secret     bool // props holds a NoEcho value
	attributes map[string]string
	viaTopic   bool // its ServiceToken is a topic

	failed     string         // CREATE or UPDATE, if that was the last to be tried and failed
	lastGood   map[string]any // the properties before the Update that failed
	replacedBy *resource
}

const extraHour = "Custom::EKSExtraHour"

func (r *resource) custom() bool {
	return r.viaTopic || r.typ == extraHour || diff.ResourceOf(r.typ) != ""
}

// bind makes the app evaluate against this stack.
func (s *Stack) bind(app *template.App) {
	region := cmp.Or(app.Params["AWS::Region"], s.Sim.Region)
	params := map[string]string{
		"AWS::Region": region, "AWS::Partition": s.Sim.Partition, "AWS::AccountId": sim.Account, "AWS::URLSuffix": "example",
		template.Zones: strings.ReplaceAll("#a,#b,#c,#d,#e,#f", "#", region),
	}
	maps.Copy(params, app.Params)
	app.Params, app.Exports = params, s.exports
	app.Forget()
	app.Resolve = s.resolve
	for _, t := range app.All() {
		if s.units[t.Key()] == nil {
			s.units[t.Key()] = s.newUnit(t)
		}
		id := s.units[t.Key()].id
		t.Params = map[string]string{"AWS::StackId": id, "AWS::StackName": strings.Split(id, "/")[1]}
	}
}

func (s *Stack) resolve(declared *template.Resource, attribute string) any {
	r := s.units[declared.Stack.Key()].find(declared.ID)
	if r == nil {
		return nil
	}
	if value, ok := r.attributes[attribute]; ok {
		return value
	} else if attribute == "" {
		return r.id
	}
	if r.custom() {
		s.unanswered = fmt.Sprintf("CustomResource attribute error: Vendor response doesn't contain %s key in %s", attribute, r.path)
	}
	return nil
}

func (s *Stack) evaluate(u *unit, declared *template.Resource) *resource {
	s.applied++
	s.unanswered = ""
	r := &resource{
		in: u, path: declared.Path(), logicalID: declared.ID, typ: declared.Type, turn: s.applied,
		onDelete: declared.Policy("DeletionPolicy"), onReplace: declared.Policy("UpdateReplacePolicy"),
	}
	marked := declared.Properties()
	r.secret = template.HoldsSecret(marked)
	r.props, _ = Plain(template.Reveal(marked)).(map[string]any)
	r.viaTopic = s.topics[r.text("ServiceToken")]
	for _, needed := range declared.Needs() {
		r.needs = append(r.needs, needed.ID)
	}
	if declared.Nested != nil {
		r.nested = s.units[declared.Nested.Key()]
	}
	return r
}

// inOrder puts each resource after those it depends on, and otherwise in the order of their deployment.
func inOrder(resources []*resource) (ordered []*resource) {
	slices.SortFunc(resources, func(a, b *resource) int { return a.turn - b.turn })
	waiting := map[string][]*resource{}
	for _, r := range resources {
		waiting[r.logicalID] = append(waiting[r.logicalID], r)
	}
	var visit func(logicalID string)
	visit = func(logicalID string) {
		same := waiting[logicalID]
		delete(waiting, logicalID)
		for _, r := range same {
			for _, needed := range r.needs {
				visit(needed)
			}
		}
		ordered = append(ordered, same...)
	}
	for _, r := range resources {
		visit(r.logicalID)
	}
	return ordered
}

// Plain makes every scalar a string, as in a request. What stays unknown is sent as its symbol.
func Plain(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key := range v {
			v[key] = Plain(v[key])
		}
		return v
	case []any:
		list := make([]any, len(v))
		for i := range v {
			list[i] = Plain(v[i])
		}
		return list
	}
	return template.Text(value)
}

// Strings reads a value that is a list or a single item.
func Strings(value any) (items []string) {
	if list, ok := value.([]any); ok {
		for _, item := range list {
			items = append(items, Strings(item)...)
		}
	} else if value != nil {
		items = []string{template.Text(value)}
	}
	return items
}

func dig(value any, keys ...string) any {
	for _, key := range keys {
		m, _ := value.(map[string]any)
		value = m[key]
	}
	return value
}

func (r *resource) text(keys ...string) string { return template.Text(dig(r.props, keys...)) }
