package leaf

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
)

// This file has the kinds for lists of maps, each of which is read as one leaf.

// Shape gathers the errors met while reading one such leaf.
type Shape struct {
	Err    error
	faults int
}

// Fail adds an error, if there is one. The first hundred are enough to act on.
func (s *Shape) Fail(err error) {
	if err != nil && s.faults < 100 {
		s.Err, s.faults = errors.Join(s.Err, err), s.faults+1
	}
}

func (s *Shape) Object(raw any, valid ...string) map[string]any {
	return Members(raw, valid, func(key string, _ any, err error) {
		if key != "" {
			err = errors.New(key + ": " + err.Error()) // a bad key spoils the whole leaf
		}
		s.Fail(err)
	})
}

// Objects reads a list of maps. A lone map is a list of one.
func (s *Shape) Objects(raw any, valid ...string) (out []map[string]any) {
	items, ok := raw.([]any)
	if !ok {
		items = []any{raw}
	}
	for _, item := range items {
		if !Empty(item) {
			out = append(out, s.Object(item, valid...))
		}
	}
	return out
}

func (s *Shape) Read(k Kind, raw any) string {
	value, err := k.Read(raw)
	s.Fail(err)
	return value
}

type object = map[string]any

// Encryption reads as the ARN of its key: `resources` is deprecated and can only be "secrets".
var Encryption = Kind{
	Read: func(raw any) (string, error) {
		var s Shape
		var keys []string
		for _, entry := range s.Objects(raw, "provider", "resources") {
			s.Read(Set(OneOf("secrets")), entry["resources"])
			if key := s.Read(Text, s.Object(entry["provider"], "keyArn")["keyArn"]); key != "" {
				keys = append(keys, key)
			} else if s.Err == nil {
				s.Fail(errors.New("needs provider.keyArn"))
			}
		}
		if len(keys) > 1 {
			s.Fail(errors.New("EKS takes one key"))
		}
		return Join(keys), s.Err
	},
	wire: func(key string) any {
		return []object{{"provider": object{"keyArn": key}, "resources": []string{"secrets"}}}
	},
}

// Networks reads as its CIDRs. They go out as one entry, EKS's limit.
var Networks = Kind{
	Read: func(raw any) (string, error) {
		var s Shape
		var cidrs []string
		for _, entry := range s.Objects(raw, "cidrs") {
			cidrs = append(cidrs, Split(s.Read(Set(RemoteCIDR), entry["cidrs"]))...)
		}
		return Join(cidrs), s.Err
	},
	wire: func(cidrs string) any {
		if cidrs == "" {
			return []object{}
		}
		return []object{{"cidrs": Split(cidrs)}}
	},
}

// Weights reads as "cpu=1, memory=1".
var Weights = Kind{
	Read: func(raw any) (string, error) {
		var s Shape
		byName := map[string]string{}
		for _, entry := range s.Objects(raw, "name", "weight") {
			name, weight := s.Read(Text, entry["name"]), s.Read(Between(1, 100), entry["weight"])
			if name == "" || weight == "" || byName[name] != "" || strings.ContainsAny(name, ",=") {
				s.Fail(errors.New("each entry needs a name of its own and a weight"))
			}
			byName[name] = name + "=" + weight
		}
		return Join(slices.Collect(maps.Values(byName))), s.Err
	},
	wire: func(pairs string) any {
		out := []object{}
		for _, pair := range Split(pairs) {
			name, weight, _ := strings.Cut(pair, "=")
			out = append(out, object{"name": name, "weight": json.Number(weight)})
		}
		return out
	},
}

// Selectors reads as sorted JSON objects. Label keys keep their case, and values may be empty.
var Selectors = Kind{
	Read: func(raw any) (string, error) {
		var s Shape
		var out []string
		for _, entry := range s.Objects(raw, "namespace", "labels") {
			selector := struct {
				Namespace string            `json:"namespace"`
				Labels    map[string]string `json:"labels,omitempty"`
			}{s.Read(Text, entry["namespace"]), map[string]string{}}
			if selector.Namespace == "" {
				s.Fail(errors.New("each selector needs a namespace"))
			}
			labels, ok := entry["labels"].(object)
			if !ok && !Empty(entry["labels"]) {
				s.Fail(errors.New("labels must be a map"))
			}
			for key, value := range labels {
				selector.Labels[key] = s.Read(Kind{Read: Scalar}, value)
			}
			encoded, err := json.Marshal(selector)
			s.Fail(err)
			out = append(out, string(encoded))
		}
		return Join(out), s.Err
	},
	wire: func(list string) any { return json.RawMessage("[" + list + "]") },
}
