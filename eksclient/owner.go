package eksclient

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/diff"
)

// Owner is the value of the owner tag: 1/<stack name>/<hash>[/<request>[/<replaced cluster>]].
// The hash stands for StackId and logical id, which together may not fit in a tag.
type Owner struct {
	Resource string // the first three parts
	Request  string // the RequestId that made the cluster
	Replaces string // the cluster that it was made to replace

	// Required is no part of the tag. It is set where every cluster has been given one, so that a cluster without is foreign.
	Required bool
}

// NewOwner names a resource of a stack.
func NewOwner(stackID, logicalID string) Owner {
	sum := sha256.Sum256([]byte(stackID + "\n" + logicalID))
	name := StackName(stackID)
	return Owner{Resource: "1/" + name[:min(len(name), 64)] + "/" + hex.EncodeToString(sum[:12])}
}

// OwnerOf reads the tag. It is empty for a cluster that something else made.
func OwnerOf(tags map[string]string) Owner {
	parts := append(strings.Split(tags[diff.OwnerTag], "/"), "", "", "", "")
	if parts[0] != "1" {
		return Owner{Resource: tags[diff.OwnerTag]}
	}
	return Owner{Resource: strings.Join(parts[:3], "/"), Request: parts[3], Replaces: parts[4]}
}

func (o Owner) String() string {
	return strings.TrimRight(o.Resource+"/"+o.Request+"/"+o.Replaces, "/")
}

// Token is the client token of one of the request's steps: 64 characters, where EKS wants 33 to 126.
func (o Owner) Token(step diff.StepID) string {
	sum := sha256.Sum256([]byte(o.Resource + o.Request + step.String()))
	return hex.EncodeToString(sum[:])
}

// Made reports whether the tags show that o's very request made the cluster.
func (o Owner) Made(tags map[string]string) bool {
	other := OwnerOf(tags)
	return other.Resource == o.Resource && other.Request == o.Request
}

// Foreign reports whether the tags show a cluster not to be the resource's. Those that the CDK's handler made have none.
func (o Owner) Foreign(tags map[string]string) bool {
	other := OwnerOf(tags)
	return (other.Resource != "" || o.Required) && other.Resource != o.Resource
}

// Unusable says why o's resource may not update the cluster, if it may not.
func (o Owner) Unusable(c *types.Cluster) error {
	switch {
	case o.Foreign(c.Tags) && c.Tags[diff.OwnerTag] == "":
		return fmt.Errorf("cluster %s has no %s tag, so something else may have made it, and it is left alone. If it is this resource's, run: "+
			"aws eks tag-resource --resource-arn %s --tags %[2]s=%[4]s", *c.Name, diff.OwnerTag, aws.ToString(c.Arn), o.Resource)
	case o.Foreign(c.Tags):
		return fmt.Errorf("cluster %s belongs to another resource (%s is %s), and is left alone", *c.Name, diff.OwnerTag, c.Tags[diff.OwnerTag])
	case c.Status == types.ClusterStatusDeleting:
		return fmt.Errorf("cluster %s is being deleted: deploy again when it is gone", *c.Name)
	}
	return nil
}

// StackName is the name within a StackId.
func StackName(stackID string) string {
	return append(strings.Split(stackID, "/"), "")[1]
}
