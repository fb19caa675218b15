package preview

import (
	"bytes"
	"reflect"
	"slices"
	"strings"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/template"
)

// This file has the checks that need the template, which no request carries.

// checkTemplates returns the top-level stacks that CloudFormation would not begin to deploy.
func (c *comparison) checkTemplates(report *Report) (refused map[string]bool) {
	refused = map[string]bool{}
	oldStacks := stacksByKey(c.old)
	for _, s := range c.new.All() {
		unchecked := func(changes bool, line int, words ...string) {
			f := finding(diff.NotChecked, s, line, words...)
			report.Notes = append(report.Notes, f)
			if changes {
				report.Hazards = append(report.Hazards, Hazard{Finding: finding(Unknown, s, line, "not checked:", f.Message)})
			}
		}
		for _, cycle := range s.Cycles() {
			report.Problems = append(report.Problems, finding(Cycle, s, cycle[0].Line, "dependency cycle:", template.CyclePath(cycle)))
			refused[s.Top().Key()] = true
		}
		for _, w := range s.Warnings {
			report.Notes = append(report.Notes, finding(DuplicateKey, s, w.Line, w.Error()))
		}
		if old := oldStacks[s.Key()]; len(s.Unexpanded) > 0 {
			changes := old == nil || !bytes.Equal(old.Source, s.Source)
			unchecked(changes, 0, "what", strings.Join(s.Unexpanded, " and "), "would make of the template")
		}
		for _, r := range s.Declared() {
			// The CDK's own provider stacks hold no cluster.
			if r.IsStack() && r.Nested == nil && !strings.HasPrefix(r.ID, "awscdkawseks") {
				old := c.before[r.Key()]
				unchecked(old == nil || !sameProperties(old, r), r.Line, "the nested stack", r.ID+", whose template was not found")
			}
		}
	}
	return refused
}

func sameProperties(old, r *template.Resource) bool {
	return reflect.DeepEqual(template.Reveal(old.Properties()), template.Reveal(r.Properties()))
}

// checkToken refuses another ServiceToken, as CloudFormation does before any request is sent.
func (c *comparison) checkToken(e *Entry) {
	was, is := c.declaration(e.old).marked["ServiceToken"], c.declaration(e.updated).marked["ServiceToken"]
	before, after := template.Text(was), template.Text(is)
	switch {
	// An update of the stack that holds the function leaves the function's ARN.
	case plain(was) == strings.ReplaceAll(plain(is), afterUpdate, ""):
	case template.Known(template.Reveal(was)) && template.Known(template.Reveal(is)):
		e.refuse("ServiceToken", "CloudFormation cannot change it, here from", before, "to", after)
	default:
		e.note(diff.NotChecked, "ServiceToken", "whether", after, "is the same function as", before+": CloudFormation refuses any other")
		e.hazard(Unknown, "ServiceToken", "it may name another function")
	}
}

func checkCondition(e *Entry, old, r *template.Resource) {
	if mayLeave(old, r) && e.Verdict != diff.Refused && e.Verdict != diff.Replace {
		e.Verdict, e.MayDestroy = diff.Undecided, e.MayDestroy || !retains(old, "DeletionPolicy")
		e.note(diff.NotChecked, "", "whether its condition,", template.Text(conditions(r))+", holds: if not, it leaves the stack")
	}
}

// mayLeave reports whether a resource comes under a condition that is not known and is not the one it had.
func mayLeave(old, r *template.Resource) bool {
	was := template.Reveal(conditions(old))
	return slices.ContainsFunc(template.Reveal(conditions(r)), func(is any) bool { return !slices.Contains(was, is) })
}

// conditions lists those of the resource, and of the nested stacks around it, that are not known.
func conditions(r *template.Resource) (open []any) {
	for ; r != nil; r = r.Stack.Parent {
		if own := r.Condition(); !template.Known(own) {
			open = append(open, own)
		}
	}
	return open
}

func (c *comparison) checkAccessEntries(e *Entry) {
	mode := diff.Assume(c.declaration(e.updated).props, "").Values[pAuth]
	if live := e.live.Values[pAuth]; mode != "CONFIG_MAP" || live != "" && live != mode {
		return
	}
	for _, r := range c.membersOf(e.updated) {
		if r.Type == "AWS::EKS::AccessEntry" {
			message := "the access entry " + label(r) + " will fail: it needs accessConfig.authenticationMode API_AND_CONFIG_MAP or API"
			e.Notes = append(e.Notes, Finding{diff.Finding{Code: diff.Warning, Message: message}, placeOf(r, "")})
		}
	}
}

// unknownAndUnchanged lists the paths that matter to the plan, and that it takes to stay the same because their symbols do.
func unknownAndUnchanged(path string, before, after any) (paths []string) {
	m, isMap := after.(map[string]any)
	for key, item := range m {
		paths = append(paths, unknownAndUnchanged(strings.TrimPrefix(path+"."+key, "."), template.Field(before, key), item)...)
	}
	matters := path != "ServiceToken" && path != "AssumeRoleArn"
	if !isMap && matters && plain(before) == plain(after) && !template.Known(template.Reveal(after)) {
		paths = append(paths, diff.Short(path))
	}
	slices.Sort(paths)
	return paths
}
