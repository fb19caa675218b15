package diff

import (
	"errors"
	"strings"

	"github.com/cfn-eks/cfn-eks/diff/leaf"
)

// Resource is what a custom resource type stands for.
type Resource string

// The two resources.
const (
	Cluster Resource = "cluster"
	Profile Resource = "Fargate profile"
)

// OwnerTag marks what a resource made.
const OwnerTag = "cfn-eks:owner"

// ResourceOf maps a CloudFormation type to its resource, or to "" if it is not ours.
func ResourceOf(resourceType string) Resource {
	switch resourceType {
	case "Custom::EKSCluster", "Custom::AWSCDK-EKS-Cluster":
		return Cluster
	case "Custom::EKSFargateProfile", "Custom::AWSCDK-EKS-FargateProfile":
		return Profile
	}
	return ""
}

// GeneratedName names a resource that declares no name, as the CDK's handler does.
func GeneratedName(resource Resource, logicalID, requestID string) string {
	limit := 100
	if resource == Profile {
		limit = 63
	}
	suffix := "-" + strings.ReplaceAll(requestID, "-", "")
	return logicalID[:max(0, min(len(logicalID), limit-len(suffix)))] + suffix
}

// ValidName reports whether EKS could have something of this name.
func ValidName(name string) bool { return leaf.ValidName(name) }

var ownToken = leaf.Word(func(s string) (string, error) {
	return s, errors.New("cfn-eks sets a token for each call itself: remove it")
}, nil)

// FromCDK reports whether a type is one of the CDK's.
func FromCDK(resourceType string) bool { return strings.HasPrefix(resourceType, "Custom::AWSCDK-") }
