package template

import (
	"slices"
	"strings"
)

// Cycles lists dependency cycles in the stack, each as a path that ends where it began.
func (s *Stack) Cycles() [][]*Resource {
	s.sort()
	return s.cycles
}

// CyclePath writes a cycle as "A -> B -> A".
func CyclePath(cycle []*Resource) string {
	ids := make([]string, len(cycle))
	for i, r := range cycle {
		ids[i] = r.ID
	}
	return strings.Join(ids, " -> ")
}

func (s *Stack) sort() {
	if s.order != nil {
		return
	}
	const done = -1
	position := make(map[*Resource]int, len(s.declared)) // on the path, from 1
	var path []*Resource
	var visit func(*Resource)
	visit = func(r *Resource) {
		if at := position[r]; at != 0 {
			if at != done && len(s.cycles) < 10 {
				s.cycles = append(s.cycles, append(slices.Clone(path[at-1:]), r))
			}
			return
		}
		path = append(path, r)
		position[r] = len(path)
		for _, dependency := range r.dependencies() {
			visit(dependency)
		}
		path, position[r] = path[:len(path)-1], done
		s.order = append(s.order, r)
	}
	for _, r := range s.declared {
		visit(r)
	}
}

// Needs lists the resources of its stack that a resource depends on directly.
func (r *Resource) Needs() []*Resource { return r.dependencies() }

// dependencies counts both branches of every condition, as CloudFormation's own check does.
func (r *Resource) dependencies() (found []*Resource) {
	seen := map[*Resource]bool{}
	add := func(name string) {
		id, _, _ := strings.Cut(name, ".")
		if other := r.Stack.byID[id]; other != nil && !seen[other] {
			found, seen[other] = append(found, other), true
		}
	}
	var walk func(*node)
	walk = func(n *node) {
		if n == nil {
			return
		}
		switch name, argument := n.intrinsic(); name {
		case "Ref", "Fn::GetAtt":
			add(first(argument).text)
		case "Fn::Sub":
			for _, m := range variable.FindAllStringSubmatch(first(argument).text, -1) {
				if len(argument.items) < 2 || argument.items[1].get(m[1]) == nil {
					add(strings.TrimSpace(m[1]))
				}
			}
		}
		for _, item := range n.items {
			walk(item)
		}
	}
	walk(r.node.get("Properties"))
	walk(r.node.get("Metadata"))
	if on := r.node.get("DependsOn"); on != nil {
		for _, n := range append([]*node{on}, on.items...) {
			add(n.text)
		}
	}
	return found
}

// first is a list's first item, or n itself.
func first(n *node) *node {
	if n.kind == listNode && len(n.items) > 0 {
		return n.items[0]
	}
	return n
}
