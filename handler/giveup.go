package handler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/eksclient"
)

const splitAdvice = "Split the change: deploy the steps that are done first, and the rest after that"

func (r *request) timedOut(waitingFor error) error {
	advice := "EKS carries on by itself: deploy again when it has finished"
	switch {
	case r.rollingBack():
		advice = "EKS carries on by itself: continue the rollback when it has finished"
	case r.RequestType == "Update" && !r.State.Makes:
		advice = splitAdvice + ", once EKS has finished"
	}
	// Not wrapped: the wait has become a failure.
	return fmt.Errorf("out of time after %.0f minutes: %s. %s", r.Now().Sub(r.State.Issued).Minutes(), waitingFor.Error(), advice)
}

// giveUp words a failure and removes what the request made that CloudFormation will
// never hear of. It returns a wait if that removal needs another poll.
func (r *request) giveUp(ctx context.Context, cause error) error {
	if r.left != nil {
		done := slices.DeleteFunc(slices.Clone(r.State.Queue), func(name string) bool { return slices.Contains(r.left, name) })
		cause = fmt.Errorf("%w. Done: %s. Not done: %s", cause, listed(done), listed(r.left))
	}
	_, cancelled := errors.AsType[ended](cause)
	if !r.State.Makes || r.PhysicalID == r.State.Name && r.RequestType == "Create" && !cancelled {
		return cause // a Delete follows for the id that is reported
	}

	client := r.client.Patient(eksclient.Patience{eksclient.Transient: 15 * time.Second})
	err := r.guard(func() error {
		if r.resource == diff.Profile {
			return r.removeProfile(ctx, client)
		}
		return r.removeCluster(ctx, client, cause)
	})
	switch {
	case err == nil:
		return cause
	case (passing(err) || eksclient.Is(err, eksclient.InUse)) && !r.late():
		return waitf("removing %s: %v", r.State.Name, err)
	}
	// First, so that it survives when the reason is cut to size.
	return fmt.Errorf("%s %s is left running outside the stack (%s): delete it unless the rollback does. The request failed: %w",
		r.resource, r.State.Name, err.Error(), cause)
}

func (r *request) removeCluster(ctx context.Context, client *eksclient.Client, cause error) error {
	c, err := r.toDelete(ctx, client)
	if c == nil || c.Status == types.ClusterStatusDeleting || !r.owner.Made(c.Tags) {
		return err
	}
	// A cluster that has been ACTIVE may be in use, and this may be a late second waiter.
	if c.Status != types.ClusterStatusCreating && c.Status != types.ClusterStatusFailed {
		if r.RequestType == "Update" && r.PhysicalID == r.State.Name {
			return nil // made again under its own name, so the stack knows it
		}
		if !r.undoesCreation(ctx, cause, aws.ToTime(c.CreatedAt)) {
			return fmt.Errorf("it is %s", c.Status)
		}
	}
	return r.start(ctx, client, eksclient.TargetOf(c, r.owner), diff.Step{Type: diff.DeleteCluster, Hop: r.State.Name})
}

func listed(names []string) string {
	if len(names) == 0 {
		return "nothing"
	}
	return strings.Join(names, ", ")
}
