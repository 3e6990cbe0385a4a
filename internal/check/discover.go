package check

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"formwork/internal/packaging"
)

var resourcesSection = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^["']?Resources["']? *:|"Resources"\s*:\s*\{`) })

// Discover returns the stacks at a path, which starts from dir: a template, the templates
// in and below a folder, or the stacks of the CDK's cloud assemblies there. Only the last have names.
func Discover(dir, path string) (stacks []Stack, err error) {
	root := path
	if !filepath.IsAbs(path) {
		root = filepath.Join(dir, path)
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []Stack{{File: path}}, nil //nolint:nilerr // reading it will say what is wrong
	}
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		shown, actual := filepath.Join(path, name), filepath.Join(root, name)
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
			return fs.SkipDir
		case entry.IsDir():
			assembled, err := readAssembly(actual, shown)
			if stacks = append(stacks, assembled...); err == nil && assembled != nil {
				return fs.SkipDir
			}
			return err
		case slices.Contains([]string{".yaml", ".yml", ".json", ".template"}, strings.ToLower(filepath.Ext(name))) && isTemplate(actual):
			stacks = append(stacks, Stack{File: shown})
		}
		return nil
	})
	return stacks, err
}

// isTemplate does not parse, so that a template with a mistake in its syntax is still found.
func isTemplate(path string) bool {
	file, err := packaging.ReadFile(path, path)
	return err == nil && strings.Contains(file.Text, "::") && strings.Contains(file.Text, "Resources") && resourcesSection().MatchString(file.Text)
}
