package diff

import "testing"

// undoing makes a case the rollback of a deployment that updated these types. Its old is what the deployment declared.
func undoing(updated ...Type) func(*Input) {
	return func(in *Input) {
		in.Direction, in.Facts.Applied = Rollback, map[Type]int{}
		for _, t := range updated {
			in.Facts.Applied[t]++
		}
	}
}

func TestARollbackUndoesOnlyItsOwnDeployment(t *testing.T) {
	cases := map[string]planCase{
		"what is one-way stays": {
			old: key("k").and(entries).and(logs("api")).and(leaves{pVersion: "1.34"}), edit: undoing(Logging, Authentication, Upgrade, Encryption),
			plan: "in place: LoggingUpdate", says: "stays 1.34",
		},
		"it never replaces": {old: leaves{pRole: "arn:other"}, edit: undoing(), plan: "no change", says: "never replaces"},
	}
	for typ, c := range map[Type]struct{ deployed, declared leaves }{
		Endpoint:   {leaves{pCidrs: office}, nil},
		Protection: {leaves{pProtection: "true"}, nil},
		AutoMode:   {autoModeOn, entries},
	} {
		cases[string(typ)+" by the deployment"] = planCase{old: c.deployed, new: c.declared, edit: undoing(typ), plan: "in place: " + string(typ)}
		cases[string(typ)+" by someone else"] = planCase{old: c.deployed, new: c.declared, edit: undoing(), plan: "no change", says: "does not show"}
	}
	checkPlans(t, cases)
}
