package diff

import "strings"

// movesAccount refuses an AssumeRoleArn in another account, where the cluster would only seem to be gone.
func (p *planner) movesAccount() bool {
	account := func(props Props) string {
		if role := strings.Split(props.RoleToAssume(), ":"); len(role) > 4 && !strings.Contains(role[4], "$") {
			return role[4]
		} else if props.RoleToAssume() != "" {
			return ""
		}
		return p.Account
	}
	from, to := account(p.Old), account(p.New)
	// A retry's old properties may be the wrong ones.
	foundOwn := p.retrying() && p.Live != nil && p.Live.hasOwner
	moves := from != "" && to != "" && from != to && !foundOwn
	if moves {
		p.refuse(Illegal, pAssumeRole, "name a role in account %s, where cluster %s is: a cluster cannot move to account %s", from, p.Name, to)
	}
	return moves
}
