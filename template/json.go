package template

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

type jsonReader struct {
	*reader
	*json.Decoder
	data         []byte
	offset, line int // how far lines have been counted
}

func parseJSON(shared *reader, data []byte) (*node, error) {
	r := &jsonReader{reader: shared, Decoder: json.NewDecoder(bytes.NewReader(data)), data: data, line: 1}
	r.UseNumber()
	root, err := r.value(0)
	if err == nil {
		if _, more := r.Token(); !errors.Is(more, io.EOF) {
			return nil, errorAt(r.here(), "text follows the end of the template")
		}
	}
	if _, ours := errors.AsType[*Error](err); err == nil || ours {
		return root, err
	}
	// Only a whole-document pass knows where the fault is.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, &struct{}{})); ok {
		return nil, errorAt(1+bytes.Count(data[:max(syntax.Offset-1, 0)], []byte("\n")), "not valid JSON: %v", syntax)
	}
	return nil, errorAt(r.here(), "not valid JSON: %v", err)
}

func (r *jsonReader) here() int {
	end := int(r.InputOffset())
	r.line += bytes.Count(r.data[r.offset:end], []byte("\n"))
	r.offset = end
	return r.line
}

func (r *jsonReader) value(depth int) (*node, error) {
	token, err := r.Token()
	n := &node{line: r.here()}
	r.values++
	if err := r.check(n.line); err != nil {
		return nil, err
	}
	switch t := token.(type) {
	case nil:
		return n, err
	case string:
		n.kind, n.text = textNode, t
		return n, nil
	case json.Delim:
		n.kind = listNode
		if t == '{' {
			n.kind = mapNode
		}
	default:
		n.kind, n.text = textNode, fmt.Sprint(t)
		return n, nil
	}
	if depth >= maxDepth {
		return nil, tooDeep(n.line)
	}
	for r.More() {
		if err := r.member(n, depth); err != nil {
			return nil, err
		}
	}
	_, err = r.Token()
	return n, err
}

func (r *jsonReader) member(of *node, depth int) error {
	if of.kind == listNode {
		item, err := r.value(depth + 1)
		of.items = append(of.items, item)
		return err
	}
	token, err := r.Token()
	if err != nil {
		return err
	}
	key, _ := token.(string) // the decoder allows nothing else here
	line := r.here()
	item, err := r.value(depth + 1)
	if err == nil {
		item.line = line
		r.put(of, key, item)
	}
	return err
}
