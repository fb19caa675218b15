package diff

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cfn-eks/cfn-eks/diff/leaf"
)

// Values maps the path of each leaf to its canonical text, so that equal means ==.
type Values map[string]string

func (v Values) list(path string) []string { return leaf.Split(v[path]) }

func (v Values) on(path string) bool { return v[path] == "true" }

type object = map[string]any

// Props is a resource's properties, read as far as they can be.
type Props struct {
	Values Values // only what is declared

	schema   *schema
	faults   []fault
	unknown  map[string]bool
	blank    map[string]bool // the leaves whose key is there with nothing in it
	lostZero bool
}

// A fault is something unreadable. With raw, it can be told from the same fault in the
// old properties, which never blocks.
type fault struct {
	Finding
	raw string
}

// Name is the declared name, if any.
func (p Props) Name() string { return p.Values[p.schema.name] }

// Version is the declared Kubernetes version, if any.
func (p Props) Version() string { return p.Values[pVersion] }

// ClusterName is the cluster that a profile belongs to.
func (p Props) ClusterName() string { return p.Values[pClusterName] }

// Subnets lists a cluster's subnets.
func (p Props) Subnets() []string { return p.Values.list(pSubnets) }

// Groups lists a cluster's security groups.
func (p Props) Groups() []string { return p.Values.list(pGroups) }

// RoleToAssume is AssumeRoleArn.
func (p Props) RoleToAssume() string { return p.Values[pAssumeRole] }

// Timeout is how long CloudFormation waits for the answer.
func (p Props) Timeout() time.Duration {
	if seconds, err := strconv.Atoi(p.Values[pTimeout]); err == nil {
		return time.Duration(seconds) * time.Second
	}
	return time.Hour
}

func under(path, parent string) bool { return path == parent || strings.HasPrefix(path, parent+".") }

func child(path, key string) string { return strings.Trim(path+"."+key, ".") }

// broken reports whether the leaf, or something that holds it, could not be read.
func (p Props) broken(path string) bool {
	return slices.ContainsFunc(p.faults, func(f fault) bool {
		// A tag key may hold dots, so one tag is never the parent of another.
		return f.Code == Invalid && (f.Path == path || under(path, f.Path) && !strings.HasPrefix(f.Path, tagPrefix))
	})
}
