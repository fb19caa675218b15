package trial

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/diff"
)

// Update is an update of a cluster, as EKS reported it.
type Update struct {
	Type, Status string
	Parameters   []string `json:",omitempty"` // their types
	Seconds      int      // to within a poll

	began, seen time.Time // by EKS's clock and by ours
}

func (u *Update) took() time.Duration { return time.Duration(u.Seconds) * time.Second }

func (u *Update) ended() bool {
	return u.Status != "" && u.Status != string(types.UpdateStatusInProgress)
}

// The parameters from which a rollback learns what a deployment found.
var documented = map[string]string{"LoggingUpdate": "ClusterLogging", "EndpointAccessUpdate": "PublicAccessCidrs"}

// follow reads an update, and enters it in the report when it has ended.
func (r *run) follow(ctx context.Context, cluster, id string) (*Update, error) {
	u := r.updates[id]
	if u == nil {
		u = &Update{seen: r.Now()}
		r.updates[id] = u
	}
	if u.ended() {
		return u, nil
	}
	out, err := call(ctx, r.account, cluster, r.eks.DescribeUpdate, &eks.DescribeUpdateInput{Name: &cluster, UpdateId: &id})
	if err != nil {
		return u, awscall.Ignore(err, awscall.Gone)
	}
	u.Type, u.Status, u.began = string(out.Update.Type), string(out.Update.Status), aws.ToTime(out.Update.CreatedAt)
	if !u.ended() {
		return u, nil
	}
	u.Seconds = int(r.Now().Sub(u.seen).Seconds())
	for _, p := range out.Update.Params {
		u.Parameters = append(u.Parameters, string(p.Type))
	}
	r.report.Updates = append(r.report.Updates, *u)
	if wanted := documented[u.Type]; wanted != "" {
		r.report.answer("UpdateParameters", slices.Contains(u.Parameters, wanted), "")
	}
	if typical := diff.Type(u.Type).Typical(); typical > 0 {
		r.report.answer("TypicalDurations", u.took() <= max(3*typical, 5*time.Minute), "%s took %d s", u.Type, u.Seconds)
	}
	return u, nil
}

func (r *run) watchUpdates(ctx context.Context, cluster string) error {
	out, err := call(ctx, r.account, cluster, r.eks.ListUpdates, &eks.ListUpdatesInput{Name: &cluster})
	if err != nil {
		return awscall.Ignore(err, awscall.Gone)
	}
	for _, id := range out.UpdateIds {
		if _, err := r.follow(ctx, cluster, id); err != nil {
			return err
		}
	}
	return nil
}
