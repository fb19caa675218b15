package template

import (
	"cmp"
	"regexp"
	"slices"
)

// Env is where a stack is deployed. An empty part is left to whoever deploys it.
type Env struct{ Account, Region string }

func (e Env) String() string {
	return cmp.Or(e.Account, "any-account") + "/" + cmp.Or(e.Region, "any-region")
}

// Overlaps reports whether the two may be the same place.
func (e Env) Overlaps(other Env) bool { return e.Or(other) == other.Or(e) }

// Or fills in the empty parts from another.
func (e Env) Or(other Env) Env {
	return Env{cmp.Or(e.Account, other.Account), cmp.Or(e.Region, other.Region)}
}

// Align gives a stack the same Key in two versions of an app. A lone template stands for the other app's only stack.
func Align(before, after *App) error {
	for _, pair := range [][2]*App{{before, after}, {after, before}} {
		if lone, other := pair[0].Stacks[0], pair[1].Stacks; lone.Name == "" {
			if len(other) > 1 {
				const cause = "one template cannot be compared with several stacks: give two folders, or the stack's own template file"
				return &Error{File: lone.File, Cause: cause}
			}
			lone.Name = other[0].Name
		}
	}
	all := slices.Concat(before.Stacks, after.Stacks)
	tellApart(all)
	before.several = slices.ContainsFunc(all, func(s *Stack) bool { return s.Key() != all[0].Key() })
	after.several = before.several
	return nil
}

// Narrow sets the stacks to deploy. References can still read the others.
func (a *App) Narrow(stacks []*Stack) {
	a.aside = slices.DeleteFunc(a.readable(), func(s *Stack) bool { return s.App != a || slices.Contains(stacks, s) })
	a.Stacks = stacks
}

func (a *App) readable() []*Stack { return slices.Concat(a.Stacks, a.aside) }

// tellApart adds the account and region to the keys of stacks that share a name and are not the same.
func tellApart(stacks []*Stack) {
	byName := map[string][]*Stack{}
	for _, s := range stacks {
		byName[s.Name] = append(byName[s.Name], s)
	}
	for _, group := range byName {
		a, b := group[0], group[len(group)-1]
		if len(group) == 1 || len(group) == 2 && a.App != b.App && a.Env.Overlaps(b.Env) {
			a.Env, b.Env, a.suffix, b.suffix = a.Env.Or(b.Env), a.Env.Or(b.Env), "", ""
			continue
		}
		for _, s := range group {
			s.suffix = "@" + s.Env.String()
		}
	}
}

// export is an output that has an export name.
type export struct {
	stack  *Stack
	output string
}

func (e export) exists() bool {
	condition := e.stack.root.get("Outputs").get(e.output).get("Condition")
	return condition == nil || e.stack.condition(condition) != false
}

// Outputs evaluates the stack's outputs, but for those whose condition is false.
func (s *Stack) Outputs() map[string]any {
	all := map[string]any{}
	for name := range s.root.get("Outputs").each {
		if (export{s, name}).exists() {
			all[name] = s.output(name)
		}
	}
	return all
}

func (a *App) exportsByName() map[string][]export {
	if a.exports == nil {
		a.exports = map[string][]export{}
		for _, s := range withNested(a.readable()) {
			for id, output := range s.root.get("Outputs").each {
				if name := output.get("Export").get("Name"); name != nil {
					key := Text(Reveal(s.eval(name)))
					a.exports[key] = append(a.exports[key], export{s, id})
				}
			}
		}
	}
	return a.exports
}

// Exported lists the app's exports by name, secrets included. Each is evaluated when called.
func (a *App) Exported() map[string]func() any {
	all := map[string]func() any{}
	for name, exports := range a.exportsByName() {
		if i := slices.IndexFunc(exports, export.exists); i >= 0 {
			all[name] = func() any { return Reveal(exports[i].stack.output(exports[i].output)) }
		}
	}
	return all
}

// imported prefers what another stack of the app will export to what is exported now.
func (s *Stack) imported(name any) any {
	if s.App.several {
		for _, e := range s.App.exportsByName()[Text(name)] {
			if e.stack != s && e.stack.Top().Env.Overlaps(s.Top().Env) && e.exists() {
				return e.stack.output(e.output)
			}
		}
	}
	if value, ok := s.App.Exports[Text(name)]; ok {
		return value
	}
	return opaque("ImportValue", name)
}

// stackOutput evaluates Fn::GetStackOutput, which may read another region and, through a role, another account.
func (s *Stack) stackOutput(request any) any {
	name, env := Text(Field(request, "StackName")), s.Top().Env
	if region, ok := Field(request, "Region").(string); ok {
		env.Region = region
	}
	if role := Field(request, "RoleArn"); role != nil {
		env.Account = accountInARN.FindString(Text(role))
	}
	for _, other := range s.App.readable() {
		if other.Name == name && other.Env.Overlaps(env) {
			if value := other.output(Text(Field(request, "OutputName"))); value != nil {
				return value
			}
		}
	}
	return opaque("GetStackOutput", request)
}

var accountInARN = regexp.MustCompile(`\b\d{12}\b`)
