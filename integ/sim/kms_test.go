package sim

import (
	"fmt"
	"testing"
	"time"
)

func TestKeys(t *testing.T) {
	c := withCluster(t)
	describe := func(name string) string {
		return c.call("POST", "/", `{"KeyId": "`+name+`"}`, "TrentService.DescribeKey")
	}
	c.AddKey("new", time.Minute)
	c.SetAlias("alias/eks", "new")
	arn, created := c.ARN("kms", "key/new"), fmt.Sprint(`"CreationDate":`, c.Now().Add(-time.Minute).Unix())
	for _, name := range []string{"new", arn, "alias/eks", c.ARN("kms", "alias/eks")} {
		c.has(describe(name), arn, created, `"KeyState":"Enabled"`)
	}
	if age := c.Now().Sub(c.Key("alias/merely-named").Created); age < 300*24*time.Hour {
		t.Errorf("a key that is merely named is %s old", age)
	}
	c.has(describe("arn:aws:kms:us-east-1:444455556666:key/new"), isDenied)

	c.ResolveAliases = true
	c.expect("POST", "/c/encryption-config/associate", `{"encryptionConfig": [{"provider": {"keyArn": "alias/eks"}}]}`, "InProgress")
	c.Advance(time.Hour)
	c.expect("GET", "/c", "", arn)
	c.ScheduleKeyDeletion("new")
	c.has(describe(arn), "PendingDeletion")
	c.expect("GET", "/c", "", "KmsKeyMarkedForDeletion")
	c.expect("POST", "", newCluster+`, "encryptionConfig": [{"provider": {"keyArn": "`+arn+`"}}]}`, "cannot be used")

	c.SetAlias("alias/eks", "")
	c.RemoveKey("new")
	c.has(describe("alias/eks"), "NotFoundException")
	c.has(describe(arn), "NotFoundException")
}
