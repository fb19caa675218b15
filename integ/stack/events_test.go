package stack

import (
	"strings"
	"testing"

	"github.com/cfn-eks/cfn-eks/integ/sim"
)

func TestEventsOfALife(t *testing.T) {
	f := newFake(t, sim.Options{})
	f.during = func(e event) {
		last := f.lastEvent("A")
		equal(t, []string{last.Status, last.PhysicalID}, []string{strings.ToUpper(e.RequestType) + "_IN_PROGRESS", e.PhysicalID})
		equal(t, strings.Contains(last.Properties, `"V":"`+e.ResourceProperties.V+`"`), true)
	}
	f.deploy(queue, custom("A", "V: 1"))
	f.deploy(custom("A", "V: 2, Id: new"))
	equal(t, f.events("app", "A"), []string{
		"CREATE_IN_PROGRESS", "CREATE_IN_PROGRESS A", "CREATE_COMPLETE A",
		"UPDATE_IN_PROGRESS A", "UPDATE_IN_PROGRESS new", "UPDATE_COMPLETE new", "DELETE_IN_PROGRESS A", "DELETE_COMPLETE A",
	})
	equal(t, f.events("app", "Queue"), []string{
		"CREATE_IN_PROGRESS", "CREATE_IN_PROGRESS Queue", "CREATE_COMPLETE Queue", "DELETE_IN_PROGRESS Queue", "DELETE_COMPLETE Queue",
	})
	equal(t, f.events("app", "app"), []string{
		"CREATE_IN_PROGRESS", "CREATE_COMPLETE", "UPDATE_IN_PROGRESS", updateCleanup, "UPDATE_COMPLETE",
	})
	equal(t, f.listed(), []string{"new UPDATE_COMPLETE"})
}

func TestReasonsInEvents(t *testing.T) {
	f := newFake(t, sim.Options{})
	f.NoRollback = true
	o := f.deploy(custom("A", "V: bad"))
	equal(t, f.lastEvent("A").Reason, providerFailed+"no (RequestId: "+o.Requests[0].ID+")")

	f = newFake(t, sim.Options{})
	f.during = func(e event) {
		if e.RequestType == "Create" {
			f.Cancel()
		}
	}
	const invented = "app-A-1A2B3C4D5E6F7"
	f.expect(f.deploy(custom("A", "V: 1")), "ROLLBACK_COMPLETE", "Create A 1", "Delete "+invented+" 1")
	equal(t, f.events("app", "A")[:3], []string{"CREATE_IN_PROGRESS", "CREATE_FAILED " + invented, "DELETE_IN_PROGRESS " + invented})
}

func TestWhatARequestSeesOfItsStack(t *testing.T) {
	f := newFake(t, sim.Options{})
	old, updated := []string{queue, custom("A", "V: 1")}, []string{custom("A", "V: 2"), custom("B", "V: 1")}
	f.deploy(old...)
	var seen []string
	f.during = func(event) {
		stack := f.Sim.Stack("app")
		which := map[string]string{source(old...): "old", source(updated...): "new"}[stack.Template]
		seen = append(seen, stack.Status+" "+which+": "+strings.Join(f.listed(), ","))
	}
	f.run(true, updated...)
	equal(t, seen, []string{
		"UPDATE_IN_PROGRESS new: A UPDATE_IN_PROGRESS,Queue CREATE_COMPLETE",
		"UPDATE_IN_PROGRESS new: A UPDATE_COMPLETE, CREATE_IN_PROGRESS,Queue CREATE_COMPLETE",
		rollingBack + " old: A UPDATE_IN_PROGRESS,B CREATE_COMPLETE,Queue CREATE_COMPLETE",
		rollbackCleanup + " old: A UPDATE_COMPLETE,B DELETE_IN_PROGRESS,Queue CREATE_COMPLETE",
	})
	equal(t, f.listed(), []string{"A UPDATE_COMPLETE", "Queue CREATE_COMPLETE"})
}

