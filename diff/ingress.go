package diff

import "slices"

const pIngress = "PrivateAccessCidrs"

// IngressRule is a tcp/443 rule for one CIDR on the cluster security group.
type IngressRule struct {
	ID, CIDR string
	Ours     bool
}

func addIngressRule() *rule {
	return &rule{
		typ: AddIngress, call: string(AddIngress), immediate: true,
		target: targetIngress, inGoal: ingressInGoal, steps: addIngressSteps, check: checkIngress,
	}
}

func revokeIngressRule() *rule {
	return &rule{typ: RevokeIngress, call: string(RevokeIngress), immediate: true, inGoal: ingressInGoal, steps: revokeIngressSteps}
}

// targetIngress sets declared rules in every update, so that a missing one is restored.
func targetIngress(p *planner) {
	declared := p.New.Values[pIngress] != "" && !p.New.unknown[pIngress]
	if !p.New.broken(pIngress) && (declared || p.touched(pIngress)) {
		p.set(pIngress, p.New.Values[pIngress])
	}
}

func ingressInGoal(g Goal) []string { return g.among(pIngress) }

// UsesIngress reports whether Steps needs Live.Ingress.
func (g Goal) UsesIngress() bool { return slices.Contains(g.Order, AddIngress) }

func checkIngress(p *planner) {
	cidrs := p.plan.Goal.Set.list(pIngress)
	// The default quota counts the two families apart, but accounts can have it raised.
	if v6 := len(cidrs) - len(slices.DeleteFunc(slices.Clone(cidrs), isIPv6)); max(v6, len(cidrs)-v6) > 60 {
		p.note(Warning, pIngress, "a security group holds 60 rules for each IP family unless its quota was raised")
	}
	if len(cidrs) > 0 && p.want[pPrivate] == "false" {
		p.note(Warning, pIngress, "private access is off, so these rules do not yet lead to the endpoint")
	}
	if p.creating {
		return
	}
	if failure := p.Facts.Tried[IngressRules]; failure != "" {
		p.refuse(Illegal, pIngress, "the present rules cannot be read: %s", failure)
	} else if p.have(IngressRules, pIngress, "which of the rules exist") {
		for _, rule := range p.from.Ingress {
			if !rule.Ours && slices.Contains(cidrs, rule.CIDR) {
				p.note(Warning, pIngress, "%s is served by %s, which someone else made: it will never be revoked from here", rule.CIDR, rule.ID)
			}
		}
	}
}

// Each rule has its own call: a batch may be refused whole over one duplicate.
func addIngressSteps(r *rule, g Goal, live *Live, _ Values) (steps []Step) {
	for _, cidr := range g.Set.list(pIngress) {
		if !slices.ContainsFunc(live.Ingress, func(rule IngressRule) bool { return rule.CIDR == cidr }) {
			steps = append(steps, Step{ID: StepID{r.typ, cidr}, Changes: []Change{{pIngress, "", cidr}}})
		}
	}
	return steps
}

func revokeIngressSteps(r *rule, g Goal, live *Live, _ Values) (steps []Step) {
	wanted := g.Set.list(pIngress)
	for _, rule := range live.Ingress {
		if rule.Ours && !slices.Contains(wanted, rule.CIDR) {
			steps = append(steps, Step{ID: StepID{r.typ, rule.CIDR}, RuleID: rule.ID, Changes: []Change{{pIngress, rule.CIDR, ""}}})
		}
	}
	return steps
}
