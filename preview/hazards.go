package preview

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/cfn-eks/cfn-eks/diff"
)

// The hazards: what a deployment may well mean to do, and a reviewer should know.
const (
	OpensEndpoint   diff.Code = "opens-endpoint"
	NarrowsAccess   diff.Code = "narrows-access"
	EndsAWSAuth     diff.Code = "ends-aws-auth"
	DropsProtection diff.Code = "drops-protection"
	StopsLogs       diff.Code = "stops-logs"
	OneWay          diff.Code = "one-way"
	TooLong         diff.Code = "too-long"
	Unknown         diff.Code = "unknown"
)

// HazardCodes lists them all.
var HazardCodes = []diff.Code{OpensEndpoint, NarrowsAccess, EndsAWSAuth, DropsProtection, StopsLogs, OneWay, TooLong, Unknown}

// Hazard is a finding about a step, or about a whole entry or template.
type Hazard struct {
	Finding
	Step int `json:"step,omitempty"` // from 1
}

// leafHazards is read with true values, so no message repeats one. A value that is not known may be the worst.
var leafHazards = []struct {
	code    diff.Code
	path    string // a leaf, or the parent of several
	applies func(c diff.Change, want diff.Values) bool
	message string
}{
	{OpensEndpoint, pPublic, turnsOn, "the API becomes reachable from the internet"},
	{OpensEndpoint, pCidrs, addsAddresses, "new addresses on the internet can reach the API"},
	{NarrowsAccess, pPublic, turnsOff, "the API can no longer be reached from the internet"},
	{NarrowsAccess, pPrivate, turnsOff, "nodes and clients in the VPC lose the private endpoint"},
	{NarrowsAccess, pCidrs, dropsAddresses, "addresses that reach the API today no longer will"},
	{NarrowsAccess, pIngress, revokesAddresses, "addresses that reach the private endpoint today no longer will"},
	{NarrowsAccess, pGroups, dropsItem, "what reaches the API through a security group that leaves no longer will"},
	{EndsAWSAuth, pAuth, endsConfigMap, "whoever is only in the aws-auth ConfigMap loses access for good"},
	{DropsProtection, pProtection, turnsOff, "the cluster can be deleted again"},
	{StopsLogs, pLogging, turnsOff, "this log is no longer written"},
}

func isSymbol(value string) bool { return strings.Contains(value, "${") }

func turnsOn(c diff.Change, _ diff.Values) bool  { return c.Before != "true" && c.After != "false" }
func turnsOff(c diff.Change, _ diff.Values) bool { return c.Before != "false" && c.After != "true" }

func endsConfigMap(c diff.Change, _ diff.Values) bool { return c.After == "API" || isSymbol(c.After) }

func dropsItem(c diff.Change, _ diff.Values) bool {
	after := items(c.After)
	return slices.ContainsFunc(items(c.Before), func(id string) bool { return !slices.Contains(after, id) })
}

func addsAddresses(c diff.Change, _ diff.Values) bool  { return !covers(c.Before, c.After) }
func dropsAddresses(c diff.Change, _ diff.Values) bool { return !covers(c.After, c.Before) }

func revokesAddresses(c diff.Change, want diff.Values) bool { return !covers(want[c.Path], c.Before) }

// covers reports whether every address of the inner CIDRs is sure to lie in the outer ones.
func covers(outer, inner string) bool {
	ranges := map[netip.Prefix]bool{}
	for _, item := range items(outer) {
		if p, err := netip.ParsePrefix(item); err == nil {
			addRange(ranges, p.Masked())
		}
	}
	return !slices.ContainsFunc(items(inner), func(item string) bool {
		p, err := netip.ParsePrefix(item)
		if err != nil {
			return !slices.Contains(items(outer), item) && !ranges[everywhere]
		}
		for !ranges[p.Masked()] && p.Bits() > 0 {
			p = parent(p)
		}
		return !ranges[p.Masked()]
	})
}

var everywhere = netip.MustParsePrefix("0.0.0.0/0")

func parent(p netip.Prefix) netip.Prefix { return netip.PrefixFrom(p.Addr(), p.Bits()-1).Masked() }

// addRange adds a range, and the one around it once both of its halves are there.
func addRange(ranges map[netip.Prefix]bool, p netip.Prefix) {
	ranges[p] = true
	if p.Bits() == 0 {
		return
	}
	bytes, bit := p.Addr().AsSlice(), p.Bits()-1
	bytes[bit/8] ^= 0x80 >> (bit % 8)
	if other, _ := netip.AddrFromSlice(bytes); ranges[netip.PrefixFrom(other, p.Bits())] {
		addRange(ranges, parent(p))
	}
}

// findHazards reads the steps as they were decided, before any secret was masked.
func (e *Entry) findHazards(steps []diff.Step, in diff.Input, m mask) {
	for i, step := range steps {
		add := func(code diff.Code, path, message string) { e.stepHazard(i, code, m.path(path), message) }
		if step.ID.Type == diff.CreateCluster {
			made := diff.Assume(in.New, "").Values
			if made[pPublic] != "false" && (isSymbol(made[pCidrs]) || covers(made[pCidrs], "0.0.0.0/0")) {
				add(OpensEndpoint, pCidrs, "the new cluster's API may be reached from the whole internet")
			}
		}
		for _, c := range step.Changes {
			dormant := c.Path == pCidrs && in.Live != nil && in.Live.Values[pPublic] == "false" // they let nobody in before
			for _, h := range leafHazards {
				if !dormant && (c.Path == h.path || strings.HasPrefix(c.Path, h.path+".")) && h.applies(c, in.New.Values) {
					add(h.code, c.Path, h.message)
				}
			}
			if in.New.Unknown(c.Path) && e.Verdict != diff.Create && step.ID.Type != diff.Tag {
				add(Unknown, c.Path, "the value is not known before the deployment")
			}
		}
	}
}

func (e *Entry) stepHazard(index int, code diff.Code, path string, words ...string) {
	e.Hazards = append(e.Hazards, Hazard{e.finding(code, path, words), index + 1})
}

// findLastHazards adds those that need no secret, once the verdict stands.
func (e *Entry) findLastHazards() {
	for i, step := range e.Steps {
		path := ""
		if len(step.Changes) > 0 {
			path = step.Changes[0].Path
		}
		if step.OneWay {
			e.stepHazard(i, OneWay, path, "a rollback cannot undo", step.Name)
		}
	}
	e.checkTime()
	if e.Verdict == diff.Undecided {
		e.hazard(Unknown, "", "the verdict hangs on what is not known before the deployment")
	}
	if e.Kind == diff.Cluster && e.old != nil && e.updated != nil {
		for _, policy := range []string{"DeletionPolicy", "UpdateReplacePolicy"} {
			if retains(e.old, policy) && !retains(e.updated, policy) {
				e.hazard(DropsProtection, "", "its", policy, "no longer retains the cluster")
			}
		}
	}
}
