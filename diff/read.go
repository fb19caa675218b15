package diff

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfn-eks/cfn-eks/diff/leaf"
)

// Unknown is a raw value that cannot be known offline. Equal symbols are equal values.
type Unknown interface{ Symbol() string }

// Read reads the properties of a cluster or profile. It never fails: Decide reports the faults.
func Read(resource Resource, raw map[string]any) Props {
	p := Props{Values: Values{}, schema: clusterSchema, unknown: map[string]bool{}, blank: map[string]bool{}}
	if resource == Profile {
		p.schema = profileSchema
	}
	p.walk("", raw)
	return p
}

func (p *Props) fault(path string, raw any, err error) {
	if p.schema.lenient {
		return
	}
	code := Invalid
	if _, unknown := errors.AsType[leaf.UnknownKeyError](err); unknown {
		code = UnknownKey
	}
	message := strings.ReplaceAll(err.Error(), "\n", "; ")
	p.faults = append(p.faults, fault{Finding{code, path, message}, fmt.Sprint(raw)})
}

func (p *Props) walk(path string, raw any) {
	keys, isParent := p.schema.children[path]
	_, opaque := raw.(Unknown)
	switch {
	case opaque || path != pTags && (!isParent || path == pLogging) && holdsUnknown(raw):
		p.readUnknown(path, raw)
	case path == pTags:
		p.readTags(raw)
	case path == pLogging:
		p.readLogging(raw)
	case isParent:
		found := leaf.Members(raw, keys, func(key string, value any, err error) { p.fault(child(path, key), value, err) })
		for _, key := range keys {
			if value, ok := found[key]; ok {
				p.walk(child(path, key), value)
			}
		}
	default:
		p.readLeaf(path, raw)
	}
}

func (p *Props) readLeaf(path string, raw any) {
	var value string
	var err error
	if !leaf.Empty(raw) {
		value, err = p.schema.fields[path].kind.Read(raw)
	}
	if value != "" && (err == nil || p.schema.lenient) {
		p.Values[path] = value
	}
	switch {
	case err != nil:
		p.fault(path, raw, err)
	case value == "" && raw != nil && !p.schema.lenient:
		p.blank[path] = true
	case path == pVersion:
		p.lostZero = leaf.LostZero(fmt.Sprint(raw))
	}
}

// readUnknown gives every leaf at or below path the symbol as its value.
func (p *Props) readUnknown(path string, raw any) {
	value := leaf.Join(symbols(raw))
	for below := range p.schema.fields {
		if under(below, path) && below != pToken {
			p.Values[below], p.unknown[below] = value, true
		}
	}
	if under(pTags, path) {
		p.Values[anyTag], p.unknown[anyTag] = value, true
	}
}

func holdsUnknown(raw any) bool {
	switch v := raw.(type) {
	case Unknown:
		return true
	case []any:
		return slices.ContainsFunc(v, holdsUnknown)
	case object:
		return slices.ContainsFunc(slices.Collect(maps.Values(v)), holdsUnknown)
	}
	return false
}

func symbols(raw any) (out []string) {
	switch v := raw.(type) {
	case Unknown:
		return []string{v.Symbol()}
	case []any:
		for _, item := range v {
			out = append(out, symbols(item)...)
		}
	case object:
		for key, item := range v {
			out = append(out, key+"=("+leaf.Join(symbols(item))+")")
		}
	default:
		out = []string{fmt.Sprint(v)}
	}
	return out
}
