// Package diff turns old properties, new properties and live state into a plan.
// It does no I/O and reads no clock.
package diff

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Verdict is what a request does to its resource.
type Verdict string

// The verdicts. Undecided arises only offline, when the answer hangs on an unknown value.
const (
	NoChange  Verdict = "no change"
	InPlace   Verdict = "in place"
	Create    Verdict = "create"
	Replace   Verdict = "replace"
	Delete    Verdict = "delete"
	Refused   Verdict = "refused"
	Undecided Verdict = "unknown"
)

// Plan is the decision on one request, checked whole.
type Plan struct {
	Verdict   Verdict
	Steps     []Step
	Causes    []Change
	Problems  []Finding
	Confirm   string // the line that allows what is refused
	ConfirmIn string // where it goes
	Notes     []Finding
	Drift     []Change // Before is declared, After is live

	// Deployments lists those that will reach a version which one cannot.
	Deployments []string

	Goal  Goal
	Needs []Lookup // look these up and decide again
	// MayReplace marks an Undecided plan whose replacement is already confirmed.
	MayReplace bool
}

// Typical is the usual time that the steps take together.
func (p Plan) Typical() (sum time.Duration) {
	for _, s := range p.Steps {
		sum += s.Typical()
	}
	return sum
}

// Change is one leaf before and after. An empty side is absent.
type Change struct {
	Path   string `json:"path"`
	Before string `json:"before"`
	After  string `json:"after"`
}

func (c Change) String() string {
	return fmt.Sprintf("%s: %s -> %s", Short(c.Path), Shown(c.Before), Shown(c.After))
}

// Short is a path as people say it, without the leading "Config.".
func Short(path string) string { return strings.TrimPrefix(path, "Config.") }

// Shown is a value for print.
func Shown(value string) string {
	if value == "" {
		return "(none)"
	}
	return value
}

// Code is the stable name of a kind of finding.
type Code string

// Problems, which refuse a request, and then notes, which do not.
const (
	Invalid      Code = "invalid"
	UnknownKey   Code = "unknown-key"
	NeedsConfirm Code = "needs-confirm"
	Illegal      Code = "illegal"
	NameTaken    Code = "name-taken"

	Note       Code = "note"
	Warning    Code = "warning"
	Kept       Code = "kept"
	NotChecked Code = "not-checked"
	Afterwards Code = "afterwards" // what an upgrade leaves to do
)

// Finding is a problem or a note about one property.
type Finding struct {
	Code    Code   `json:"code"`
	Path    string `json:"path,omitempty"`
	Message string `json:"message"`
}

func (f Finding) String() string {
	if f.Path == "" {
		return f.Message
	}
	return f.Path + ": " + f.Message
}

func addFinding(to *[]Finding, code Code, path, format string, args ...any) {
	*to = append(*to, Finding{code, path, fmt.Sprintf(format, args...)})
}

// withoutRepeats keeps the first of equal findings: a check can run more than once.
func withoutRepeats(findings []Finding) []Finding {
	seen := map[Finding]bool{}
	return slices.DeleteFunc(findings, func(f Finding) (repeated bool) {
		repeated, seen[f] = seen[f], true
		return repeated
	})
}
