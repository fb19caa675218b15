// Package sim is a strict local AWS that the real SDKs talk to over loopback HTTP, on a
// virtual clock. It is a claim about AWS, built from AWS's documentation and public
// reports, and shares no logic with the planner.
package sim

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
)

// Account is the simulated account.
const Account = "111122223333"

// Call is one request, as received and answered.
type Call struct {
	At       time.Time
	Action   string // as IAM names it
	Role     string
	Body     string
	Write    bool
	Error    string // the error's code, if any
	UpdateID string
}

// Fault is what befalls a call.
type Fault string

// The faults.
const (
	None        Fault = ""
	Throttle    Fault = "throttle"
	ServerError Fault = "server-error"
	LoseReply   Fault = "lost-reply" // the call takes effect
	StaleRead   Fault = "stale-read" // a read shows the state before the last change
	Deny        Fault = "denied"
	NoRoute     Fault = "no-route" // the connection is dropped, and the call has no effect
)

// Sim is one account and region. Set its hooks while no call is in flight.
type Sim struct {
	Options
	URL string

	// Intercept chooses a call's fault.
	Intercept func(Call) Fault
	// OnStart may change the duration and outcome of work that EKS accepts. It must not call the Sim.
	OnStart func(*Work)
	// RenameType, if set, gives the name under which EKS reports an update type. It must not call the Sim.
	RenameType func(string) string
	// Invoke serves Lambda's Invoke.
	Invoke func(function string, payload []byte) ([]byte, error)
	// Operate serves CloudFormation's writes, and returns the stack's id.
	Operate func(StackCall) (string, error)

	server  *httptest.Server
	mu      sync.Mutex
	now     time.Time
	serial  int
	calls   []Call
	work    []*Work
	tokens  map[string]any
	effects map[string]bool
	window  []time.Time // the last second's EKS calls

	clusters map[string]*cluster
	stacks   []*stackHistory // oldest first

	changeSets []*changeSet
	buckets    map[string]map[string][]byte
	messages   []*message

	ec2State
	iamState
	kmsState
	waiterState
}

// Start serves a new simulator on a loopback port.
func Start(o Options) *Sim {
	o.Region, o.Partition, o.HiddenBusy = cmp.Or(o.Region, "us-east-1"), cmp.Or(o.Partition, "aws"), cmp.Or(o.HiddenBusy, 2*time.Minute)
	s := &Sim{
		Options: o, now: time.Now().UTC().Truncate(time.Second), tokens: map[string]any{}, clusters: map[string]*cluster{},
		ec2State: ec2State{subnets: map[string]subnet{}, groups: map[string]*group{}, zoneIDs: map[string]string{}, ranges: map[string][]string{}},
		iamState: iamState{
			keys: map[string]string{}, policies: map[string][]Statement{}, trust: map[string][]string{}, used: map[Grant]bool{},
		},
		kmsState:    kmsState{kmsKeys: map[string]Key{}, aliases: map[string]string{}, longAgo: time.Now().AddDate(-1, 0, 0)},
		waiterState: waiterState{executions: map[string]bool{}},
		effects:     map[string]bool{},
		buckets:     map[string]map[string][]byte{},
	}
	mux := http.NewServeMux()
	s.routeEKS(mux)
	s.routeOthers(mux)
	s.routeS3(mux)
	s.server = httptest.NewServer(mux)
	s.URL = s.server.URL
	return s
}

// Close stops the server.
func (s *Sim) Close() { s.server.Close() }

// Config is an SDK configuration that calls this simulator, and nothing else, as role.
func (s *Sim) Config(role string) aws.Config {
	return aws.Config{
		Region: s.Region, BaseEndpoint: &s.URL, HTTPClient: s.HTTP(),
		Credentials: credentials.NewStaticCredentialsProvider(s.key(role), "dummy", ""),
	}
}

// Env is Config for another process.
func (s *Sim) Env(role string) []string {
	return []string{
		"AWS_REGION=" + s.Region, "AWS_ENDPOINT_URL=" + s.URL, "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=" + s.key(role), "AWS_SECRET_ACCESS_KEY=dummy",
	}
}

// ARN names something in the simulated account.
func (s *Sim) ARN(service, resource string) string {
	region := s.Region
	if service == "iam" {
		region = ""
	}
	return fmt.Sprintf("arn:%s:%s:%s:%s:%s", s.Partition, service, region, Account, resource)
}

func (s *Sim) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

// Now is the virtual time.
func (s *Sim) Now() time.Time {
	defer s.lock()()
	return s.now
}

// Advance moves the clock, and ends the work that is due.
func (s *Sim) Advance(d time.Duration) {
	defer s.lock()()
	s.now = s.now.Add(max(d, 0))
	for _, w := range s.work {
		if !w.Ended && !w.End().After(s.now) {
			w.Ended = true
			w.finish()
		}
	}
}

// Calls lists every call so far.
func (s *Sim) Calls() []Call {
	defer s.lock()()
	return slices.Clone(s.calls)
}

func (s *Sim) newID() string {
	s.serial++
	// Scattered, so that nothing can rely on the order of ids.
	return fmt.Sprintf("%08x-%04x-4000-8000-%012x", uint32(s.serial)*2654435761, s.serial&0xffff, s.serial)
}
