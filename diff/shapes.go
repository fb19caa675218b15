package diff

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// This file has the kinds for lists of maps, each of which is read as one leaf.

func match(key string, valid []string) (string, bool) {
	i := slices.IndexFunc(valid, func(v string) bool { return strings.EqualFold(v, key) })
	if i < 0 {
		return "", false
	}
	return valid[i], true
}

func nearest(key string, valid []string) string {
	key = strings.ToLower(key[:min(len(key), 100)])
	distance := func(v string) int { return levenshtein.ComputeDistance(key, strings.ToLower(v)) }
	// Swapped letters keep the length, so that breaks a tie.
	gap := func(v string) int { return max(len(v)-len(key), len(key)-len(v)) }
	return slices.MinFunc(valid, func(a, b string) int { return cmp.Or(distance(a)-distance(b), gap(a)-gap(b)) })
}

// unknownKey looks for the nearest key only when it is worded: EKS's responses have many.
type unknownKey struct {
	key   string
	valid []string
}

func (u unknownKey) Error() string {
	return fmt.Sprintf("unknown key: remove it, or did you mean %s?", nearest(u.key, u.valid))
}

// empty reports whether raw holds nothing at any depth.
func empty(raw any) bool {
	switch v := raw.(type) {
	case string:
		return strings.TrimSpace(v) == ""
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return !empty(item) })
	case map[string]any:
		return empty(slices.Collect(maps.Values(v)))
	}
	return raw == nil
}

// members picks the valid keys, in any letter case, out of a map. It reports each other
// key, and a raw that is no map with an empty key.
func members(raw any, valid []string, report func(key string, value any, code Code, err error)) map[string]any {
	m, ok := raw.(map[string]any)
	if !ok && !empty(raw) {
		report("", raw, Invalid, fmt.Errorf("must be a map with keys such as %s", valid[0]))
	}
	found := make(map[string]any, len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		name, ok := match(key, valid)
		switch {
		case !ok && !empty(m[key]):
			report(key, m[key], UnknownKey, unknownKey{key, valid})
		case ok && !empty(found[name]) && !empty(m[key]):
			report(name, []any{found[name], m[key]}, Invalid, errors.New("is given twice in different letter case: keep one"))
		case ok && empty(found[name]):
			found[name] = m[key]
		}
	}
	return found
}

// shape gathers the errors met while reading one such leaf.
type shape struct{ err error }

func (s *shape) fail(err error) { s.err = errors.Join(s.err, err) }

func (s *shape) object(raw any, valid ...string) map[string]any {
	return members(raw, valid, func(key string, _ any, _ Code, err error) {
		if key != "" {
			err = fmt.Errorf("%s: %w", key, err)
		}
		s.fail(err)
	})
}

// objects reads a list of maps. A lone map is a list of one.
func (s *shape) objects(raw any, valid ...string) (out []map[string]any) {
	items, ok := raw.([]any)
	if !ok {
		items = []any{raw}
	}
	for _, item := range items {
		if !empty(item) {
			out = append(out, s.object(item, valid...))
		}
	}
	return out
}

func (s *shape) read(k kind, raw any) string {
	value, err := k.read(raw)
	s.fail(err)
	return value
}

type object = map[string]any

// encryption is its key: `resources` is deprecated and can only be "secrets".
var encryption = kind{
	read: func(raw any) (string, error) {
		var s shape
		var keys []string
		for _, entry := range s.objects(raw, "provider", "resources") {
			s.read(set(oneOf("secrets")), entry["resources"])
			if key := s.read(text, s.object(entry["provider"], "keyArn")["keyArn"]); key != "" {
				keys = append(keys, key)
			} else if s.err == nil {
				s.fail(errors.New("needs provider.keyArn"))
			}
		}
		if len(keys) > 1 {
			s.fail(errors.New("EKS takes one key"))
		}
		return join(keys), s.err
	},
	wire: func(key string) any {
		return []object{{"provider": object{"keyArn": key}, "resources": []string{"secrets"}}}
	},
}

// networks is its CIDRs. They go out as one entry, EKS's limit.
var networks = kind{
	read: func(raw any) (string, error) {
		var s shape
		var cidrs []string
		for _, entry := range s.objects(raw, "cidrs") {
			cidrs = append(cidrs, split(s.read(set(remoteCIDR), entry["cidrs"]))...)
		}
		return join(cidrs), s.err
	},
	wire: func(cidrs string) any {
		if cidrs == "" {
			return []object{}
		}
		return []object{{"cidrs": split(cidrs)}}
	},
}

// weights reads as "cpu=1, memory=1".
var weights = kind{
	read: func(raw any) (string, error) {
		var s shape
		byName := map[string]string{}
		for _, entry := range s.objects(raw, "name", "weight") {
			name, weight := s.read(text, entry["name"]), s.read(between(1, 100), entry["weight"])
			if name == "" || weight == "" || byName[name] != "" || strings.ContainsAny(name, ",=") {
				s.fail(errors.New("each entry needs a name of its own and a weight"))
			}
			byName[name] = name + "=" + weight
		}
		return join(slices.Collect(maps.Values(byName))), s.err
	},
	wire: func(pairs string) any {
		out := []object{}
		for _, pair := range split(pairs) {
			name, weight, _ := strings.Cut(pair, "=")
			out = append(out, object{"name": name, "weight": json.Number(weight)})
		}
		return out
	},
}

// selectors reads as sorted JSON objects. Label keys keep their case, and values may be empty.
var selectors = kind{
	read: func(raw any) (string, error) {
		var s shape
		var out []string
		for _, entry := range s.objects(raw, "namespace", "labels") {
			selector := struct {
				Namespace string            `json:"namespace"`
				Labels    map[string]string `json:"labels,omitempty"`
			}{s.read(text, entry["namespace"]), map[string]string{}}
			if selector.Namespace == "" {
				s.fail(errors.New("each selector needs a namespace"))
			}
			labels, ok := entry["labels"].(object)
			if !ok && !empty(entry["labels"]) {
				s.fail(errors.New("labels must be a map"))
			}
			for key, value := range labels {
				selector.Labels[key] = s.read(kind{read: scalar}, value)
			}
			encoded, err := json.Marshal(selector)
			s.fail(err)
			out = append(out, string(encoded))
		}
		return join(out), s.err
	},
	wire: func(list string) any { return json.RawMessage("[" + list + "]") },
}
