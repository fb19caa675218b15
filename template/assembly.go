package template

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// artifact is an entry of a cloud assembly's manifest.
type artifact struct {
	Type, Environment      string
	Dependencies           []string
	Properties             struct{ TemplateFile, StackName, DirectoryName string }
	Metadata               metadata
	AdditionalMetadataFile string
}

// metadata is what the CDK notes of each construct, by its path.
type metadata map[string][]struct {
	Type string
	Data any
}

// assembly is a cdk.out, or the folder of one of its stages.
type assembly struct {
	Artifacts map[string]artifact

	app    *App
	dir    string
	depth  int
	stacks map[string]*Stack // nil for any other artifact that has been visited
}

func (a *App) loadAssembly(dir string, depth int) error {
	file := filepath.Join(dir, "manifest.json")
	if depth > maxNesting {
		return inFile(file, errorAt(0, "assemblies are nested more than %d deep: one may contain itself", maxNesting))
	}
	a.usage.stacks++
	m := &assembly{app: a, dir: dir, depth: depth, stacks: map[string]*Stack{}}
	if err := a.readJSON(file, m); err != nil {
		return err
	}
	return m.visit(slices.Sorted(maps.Keys(m.Artifacts)))
}

// visit loads artifacts, each after those that it depends on.
func (m *assembly) visit(ids []string) error {
	for _, id := range ids {
		if _, seen := m.stacks[id]; seen {
			continue
		}
		m.stacks[id] = nil
		artifact := m.Artifacts[id]
		err := m.visit(artifact.Dependencies)
		switch {
		case err != nil:
		case artifact.Type == "aws:cloudformation:stack":
			m.stacks[id], err = m.loadStack(id, artifact)
		case artifact.Type == "cdk:cloud-assembly":
			err = m.app.loadAssembly(filepath.Join(m.dir, filepath.Base(artifact.Properties.DirectoryName)), m.depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *assembly) loadStack(id string, artifact artifact) (*Stack, error) {
	s, err := m.app.loadStack(filepath.Join(m.dir, artifact.Properties.TemplateFile), true)
	if err != nil {
		return nil, err
	}
	s.Name = cmp.Or(artifact.Properties.StackName, id)
	if len(s.Name)+len(artifact.Environment) > maxName {
		return nil, inFile(s.File, errorAt(0, "its stack's name and environment are longer than %d characters", maxName))
	}
	place := strings.NewReplacer("aws://", "", "unknown-account", "", "unknown-region", "").Replace(artifact.Environment)
	s.Env.Account, s.Env.Region, _ = strings.Cut(place, "/")
	for _, dependency := range artifact.Dependencies {
		if other := m.stacks[dependency]; other != nil {
			s.DependsOn = append(s.DependsOn, other)
		}
	}
	if file := artifact.AdditionalMetadataFile; file != "" {
		if err := m.app.readJSON(filepath.Join(m.dir, file), &artifact.Metadata); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	s.nameConstructs("", artifact.Metadata.paths())
	return s, nil
}

// paths lists the constructs that have each logical id, the outermost first. Nested stacks may repeat an id.
func (m metadata) paths() map[string][]string {
	byDepth := func(a, b string) int { return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), cmp.Compare(a, b)) }
	paths := map[string][]string{}
	for _, path := range slices.SortedFunc(maps.Keys(m), byDepth) {
		for _, entry := range m[path] {
			if id, ok := entry.Data.(string); ok && entry.Type == "aws:cdk:logicalId" {
				paths[id] = append(paths[id], strings.TrimPrefix(path, "/"))
			}
		}
	}
	return paths
}

// nameConstructs serves the templates that were synthesized without path metadata.
func (s *Stack) nameConstructs(scope string, paths map[string][]string) {
	for _, r := range s.declared {
		if i := slices.IndexFunc(paths[r.ID], func(path string) bool { return strings.HasPrefix(path, scope) }); i >= 0 {
			r.setConstruct(cmp.Or(r.Construct, paths[r.ID][i]))
		}
		// The resource of the nested stack A/B is A/B.NestedStack/B.NestedStackResource.
		if end := strings.LastIndex(r.Construct, ".NestedStack/"); r.Nested != nil && end >= 0 {
			r.Nested.nameConstructs(r.Construct[:end]+"/", paths)
		}
	}
}
