package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// This file evaluates a role's own policies, as the IAM user guide's "Policy evaluation logic" has it.

// Statement allows or denies actions on resources.
type Statement struct {
	Deny               bool
	Actions, Resources []string
	Conditions         map[string]map[string][]string // operator, key, values
}

// Grant is one action on one resource pattern.
type Grant struct{ Role, Action, Resource string }

// facts are a call's condition keys, with their values.
type facts map[string][]string

// tagFacts gives the keys for the tags that a resource has and those that a call sends.
func tagFacts(present, sent map[string]string) facts {
	f := facts{}
	for key, value := range present {
		f["aws:ResourceTag/"+key] = []string{value}
	}
	for key, value := range sent {
		f["aws:RequestTag/"+key], f["aws:TagKeys"] = []string{value}, append(f["aws:TagKeys"], key)
	}
	return f
}

// The names of keys ignore case.
func (f facts) get(key string) (values []string) {
	for name := range f {
		if strings.EqualFold(name, key) {
			values = append(values, f[name]...)
		}
	}
	return values
}

// SetPolicy limits a role to the statements. A role that has no policy may do anything.
// It panics at what it cannot evaluate, which would otherwise pass or fail for the wrong reason.
func (s *Sim) SetPolicy(role string, statements []Statement) {
	for _, st := range statements {
		if len(st.Actions) == 0 || len(st.Resources) == 0 {
			panic(fmt.Sprintf("a statement of %s lacks Action or Resource", role))
		}
		for operator := range st.Conditions {
			if _, known := parseOperator(operator); !known {
				panic(fmt.Sprintf("a statement of %s has the unknown condition operator %s", role, operator))
			}
		}
	}
	defer s.lock()()
	s.policies[role] = statements
}

// UsedGrants lists the grants that have allowed a call.
func (s *Sim) UsedGrants() []Grant {
	defer s.lock()()
	return slices.Collect(maps.Keys(s.used))
}

func (s *Sim) authorize(r *request, action, resource string, f facts) *apiError {
	statements, limited := s.policies[r.role]
	var grants []Grant
	for _, st := range statements {
		for _, a := range st.Actions {
			if !likeAction(a, action) {
				continue
			}
			for _, pattern := range st.Resources {
				if !like(pattern, resource) || !st.holds(f) {
					continue
				}
				if st.Deny {
					return denied(r.role, action, resource+" with an explicit deny in an identity-based policy")
				}
				grants = append(grants, Grant{r.role, a, pattern})
			}
		}
	}
	if limited && len(grants) == 0 {
		return denied(r.role, action, resource)
	}
	for _, g := range grants {
		s.used[g] = true
	}
	return nil
}

func denied(role, action, resource string) *apiError {
	return fail(403, "AccessDeniedException", "User: %s is not authorized to perform: %s on resource: %s", role, action, resource)
}

func likeAction(pattern, action string) bool {
	if !strings.ContainsAny(pattern, "*?") { // the usual case, and much quicker
		return strings.EqualFold(pattern, action)
	}
	return like(strings.ToLower(pattern), strings.ToLower(action))
}

// like matches IAM's wildcards, * and ?.
func like(pattern, value string) bool {
	for ; pattern != "" && pattern[0] != '*'; pattern, value = pattern[1:], value[1:] {
		if value == "" || pattern[0] != '?' && pattern[0] != value[0] {
			return false
		}
	}
	if pattern == "" || pattern == "*" {
		return pattern == "*" || value == ""
	}
	for i := range len(value) + 1 {
		if like(pattern[1:], value[i:]) {
			return true
		}
	}
	return false
}

func (st Statement) holds(f facts) bool {
	for name, keys := range st.Conditions {
		op, _ := parseOperator(name) // SetPolicy has checked it
		for key, wanted := range keys {
			if !op.holds(wanted, f.get(key)) {
				return false
			}
		}
	}
	return true
}

type operator struct {
	null, forAll, forAny, ifExists, negated, wildcards bool
}

func parseOperator(name string) (op operator, known bool) {
	if name == "Null" {
		return operator{null: true}, true
	}
	if name, op.forAll = strings.CutPrefix(name, "ForAllValues:"); !op.forAll {
		name, op.forAny = strings.CutPrefix(name, "ForAnyValue:")
	}
	name, op.ifExists = strings.CutSuffix(name, "IfExists")
	op.negated, op.wildcards = strings.Contains(name, "Not"), strings.HasSuffix(name, "Like")
	return op, slices.Contains([]string{"StringEquals", "StringNotEquals", "StringLike", "StringNotLike"}, name)
}

func (op operator) holds(wanted, values []string) bool {
	passes := func(value string) bool {
		return slices.ContainsFunc(wanted, func(want string) bool { return want == value || op.wildcards && like(want, value) }) != op.negated
	}
	switch absent := len(values) == 0; {
	case op.null:
		return slices.Contains(wanted, fmt.Sprint(absent))
	case absent:
		return op.ifExists || op.forAll || op.negated && !op.forAny
	case op.forAll:
		return !slices.ContainsFunc(values, func(value string) bool { return !passes(value) })
	}
	return slices.ContainsFunc(values, passes)
}
