package rehearsal

import (
	"fmt"
	"slices"

	"github.com/cfn-eks/cfn-eks/template"
)

// These keep a rehearsal to seconds: each resource takes the handler through all its polls.
const (
	maxResources     = 50
	maxPropertyBytes = 512 << 10
)

func checkSize(old, updated *template.App) error {
	ours, bytes := map[string]bool{}, 0
	for _, r := range slices.Concat(old.Resources(), updated.Resources()) {
		if isOurs(r) {
			ours[r.Key()], bytes = true, bytes+len(template.Text(template.Reveal(r.Properties())))
		}
	}
	switch {
	case len(ours) > maxResources:
		return fmt.Errorf("a rehearsal takes at most %d clusters and profiles, not %d: give one stack's templates", maxResources, len(ours))
	case bytes > maxPropertyBytes:
		return fmt.Errorf("a rehearsal takes at most %d KB of the properties of clusters and profiles", maxPropertyBytes>>10)
	}
	return nil
}

func firstCycle(app *template.App) error {
	for _, s := range app.All() {
		if cycles := s.Cycles(); len(cycles) > 0 {
			return &template.Error{File: s.File, Line: cycles[0][0].Line, Cause: "dependency cycle: " + template.CyclePath(cycles[0])}
		}
	}
	return nil
}
