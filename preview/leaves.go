package preview

import (
	"strings"

	"github.com/cfn-eks/cfn-eks/template"
)

// The leaves that a preview looks at itself, as findings and changes name them.
const (
	pName       = "Config.name"
	pVersion    = "Config.version"
	pRole       = "Config.roleArn"
	pKey        = "Config.encryptionConfig"
	pTags       = "Config.tags"
	pLogging    = "Config.logging"
	pProtection = "Config.deletionProtection"
	pAuth       = "Config.accessConfig.authenticationMode"
	pNodeRole   = "Config.computeConfig.nodeRoleArn"
	pSubnets    = "Config.resourcesVpcConfig.subnetIds"
	pGroups     = "Config.resourcesVpcConfig.securityGroupIds"
	pPublic     = "Config.resourcesVpcConfig.endpointPublicAccess"
	pPrivate    = "Config.resourcesVpcConfig.endpointPrivateAccess"
	pCidrs      = "Config.resourcesVpcConfig.publicAccessCidrs"
	pConfirm    = "Confirm"
	pIngress    = "PrivateAccessCidrs"
)

// items reads a leaf that is a set.
func items(leaf string) []string {
	if leaf == "" {
		return nil
	}
	return strings.Split(leaf, ", ")
}

// plain is the true text of a value, to compare and to look up. It is never printed.
func plain(value any) string { return template.Text(template.Reveal(value)) }
