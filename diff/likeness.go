package diff

import (
	"maps"
	"slices"
	"strings"
)

// Likeness says whether properties that a stack shows are those of a request.
type Likeness int

// Alike means that they could as well be the request's old ones.
const (
	Alike Likeness = iota
	Same
	Different
)

// Likeness compares shown, as far as it is known, with the request's new and old properties.
func (in Input) Likeness(shown Props) Likeness {
	switch {
	case in.New.differs(shown, in.Old):
		return Different
	case in.Old.differs(shown, in.New):
		return Same
	}
	return Alike
}

func (p Props) differs(shown, other Props) bool {
	for _, path := range slices.Concat(slices.Collect(maps.Keys(p.Values)), slices.Collect(maps.Keys(shown.Values))) {
		value, has := p.Values[path]
		theirs, theyHave := shown.Values[path]
		isTag := strings.HasPrefix(path, tagPrefix)
		unknown := shown.unknown[path] || isTag && shown.unknown[anyTag]
		// CloudFormation may respell free text that YAML takes for a number or a date.
		mayBeRespelled := (isTag || path == pReconcile) && has && theyHave && theirs != other.Values[path]
		if !unknown && !mayBeRespelled && path != pServiceToken && (has != theyHave || value != theirs) {
			return true
		}
	}
	return len(shown.unknown) == 0 && !slices.Equal(p.faultPaths(), shown.faultPaths())
}

func (p Props) faultPaths() (paths []string) {
	for _, f := range p.faults {
		paths = append(paths, f.Path)
	}
	return paths
}
