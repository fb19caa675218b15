package diff

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cfn-eks/cfn-eks/diff/leaf"
)

const (
	pTags     = "Config.tags"
	tagPrefix = pTags + "."
	anyTag    = tagPrefix + "*" // stands for tags whose keys are not known
)

// The limit of 50 tags is on the result of each call, so removal goes first.
func tagRules() []*rule {
	return []*rule{
		{typ: Untag, call: string(Untag), immediate: true, steps: untagSteps, inGoal: func(g Goal) []string { return g.Untag }},
		{
			typ: Tag, call: string(Tag), immediate: true, target: targetTags, steps: tagSteps, check: checkTagCount,
			inGoal: func(g Goal) []string { return tagPaths(g.Set) },
		},
	}
}

// targetTags removes only the tags that a template has declared.
func targetTags(p *planner) {
	paths := tagPaths(p.New.Values)
	for _, old := range p.earlier() {
		paths = append(paths, tagPaths(old.Values)...)
	}
	for _, path := range leaf.SortedSet(paths) {
		switch value, declared := p.New.Values[path]; {
		case !p.touched(path):
		case declared:
			p.set(path, value)
		default:
			p.plan.Goal.Untag = append(p.plan.Goal.Untag, path)
			delete(p.want, path)
		}
	}
}

func checkTagCount(p *planner) {
	count := len(tagPaths(p.want))
	limit := 50
	if p.from.hasOwner || p.creating {
		limit--
	}
	if count > limit {
		p.refuse(Invalid, pTags, "there would be %d tags, those set outside the template included, and %d fit: remove some", count, limit)
	}
}

func tagPaths(v Values) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(v)), func(path string) bool { return !strings.HasPrefix(path, tagPrefix) })
}

func tagSteps(r *rule, g Goal, live *Live, _ Values) []Step {
	step := Step{ID: StepID{Type: r.typ}, send: Values{}}
	for _, path := range tagPaths(g.Set) {
		if before, ok := live.Values[path]; !ok || before != g.Set[path] {
			step.Changes = append(step.Changes, Change{path, before, cmp.Or(g.Set[path], `""`)})
			step.send[path] = g.Set[path]
		}
	}
	return unlessIdle(step)
}

func untagSteps(r *rule, g Goal, live *Live, _ Values) []Step {
	step := Step{ID: StepID{Type: r.typ}}
	for _, path := range g.Untag {
		if before, ok := live.Values[path]; ok {
			step.Changes = append(step.Changes, Change{path, cmp.Or(before, `""`), ""})
		}
	}
	return unlessIdle(step)
}

func unlessIdle(step Step) []Step {
	if len(step.Changes) == 0 {
		return nil
	}
	return []Step{step}
}

// TagKeys lists the tags that the step changes.
func (s Step) TagKeys() (keys []string) {
	for _, c := range s.Changes {
		keys = append(keys, strings.TrimPrefix(c.Path, tagPrefix))
	}
	return keys
}

// readTags takes a map, or the list of Key and Value that other resources use.
func (p *Props) readTags(raw any) {
	tags, ok := raw.(object)
	if !ok {
		var s leaf.Shape
		tags = object{}
		for _, pair := range s.Objects(raw, "Key", "Value") {
			if holdsUnknown(pair["Key"]) {
				p.readUnknown(pTags, raw)
				return
			}
			key := s.Read(leaf.Text, pair["Key"])
			if _, twice := tags[key]; twice {
				s.Fail(fmt.Errorf("the key %q is given twice", key))
			}
			tags[key] = pair["Value"]
		}
		if s.Err != nil {
			p.fault(pTags, raw, s.Err)
			return
		}
	}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		path := tagPrefix + key
		if holdsUnknown(tags[key]) {
			p.Values[path], p.unknown[path] = leaf.Join(symbols(tags[key])), true
			continue
		}
		value, err := leaf.Scalar(tags[key])
		if err = errors.Join(err, checkTag(key, value)); err != nil {
			p.fault(path, tags[key], err)
		} else {
			p.Values[path] = value
		}
	}
}

func checkTag(key, value string) error {
	reserved := func(s string) bool { return strings.HasPrefix(strings.ToLower(s), "aws:") }
	switch {
	case key == OwnerTag:
		return errors.New("cfn-eks sets this tag itself: remove it")
	case reserved(key) || reserved(value):
		return errors.New("the prefix aws: is reserved, in keys and values alike")
	case key == "" || utf8.RuneCountInString(key) > 128:
		return errors.New("a tag key must have 1 to 128 characters")
	case utf8.RuneCountInString(value) > 256:
		return errors.New("a tag value may have at most 256 characters")
	}
	return nil
}
