package preview

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/stackview"
	"github.com/cfn-eks/cfn-eks/template"
)

// Watcher follows the clusters of a stack through its latest operation.
type Watcher struct {
	Clients
	Stack string

	began   time.Time
	updates map[string]*WatchedUpdate
	secrecy map[string]secrecy // by the path of a cluster
}

// Snapshot is the state of a deployment at one moment.
type Snapshot struct {
	Status   stackview.Status
	Began    time.Time
	Clusters []WatchedCluster
}

// Running reports whether the operation goes on.
func (s Snapshot) Running() bool { return s.Status.InProgress() }

// WatchedCluster is a cluster and its updates since the operation began.
type WatchedCluster struct {
	Resource, Name, Status string
	IsExtraHour            bool // which has no name, and whose updates are its cluster's
	Updates                []WatchedUpdate
}

// WatchedUpdate is an update with the time it has taken. EKS records no end time,
// so that is zero for one that had ended before it was first seen.
type WatchedUpdate struct {
	diff.Update
	Elapsed time.Duration
}

// Look reads the stack once. It describes an update again only while that runs.
func (w *Watcher) Look(ctx context.Context, now time.Time) (Snapshot, error) {
	stack, err := w.CFN.Stack(ctx, w.Stack)
	if err != nil {
		return Snapshot{}, err
	}
	if w.updates == nil {
		w.Stack = aws.ToString(stack.StackId) // a deleted stack has only its id
		view, err := w.CFN.View(ctx, w.Stack)
		if err != nil {
			return Snapshot{}, err
		}
		w.began, w.updates, w.secrecy = view.Began, map[string]*WatchedUpdate{}, map[string]secrecy{}
	}
	clusters, err := w.clusters(ctx, w.Stack, "", now)
	return Snapshot{stackview.Status(stack.StackStatus), w.began, clusters}, err
}

func (w *Watcher) clusters(ctx context.Context, stack, prefix string, now time.Time) (all []WatchedCluster, err error) {
	resources, err := w.CFN.Resources(ctx, stack)
	for _, r := range resources {
		c := WatchedCluster{Resource: prefix + r.LogicalID, Name: r.PhysicalID, Status: r.Status}
		var nested []WatchedCluster
		switch {
		case r.Type == "AWS::CloudFormation::Stack" && arn.IsARN(c.Name):
			nested, err = w.clusters(ctx, c.Name, c.Resource+"/", now)
			all = append(all, nested...)
		case r.Type == diff.ExtraHourType:
			all = append(all, WatchedCluster{Resource: c.Resource, Status: c.Status, IsExtraHour: true})
		case diff.ResourceOf(r.Type) == diff.Cluster:
			c.Updates, err = w.history(ctx, c.Name, now)
			err = w.secrecyOf(ctx, c.Resource).apply(&c, err)
			all = append(all, c)
		}
		if err != nil {
			break
		}
	}
	return all, err
}

func (w *Watcher) history(ctx context.Context, cluster string, now time.Time) (recent []WatchedUpdate, err error) {
	if !diff.ValidName(cluster) {
		return nil, nil // it is being created
	}
	ids, err := w.EKS.UpdateIDs(ctx, cluster)
	if awscall.Is(err, awscall.Gone) {
		return nil, nil
	}
	for _, id := range ids {
		known := w.updates[id]
		if known == nil || known.Running() {
			u, err := w.EKS.Update(ctx, cluster, id)
			if err != nil {
				return nil, err
			}
			w.updates[id] = &WatchedUpdate{Update: u}
			if known != nil || u.Running() {
				w.updates[id].Elapsed = now.Sub(u.Created)
			}
		}
		if u := *w.updates[id]; u.Created.After(w.began) || u.Elapsed != 0 {
			recent = append(recent, u)
		}
	}
	slices.SortFunc(recent, func(a, b WatchedUpdate) int { return a.Created.Compare(b.Created) })
	return recent, err
}

// secrecy is what a cluster's template marks as secret.
type secrecy struct{ name, others bool }

// secrecyOf reads the templates when it meets a new cluster. While they do not tell, all is secret.
func (w *Watcher) secrecyOf(ctx context.Context, path string) secrecy {
	if _, known := w.secrecy[path]; !known {
		d := newDeployed()
		t, err := describe(ctx, w.Clients, w.Stack)
		if err != nil || d.addTemplate(ctx, t) != nil || d.readTop(ctx, t) != nil {
			return secrecy{true, true}
		}
		w.secrecy[path] = secrecy{true, true} // a cluster that is being removed is in no template
		for _, r := range d.app.Resources() {
			if kindOf(r) != diff.Cluster {
				continue
			}
			if found := (secrecy{r.HasSecretName(), template.HoldsSecret(r.Properties())}); d.app.Err() == nil {
				w.secrecy[r.Path()] = found
			}
		}
	}
	return w.secrecy[path]
}

// apply hides what could repeat a secret, in the cluster and in the error of reading it.
func (s secrecy) apply(c *WatchedCluster, err error) error {
	for i := range c.Updates {
		if u := &c.Updates[i]; s.others {
			u.Step.To = ""
			if u.Errors != "" {
				u.Errors = hidden
			}
		}
	}
	if !s.name {
		return err
	}
	c.Name = template.Masked
	if err != nil {
		return hiddenError{err, c.Resource}
	}
	return nil
}
