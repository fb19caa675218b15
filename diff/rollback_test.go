package diff

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks/types"
)

var began = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

// updated is an update that succeeded so many minutes after the deployment began. Its rollback begins after an hour.
func updated(minutes time.Duration, typ Type, sent Values) Update {
	return Update{
		Step: StepID{Type: typ}, Status: types.UpdateStatusSuccessful, Created: began.Add(minutes * time.Minute), Sent: sent,
		Unrecognised: !typ.Known(),
	}
}

// undoing makes a case a rollback, with this history. The case's old is what the deployment declared.
func undoing(history ...Update) func(*Input) {
	return func(in *Input) {
		in.Direction, in.Deployment.History = Rollback, ReadHistory(history, began, began.Add(time.Hour))
	}
}

func ran(typ Type) Update { return updated(1, typ, nil) }

func blind(in *Input) { in.Direction, in.Deployment.History.Unreadable = Rollback, true }

func TestARollbackUndoesOnlyItsOwnDeployment(t *testing.T) {
	failed := ran(Logging)
	failed.Status = types.UpdateStatusFailed
	cases := map[string]planCase{
		"what is one-way stays": {
			old:  key("k").and(entries).and(logs("api")).and(leaves{pVersion: "1.34"}),
			edit: undoing(ran(Logging), ran(Authentication), ran(Upgrade), ran(Encryption)), plan: "in place: LoggingUpdate", says: "stays 1.34",
		},
		"it never replaces": {old: leaves{pRole: "arn:other"}, edit: undoing(), plan: "no change", says: "never replaces"},
		"after a refusal": {
			old: leaves{"Config.tags.a": "b", pIngress: "10.0.0.0/8"}, plan: "no change",
			edit: func(in *Input) { in.Direction, in.Deployment.ChangedNothing = Rollback, true },
		},
		"tags have no history":  {old: leaves{"Config.tags.a": "b"}, edit: undoing(), plan: "in place: UntagResource"},
		"an unrecognised type":  {old: leaves{pTier: "tier-8xl"}, edit: undoing(ran("NewName")), plan: "in place: " + string(Tier)},
		"a read may be stale":   {old: logs("api"), drift: Values{pLogging + ".api": "false"}, edit: undoing(ran(Logging)), plan: "in place: LoggingUpdate"},
		"the update had failed": {old: logs("api"), drift: Values{pLogging + ".api": "false"}, edit: undoing(failed), plan: "no change"},
		"undone already": {
			old: logs("api"), drift: Values{pLogging + ".api": "false"}, edit: undoing(ran(Logging), updated(61, Logging, nil)), plan: "no change",
		},
		"a leaf that was right keeps its value": {
			old: leaves{pCidrs: vpn}, new: leaves{pPrivate: "false"}, edit: undoing(updated(-9, Endpoint, Values{pCidrs: vpn}), ran(Endpoint)),
			plan: "in place: EndpointAccessUpdate", says: "[resourcesVpcConfig.endpointPrivateAccess: true -> false]",
		},
		"a leaf goes back to what was found": {
			old: leaves{pCidrs: office}, edit: undoing(updated(-9, Endpoint, Values{pCidrs: vpn}), ran(Endpoint)),
			plan: "in place: EndpointAccessUpdate", says: office + " -> " + vpn,
		},
		"CIDRs sent to a private cluster were ignored": {
			old: leaves{pCidrs: office}, plan: "in place: EndpointAccessUpdate", says: office + " -> 0.0.0.0/0",
			edit: undoing(updated(-9, Endpoint, Values{pPublic: "false", pCidrs: vpn}), ran(Endpoint)),
		},
		"what had loosened goes first": {
			old: logs("api").and(leaves{pSubnets: "b1,a1,a3"}), new: leaves{pCidrs: vpn}, edit: undoing(ran(Logging), ran(Network), ran(Endpoint)),
			plan: "in place: EndpointAccessUpdate, LoggingUpdate, VpcConfigUpdate",
		},
		"without a history, all but what loosens": {
			old: logs("api").and(leaves{pProtection: "true"}), new: leaves{pCidrs: vpn, pPrivate: "false"}, edit: blind,
			plan: "in place: EndpointAccessUpdate, LoggingUpdate", says: "[resourcesVpcConfig.publicAccessCidrs: 0.0.0.0/0 -> " + vpn + "]",
		},
	}
	for typ, c := range map[Type]struct{ deployed, declared leaves }{
		Endpoint:   {leaves{pCidrs: office}, nil},
		Protection: {leaves{pProtection: "true"}, nil},
		AutoMode:   {autoModeOn, entries},
	} {
		undo := planCase{old: c.deployed, new: c.declared, edit: undoing(ran(typ)), plan: "in place: " + string(typ)}
		cases[string(typ)+" by the deployment"] = undo
		undo.edit, undo.plan, undo.says = undoing(updated(-1, typ, nil)), "no change", "does not show"
		cases[string(typ)+" by someone else"] = undo
		undo.edit, undo.says = blind, "unreadable"
		cases[string(typ)+" by whoever"] = undo
	}
	checkPlans(t, cases)
}

