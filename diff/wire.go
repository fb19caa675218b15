package diff

import (
	"encoding/json"
	"strings"
)

// Fill sets the step's fields in the SDK input of its call. The create and update
// requests name their fields alike, so one encoding serves them all.
func (s Step) Fill(input any) error {
	if s.Type == CreateProfile {
		return fill(profileSchema, s.send, input)
	}
	return fill(clusterSchema, s.send, input)
}

// TagKeys lists the tags that the step changes.
func (s Step) TagKeys() (keys []string) {
	for _, c := range s.Changes {
		keys = append(keys, strings.TrimPrefix(c.Path, tagPrefix))
	}
	return keys
}

// Creation is the step that makes the resource which p declares.
func (p Props) Creation() Step {
	step := Step{Type: CreateCluster, send: Values{}}
	if p.schema == profileSchema {
		step.Type = CreateProfile
	}
	want := Assume(p, "").Values
	for path, value := range p.Values {
		if under(path, "Config") && p.schema.fields[path].active(want) {
			step.send[path] = value
		}
	}
	if lacksComponents(want) {
		for _, f := range Components.rule().fields {
			delete(step.send, f.path) // the check lets only defaults get this far
		}
	}
	if !want.on(pCompute) {
		// Off is the default, and EKS may refuse some of the three without the others.
		delete(step.send, pCompute)
		delete(step.send, pStorage)
		delete(step.send, pBalancing)
	} else if step.send[pAddons] == "" {
		// EKS refuses Auto Mode beside the add-ons that it installs by default (terraform-provider-aws#40483).
		step.send[pAddons] = "false"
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

func logGroups(values Values) (groups []object) {
	for _, state := range []string{"true", "false"} {
		var types []string
		for _, logType := range logTypes {
			if values[child(pLogging, logType)] == state {
				types = append(types, logType)
			}
		}
		if len(types) > 0 {
			groups = append(groups, object{"enabled": state == "true", "types": types})
		}
	}
	return groups
}
