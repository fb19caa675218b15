package stack

import (
	"testing"

	"github.com/cfn-eks/cfn-eks/integ/sim"
)

const rolledBack = "UPDATE_ROLLBACK_COMPLETE"

func pair(a, b string) []string {
	return []string{custom("A", "V: "+a), custom("B", "V: "+b, "DependsOn: A")}
}

func TestRollbackOrder(t *testing.T) {
	for o, want := range map[sim.Options][]string{
		{}:                      {"Update A 1>2", "Update B 1>2", "Update A 2>1", "Update B 2>1"},
		{ReverseRollback: true}: {"Update A 1>2", "Update B 1>2", "Update B 2>1", "Update A 2>1"},
	} {
		f := newFake(t, o)
		f.deploy(pair("1", "1")...)
		f.expect(f.run(true, pair("2", "2")...), rolledBack, want...)
	}
}

func TestFailAt(t *testing.T) {
	for o, want := range map[sim.Options][]string{
		{}:                    {"Update A 1>2", "Update A 2>1"},
		{UndoUnstarted: true}: {"Update A 1>2", "Update A 2>1", "Update B 2>1"},
	} {
		f := newFake(t, o)
		f.deploy(pair("1", "1")...)
		f.FailAt = "B"
		f.expect(f.deploy(pair("2", "2")...), rolledBack, want...)
		equal(t, f.listed(), []string{"A UPDATE_COMPLETE", "B UPDATE_COMPLETE"})
	}
	f := newFake(t, sim.Options{})
	f.FailAt = "Queue"
	f.expect(f.deploy(custom("A", "V: 1"), queue, custom("B", "V: 1")), "ROLLBACK_COMPLETE", "Create A 1", "Delete A 1")
	first := f.Sim.Stack("app").ID
	f.FailAt = ""
	f.expect(f.deploy(queue), "CREATE_COMPLETE")
	equal(t, f.Sim.Stack("app").ID != first, true)
}

func TestReplacements(t *testing.T) {
	const replace = "Update A 1>2"
	for o, want := range map[sim.Options][2][]string{
		{}: {{replace, "Delete new 2"}, {replace, "Delete A 1"}},
		{UndoReplacementByUpdate: true, DeleteWithNewProperties: true}: {
			{replace, "Update new 2>1", "Delete new 2"}, {replace, "Delete A 2"},
		},
	} {
		f := newFake(t, o)
		f.deploy(custom("A", "V: 1"))
		f.expect(f.run(true, custom("A", "V: 2, Id: new")), rolledBack, want[0]...)
		equal(t, f.listed(), []string{"A UPDATE_COMPLETE"})
		f.expect(f.deploy(custom("A", "V: 2, Id: new")), "UPDATE_COMPLETE", want[1]...)
	}
}

func TestRetryAndRollbackStack(t *testing.T) {
	for o, want := range map[sim.Options][3]string{
		{}:                      {"Update B 1>3", "Update B 1>1", "Update B 1>1"},
		{RetryFromFailed: true}: {"Update B bad>3", "Update B 3>1", "Update B bad>1"},
	} {
		f := newFake(t, o)
		f.deploy(pair("1", "1")...)
		f.NoRollback, f.refuses[want[0]] = true, true
		f.expect(f.deploy(append([]string{custom("C", "V: 1")}, pair("2", "bad")...)...), "UPDATE_FAILED",
			"Create C 1", "Update A 1>2", "Update B 1>bad")
		f.expect(f.deploy(pair("3", "3")...), "UPDATE_FAILED", "Update A 2>3", want[0])
		f.expect(f.RollbackStack(), rolledBack, "Update A 3>1", want[1], "Delete C 1")
		equal(t, f.Sim.Stack("app").Template, source(pair("1", "1")...))
		f.expect(f.RollbackStack(), rolledBack)

		f.deploy(pair("1", "bad")...)
		f.expect(f.deploy(pair("1", "1")...), "UPDATE_COMPLETE", want[2])
	}
}

