package explain_test

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestTheManualListsEveryCode(t *testing.T) {
	page, err := os.ReadFile("../../../docs/findings.md")
	if err != nil {
		t.Fatal(err)
	}
	listed := map[string]bool{}
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\| (?:error|warning|note)").FindAllStringSubmatch(string(page), -1) {
		listed[row[1]] = true
	}
	declaration, declared, tree := regexp.MustCompile(`(?:[. ]Code += |diag\.(?:Error|Warning|Note)f\()"([a-z][^"]+)"`), map[string]bool{}, os.DirFS("../..")
	err = fs.WalkDir(tree, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(tree, name)
		for _, match := range declaration.FindAllStringSubmatch(string(source), -1) {
			if declared[match[1]] = true; !listed[match[1]] {
				t.Errorf("docs/findings.md lacks the code %s of internal/%s", match[1], name)
			}
		}
		return err
	})
	if err != nil || len(declared) == 0 {
		t.Fatalf("found %d codes: %v", len(declared), err)
	}
	for code := range listed {
		if !declared[code] {
			t.Errorf("docs/findings.md lists %s, which no finding has", code)
		}
	}
}
