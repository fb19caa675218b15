package diff

import "time"

const pProtection = "Config.deletionProtection"

func protectionRule() *rule {
	return &rule{typ: Protection, typical: 20 * time.Second, fields: []field{safeguard(pProtection)}}
}

// Protected reports whether deletion protection is declared.
func (p Props) Protected() bool { return p.Values.on(pProtection) }
