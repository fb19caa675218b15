package eksclient

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/diff"
)

// answering is a client whose every call gets one answer, through the real SDK.
func answering(t *testing.T, status int, code string, body any) *Client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Amzn-Errortype", code)
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body)
	}))
	t.Cleanup(server.Close)
	return New(aws.Config{
		Region: "us-east-1", BaseEndpoint: &server.URL, HTTPClient: server.Client(),
		Credentials: credentials.NewStaticCredentialsProvider("dummy", "dummy", ""),
	}, nil)
}

// The texts are EKS's, from the public reports that package awscall and the simulator cite.
func TestWhatEKSsErrorsMean(t *testing.T) {
	const parameter, request, inUse = "InvalidParameterException", "InvalidRequestException", "ResourceInUseException"
	for _, c := range []struct {
		want       awscall.Kind
		status     int
		code, text string
	}{
		{awscall.NoChange, 400, parameter, "No changes needed for the logging config provided"},
		{awscall.NoChange, 400, parameter, "Cluster is already at the desired configuration with endpointPrivateAccess: true"},
		{awscall.NoChange, 400, parameter, "No changes detected for remoteNetworkConfig"},
		{awscall.NoChange, 400, request, "No changes needed for EKS Auto Mode configuration provided"},
		{awscall.NoChange, 400, request, "Cannot modify EKS Auto Mode configuration. Auto Mode is not enabled on this cluster."},
		{awscall.Busy, 409, inUse, "Cannot LoggingUpdate because cluster prod currently has update 1a2b in progress"},
		{awscall.Busy, 409, inUse, "Cannot delete because cluster prod currently has an update in progress"},
		{awscall.Busy, 409, inUse, "Cannot create Fargate Profile a because cluster prod currently has Fargate profile b in status CREATING"},
		{awscall.Busy, 400, request, "Cluster is currently not in Active State, so it cannot be updated"},
		{awscall.Exists, 409, inUse, "Cluster already exists with name: prod"},
		{awscall.Exists, 409, inUse, "A Fargate Profile already exists with this name in this cluster."},
		{awscall.InUse, 409, inUse, "Cluster has nodegroups attached"},
		{awscall.Gone, 404, "ResourceNotFoundException", "No cluster found for name: prod."},
		{awscall.Gone, 400, "ClientException", "No cluster found for name: prod."},
		{awscall.Propagating, 400, parameter, "Role could not be assumed because the trusted entity is not correct"},
		{awscall.Propagating, 400, parameter, "The provided role doesn't have the Amazon EKS Managed Policies associated with it"},
		{awscall.Denied, 403, "AccessDeniedException", "not authorized to perform: eks:UpdateClusterVersion"},
		{awscall.Throttled, 429, "TooManyRequestsException", "Too Many Requests"},
		{awscall.Throttled, 400, "ThrottlingException", "Rate exceeded"},
		{awscall.Transient, 500, "ServerException", ""},
		{awscall.Transient, 503, "ServiceUnavailableException", ""},
		{awscall.Stale, 400, parameter, "Unsupported authentication mode update from API to API"},
		{awscall.Rejected, 400, parameter, "Unsupported authentication mode update from API_AND_CONFIG_MAP to API"},
		{awscall.Rejected, 400, parameter, "Only one type of update can be allowed."},
		{awscall.Rejected, 400, request, "Cluster prod cannot be deleted while DeletionProtection is enabled."},
		{awscall.Rejected, 400, "ClientException", "Something else"},
	} {
		step := diff.NewStep(diff.Authentication, "API")
		step.Changes = []diff.Change{{Before: "API_AND_CONFIG_MAP", After: "API"}}
		_, err := answering(t, c.status, c.code, map[string]string{"message": c.text}).Start(t.Context(), Target{Cluster: "prod"}, step)
		if !awscall.Is(err, c.want) {
			t.Errorf("%v is not of kind %d", err, c.want)
		}
	}
}

func described(t *testing.T, typ string, params ...string) diff.Update {
	t.Helper()
	var list []map[string]string
	for i := 0; i < len(params); i += 2 {
		list = append(list, map[string]string{"type": params[i], "value": params[i+1]})
	}
	u, err := answering(t, 200, "", map[string]any{"update": map[string]any{"type": typ, "params": list}}).Update(t.Context(), "prod", "id")
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func TestAnUpdateNamesItsStep(t *testing.T) {
	for _, c := range []struct{ typ, param, value, want string }{
		{"VersionUpdate", "Version", "1.30", "VersionUpdate 1.30"},
		{"VersionRollback", "Version", `"1.33"`, "VersionRollback 1.33"},
		{"VersionUpdate", "PlatformVersion", "eks.1", "VersionUpdate"},
		{"AccessConfigUpdate", "AuthenticationMode", "API", "AccessConfigUpdate API"},
		{"AccessConfigUpdate", "AuthenticationMode", `"API"`, "AccessConfigUpdate API"},
		{"AccessConfigUpdate", "AuthenticationMode", `{"authenticationMode": "API", "other": true}`, "AccessConfigUpdate API"},
		{"LoggingUpdate", "Version", "1.30", "LoggingUpdate"},
	} {
		if got := described(t, c.typ, c.param, c.value).Step.String(); got != c.want {
			t.Errorf("%+v: %s", c, got)
		}
	}
}

func TestAnUpdateShowsWhatItSent(t *testing.T) {
	endpoint := described(t, "EndpointAccessUpdate", "EndpointPublicAccess", "true", "publicAccessCidrs", `["52.95.20.9/24", "1.2.3.0/24"]`)
	logging := described(t, "LoggingUpdate", "ClusterLogging", `{"clusterLogging":[{"types":["api"],"enabled":false}]}`)
	other := described(t, "SomeNewUpdate", "SubnetIds", `["subnet-1"]`)
	got := fmt.Sprint(endpoint.Sent, logging.Sent, other.Sent, logging.Unrecognised, other.Unrecognised)
	want := "map[Config.resourcesVpcConfig.endpointPublicAccess:true Config.resourcesVpcConfig.publicAccessCidrs:1.2.3.0/24, 52.95.20.0/24] " +
		"map[Config.logging.api:false] map[] false true"
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
