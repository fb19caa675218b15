package diff

import "time"

const pProtection = "Config.deletionProtection"

func protectionRule() *rule {
	return &rule{typ: Protection, typical: 20 * time.Second, harm: dropsProtection, fields: []field{offByDefault(pProtection)}}
}

// Protected reports whether deletion protection is declared.
func (p Props) Protected() bool { return p.Values.on(pProtection) }

func dropsProtection(live, want Values) string {
	if live.on(pProtection) && !want.on(pProtection) {
		return "drop deletion protection"
	}
	return ""
}