func TestEventSwitches(t *testing.T) {
	f := newFake(t, sim.Options{NoRollbackOpening: true, NoCleanupOpening: true, GenericCleanupType: true, SwapSameSecond: true})
	f.deploy(custom("A", "V: 1"))
	equal(t, f.Sim.Effects(), []string{"SwapSameSecond"})
	f.run(true, custom("A", "V: 2"), custom("B", "V: 1"))
	equal(t, f.events("app", "A")[3:], []string{"UPDATE_IN_PROGRESS A", "UPDATE_COMPLETE A", "UPDATE_COMPLETE A"})
	equal(t, f.events("app", "B"), []string{"CREATE_IN_PROGRESS", "CREATE_COMPLETE B", "CREATE_IN_PROGRESS B", "DELETE_COMPLETE B"})
	equal(t, f.lastEvent("B").Type, "AWS::CloudFormation::CustomResource")
	equal(t, len(f.Sim.Effects()), 4)
}

// statuses makes each request note the status of its stack and of the root.
func (f *fake) statuses() *[]string {
	var seen []string
	f.during = func(e event) {
		own := f.Sim.Stack(e.StackID)
		equal(f.t, own.RootID, f.Sim.Stack("app").ID)
		equal(f.t, own.ParentID, own.RootID)
		seen = append(seen, e.RequestType+" in "+own.Status+" under "+f.Sim.Stack("app").Status)
	}
	return &seen
}

func TestANestedStackHasItsOwnStatus(t *testing.T) {
	f := newFake(t, sim.Options{})
	f.deploy(queue)
	seen := f.statuses()
	f.run(true, queue, child, custom("A", "V: 1"))
	f.deploy(queue, child, custom("A", "V: 1"))
	id := f.PhysicalID("Child")
	f.run(true, queue, child, custom("A", "V: 2"))
	f.deploy(queue, child, custom("A", "V: bad"))
	f.deploy(queue, child, queue)
	f.deploy(queue, child, custom("A", "V: 1"))
	f.deploy(queue)
	const updating, undoing = " in UPDATE_IN_PROGRESS under UPDATE_IN_PROGRESS", "Update in " + rollingBack + " under " + rollingBack
	equal(t, *seen, []string{
		"Create in CREATE_IN_PROGRESS under UPDATE_IN_PROGRESS", "Delete in DELETE_IN_PROGRESS under " + rollbackCleanup,
		"Create in CREATE_IN_PROGRESS under UPDATE_IN_PROGRESS",
		"Update" + updating, undoing,
		"Update" + updating, undoing,
		"Delete in " + updateCleanup + " under " + updateCleanup,
		"Create" + updating,
		"Delete in DELETE_IN_PROGRESS under " + updateCleanup,
	})
	equal(t, f.events(id, f.Sim.Stack(id).Name)[2:11], []string{
		"UPDATE_IN_PROGRESS", updateCleanup, rollingBack, rollbackCleanup, "UPDATE_ROLLBACK_COMPLETE",
		"UPDATE_IN_PROGRESS", rollingBack, rollbackCleanup, "UPDATE_ROLLBACK_COMPLETE",
	})
	equal(t, f.Sim.Stack(id).Status, "DELETE_COMPLETE")
}

func TestANestedStackRemovedAsCleanup(t *testing.T) {
	f := newFake(t, sim.Options{NestedRemovalCleanup: true})
	f.deploy(queue, child, custom("A", "V: 1"))
	seen := f.statuses()
	f.deploy(queue)
	equal(t, *seen, []string{"Delete in " + updateCleanup + " under " + updateCleanup})
}

func TestTopLevelStacksDeployInTurn(t *testing.T) {
	f := newFake(t, sim.Options{})
	deploy := func(a, b string) Outcome {
		f.log = nil
		app, second := f.app(custom("A", a)), f.app(custom("B", b)).Stacks[0]
		app.Stacks[0].Name, second.Name, second.App = "one", "two", app
		app.Stacks = append(app.Stacks, second)
		o, err := f.Deploy(app, false)
		equal(t, err, nil)
		return o
	}
	deploy("V: 1", "V: 1")
	f.expect(deploy("V: 2", "V: bad"), "UPDATE_ROLLBACK_COMPLETE", "Update A 1>2", "Update B 1>bad", "Update B bad>1")
	equal(t, f.Sim.Stack("app").Status, "UPDATE_COMPLETE")
}
