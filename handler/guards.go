package handler

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/guard"
	"github.com/cfn-eks/cfn-eks/stackview"
)

// This file reads what package guard decides on.

// rootID is the id of the stack's root. It is empty unless the stack is nested.
func (r request) rootID(ctx context.Context) (string, error) {
	stack, err := r.stackReader().Stack(ctx, r.StackID)
	return aws.ToString(stack.RootId), err
}

// deploymentBegan is when the root's deployment began, since its rollback takes the nested stacks with it.
func (r request) deploymentBegan(ctx context.Context, place placement, rootID string) (time.Time, error) {
	if rootID == "" {
		return place.Began, nil
	}
	root, err := r.stackReader().View(ctx, rootID)
	// A nested stack can be updated by itself, under a root that rests or is gone.
	if err != nil || root.Status.Resting() || root.Began.IsZero() {
		return place.Began, awscall.Ignore(err, awscall.Gone)
	}
	return root.Began, nil
}

// dropped lists the clusters that the deployment of a Create would delete. It looks in the
// root too, since a construct that moves into a nested stack leaves its old resource there.
func (c cluster) dropped(ctx context.Context, place placement) ([]diff.Dropped, error) {
	var dropped []diff.Dropped
	rootID, err := c.rootID(ctx)
	if err == nil && place.Status != "CREATE_IN_PROGRESS" {
		dropped, err = c.droppedFrom(ctx, c.StackID)
	}
	if err != nil || rootID == "" {
		return dropped, err
	}
	fromRoot, err := c.droppedFrom(ctx, rootID)
	return append(dropped, fromRoot...), awscall.Ignore(err, awscall.Gone)
}

func (c cluster) droppedFrom(ctx context.Context, stackID string) ([]diff.Dropped, error) {
	held, err := c.stackReader().Resources(ctx, stackID)
	itself := func(r stackview.Resource) bool { return stackID == c.StackID && r.LogicalID == c.LogicalID }
	held = slices.DeleteFunc(guard.Clusters(held), itself)
	if err != nil || len(held) == 0 {
		return nil, err
	}
	// A stale read gives the old template, in which nothing is missing.
	stack, err := awscall.ReadTwice(ctx, c.sleep, awscall.SecondLook,
		func() (declaredStack, error) { return c.readStack(ctx, stackID) },
		func(stack declaredStack) bool {
			return stack.template != nil && len(guard.Dropped(held, stack.template)) == 0
		})
	if stack.template == nil || err != nil {
		return nil, cmp.Or(err, stack.fault)
	}
	return guard.Dropped(held, stack.template), nil
}

// keyAge finds out whether the key that an Update adds is as new as the deployment.
func (c cluster) keyAge(ctx context.Context, s State, place placement, name string) (diff.KeyAge, error) {
	key := guard.Key{Name: name, Made: guard.Made(place.Requests)}
	rootID, err := c.rootID(ctx)
	if err == nil {
		key.Began, err = c.deploymentBegan(ctx, place, rootID)
	}
	if err != nil {
		return diff.KeyOfUnknownAge, withoutStack(err)
	}
	if key.Created, err = c.deciding(s).KeyCreated(ctx, name); err != nil {
		c.log.Warn("the key cannot be described", "error", err.Error())
	}
	return key.Age(), nil
}

// guardFacts adds to the input what the guards of a forward request need.
func (c cluster) guardFacts(ctx context.Context, s State, place placement, in diff.Input, live *diff.Live) (_ diff.Input, err error) {
	if c.RequestType == typeCreate {
		if in.Facts.Dropped, err = c.dropped(ctx, place); err != nil {
			return in, withoutStack(err)
		}
	}
	if key := in.New.KeyAddedTo(live); key != "" {
		in.Facts.KeyAge, err = c.keyAge(ctx, s, place, key)
	}
	return in, err
}

// mayDelete reports whether the Delete may go ahead.
func (d clusterDeletion) mayDelete(ctx context.Context, place placement, created time.Time) (bool, error) {
	deletion := guard.Deletion{Name: d.PhysicalID, LogicalID: d.LogicalID, View: place.View}
	cleanup := deletion.Cleanup(d.props)
	if cleanup.Confirmed() {
		return true, nil
	}
	rootID, err := d.rootID(ctx)
	if err == nil && rootID != "" {
		deletion.Root, err = awscall.ReadTwice(ctx, d.sleep, awscall.SecondLook,
			func() (stackview.Status, error) { return d.stackReader().Status(ctx, rootID) }, stackview.Status.Resting)
		err = awscall.Ignore(err, awscall.Gone) // the root is gone
	}
	if err != nil || deletion.WholeStack() {
		return err == nil, err
	}
	began, err := d.deploymentBegan(ctx, place, rootID)
	if err != nil || deletion.Unwanted(created, began) {
		return err == nil, err
	}
	if len(cleanup.Created) == 0 || place.Status != stackview.CleaningUp {
		return false, nil
	}
	stack, err := d.readStack(ctx, d.StackID)
	cleanup.Template = stack.template
	return cleanup.Confirmed(), err
}
