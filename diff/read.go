package diff

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Unknown is a raw value that cannot be known offline. Equal symbols are equal values.
type Unknown interface{ Symbol() string }

// Props is a resource's properties, read as far as they can be.
type Props struct {
	Values Values // only what is declared

	schema     *schema
	faults     []fault
	unknown    map[string]bool
	blankCidrs bool
	lostZero   bool
}

// A fault is something unreadable. With raw, it can be told from the same fault in the
// old properties, which never blocks.
type fault struct {
	Finding
	raw string
}

// Read reads the properties of a cluster or profile. It never fails: Decide reports the faults.
func Read(resource Resource, raw map[string]any) Props {
	p := Props{Values: Values{}, schema: clusterSchema, unknown: map[string]bool{}}
	if resource == Profile {
		p.schema = profileSchema
	}
	p.walk("", raw)
	return p
}

// Name is the declared name, if any.
func (p Props) Name() string { return p.Values[p.schema.name] }

// ClusterName is the cluster that a profile belongs to.
func (p Props) ClusterName() string { return p.Values[pClusterName] }

// Subnets lists a cluster's subnets.
func (p Props) Subnets() []string { return p.Values.list(pSubnets) }

// Groups lists a cluster's security groups.
func (p Props) Groups() []string { return p.Values.list(pGroups) }

// Protected reports whether deletion protection is declared.
func (p Props) Protected() bool { return p.Values.on(pProtection) }

// RoleToAssume is AssumeRoleArn.
func (p Props) RoleToAssume() string { return p.Values[pAssumeRole] }

// Timeout is how long CloudFormation waits for the answer.
func (p Props) Timeout() time.Duration {
	if seconds, err := strconv.Atoi(p.Values[pTimeout]); err == nil {
		return time.Duration(seconds) * time.Second
	}
	return time.Hour
}

func under(path, parent string) bool { return path == parent || strings.HasPrefix(path, parent+".") }

func child(path, key string) string { return strings.Trim(path+"."+key, ".") }

// broken reports whether the leaf, or something that holds it, could not be read.
func (p Props) broken(path string) bool {
	return slices.ContainsFunc(p.faults, func(f fault) bool {
		// A tag key may hold dots, so one tag is never the parent of another.
		return f.Code == Invalid && (f.Path == path || under(path, f.Path) && !strings.HasPrefix(f.Path, tagPrefix))
	})
}

func (p *Props) fault(code Code, path string, raw any, err error) {
	if p.schema.lenient {
		return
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
		found := members(raw, keys, func(key string, value any, code Code, err error) { p.fault(code, child(path, key), value, err) })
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
	if !empty(raw) {
		value, err = p.schema.fields[path].kind.read(raw)
	}
	if value != "" && (err == nil || p.schema.lenient) {
		p.Values[path] = value
	}
	switch {
	case err != nil:
		p.fault(Invalid, path, raw, err)
	case path == pCidrs:
		p.blankCidrs = value == "" && raw != nil
	case path == pVersion:
		p.lostZero = lostZero(fmt.Sprint(raw))
	}
}

// readLogging makes one leaf of each log type, since EKS switches each on its own.
func (p *Props) readLogging(raw any) {
	var s shape
	for _, group := range s.objects(s.object(raw, "clusterLogging")["clusterLogging"], "enabled", "types") {
		enabled := s.read(boolean, group["enabled"])
		for _, logType := range split(s.read(set(oneOf(logTypes...)), group["types"])) {
			path := child(pLogging, logType)
			switch was, twice := p.Values[path]; {
			case enabled == "":
				s.fail(fmt.Errorf("the entry with %s needs enabled: true or false", logType))
			case twice && was != enabled:
				s.fail(fmt.Errorf("%s is both enabled and disabled", logType))
			case slices.Contains(logTypes, logType):
				p.Values[path] = enabled
			}
		}
	}
	if s.err != nil {
		p.fault(Invalid, pLogging, raw, s.err)
	}
}

// readTags takes a map, or the list of Key and Value that other resources use.
func (p *Props) readTags(raw any) {
	tags, ok := raw.(object)
	if !ok {
		var s shape
		tags = object{}
		for _, pair := range s.objects(raw, "Key", "Value") {
			if holdsUnknown(pair["Key"]) {
				p.readUnknown(pTags, raw)
				return
			}
			key := s.read(text, pair["Key"])
			if _, twice := tags[key]; twice {
				s.fail(fmt.Errorf("the key %q is given twice", key))
			}
			tags[key] = pair["Value"]
		}
		if s.err != nil {
			p.fault(Invalid, pTags, raw, s.err)
			return
		}
	}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		path := tagPrefix + key
		if holdsUnknown(tags[key]) {
			p.Values[path], p.unknown[path] = join(symbols(tags[key])), true
			continue
		}
		value, err := scalar(tags[key])
		if err = errors.Join(err, checkTag(key, value)); err != nil {
			p.fault(Invalid, path, tags[key], err)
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
	value := join(symbols(raw))
	for leaf := range p.schema.fields {
		if under(leaf, path) && leaf != pToken {
			p.Values[leaf], p.unknown[leaf] = value, true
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
			out = append(out, key+"=("+join(symbols(item))+")")
		}
	default:
		out = []string{fmt.Sprint(v)}
	}
	return out
}
