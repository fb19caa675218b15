package diff

import (
	"encoding/json"
	"strings"
)

// Fill sets the step's fields in the SDK input of its call. The create and update
// requests name their fields alike, so one encoding serves them all.
func (s Step) Fill(input any) error {
	if !s.ID.Type.Known() {
		return unknownType(s.ID.Type)
	}
	if s.ID.Type == CreateProfile {
		return fill(profileSchema, s.send, input)
	}
	return fill(clusterSchema, s.send, input)
}

// Creation is the step that makes the resource which p declares.
func (p Props) Creation() Step {
	step := Step{ID: StepID{Type: CreateCluster}, send: Values{}}
	if p.schema == profileSchema {
		step.ID.Type = CreateProfile
	}
	want := Assume(p, "").Values
	for path, value := range p.Values {
		if under(path, "Config") && p.schema.fields[path].active(want) {
			step.send[path] = value
		}
	}
	for _, r := range p.schema.rules {
		if r.creation != nil {
			r.creation(r, want, step.send)
		}
	}
	return step
}

func fill(s *schema, values Values, input any) error {
	root, tags := object{}, object{}
	for path, value := range values {
		if key, ok := strings.CutPrefix(path, tagPrefix); ok {
			tags[key], root["tags"] = value, tags
		} else if !under(path, pLogging) {
			put(root, strings.Split(Short(path), "."), s.fields[path].kind.Encode(value))
		}
	}
	if groups := logGroups(values); len(groups) > 0 {
		root["logging"] = object{"clusterLogging": groups}
	}
	encoded, err := json.Marshal(root)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, input)
}

func put(into object, keys []string, value any) {
	for _, key := range keys[:len(keys)-1] {
		next, ok := into[key].(object)
		if !ok {
			next = object{}
			into[key] = next
		}
		into = next
	}
	into[keys[len(keys)-1]] = value
}
