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

func declare(r *template.Resource, marked map[string]any) *declaration {
	d := &declaration{marked: marked, raw: template.Reveal(marked)}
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
		c.declarations[r] = c.declareWithinLimits(r)
	}
	return c.declarations[r]
}

// Both lie far above what EKS takes.
const (
	maxItems         = 1000    // the planner compares the items of a list in pairs
	maxPropertyBytes = 2 << 20 // in one app
	resourceBytes    = 100     // what a resource counts for beside its properties
)

func (c *comparison) declareWithinLimits(r *template.Resource) *declaration {
	refuse := func(format string, limit int) *declaration {
		c.err = cmp.Or[error](c.err, &template.Error{File: r.Stack.File, Line: r.Line, Cause: fmt.Sprintf(format, limit)})
		return blank(r)
	}
	marked := r.Properties()
	c.propertyBytes[r.Stack.App] += resourceBytes + len(plain(marked))
	if c.propertyBytes[r.Stack.App] > maxPropertyBytes {
		return refuse("the clusters and profiles have more than %d MB of properties", maxPropertyBytes>>20)
	}
	d := declare(r, marked)
	count := len(d.props.Values)
	for _, value := range d.props.Values {
		count += strings.Count(value, ", ")
	}
	if count > maxItems {
		return refuse("this resource has more than %d tags, settings and list items", maxItems)
	}
	return d
}

func blank(r *template.Resource) *declaration {
	return &declaration{props: diff.Read(kindOf(r), nil), shown: diff.Read(kindOf(r), nil)}
}
