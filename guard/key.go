package guard

import (
	"strings"
	"time"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/stackview"
)

// Key is what is known of a KMS key that is to be added to a cluster that exists.
type Key struct {
	Name    string    // its ARN, id or alias
	Created time.Time // zero if KMS has not told
	Began   time.Time // of the deployment: the root's, for a nested stack
	// Made has the types of what the deployment has created, by physical id.
	Made map[string]string
}

// Age says whether the deployment's rollback could delete the key. DeletionPolicy does not
// settle that: `cdk rollback` and RetainExceptOnCreate override it.
func (k Key) Age() diff.KeyAge {
	named := func(id string) bool {
		return k.Name == id || strings.HasSuffix(k.Name, "/"+id) || strings.HasSuffix(k.Name, ":"+id)
	}
	madeAKey, madeItsAlias := false, false
	for id, resourceType := range k.Made {
		if resourceType == "AWS::KMS::Key" && named(id) {
			return diff.NewKey
		}
		madeAKey = madeAKey || resourceType == "AWS::KMS::Key"
		madeItsAlias = madeItsAlias || resourceType == "AWS::KMS::Alias" && named(id)
	}
	dated := !k.Created.IsZero() && !k.Began.IsZero()
	switch {
	case dated && k.Created.After(k.Began), !dated && madeAKey && madeItsAlias:
		return diff.NewKey
	case dated:
		return diff.OldKey
	}
	return diff.KeyOfUnknownAge
}

// Made lists what a deployment has created, for Key.
func Made(requests []stackview.Request) map[string]string {
	made := map[string]string{}
	for _, r := range requests {
		if r.Verb == "CREATE" && r.PhysicalID != "" {
			made[r.PhysicalID] = r.Type
		}
	}
	return made
}
