package template

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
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
		_, err := a.loadStack(name, false)
		return a, err
	}
	err = a.loadAssembly(name, 0)
	tellApart(a.Stacks)
	a.several = len(a.Stacks) > 1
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
	return io.ReadAll(io.LimitReader(f, maxFileBytes+1))
}

func (a *App) readJSON(name string, into any) error {
	data, err := readFile(name)
	if err != nil {
		return err
	}
	if err := a.usage.take(data); err != nil {
		return inFile(name, err)
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("reading %s: %w", name, err)
	}
	return nil
}

func (a *App) loadStack(file string, fromCDK bool) (*Stack, error) {
	data, err := readFile(file)
	if err != nil {
		return nil, err
	}
	s, err := a.newStack(file, data, fromCDK)
	if err != nil {
		return nil, err
	}
	a.Stacks = append(a.Stacks, s)
	s.sort() // here, where two apps can be loaded side by side

	// The CDK names a nested template by its hash, and lists the hashes beside the top template.
	var assets struct {
		Files map[string]struct{ Source struct{ Path string } }
	}
	if base, ok := strings.CutSuffix(file, ".template.json"); ok {
		if err := a.readJSON(base+".assets.json", &assets); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return s, s.loadNested(func(url string) string { return assets.Files[strings.TrimSuffix(path.Base(url), ".json")].Source.Path })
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
