package guard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/template"
)

// CheckExtraHour refuses an extra hour that would work towards other properties than its cluster's,
// or that CloudFormation would not wait for before it updates the cluster.
func CheckExtraHour(hour *template.Resource) error {
	logicalID, copied := diff.SplitExtraHour(hour.Properties())
	cluster := hour.Stack.Resource(logicalID)
	if cluster == nil || diff.ResourceOf(cluster.Type) != diff.Cluster {
		return fmt.Errorf("its property Cluster must be the logical id of a cluster in the same stack, not %q", logicalID)
	}
	if paths := diff.Read(diff.Cluster, cluster.Properties()).Differences(diff.Read(diff.Cluster, copied)); len(paths) > 0 {
		return fmt.Errorf("give it the same properties as %s: they differ at %s", logicalID, strings.Join(paths, ", "))
	}
	if !dependsOn(cluster, hour, map[*template.Resource]bool{}) {
		return fmt.Errorf("%s must depend on it: chain the extra hours with DependsOn, and name the last in the cluster's", logicalID)
	}
	return nil
}

func dependsOn(r, other *template.Resource, visited map[*template.Resource]bool) bool {
	visited[r] = true
	return slices.ContainsFunc(r.Needs(), func(needed *template.Resource) bool {
		return needed == other || !visited[needed] && dependsOn(needed, other, visited)
	})
}
