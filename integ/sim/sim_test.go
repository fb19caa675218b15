package sim

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

// A lenient simulator would let a wrong handler pass. These hold it to what AWS is known to do.

type client struct {
	*Sim
	t    *testing.T
	role string
}

func withCluster(t *testing.T) client {
	c := client{Sim: Start(Options{}), t: t}
	t.Cleanup(c.Close)
	for _, zone := range []string{"a", "b", "c"} {
		c.AddSubnet(zone, "vpc-1", zone)
		c.AddSubnet("other-"+zone, "vpc-2", zone)
	}
	c.expect("POST", "", `{"name": "c", "roleArn": "r", "version": "1.33", "resourcesVpcConfig": {"subnetIds": ["a", "b"]}}`, "CREATING")
	c.expect("POST", "/c/update-config", `{"deletionProtection": true}`, "not in Active State")
	c.Advance(time.Hour)
	return c
}

func (c client) expect(method, path, body, says string) {
	c.t.Helper()
	if text := c.call(method, "/clusters"+path, body); !strings.Contains(text, says) {
		c.t.Errorf("%s %s %s gives %s, want %q", method, path, body, text, says)
	}
}

// call returns the reply, which must be JSON.
func (c client) call(method, path, body string, target ...string) string {
	c.t.Helper()
	request, _ := http.NewRequestWithContext(c.t.Context(), method, c.URL+path, strings.NewReader(body))
	request.Header["X-Amz-Target"] = target
	request.Header.Set("Authorization", "Credential="+c.key(c.role)+"/")
	reply, err := c.HTTP().Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body)
	if !json.Valid(text) {
		c.t.Errorf("%s %s gives %s", method, path, text)
	}
	return string(text)
}

func TestRefusedUpdates(t *testing.T) {
	c := withCluster(t)
	const logging = `"logging": {"clusterLogging": [{"enabled": false, "types": ["api"]}]}`
	for body, says := range map[string]string{
		`{` + logging + `, "resourcesVpcConfig": {"endpointPrivateAccess": true}}`:   "Only one type",
		`{"resourcesVpcConfig": {"endpointPublicAccess": true, "subnetIds": ["a"]}}`: "Only one type",
		`{` + logging + `}`: "No changes needed",
		`{"resourcesVpcConfig": {"endpointPublicAccess": true}}`:            "already at the desired configuration",
		`{"resourcesVpcConfig": {"endpointPublicAccess": false}}`:           "cannot be false",
		`{"resourcesVpcConfig": {"subnetIds": ["a", "c"]}}`:                 "exact set of AZs",
		`{"resourcesVpcConfig": {"subnetIds": ["other-a", "other-b"]}}`:     "cluster's VPC",
		`{"resourcesVpcConfig": {"publicAccessCidrs": ["203.0.113.7/32"]}}`: "not allowed in publicAccessCidrs",
		`{"resourcesVpcConfig": {"publicAccessCidrs": ["10.1.0.0/16"]}}`:    "not allowed in publicAccessCidrs",
		`{"accessConfig": {"authenticationMode": "API"}}`:                   "from CONFIG_MAP to API",
		`{"computeConfig": {"enabled": true}}`:                              "type for cluster update was not provided",
		`{"deletionProtection": false}`:                                     "InvalidParameterException",
		`{"deletionProtection": "true"}`:                                    "malformed",
		`{"deletionProtection": true, "clientRequestToken": "short"}`:       "between 33 and 126",
	} {
		c.expect("POST", "/c/update-config", body, says)
	}
	c.expect("POST", "/c/updates", `{"version": "1.35"}`, "from 1.33 to 1.35")
	c.expect("POST", "/c/updates", `{"version": "1.32"}`, "not eligible")
}

func TestAnUpgradeAndItsAftermath(t *testing.T) {
	c := withCluster(t)
	c.expect("POST", "/c/updates", `{"version": "1.34"}`, "InProgress")
	c.expect("GET", "/c", "", `"status":"ACTIVE"`)
	c.expect("POST", "/c/update-config", `{"deletionProtection": true}`, "currently has update ")
	c.Advance(time.Minute)
	c.expect("GET", "/c", "", `"status":"UPDATING"`)
	c.Advance(14 * time.Minute)
	c.expect("GET", "/c", "", `"status":"ACTIVE"`)
	c.expect("POST", "/c/update-config", `{"deletionProtection": true}`, "currently has an update in progress")
	c.Advance(time.Hour)
	c.expect("POST", "/c/updates", `{"version": "1.33"}`, "VersionRollback")
	c.Advance(time.Hour)
	c.expect("GET", "/c", "", `"version":"1.33"`)
}
