package diff

import (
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
)

var confirmations = []string{confirmReplace, confirmDowngrade, confirmAutoMode, confirmAPIOnly}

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
	if action == confirmDowngrade {
		subject, err = leaf.Version.Read(subject)
	}
	return action + ":" + subject, err
}}

func (p Props) confirms(action, subject string) bool {
	return slices.Contains(p.Values.list(pConfirm), action+":"+subject)
}

// Replaces reports whether p confirms the replacement of the cluster.
func (p Props) Replaces(name string) bool { return p.confirms(confirmReplace, name) }

// NewlyConfirmedName is the cluster name in a confirmation that old lacks, if any.
// Offline, it is all that tells the name of a cluster that declares none.
func (p Props) NewlyConfirmedName(old Props) string {
	for _, c := range leaf.Without(p.Values.list(pConfirm), old.Values.list(pConfirm)) {
		if action, name, _ := strings.Cut(c, ":"); action != confirmDowngrade && ValidName(name) {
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
	return p.New.confirms(action, subject)
}

func (p *planner) settleConfirmations() {
	if p.Direction == Rollback || p.New.unknown[pConfirm] {
		return
	}
	declared := p.New.Values.list(pConfirm)
	if len(leaf.Without(p.needed, declared)) > 0 {
		p.plan.Confirm = fmt.Sprintf(`Confirm: ["%s"]`, strings.Join(p.needed, `", "`))
	}
	for _, unused := range leaf.Without(declared, p.needed) {
		p.note(Note, pConfirm, "%s allows nothing in this deployment: remove it", unused)
	}
}
