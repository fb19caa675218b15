package template

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
)

var shortForms = []string{
	"And", "Base64", "Cidr", "Contains", "EachMemberEquals", "EachMemberIn", "Equals", "FindInMap", "GetAtt", "GetAZs",
	"GetStackOutput", "If", "ImportValue", "Join", "Length", "Not", "Or", "RefAll", "Select", "Split", "Sub", "ToJsonString",
	"Transform", "ValueOf", "ValueOfAll",
}

// CloudFormation reads YAML 1.1, which has more words for true and false.
var booleans = map[string]string{
	"true": "true", "True": "true", "TRUE": "true", "yes": "true", "Yes": "true", "YES": "true",
	"on": "true", "On": "true", "ON": "true",
	"false": "false", "False": "false", "FALSE": "false", "no": "false", "No": "false", "NO": "false",
	"off": "false", "Off": "false", "OFF": "false",
}

var yamlPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// syntaxError finds the line of a fault: the first that gives the same error without the
// lines after it. The library names the start of the enclosing block, or no line at all.
func syntaxError(data []byte, fault error) *Error {
	if len(data) > maxValueBytes { // the search parses the text some twenty times
		return errorAt(0, "not valid YAML: %v", fault)
	}
	ends := []int{0}
	for line := range bytes.Lines(data) {
		ends = append(ends, ends[len(ends)-1]+len(line))
	}
	line := sort.Search(len(ends)-1, func(i int) bool {
		for decoder := yaml.NewDecoder(bytes.NewReader(data[:ends[i]])); ; {
			if err := decoder.Decode(new(yaml.Node)); err != nil {
				return err.Error() == fault.Error()
			}
		}
	})
	cause := []string{yamlPrefix.ReplaceAllString(fault.Error(), "")}
	for _, paste := range pasteMarks {
		if paste.mark.Match(data[ends[max(line-2, 0)]:ends[line]]) {
			cause = append(cause, paste.advice)
		}
	}
	return errorAt(line, "not valid YAML: %s", strings.Join(cause, "; "))
}

const plainSpaces = "replace the non-breaking spaces with plain ones"

// What editors and web pages leave in a template. The library's errors do not name these.
var pasteMarks = []struct {
	mark   *regexp.Regexp
	advice string
}{
	{regexp.MustCompile(`(?m)^ *\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile(`\x{a0}`), plainSpaces},
	{regexp.MustCompile("(?m)^```"), "remove the Markdown fence"},
	{regexp.MustCompile(`(?m)^\s*[{]`), "if this is JSON, remove what precedes its opening brace"},
}

func parseYAML(shared *reader, data []byte) (*node, error) {
	// The library builds its whole tree before we can count it, and each value needs one of these.
	marks := 0
	for _, mark := range []string{",", "[", "{", ": ", ":\n", ":\r", "- ", "-\n", "-\r", "?"} {
		marks += bytes.Count(data, []byte(mark))
	}
	if marks > maxYAMLMarks {
		return nil, errorAt(0, "more than %d keys and list items in one YAML file", maxYAMLMarks)
	}
	r := &yamlReader{reader: shared, anchors: map[*yaml.Node]anchor{}}
	var root *node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, syntaxError(data, err)
		}
		switch n, err := r.value(document.Content[0], 0); {
		case err != nil:
			return nil, err
		case n.kind != nullNode && root != nil:
			return nil, errorAt(n.line, "a second YAML document starts here, and a template is one")
		case n.kind != nullNode:
			root = n
		}
	}
}

type yamlReader struct {
	*reader
	text    int // the bytes of the scalars so far, with aliases expanded
	deepest int
	anchors map[*yaml.Node]anchor
}

// An anchor is converted once, and counted each time that it is used.
type anchor struct {
	node                 *node
	values, text, height int
}

func (r *yamlReader) value(y *yaml.Node, depth int) (*node, error) {
	values, text, deepest := r.values, r.text, r.deepest
	a, known := r.anchors[y.Alias]
	r.values, r.text, r.deepest = r.values+1+a.values, r.text+len(y.Value)+a.text, depth+a.height
	r.bytes += a.text
	switch err := r.check(y.Line); {
	case r.deepest > maxDepth:
		return nil, tooDeep(y.Line)
	case err != nil:
		return nil, err
	case y.Kind == yaml.AliasNode && !known:
		return nil, errorAt(y.Line, "the alias *%s lies inside its own anchor", y.Value)
	}
	n, err := a.node, error(nil)
	if known {
		n = new(*n) // its line is about to be set
	} else if n, err = r.plain(y, depth); err == nil {
		n, err = longForm(y, n)
	}
	if y.Anchor != "" && err == nil {
		r.anchors[y] = anchor{n, r.values - values, r.text - text, r.deepest - depth}
	}
	r.deepest = max(r.deepest, deepest)
	return n, err
}

func (r *yamlReader) plain(y *yaml.Node, depth int) (*node, error) {
	n := &node{line: y.Line}
	switch {
	case y.Kind == yaml.MappingNode:
		return n, r.mapping(y, n, depth)
	case y.Kind == yaml.SequenceNode:
		n.kind, n.items = listNode, make([]*node, len(y.Content))
		for i, item := range y.Content {
			var err error
			if n.items[i], err = r.value(item, depth+1); err != nil {
				return nil, err
			}
		}
	case y.Tag != "!!null":
		n.kind, n.text = textNode, y.Value
		if word, ok := booleans[y.Value]; ok && y.Style == 0 {
			n.text = word
		}
	}
	return n, nil
}

func (r *yamlReader) mapping(y *yaml.Node, n *node, depth int) error {
	n.kind, n.keys, n.items = mapNode, make([]string, 0, len(y.Content)/2), make([]*node, 0, len(y.Content)/2)
	var merged []*node
	for pair := range slices.Chunk(y.Content, 2) {
		key := pair[0]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
			r.bytes += len(key.Value)
		}
		r.text += len(key.Value)
		value, err := r.value(pair[1], depth+1)
		switch {
		case err != nil:
			return err
		case key.Kind != yaml.ScalarNode || key.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(key.Tag, "!!"):
			return errorAt(pair[0].Line, "a key must be plain text")
		case key.Style == 0 && strings.HasPrefix(key.Value, "\u00a0"): // it looks indented, and is not
			return errorAt(pair[0].Line, plainSpaces)
		case key.Tag == "!!merge" && value.kind == listNode:
			merged = append(merged, value.items...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		default:
			value.line = pair[0].Line
			r.put(n, key.Value, value)
		}
	}
	for _, source := range merged {
		if source.kind != mapNode {
			return errorAt(y.Line, "<< merges only maps")
		}
		for key, value := range source.each {
			if n.get(key) == nil {
				n.add(key, value)
			}
		}
	}
	return nil
}

func longForm(y *yaml.Node, n *node) (*node, error) {
	name := strings.TrimPrefix(y.Tag, "!")
	switch {
	case y.Tag == "" || y.Tag == "!" || strings.HasPrefix(y.Tag, "!!"):
		return n, nil
	case slices.Contains(shortForms, name):
		name = "Fn::" + name
	case name != "Ref" && name != "Condition":
		return nil, errorAt(y.Line, "%s is no tag that CloudFormation knows", y.Tag)
	}
	return &node{kind: mapNode, line: y.Line, keys: []string{name}, items: []*node{n}}, nil
}
