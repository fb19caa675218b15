package handler

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/cfnclient"
	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/eksclient"
)

// request is an event, read and checked, with the means to serve it. It is passed by value and never changed.
type request struct {
	Event
	kind  diff.Resource
	props diff.Props
	// subject is the logical id of what the request works on: its own, or an extra hour's cluster.
	subject string
	owner   eksclient.Owner

	eks      *eksclient.Client // as the resource's AssumeRoleArn
	cfn      *cfnclient.Client
	log      *slog.Logger
	now      func() time.Time
	sleep    awscall.Sleep
	listener Listener
	cache    *cache
}

func (h *Handler) open(e Event) (request, error) {
	kind := diff.ResourceOf(e.ResourceType)
	if e.isExtraHour() {
		kind = diff.Cluster
	}
	if err := e.check(kind); err != nil {
		return request{}, err
	}
	warm := h.caches.of(e, func() *cache {
		props, subject := readProps(kind, e.ResourceType, rawProps(e.ResourceProperties))
		// The CDK's session name, which trust policies and audit queries may match on.
		session := "AWSCDK.EKSCluster." + e.RequestType + "." + e.RequestID
		return &cache{props: props, subject: cmp.Or(subject, e.LogicalID),
			client: h.EKS.As(props.RoleToAssume(), session).WithRetry(awscall.Polling)}
	})
	owner := eksclient.NewOwner(e.StackID, warm.subject)
	owner.Request, owner.Required = e.RequestID, h.OwnerRequired
	return request{
		Event: e, kind: kind, props: warm.props, subject: warm.subject, owner: owner,
		eks: warm.client, cfn: h.CFN, now: h.Now, sleep: h.Sleep, listener: h.Listener, cache: warm,
		log: h.Log.With("request", e.RequestID, "type", e.RequestType, "resource", e.LogicalID),
	}, nil
}

func (e Event) check(kind diff.Resource) error {
	// The Delete that follows the Create of a wrong type must not fail the rollback.
	deletesNothing := e.RequestType == typeDelete && e.hasPlaceholderID("")
	switch {
	case e.RequestID == "" || e.StackID == "" || e.LogicalID == "":
		return errors.New("the event lacks its RequestId, StackId or LogicalResourceId")
	case !slices.Contains([]string{typeCreate, typeUpdate, typeDelete}, e.RequestType):
		return fmt.Errorf("the request type %q is not Create, Update or Delete", e.RequestType)
	case e.RequestType != typeCreate && e.PhysicalID == "":
		return errors.New("the event lacks its PhysicalResourceId")
	case kind == "" && !deletesNothing:
		return fmt.Errorf("this provider does not serve %s: use Custom::EKSCluster or Custom::EKSFargateProfile", e.ResourceType)
	}
	return nil
}

var inventedSuffix = regexp.MustCompile(`^[A-Z0-9]{12,13}$`)

// hasPlaceholderID reports whether the physical id is a marker, or the id that CloudFormation
// invents for a Create that it never heard back from.
func (e Event) hasPlaceholderID(declaredName string) bool {
	suffix, prefixed := strings.CutPrefix(e.PhysicalID, eksclient.StackName(e.StackID)+"-"+e.LogicalID+"-")
	invented := prefixed && inventedSuffix.MatchString(suffix) && e.PhysicalID != declaredName
	return invented || !diff.ValidName(e.PhysicalID)
}

func rawProps(encoded []byte) (properties map[string]any) {
	_ = json.Unmarshal(encoded, &properties) // what is no map declares nothing, and the plan says what is missing
	return properties
}

// readProps also returns the logical id of an extra hour's cluster.
func readProps(kind diff.Resource, resourceType string, raw map[string]any) (_ diff.Props, subject string) {
	if resourceType == diff.ExtraHourType {
		subject, raw = diff.SplitExtraHour(raw)
	}
	return diff.Read(kind, raw), subject
}

func (e Event) isExtraHour() bool { return e.ResourceType == diff.ExtraHourType }

// fromCDK reports whether the construct writes the properties. An extra hour has one type, so there the entry tells.
func (r request) fromCDK() bool {
	return diff.FromCDK(r.ResourceType) || r.isExtraHour() && !r.owner.Required
}

// timed is the state of a request that was made at the given time, before any decision.
func (r request) timed(issued time.Time) State {
	return State{Version: stateVersion, Issued: issued, Deadline: issued.Add(r.props.WorkingTime())}
}

// decided is onEvent's result for a request that keeps its physical id.
func (r request) decided(s State) Result { return Result{PhysicalID: r.PhysicalID, State: &s} }

func (r request) input() diff.Input {
	in := diff.Input{Old: diff.Read(r.kind, nil), New: r.props, Direction: diff.Forward}
	stack, _ := arn.Parse(r.StackID) // a malformed id is in no account
	in.Account, in.FromCDK = stack.AccountID, r.fromCDK()
	if r.ResourceType == diff.ExtraHourType {
		in.ExtraHours = diff.MaxHours // it hands over, so only its cluster can be short of time
	}
	if r.RequestType == typeUpdate {
		in.Name = r.PhysicalID
		in.Old, _ = readProps(r.kind, r.ResourceType, rawProps(r.OldResourceProperties))
	}
	return in
}

func (r request) newName() string {
	return cmp.Or(r.props.Name(), diff.GeneratedName(r.kind, r.LogicalID, r.RequestID))
}

// deciding is the client for onEvent.
func (r request) deciding(s State) *eksclient.Client {
	return r.eks.WithRetry(awscall.Deciding(s.Deadline.Sub(r.now())))
}

// start makes a step's call. It returns the update's id if EKS gave one.
func (r request) start(ctx context.Context, client *eksclient.Client, t eksclient.Target, step diff.Step) (string, error) {
	id, err := client.Start(ctx, t, step)
	if err == nil {
		r.reportStart(step, id)
	}
	return id, err
}
