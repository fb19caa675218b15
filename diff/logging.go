package diff

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cfn-eks/cfn-eks/diff/leaf"
)

const pLogging = "Config.logging"

var logTypes = []string{"api", "audit", "authenticator", "controllerManager", "scheduler"}

func loggingRule() *rule {
	r := &rule{typ: Logging, typical: 30 * time.Second}
	for _, logType := range logTypes {
		r.fields = append(r.fields, offByDefault(child(pLogging, logType)))
	}
	return r
}

// readLogging makes one leaf of each log type, since EKS switches each on its own.
func (p *Props) readLogging(raw any) {
	var s leaf.Shape
	for _, group := range s.Objects(s.Object(raw, "clusterLogging")["clusterLogging"], "enabled", "types", "EnabledTypes") {
		// The native resource lists the types that are on, each as a map.
		if native := s.Objects(group["EnabledTypes"], "Type"); len(native) > 0 {
			types := []any{group["types"]}
			for _, entry := range native {
				types = append(types, entry["Type"])
			}
			group["enabled"], group["types"] = cmp.Or[any](group["enabled"], "true"), types
		}
		enabled := s.Read(leaf.Boolean, group["enabled"])
		for _, logType := range leaf.Split(s.Read(leaf.Set(leaf.OneOf(logTypes...)), group["types"])) {
			path := child(pLogging, logType)
			switch was, twice := p.Values[path]; {
			case enabled == "":
				s.Fail(fmt.Errorf("the entry with %s needs enabled: true or false", logType))
			case twice && was != enabled:
				s.Fail(fmt.Errorf("%s is both enabled and disabled", logType))
			case slices.Contains(logTypes, logType):
				p.Values[path] = enabled
			}
		}
	}
	if s.Err != nil {
		p.fault(pLogging, raw, s.Err)
	}
}

func logGroups(values Values) (groups []object) {
	for _, state := range []string{"true", "false"} {
		var types []string
		for _, logType := range logTypes {
			if values[child(pLogging, logType)] == state {
				types = append(types, logType)
			}
		}
		if len(types) > 0 {
			groups = append(groups, object{"enabled": state == "true", "types": types})
		}
	}
	return groups
}
