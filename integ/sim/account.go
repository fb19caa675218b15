package sim

import (
	"cmp"
	"fmt"
)

func (s *Sim) callerIdentity(r *request) (any, *apiError) {
	return leaf("Account", cmp.Or(r.account, Account)) + leaf("Arn", s.ARN("iam", "user/caller")), nil
}

// describeZones lists us-east-1's ids, whatever the region. Which name has which id differs by account.
func (s *Sim) describeZones(r *request) (any, *apiError) {
	var items []xml
	for i, number := range []int{3, 6, 1, 2, 4, 5} {
		items = append(items, tag("item", leaf("zoneName", fmt.Sprintf("%s%c", s.Region, 'a'+i)),
			leaf("zoneId", fmt.Sprint("use1-az", number)), leaf("zoneType", "availability-zone"), leaf("zoneState", "available")))
	}
	return tag("availabilityZoneInfo", items...), s.authorize(r, "ec2:DescribeAvailabilityZones", "*", nil)
}
