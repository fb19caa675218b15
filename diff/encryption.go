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
	case live == "" && !p.creating:
		p.checkKeyAge()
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

// KeyAddedTo is the key that p would add to a cluster that has none, if any.
func (p Props) KeyAddedTo(live *Live) string {
	if live == nil || live.Values[pKey] != "" {
		return ""
	}
	return p.Values[pKey]
}

// A cluster keeps its key for good, and a rollback deletes what its deployment made.
func (p *planner) checkKeyAge() {
	switch p.Facts.KeyAge {
	case NewKey:
		p.refuse(Illegal, pKey, "deploy the key first, and add it to the cluster in a later deployment: "+
			"the key is as new as this deployment, so a rollback could delete it, and a cluster without its key is lost")
	case KeyOfUnknownAge:
		p.note(NotChecked, pKey, "whether the key is older than this deployment, whose rollback could otherwise delete it")
	}
}
