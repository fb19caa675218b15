// Package template reads CloudFormation templates and cloud assemblies, and evaluates
// them as far as is possible without deploying.
package template

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

type nodeKind uint8

const (
	nullNode nodeKind = iota
	textNode
	listNode
	mapNode
)

// node is JSON or YAML, with aliases expanded and intrinsics in their long form.
// Scalars keep their text, so 1.30 is not 1.3.
type node struct {
	kind  nodeKind
	line  int // of a map's value: the line of its key
	text  string
	keys  []string
	items []*node
	index map[string]int // of the keys, in a large map
}

// find is the position of a key, or -1.
func (n *node) find(key string) int {
	if n.index == nil {
		return slices.Index(n.keys, key)
	}
	return n.index[key] - 1
}

// findFold is find in any letter case. In a huge map it tries only the first keys that way.
func (n *node) findFold(key string) int {
	if i := n.find(key); i >= 0 {
		return i
	}
	return slices.IndexFunc(n.keys[:min(len(n.keys), 100)], func(k string) bool { return strings.EqualFold(k, key) })
}

func (n *node) get(key string) *node {
	if n != nil {
		if i := n.find(key); i >= 0 {
			return n.items[i]
		}
	}
	return nil
}

// add appends an entry whose key is new.
func (n *node) add(key string, item *node) {
	n.keys, n.items = append(n.keys, key), append(n.items, item)
	if n.index == nil && len(n.keys) > 16 {
		n.index = map[string]int{}
	}
	for n.index != nil && len(n.index) < len(n.keys) {
		i := len(n.index)
		n.index[n.keys[i]] = i + 1
	}
}

func (n *node) str() string {
	if n == nil {
		return ""
	}
	return n.text
}

// each visits a map's entries.
func (n *node) each(yield func(string, *node) bool) {
	if n == nil {
		return
	}
	for i, key := range n.keys {
		if !yield(key, n.items[i]) {
			return
		}
	}
}

// intrinsic returns the function that n calls, if it is a call.
func (n *node) intrinsic() (name string, argument *node) {
	if len(n.keys) == 1 && (n.keys[0] == "Ref" || strings.HasPrefix(n.keys[0], "Fn::")) {
		return n.keys[0], n.items[0]
	}
	return "", nil
}

// Error is a fault in a template.
type Error struct {
	File  string
	Line  int
	Cause string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Cause
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
}

func errorAt(line int, format string, args ...any) *Error {
	return &Error{Line: line, Cause: fmt.Sprintf(format, args...)}
}

// reader is what the readers of JSON and YAML share.
type reader struct {
	*usage
	warnings []*Error
}

// put adds an entry to a map. Of a key that is given twice, CloudFormation takes the last value.
func (r *reader) put(n *node, key string, item *node) {
	i := n.find(key)
	if i < 0 {
		n.add(key, item)
		return
	}
	if len(r.warnings) < maxWarnings {
		const format = "the key %q is given twice, so its value on line %d is ignored"
		r.warnings = append(r.warnings, errorAt(item.line, format, key, n.items[i].line))
	}
	n.items[i] = item
}

func (r *reader) parse(data []byte) (*node, error) {
	if err := r.take(data); err != nil {
		return nil, err
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, errorAt(0, "%v", err)
	}
	// CloudFormation, too, takes a template that opens with a brace for JSON.
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return parseJSON(r, data)
	}
	return parseYAML(r, data)
}
