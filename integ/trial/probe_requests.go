package trial

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
)

const failure = "The trial fails this request."

// chain is witnesses that each depend on the one before.
func (o *onlooker) chain(value string, logicalIDs ...string) object {
	all := object{}
	for i, id := range logicalIDs {
		all[id] = o.witness(object{"Value": value, "Padding": strings.Repeat("x", 1500)}, logicalIDs[max(i-1, 0):i]...)
	}
	return all
}

func (o *onlooker) creation(ctx context.Context) error {
	result, err := o.change(ctx, o.chain("first", "A", "B", "C", "Stuck"), deployment{})
	if err != nil {
		return err
	}
	for _, s := range o.sights {
		newest := slices.IndexFunc(result.events, func(e types.StackEvent) bool { return *e.LogicalResourceId == s.LogicalResourceID })
		o.report.answer("SwapSameSecond", newest >= 0 && result.events[newest].ResourceStatus == "CREATE_IN_PROGRESS", "")
	}
	return nil
}

func (o *onlooker) rollback(ctx context.Context) error {
	reason, changes := failure+strings.Repeat(" It goes on.", 150), o.chain("doomed", "A", "B", "C", "Stuck")
	changes["C"] = o.witness(object{"Fail": reason}, "B")
	result, err := o.change(ctx, changes, deployment{ends: rollsBack})
	if err != nil {
		return err
	}
	for _, s := range o.sights {
		o.report.answer("TemplateMovedTo", strings.Contains(s.template, "doomed") == (s.status == "UPDATE_IN_PROGRESS"), "")
	}
	shown := aws.ToString(result.events.find("C", "UPDATE_FAILED").ResourceStatusReason)
	o.report.answer("CutReasons", !strings.Contains(shown, reason), "%d bytes were shown", len(shown))
	o.report.answer("ReasonArrives", strings.Contains(shown, failure), "")
	o.report.answer("ReverseRollback", o.index("Update", "B") < o.index("Update", "A"), "")
	o.report.answer("UndoUnstarted", o.index("Update", "Stuck") >= 0, "")
	return nil
}

func (o *onlooker) replacement(ctx context.Context) error {
	changes := object{"A": o.witness(object{"Name": "second"}), "B": o.witness(object{"Fail": failure}, "A")}
	if _, err := o.change(ctx, changes, deployment{ends: rollsBack}); err != nil {
		return err
	}
	last, err := o.saw("Update", "A")
	if err == nil {
		o.report.answer("UndoReplacementByUpdate", last.PhysicalResourceID == "second", "")
	}
	return err
}

func (o *onlooker) cleanup(ctx context.Context) error {
	changes := o.chain("new", "D", "E")
	changes["A"], changes["C"], changes["Stuck"] = o.witness(object{"Name": "third"}), nil, nil
	result, err := o.change(ctx, changes, deployment{})
	replaced, noDelete := o.saw("Delete", "A")
	removed, noRemoval := o.saw("Delete", "Stuck")
	second, noCreate := o.saw("Create", "E")
	if err := cmp.Or(err, noDelete, noRemoval, noCreate); err != nil {
		return err
	}
	o.report.answer("DeleteWithNewProperties", replaced.ResourceProperties["Name"] == "third", "")
	o.report.answer("KeepDependencies", o.index("Delete", "C") < 0, "")
	o.report.answer("RestingListings", !second.lists("D"), "")
	o.report.answer("RemovedStaysListed", second.lists("Stuck") && removed.lists("Stuck"), "")
	o.report.answer("TemplateMovedTo", strings.Contains(replaced.template, "third"), "")
	if e := result.events.find("A", "DELETE_COMPLETE"); e.EventId != nil {
		o.report.answer("GenericCleanupType", aws.ToString(e.ResourceType) != witnessType, "the type is %s", aws.ToString(e.ResourceType))
	}
	return nil
}

func (o *onlooker) retries(ctx context.Context) error {
	retry := func(logicalID string) error {
		_, err := o.change(ctx, object{logicalID: o.witness(object{"Fail": failure})}, deployment{noRollback: true, ends: leftFailed})
		if err == nil {
			_, err = o.change(ctx, object{logicalID: o.witness(object{"Value": "retried", "Name": "D"})}, deployment{noRollback: true})
		}
		return err
	}
	err := retry("D")
	update, noUpdate := o.saw("Update", "D")
	if err := cmp.Or(err, noUpdate); err != nil {
		return err
	}
	o.report.answer("RetryFromFailed", update.OldResourceProperties["Fail"] != "", "")
	if err := retry("F"); err != nil {
		return err
	}
	if deleted, created := o.index("Delete", "F"), o.index("Create", "F"); deleted >= 0 && created >= 0 {
		o.report.answer("DeleteFailedLast", deleted > created, "")
	}
	return nil
}

func (o *onlooker) nesting(ctx context.Context) error {
	first, err := o.nested(ctx, o.chain("first", "Inner"))
	second, notUploaded := o.nested(ctx, o.chain("doomed", "Inner"))
	if err := cmp.Or(err, notUploaded); err != nil {
		return err
	}
	if _, err := o.change(ctx, object{"Nested": first}, deployment{}); err != nil {
		return err
	}
	_, err = o.change(ctx, object{"Nested": second, "Gate": o.witness(object{"Fail": failure}, "Nested")}, deployment{ends: rollsBack})
	undo, noUndo := o.saw("Update", "Inner")
	if err := cmp.Or(err, noUndo); err != nil {
		return err
	}
	o.report.answer("NestedUndo", undo.status == "UPDATE_ROLLBACK_IN_PROGRESS", "the status is %s", undo.status)
	_, err = o.change(ctx, object{"Nested": nil}, deployment{})
	removal, noRemoval := o.saw("Delete", "Inner")
	if err := cmp.Or(err, noRemoval); err != nil {
		return err
	}
	o.report.answer("NestedRemovalCleanup", removal.status != "DELETE_IN_PROGRESS", "the status is %s", removal.status)
	return nil
}

// probeHours holds two chained requests open for more than an hour in all.
func (r *run) probeHours(ctx context.Context) error {
	hour := object{"ServiceTimeout": "3600"}
	o, err := r.deploy(ctx, deployment{
		stack: "hours", body: templateOf(object{"First": r.witness(hour), "Second": r.witness(hour, "First")}),
		witness: func(q request) (answer, error) {
			if q.RequestType != "Create" {
				return answer{}, nil
			}
			return answer{}, r.Sleep(ctx, 32*time.Minute)
		},
	})
	if o.mark != "" {
		r.report.answer("AnHourEach", err == nil, "")
	}
	return err
}
