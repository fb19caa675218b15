package preview

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/template"
)

// declaration is the properties of a cluster or profile. Decisions rest on the true values, and only the shown ones are printed.
type declaration struct {
	marked       map[string]any // as evaluated
	raw          map[string]any // with secrets revealed
	props, shown diff.Props
	secret       map[string]bool // by leaf
	secretName   bool
}

func declare(r *template.Resource) *declaration {
	d := &declaration{marked: r.Properties()}
	d.raw = template.Reveal(d.marked)
	read := func(raw map[string]any) diff.Props {
		if isNative(r) {
			return diff.Read(diff.Cluster, map[string]any{"Config": raw}) // the same keys, in another letter case
		}
		return diff.Read(diff.ResourceOf(r.Type), raw)
	}
	d.props = read(d.raw)
	d.shown = d.props
	if !template.HoldsSecret(d.marked) {
		return d
	}
	// A leaf is secret if it reads differently with other secrets.
	d.shown, d.secret = read(d.marked), map[string]bool{}
	probe := read(template.ReplaceSecrets(d.marked, func(template.Secret) any { return template.Symbol("") }))
	for path, value := range d.shown.Values {
		if probe.Values[path] != value {
			d.secret[path] = true
		}
	}
	d.secretName = probe.Name() != d.shown.Name()
	return d
}

// declaration reads a resource once. There is none of a nil resource, and it reads as empty.
func (c *comparison) declaration(r *template.Resource) *declaration {
	if r == nil {
		return &declaration{}
	}
	if c.declarations[r] == nil {
		c.declarations[r] = blank(r) // a cycle leads back here
		c.declarations[r] = c.withinLimit(r, declare(r))
	}
	return c.declarations[r]
}

// maxItems lies far above what EKS takes. The planner compares the items of a list in pairs.
const maxItems = 1000

func (c *comparison) withinLimit(r *template.Resource, d *declaration) *declaration {
	count := len(d.props.Values)
	for _, value := range d.props.Values {
		count += strings.Count(value, ", ")
	}
	if count <= maxItems {
		return d
	}
	cause := fmt.Sprintf("%s has more than %d tags, settings and list items", r.ID, maxItems)
	c.err = cmp.Or[error](c.err, &template.Error{File: r.Stack.File, Line: r.Line, Cause: cause})
	return blank(r)
}

func blank(r *template.Resource) *declaration {
	return &declaration{props: diff.Read(kindOf(r), nil), shown: diff.Read(kindOf(r), nil)}
}
