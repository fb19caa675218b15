package diff

import (
	"encoding/json"
	"maps"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
)

// Live is a cluster or profile as it is, in the same leaves as the properties.
type Live struct {
	Values  Values // every leaf that has a value or a default
	VPC     string
	Ingress []IngressRule

	hasOwner bool
	ipv4Only bool // an IPv6 cluster from before dual-stack endpoints
	unknown  map[string]bool
}

// LiveCluster reads what DescribeCluster returned.
func LiveCluster(c *types.Cluster) *Live {
	live := newLive(clusterSchema, readSDK(clusterSchema, toJSON(c)))
	_, live.hasOwner = c.Tags[OwnerTag]
	live.ipv4Only = strings.Contains(aws.ToString(c.Endpoint), ".eks.")
	if c.ResourcesVpcConfig != nil {
		live.VPC = aws.ToString(c.ResourcesVpcConfig.VpcId)
	}
	return live
}

// LiveProfile reads what DescribeFargateProfile returned.
func LiveProfile(p *types.FargateProfile) *Live {
	live := newLive(profileSchema, readSDK(profileSchema, toJSON(p)))
	_, live.hasOwner = p.Tags[OwnerTag]
	return live
}

// Assume is the resource that creating p makes, for planning without reading it.
func Assume(p Props, name string) *Live {
	live := newLive(p.schema, maps.Clone(p.Values))
	live.Values[p.schema.name] = name
	live.hasOwner = p.schema == clusterSchema
	maps.Copy(live.unknown, p.unknown)
	for _, path := range []string{pVersion, pServiceCidr} {
		if live.Values[path] == "" {
			live.Values[path], live.unknown[path] = "${chosen by EKS}", true
		}
	}
	if p.Values[pCidrs] == "" {
		live.Values[pCidrs] = live.openCidrs()
	}
	for _, cidr := range p.Values.list(pIngress) {
		live.Ingress = append(live.Ingress, IngressRule{CIDR: cidr, Ours: true})
	}
	return live
}

func newLive(s *schema, values Values) *Live {
	for path, f := range s.fields {
		if values[path] == "" && f.def != "" {
			values[path] = f.def
		}
	}
	return &Live{Values: values, unknown: map[string]bool{}}
}

// readSDK reads a response with the reader for properties: EKS answers in the paths it is asked in.
func readSDK(s *schema, config any) Values {
	lenient := *s
	lenient.lenient = true
	p := Props{Values: Values{}, schema: &lenient}
	p.walk("Config", config)
	return p.Values
}

func toJSON(v any) (out any) {
	// The SDK's structs hold only strings, numbers, times and collections of them.
	encoded, _ := json.Marshal(v)
	_ = json.Unmarshal(encoded, &out)
	return out
}
