package diff

import "maps"

// Unknown reports whether a leaf's value is a symbol.
func (p Props) Unknown(path string) bool { return p.unknown[path] }

// WithKnown is a copy in which a leaf has a value that is no symbol.
func (p Props) WithKnown(path, value string) Props {
	p.Values, p.unknown = maps.Clone(p.Values), maps.Clone(p.unknown)
	p.Values[path], p.unknown[path] = value, false
	return p
}

// Masked is the same request with other properties and another name, which have symbols at the secret
// paths. Whatever is decided from it can be printed: AWS's side of those paths is taken to be as declared.
func (in Input) Masked(old, updated Props, name string, secret map[string]bool) Input {
	in.Old, in.New, in.Name = old, updated, name
	in.Facts.Tried = maps.Clone(in.Facts.Tried)
	for lookup, failure := range in.Facts.Tried {
		if failure != "" {
			in.Facts.Tried[lookup] = "the lookup failed" // AWS repeats what it was asked about
		}
	}
	if in.Live == nil {
		return in
	}
	live := *in.Live
	live.Values, live.unknown = maps.Clone(live.Values), maps.Clone(live.unknown)
	for path := range secret {
		live.Values[path], live.unknown[path] = old.Values[path], old.unknown[path]
	}
	if secret[pIngress] {
		live.Ingress = Assume(old, "").Ingress
	}
	if secret[pSubnets] {
		live.VPC, in.Facts.Subnets = "", nil
	}
	if secret[pGroups] {
		in.Facts.Groups = nil
	}
	in.Live = &live
	return in
}