// retrying makes a case follow a failed attempt, whose properties the stack's events show unless they are nil.
func retrying(attempt leaves, history ...Update) func(*Input) {
	return func(in *Input) {
		in.Deployment = Deployment{Resumed: true, SomeNotShown: attempt == nil, History: ReadHistory(history, began, time.Time{})}
		if attempt != nil {
			in.Deployment.Attempts = []Props{attempt.read()}
		}
	}
}

func TestARetryDoesNotTrustItsOldProperties(t *testing.T) {
	narrow, open := leaves{pCidrs: vpn}, leaves{pCidrs: "0.0.0.0/0"}
	sent := func(minutes time.Duration, cidr string) Update {
		return updated(minutes, Endpoint, Values{pCidrs: cidr})
	}
	checkPlans(t, map[string]planCase{
		"a declared leaf": {
			old: narrow, new: narrow, drift: Values{pCidrs: "0.0.0.0/0"}, edit: retrying(nil), plan: "in place: EndpointAccessUpdate",
		},
		"a create-only leaf": {drift: Values{pRole: "arn:other"}, edit: retrying(nil), plan: "refused: needs-confirm roleArn, name-taken name"},
		"a bad key":          {old: leaves{"typo": "x"}, new: leaves{"typo": "x"}, edit: retrying(nil), plan: "refused: unknown-key typo"},
		"what a shown attempt set": {
			drift: Values{pProtection: "true", "Config.tags.a": "b"}, edit: retrying(leaves{pProtection: "true", "Config.tags.a": "b"}),
			plan: "in place: UntagResource, DeletionProtectionUpdate",
		},
		"what the history shows": {drift: Values{pCidrs: vpn}, edit: retrying(nil, sent(1, vpn)), plan: "in place: EndpointAccessUpdate"},
		"what an attempt only carried": {
			drift: Values{pCidrs: vpn}, edit: retrying(nil, sent(-1, vpn), sent(1, vpn)), plan: "no change",
		},
		"the console's narrowing": {old: open, new: open, drift: Values{pCidrs: vpn}, edit: retrying(nil), plan: "refused: illegal publicAccessCidrs"},
		"with Reconcile": {
			old: open, new: open.and(leaves{pReconcile: "1"}), drift: Values{pCidrs: vpn}, edit: retrying(nil), plan: "in place: EndpointAccessUpdate",
		},
		"a version that is ahead": {drift: Values{pVersion: "1.34"}, edit: retrying(nil), plan: "no change", says: "stays 1.34"},
		"the attempt's upgrade":   {old: leaves{pVersion: "1.34"}, edit: retrying(nil, ran(Upgrade)), plan: "no change", says: "stays 1.34"},
		"a downgrade still asks":  {new: leaves{pVersion: "1.32"}, edit: retrying(nil), plan: "refused: needs-confirm version"},
	})
}

func TestTellingARequestFromItsNeighbours(t *testing.T) {
	in := Input{Old: logs("api").read(), New: logs("audit").and(leaves{"Config.tags.a": "1.0"}).read()}
	for name, c := range map[string]struct {
		shown leaves
		want  Likeness
	}{
		"its own":             {logs("Audit").and(leaves{"Config.tags.a": "1.0"}), Same},
		"a respelled number":  {logs("audit").and(leaves{"Config.tags.a": "1"}), Same},
		"the old ones":        {logs("api"), Different},
		"a later change":      {logs("audit").and(leaves{"Config.tags.a": "1.0", pVersion: "1.34"}), Different},
		"with a typo":         {logs("audit").and(leaves{"Config.tags.a": "1.0", "typo": "x"}), Different},
		"masked where it may": {leaves{pLogging: symbol("?"), pTags: symbol("?")}, Alike},
	} {
		if got := in.Likeness(c.shown.read()); got != c.want {
			t.Errorf("%s: %d, want %d", name, got, c.want)
		}
	}
}

type symbol string

func (s symbol) Symbol() string { return string(s) }
