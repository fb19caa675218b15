package leaf

import (
	"slices"
	"strings"
)

const separator = ", "

// Split lists the items of a set's text.
func Split(text string) []string {
	if text == "" {
		return []string{}
	}
	return strings.Split(text, separator)
}

// SortedSet sorts items and drops repeats.
func SortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

// Join is the text of a set.
func Join(items []string) string { return strings.Join(SortedSet(items), separator) }

// Without is all, less the items of drop.
func Without(all, drop []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return slices.Contains(drop, s) })
}