func TestAFailedCreateLeftInPlace(t *testing.T) {
	failed := func(o sim.Options) *fake {
		f := newFake(t, o)
		f.NoRollback = true
		f.expect(f.deploy(pair("1", "bad")...), "CREATE_FAILED", "Create A 1", "Create B bad")
		return f
	}
	f := failed(sim.Options{})
	f.expect(f.Destroy(), "DELETE_COMPLETE", "Delete B bad", "Delete A 1")
	f = failed(sim.Options{})
	f.expect(f.RollbackStack(), "ROLLBACK_COMPLETE", "Delete B bad", "Delete A 1")
	f = failed(sim.Options{})
	f.expect(f.deploy(pair("1", "2, Id: new")...), "UPDATE_COMPLETE", "Delete B bad", "Create new 2")
	f = failed(sim.Options{DeleteFailedLast: true})
	f.expect(f.deploy(pair("1", "2, Id: new")...), "UPDATE_COMPLETE", "Create new 2", "Delete B bad")
}

func TestANestedStackLeftInPlace(t *testing.T) {
	f := newFake(t, sim.Options{})
	f.deploy(child, custom("A", "V: 1"))
	f.NoRollback = true
	f.expect(f.deploy(child, custom("A", "V: 2"), custom("B", "V: bad")), "UPDATE_FAILED", "Update A 1>2", "Create B bad")
	equal(t, f.Sim.Stack(f.PhysicalID("Child")).Status, "UPDATE_FAILED")
	f.expect(f.RollbackStack(), rolledBack, "Update A 2>1", "Delete B bad")
	equal(t, f.Sim.Stack(f.PhysicalID("Child")).Status, rolledBack)
}

func TestContinueRollback(t *testing.T) {
	f := newFake(t, sim.Options{})
	f.deploy(append([]string{child}, pair("1", "1")...)...)
	f.refuses["Update B 2>1"] = true
	f.expect(f.run(true, append([]string{child}, pair("2", "2")...)...), rollbackFailed,
		"Update A 1>2", "Update B 1>2", "Update A 2>1", "Update B 2>1")
	if _, err := f.Deploy(f.app(queue), false); err == nil {
		t.Error("a stack whose rollback failed took an update")
	}
	f.expect(f.ContinueRollback(), rollbackFailed, "Update B 2>1")
	f.expect(f.ContinueRollback("Child/B"), rolledBack)
	f.expect(f.deploy(append([]string{child}, pair("1", "3")...)...), "UPDATE_COMPLETE", "Update B 1>3")
}

func TestAFailedCleanupLetsGo(t *testing.T) {
	const stuck = "Delete B 1"
	for o, want := range map[sim.Options][]string{
		{}:                       {stuck, stuck, stuck, "Delete A 1"},
		{KeepDependencies: true}: {stuck, stuck, stuck},
	} {
		f := newFake(t, o)
		f.deploy(pair("1", "1")...)
		f.refuses[stuck] = true
		f.expect(f.deploy(queue, custom("B", "V: 2", "Condition: Never")), "UPDATE_COMPLETE", want...)
		equal(t, f.listed(), []string{"Queue CREATE_COMPLETE"})
		equal(t, f.Sim.Stack("app").Reason, "Update successful. One or more resources could not be deleted.")
		f.expect(f.Destroy(), "DELETE_COMPLETE")
	}
}

func TestDeletingAgainAfterDeleteFailed(t *testing.T) {
	f := newFake(t, sim.Options{})
	f.deploy(append([]string{"Hour: {Type: Custom::EKSExtraHour, Properties: {V: 1}}"}, pair("1", "1")...)...)
	f.log, f.refuses["Delete B 1"] = nil, true
	f.expect(f.Destroy(), "DELETE_FAILED", "Delete B 1", "Delete Hour 1")
	clear(f.refuses)
	f.expect(f.Destroy(), "DELETE_COMPLETE", "Delete B 1", "Delete A 1")
}

func TestDeletionPolicies(t *testing.T) {
	kept := []string{custom("A", "V: 1", "DeletionPolicy: Retain"), custom("B", "V: 1", "DeletionPolicy: RetainExceptOnCreate")}
	f := newFake(t, sim.Options{})
	f.deploy(queue)
	f.expect(f.run(true, kept...), rolledBack, "Create A 1", "Create B 1", "Delete B 1")
	f.RetainExceptOnCreate = true
	f.expect(f.run(true, kept...), rolledBack, "Create A 1", "Create B 1", "Delete B 1", "Delete A 1")
	f.expect(f.deploy(kept...), "UPDATE_COMPLETE", "Create A 1", "Create B 1")
	f.expect(f.deploy(custom("A", "V: 2, Id: new", "UpdateReplacePolicy: Retain")), "UPDATE_COMPLETE", "Update A 1>2")
}
