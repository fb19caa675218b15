package template

// The limits lie well above CloudFormation's own, so that only a runaway input meets them.
const (
	// For one file or value.
	maxFileBytes  = 16 << 20
	maxValueBytes = 1 << 20
	maxDepth      = 200
	maxYAMLMarks  = 1_000_000
	maxName       = 255 // of a logical id, as in CloudFormation, or of a stack
	maxNesting    = 20  // of stacks, and of assemblies

	// For a whole app. A template counts as often as it is nested, and an alias as often as it is used.
	maxBytes     = 64 << 20
	maxValues    = 2_000_000
	maxStacks    = 2000
	maxResources = 100_000

	// What a value, and a map, count for in evaluation, beside their text.
	valueCost, mapCost = 16, 256
	maxWarnings        = 100 // for one file
	// maxFrames allows a chain of thousands of resources, each of which refers to the last.
	maxFrames = 50_000
)

// usage is how much of the limits an app has taken.
type usage struct{ bytes, values, stacks, resources int }

// check names the limit that is passed, if any.
func (u *usage) check(line int) error {
	switch {
	case u.values > maxValues:
		return errorAt(line, "the input has more than %d values once aliases and nested stacks are expanded", maxValues)
	case u.bytes > maxBytes:
		return errorAt(line, "the input is larger than %d MB once aliases and nested stacks are expanded", maxBytes>>20)
	case u.stacks > maxStacks:
		return errorAt(line, "the input has more than %d stacks, nested stacks and assemblies", maxStacks)
	case u.resources > maxResources:
		return errorAt(line, "the input has more than %d resources", maxResources)
	}
	return nil
}

// take counts a file.
func (u *usage) take(data []byte) error {
	if len(data) > maxFileBytes {
		return errorAt(0, "larger than %d MB", maxFileBytes>>20)
	}
	u.bytes += len(data)
	return u.check(0)
}

func tooDeep(line int) *Error { return errorAt(line, "nested more than %d levels deep", maxDepth) }

// spend counts what evaluation makes, which a short template can multiply without end.
func (s *Stack) spend(n *node, bytes int) {
	s.App.work += valueCost + bytes
	if s.App.work > maxBytes {
		s.fail(n, "evaluating the input makes more than %d MB of values", maxBytes>>20)
	}
}

// enter counts a level of recursion until leave, and reports whether evaluation may go on.
func (s *Stack) enter(n *node) bool {
	s.App.depth++
	if s.App.depth > maxFrames {
		s.fail(n, "this value depends on itself, or on a chain of more than %d others", maxFrames)
	}
	return s.App.err == nil
}

func (s *Stack) leave() { s.App.depth-- }

func (s *Stack) tooLong(n *node) any {
	return s.fail(n, "this value is longer than %d MB", maxValueBytes>>20)
}

// size is about the length of a value's text.
func size(value any) (bytes int) {
	switch v := value.(type) {
	case string:
		return len(v)
	case Unknown:
		return len(v)
	case Secret:
		return max(len(v.shown), size(v.value))
	case []any:
		for _, item := range v {
			bytes += 4 + size(item)
		}
	case map[string]any:
		for key, item := range v {
			bytes += 4 + len(key) + size(item)
		}
	}
	return bytes
}
