package diff

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cfn-eks/cfn-eks/diff/leaf"
)

// ExtraHourType is the resource that gives a cluster's queue one more hour.
const ExtraHourType = "Custom::EKSExtraHour"

// MaxHours is as many as the native resource has for an update.
const MaxHours = 36

// SplitExtraHour parts an extra hour's properties into its cluster's logical id and its copy of that cluster's properties.
func SplitExtraHour(raw map[string]any) (logicalID string, cluster map[string]any) {
	cluster = maps.Clone(raw)
	for key, value := range raw {
		if strings.EqualFold(key, "Cluster") {
			logicalID, _ = leaf.Text.Read(value) // what is no text names no cluster
			delete(cluster, key)
		}
	}
	return logicalID, cluster
}

// Differences lists the paths at which a copy of the properties differs. Each resource may have a timeout of its own.
func (p Props) Differences(copied Props) (paths []string) {
	for _, path := range slices.Concat(slices.Collect(maps.Keys(p.Values)), slices.Collect(maps.Keys(copied.Values))) {
		value, has := p.Values[path]
		if theirs, theyHave := copied.Values[path]; (has != theyHave || value != theirs) && path != pTimeout && path != pServiceToken {
			paths = append(paths, path)
		}
	}
	ours, theirs := p.faultPaths(), copied.faultPaths()
	return leaf.SortedSet(slices.Concat(paths, leaf.Without(ours, theirs), leaf.Without(theirs, ours)))
}

// WorkingTime is how long a request works. The rest of its timeout covers one poll of the slowest waiter, and cleaning up.
func (p Props) WorkingTime() time.Duration { return p.Timeout() - min(2*time.Minute, p.Timeout()/3) }

// HoursFor is how many requests with these properties a queue needs: the cluster's own and its extra hours.
func (p Props) HoursFor(queue time.Duration) int {
	return max(1, int((queue+p.WorkingTime()-1)/p.WorkingTime()))
}

func (p *planner) noteTooLong() {
	queue, have := p.plan.Typical(), 1+p.ExtraHours
	if need := p.New.HoursFor(queue); need > have {
		p.note(Warning, "", "these steps typically take %.0f minutes and CloudFormation waits %.0f: %s, or split the change",
			queue.Minutes(), float64(have)*p.New.Timeout().Minutes(), HoursAdvice(p.FromCDK, need))
	}
}

// HoursAdvice says how to give a queue so many hours in all, or just more if hours is zero.
func HoursAdvice(fromCDK bool, hours int) string {
	how := "add " + ExtraHourType + " resources"
	switch {
	case fromCDK && hours > 0:
		how = fmt.Sprintf("set the option hours: %d", hours)
	case fromCDK:
		how = "raise the option hours"
	case hours > 0:
		how = fmt.Sprintf("give the cluster %d of %s", hours-1, ExtraHourType)
	}
	return how + " in an earlier deployment, since a new extra hour works only from the next one on"
}
