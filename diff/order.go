package diff

import (
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/diff/leaf"
)

// These are EKS's ordering rules. Several flip with the direction of the change,
// so no fixed order is right for every plan.

func afterVersion(atLeast int) func(*planner) []Type {
	return func(p *planner) []Type {
		if leaf.Minor(p.live[pVersion]) < atLeast {
			return []Type{Upgrade}
		}
		return nil
	}
}

func afterAccessEntries(p *planner) []Type {
	if p.live[pAuth] == "CONFIG_MAP" {
		return []Type{Authentication}
	}
	return nil
}

func autoModeAfter(p *planner) []Type {
	return append(afterAccessEntries(p), afterVersion(autoModeSince)(p)...)
}

// STANDARD is refused until the cluster has left extended support.
func policyAfter(p *planner) []Type {
	if p.want[pPolicy] == "STANDARD" && p.support(p.live[pVersion]) != types.VersionStatusStandardSupport {
		return []Type{Upgrade}
	}
	return nil
}

// A short sync period needs a provisioned tier, so it is reset before the tier goes.
func tierAfter(p *planner) []Type {
	if _, aimed := p.plan.Goal.Set[pSyncPeriod]; aimed && p.want[pTier] == "standard" && leaf.Minor(p.live[pVersion]) >= componentsSince {
		return []Type{Components}
	}
	return nil
}
