package leaf

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Match finds the valid word that key is, in any letter case.
func Match(key string, valid []string) (string, bool) {
	i := slices.IndexFunc(valid, func(v string) bool { return strings.EqualFold(v, key) })
	if i < 0 {
		return "", false
	}
	return valid[i], true
}

// Nearest is the valid word most like key.
func Nearest(key string, valid []string) (nearest string) {
	var best []int
	for _, v := range valid {
		// Swapped letters keep the length, so that breaks a tie.
		if score := []int{distance(key, v), max(len(v)-len(key), len(key)-len(v))}; best == nil || slices.Compare(score, best) < 0 {
			nearest, best = v, score
		}
	}
	return nearest
}

func distance(key, valid string) int {
	return levenshtein.ComputeDistance(strings.ToLower(key[:min(len(key), 100)]), strings.ToLower(valid))
}

// UnknownKeyError looks for the nearest key only when it is worded: EKS's responses have many.
type UnknownKeyError struct {
	key   string
	valid []string
}

func (u UnknownKeyError) Error() string {
	nearest := Nearest(u.key, u.valid)
	if distance(u.key, nearest) > max(len(nearest), 4)/2 {
		return "unknown key: remove it"
	}
	return fmt.Sprintf("unknown key: remove it, or did you mean %s?", nearest)
}

// Empty reports whether raw holds nothing at any depth.
func Empty(raw any) bool {
	switch v := raw.(type) {
	case string:
		return strings.TrimSpace(v) == ""
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return !Empty(item) })
	case map[string]any:
		return Empty(slices.Collect(maps.Values(v)))
	}
	return raw == nil
}

// Members picks the valid keys, in any letter case, out of a map. It reports each other
// key, and a raw that is no map with an empty key.
func Members(raw any, valid []string, report func(key string, value any, err error)) map[string]any {
	m, ok := raw.(map[string]any)
	if !ok && !Empty(raw) {
		report("", raw, fmt.Errorf("must be a map with keys such as %s", valid[0]))
	}
	found := make(map[string]any, len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		name, ok := Match(key, valid)
		switch {
		case !ok && !Empty(m[key]):
			report(key, m[key], UnknownKeyError{key, valid})
		case ok && !Empty(found[name]) && !Empty(m[key]):
			report(name, []any{found[name], m[key]}, errors.New("is given twice in different letter case: keep one"))
		case ok && Empty(found[name]):
			found[name] = m[key]
		}
	}
	return found
}
