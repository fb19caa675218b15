package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cfn-eks/cfn-eks/diff/leaf"
)

const (
	confirmReplace   = "replace"
	confirmDowngrade = "downgrade"
	confirmAutoMode  = "disable-auto-mode"
	confirmAPIOnly   = "api-only-auth"
	confirmDelete    = "delete"
	confirmForce     = "force-upgrade"
)

var confirmations = []string{confirmReplace, confirmDowngrade, confirmAutoMode, confirmAPIOnly, confirmDelete, confirmForce}

var confirmation = leaf.Kind{Read: func(raw any) (string, error) {
	// In YAML, `- replace: prod` is a map.
	if m, ok := raw.(object); ok && len(m) == 1 {
		for action, subject := range m {
			raw = fmt.Sprintf("%s:%v", action, subject)
		}
	}
	s, err := leaf.Text.Read(raw)
	if s == "" {
		return "", err
	}
	given, subject, _ := strings.Cut(s, ":")
	subject = strings.TrimSpace(subject)
	action, ok := leaf.Match(strings.TrimSpace(given), confirmations)
	if !ok || subject == "" {
		return s, fmt.Errorf("%q is no confirmation: did you mean %s:<current name or version>?", s, leaf.Nearest(given, confirmations))
	}
	if action == confirmDowngrade || action == confirmForce {
		subject, err = leaf.Version.Read(subject)
	}
	return action + ":" + subject, err
}}

func (p Props) confirms(action, subject string) bool {
	return slices.Contains(p.Values.list(pConfirm), action+":"+subject)
}

// Replaces reports whether p confirms the replacement of the cluster.
func (p Props) Replaces(name string) bool { return p.confirms(confirmReplace, name) }

// MayReplace is Replaces for properties whose Confirm may not be known.
func (p Props) MayReplace(name string) bool { return p.Replaces(name) || p.unknown[pConfirm] }

// Deletes reports whether p lets a later update remove the cluster.
func (p Props) Deletes(name string) bool { return p.confirms(confirmDelete, name) }

// NewlyConfirmedName is the cluster name in a confirmation that old lacks, if any.
// Offline, it is all that tells the name of a cluster that declares none.
func (p Props) NewlyConfirmedName(old Props) string {
	for _, c := range leaf.Without(p.Values.list(pConfirm), old.Values.list(pConfirm)) {
		if _, name, _ := strings.Cut(c, ":"); ValidName(name) {
			return name
		}
	}
	return ""
}

// confirmed reports whether a harmful change may go ahead, and records that the plan has one.
func (p *planner) confirmed(action, subject string) bool {
	if p.Direction == Rollback {
		return true // the update history guards a rollback instead
	}
	p.needed = append(p.needed, action+":"+subject)
	if p.New.unknown[pConfirm] {
		p.note(NotChecked, pConfirm, "whether it holds %s:%s", action, subject)
		return true
	}
	if p.New.confirms(action, subject) && !p.counts(action, subject) {
		p.refuse(NeedsConfirm, pConfirm, "%s:%s is left over from an earlier deployment, and counts only in the one that adds it: "+
			"to use it, remove it in a deployment of its own and then add it again", action, subject)
	}
	return p.counts(action, subject)
}

// counts reports whether this deployment has added an entry.
func (p *planner) counts(action, subject string) bool {
	// A retry cannot tell. And a cluster that is gone refuses every update, so its entry could never be removed.
	leftOver := p.Old.confirms(action, subject) && !p.retrying() && p.Live != nil
	return p.New.confirms(action, subject) && !leftOver
}

func (p *planner) settleConfirmations() {
	if p.Direction == Rollback || p.New.unknown[pConfirm] {
		return
	}
	declared := p.New.Values.list(pConfirm)
	if len(leaf.Without(p.needed, declared)) > 0 {
		p.plan.Confirm, p.plan.ConfirmIn = ConfirmLine(p.FromCDK, p.needed...)
	}
	for _, unused := range leaf.Without(declared, p.needed) {
		name := cmp.Or(p.Name, p.New.Name())
		if unused == confirmDelete+":"+name {
			p.note(Note, pConfirm, "%s lets a later update remove this resource and delete the cluster", unused)
		} else {
			p.note(Note, pConfirm, "%s allows nothing in this deployment: remove it", unused)
		}
	}
}

// ConfirmLine is what a user writes to confirm the entries, and where it goes.
func ConfirmLine(fromCDK bool, entries ...string) (line, where string) {
	list := `["` + strings.Join(entries, `", "`) + `"]`
	if fromCDK {
		return "confirm: " + list, "the options of useCfnEks"
	}
	return "Confirm: " + list, "the resource's properties"
}
