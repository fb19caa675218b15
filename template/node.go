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

// The limits lie well above CloudFormation's own 1 MB.
const (
	MaxBytes = 16 << 20
	MaxDepth = 200
	MaxNodes = 4_000_000 // with aliases expanded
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
}

func (n *node) get(key string) *node {
	if n != nil {
		if i := slices.Index(n.keys, key); i >= 0 {
			return n.items[i]
		}
	}
	return nil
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

// checkKeys refuses a map that has a key twice.
func (n *node) checkKeys() error {
	var seen map[string]int
	if len(n.keys) > 16 {
		seen = make(map[string]int, len(n.keys))
	}
	for i, key := range n.keys {
		first, twice := seen[key]
		if seen != nil {
			seen[key] = i
		} else {
			first = slices.Index(n.keys, key)
			twice = first < i
		}
		if twice {
			return errorAt(n.items[i].line, "the key %q is given twice, first on line %d", key, n.items[first].line)
		}
	}
	return nil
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

func tooDeep(line int) *Error { return errorAt(line, "nested more than %d levels deep", MaxDepth) }

func parse(data []byte) (*node, error) {
	if len(data) > MaxBytes {
		return nil, errorAt(0, "larger than %d MB", MaxBytes>>20)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, errorAt(0, "%v", err)
	}
	// CloudFormation, too, takes a template that opens with a brace for JSON.
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return parseJSON(data)
	}
	return parseYAML(data)
}
