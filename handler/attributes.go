package handler

import (
	"encoding/base64"
	"encoding/pem"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
)

// clusterDone is the answer for a cluster: its name and attributes.
func (r request) clusterDone(c *types.Cluster) outcome {
	data := map[string]string{"Name": aws.ToString(c.Name), "Arn": aws.ToString(c.Arn), "Endpoint": aws.ToString(c.Endpoint)}
	data["Version"] = aws.ToString(c.Version)
	var ca, group, issuer, key *string
	if c.CertificateAuthority != nil {
		ca = c.CertificateAuthority.Data
	}
	if c.ResourcesVpcConfig != nil {
		group = c.ResourcesVpcConfig.ClusterSecurityGroupId
	}
	if c.Identity != nil && c.Identity.Oidc != nil {
		issuer = c.Identity.Oidc.Issuer
	}
	if i := slices.IndexFunc(c.EncryptionConfig, func(e types.EncryptionConfig) bool { return e.Provider != nil }); i >= 0 {
		key = c.EncryptionConfig[i].Provider.KeyArn
	}
	data["CertificateAuthorityData"] = aws.ToString(ca)
	data["ClusterSecurityGroupId"] = aws.ToString(group)
	data["OpenIdConnectIssuerUrl"] = aws.ToString(issuer)
	data["OpenIdConnectIssuer"] = strings.TrimPrefix(aws.ToString(issuer), "https://")
	data["EncryptionConfigKeyArn"] = aws.ToString(key)

	if size(data) > r.room() {
		// EKS may append a certificate during rotation. An answer that is too long would fail
		// the deployment and its rollback; the first certificate is the one the stack has had.
		bundle, _ := base64.StdEncoding.DecodeString(aws.ToString(ca))
		if first, _ := pem.Decode(bundle); first != nil {
			data["CertificateAuthorityData"] = base64.StdEncoding.EncodeToString(pem.EncodeToMemory(first))
			r.log.Warn("CertificateAuthorityData holds only the first certificate: the bundle does not fit in a response")
		}
	}
	return done(data["Name"], data)
}
