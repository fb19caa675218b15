package diff

import (
	"strings"
	"time"

	"github.com/cfn-eks/cfn-eks/diff/leaf"
)

const pKey = "Config.encryptionConfig"

func encryptionRule() *rule {
	return &rule{
		typ: Encryption, call: string(Encryption), oneWay: true, typical: 30 * time.Minute, check: checkEncryption, steps: encryptionSteps,
		behind: func(live, want string) bool { return live != "" && want == "" },
		fields: []field{{path: pKey, kind: leaf.Encryption}},
	}
}

func checkEncryption(p *planner) {
	live, want := p.live[pKey], p.want[pKey]
	switch {
	case live == "" || strings.HasSuffix(live, "/"+want):
	case strings.Contains(want, "alias/") && (p.Old.Values[pKey] == "" || p.Old.Values[pKey] == want):
		p.note(NotChecked, pKey, "whether %s names the cluster's key, %s", want, live)
	default:
		p.refuse(Illegal, pKey, "EKS cannot change or remove a key: declare %s", live)
	}
}

// A key can only be added, and EKS may report an alias as the key behind it.
func encryptionSteps(r *rule, g Goal, live *Live, want Values) []Step {
	if live.Values[pKey] != "" {
		return nil
	}
	return oneStep(r, g, live, want)
}
