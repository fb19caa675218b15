package template

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Load reads a template file or a cdk.out folder, with the nested stacks that it can find.
func Load(name string) (*App, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	a := &App{}
	if !info.IsDir() {
		return a, a.loadStack(name, "")
	}
	err = a.loadAssembly(name)
	if errors.Is(err, fs.ErrNotExist) && len(a.Stacks) == 0 || err == nil && len(a.Stacks) == 0 {
		err = &Error{File: name, Cause: "a folder must be a cdk.out, with a manifest.json that lists a stack"}
	}
	return a, err
}

func readFile(name string) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, MaxBytes+1))
}

func readJSON(name string, into any) error {
	data, err := readFile(name)
	if err == nil {
		if err = json.Unmarshal(data, into); err != nil {
			err = fmt.Errorf("reading %s: %w", name, err)
		}
	}
	return err
}

func (a *App) loadAssembly(dir string) error {
	var manifest struct {
		Artifacts map[string]struct {
			Type         string
			Dependencies []string
			Properties   struct{ TemplateFile, StackName, DirectoryName string }
		}
	}
	if err := readJSON(filepath.Join(dir, "manifest.json"), &manifest); err != nil {
		return err
	}
	var errs error
	seen := map[string]bool{}
	var visit func(id string)
	visit = func(id string) {
		if seen[id] {
			return
		}
		seen[id] = true
		artifact := manifest.Artifacts[id]
		for _, dependency := range artifact.Dependencies {
			visit(dependency)
		}
		switch p := artifact.Properties; {
		case artifact.Type == "aws:cloudformation:stack":
			errs = cmp.Or(errs, a.loadStack(filepath.Join(dir, p.TemplateFile), cmp.Or(p.StackName, id)))
		case artifact.Type == "cdk:cloud-assembly" && strings.HasPrefix(p.DirectoryName, "assembly-"):
			errs = cmp.Or(errs, a.loadAssembly(filepath.Join(dir, filepath.Base(p.DirectoryName))))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(manifest.Artifacts)) {
		visit(id)
	}
	return errs
}

func (a *App) loadStack(file, name string) error {
	data, err := readFile(file)
	if err != nil {
		return err
	}
	s, err := a.newStack(file, data)
	if err != nil {
		return err
	}
	// One name can be deployed to several accounts or regions.
	for s.Name = name; slices.ContainsFunc(a.Stacks, func(other *Stack) bool { return other.Name == s.Name }); {
		s.Name += "'"
	}
	a.Stacks = append(a.Stacks, s)

	// The CDK names a nested template by its hash, and lists the hashes beside the top template.
	var assets struct {
		Files map[string]struct{ Source struct{ Path string } }
	}
	if base, ok := strings.CutSuffix(file, ".template.json"); ok {
		if err := readJSON(base+".assets.json", &assets); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return s.loadNested(func(url string) string { return assets.Files[strings.TrimSuffix(path.Base(url), ".json")].Source.Path })
}

func (s *Stack) loadNested(assetOf func(url string) string) error {
	for _, r := range s.declared {
		url := r.node.get("Properties").get("TemplateURL")
		if !r.IsStack() || url == nil {
			continue
		}
		local := cmp.Or(assetOf(lastText(url)), r.node.get("Metadata").get("aws:asset:path").str())
		if !strings.Contains(url.text, "://") {
			local = cmp.Or(local, url.text) // as `aws cloudformation package` takes it
		}
		if local == "" {
			continue
		}
		file := filepath.Join(filepath.Dir(s.File), local)
		data, err := readFile(file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = r.Nest(file, data)
		}
		if err == nil {
			err = r.Nested.loadNested(assetOf)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func lastText(n *node) string {
	for len(n.items) > 0 {
		n = n.items[len(n.items)-1]
	}
	return n.text
}
