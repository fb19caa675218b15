package template

import "reflect"

// The properties that CloudFormation cannot change in place, for the types that a cluster refers to.
var createOnly = map[string][]string{
	"AWS::EC2::VPC": {"CidrBlock", "Ipv4IpamPoolId", "Ipv4NetmaskLength"},
	"AWS::EC2::Subnet": {
		"VpcId", "AvailabilityZone", "AvailabilityZoneId", "CidrBlock", "OutpostArn", "Ipv6Native",
		"Ipv4IpamPoolId", "Ipv4NetmaskLength", "Ipv6IpamPoolId", "Ipv6NetmaskLength",
	},
	"AWS::EC2::SecurityGroup": {"VpcId", "GroupName", "GroupDescription"},
	"AWS::IAM::Role":          {"RoleName", "Path"},
	"AWS::KMS::Alias":         {"AliasName"},
	"AWS::Lambda::Function":   {"FunctionName"},
}

// ReplacingProperty names the property whose change replaces a resource of this type, if any.
func ReplacingProperty(resourceType string, before, after func(property string) any) string {
	for _, name := range createOnly[resourceType] {
		if !reflect.DeepEqual(before(name), after(name)) {
			return name
		}
	}
	return ""
}
