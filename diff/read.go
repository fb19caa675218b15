package diff

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cfn-eks/cfn-eks/diff/leaf"
)

// Unknown is a raw value that cannot be known offline. Equal symbols are equal values.
type Unknown interface{ Symbol() string }

// Read reads the properties of a cluster or profile. It never fails: Decide reports the faults.
func Read(resource Resource, raw map[string]any) Props {
	p := Props{Values: Values{}, schema: clusterSchema, unknown: map[string]bool{}}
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
	case path == pCidrs:
		p.blankCidrs = value == "" && raw != nil
	case path == pVersion:
		p.lostZero = leaf.LostZero(fmt.Sprint(raw))
	}
}

// readLogging makes one leaf of each log type, since EKS switches each on its own.
func (p *Props) readLogging(raw any) {
	var s leaf.Shape
	for _, group := range s.Objects(s.Object(raw, "clusterLogging")["clusterLogging"], "enabled", "types") {
		enabled := s.Read(leaf.Boolean, group["enabled"])
		for _, logType := range leaf.Split(s.Read(leaf.Set(leaf.OneOf(logTypes...)), group["types"])) {
			path := child(pLogging, logType)
			switch was, twice := p.Values[path]; {
			case enabled == "":
				s.Fail(fmt.Errorf("the entry with %s needs enabled: true or false", logType))
			case twice && was != enabled:
				s.Fail(fmt.Errorf("%s is both enabled and disabled", logType))
			case slices.Contains(logTypes, logType):
				p.Values[path] = enabled
			}
		}
	}
	if s.Err != nil {
		p.fault(pLogging, raw, s.Err)
	}
}

// readTags takes a map, or the list of Key and Value that other resources use.
func (p *Props) readTags(raw any) {
	tags, ok := raw.(object)
	if !ok {
		var s leaf.Shape
		tags = object{}
		for _, pair := range s.Objects(raw, "Key", "Value") {
			if holdsUnknown(pair["Key"]) {
				p.readUnknown(pTags, raw)
				return
			}
			key := s.Read(leaf.Text, pair["Key"])
			if _, twice := tags[key]; twice {
				s.Fail(fmt.Errorf("the key %q is given twice", key))
			}
			tags[key] = pair["Value"]
		}
		if s.Err != nil {
			p.fault(pTags, raw, s.Err)
			return
		}
	}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		path := tagPrefix + key
		if holdsUnknown(tags[key]) {
			p.Values[path], p.unknown[path] = leaf.Join(symbols(tags[key])), true
			continue
		}
		value, err := leaf.Scalar(tags[key])
		if err = errors.Join(err, checkTag(key, value)); err != nil {
			p.fault(path, tags[key], err)
		} else {
			p.Values[path] = value
		}
	}
}

func checkTag(key, value string) error {
	reserved := func(s string) bool { return strings.HasPrefix(strings.ToLower(s), "aws:") }
	switch {
	case key == OwnerTag:
		return errors.New("cfn-eks sets this tag itself: remove it")
	case reserved(key) || reserved(value):
		return errors.New("the prefix aws: is reserved, in keys and values alike")
	case key == "" || utf8.RuneCountInString(key) > 128:
		return errors.New("a tag key must have 1 to 128 characters")
	case utf8.RuneCountInString(value) > 256:
		return errors.New("a tag value may have at most 256 characters")
	}
	return nil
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
		p.Values[tagPrefix+"*"], p.unknown[tagPrefix+"*"] = value, true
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
