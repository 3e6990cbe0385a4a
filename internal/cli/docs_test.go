package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const repository = "../.."

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func TestTheReadmeShowsWhatHappens(t *testing.T) {
	readme, dir := read(t, filepath.Join(repository, "README.md")), t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(repository, "examples"))); err != nil {
		t.Fatal(err)
	}
	quickStart := regexp.MustCompile(`go run ./cmd/formwork (.*)`).FindStringSubmatch(readme)
	if said := succeed(t, dir, strings.Fields(quickStart[1])...); !strings.Contains(said, "CREATE_COMPLETE") {
		t.Errorf("the quick start says %s", said)
	}
	shown := regexp.MustCompile("(?s)```console\n\\$ formwork (.*?)\n(.*?)```").FindStringSubmatch(readme)
	if said, _ := runWith(t.Context(), dir, &watcher{}, strings.Fields(shown[1])...); said != shown[2] {
		t.Errorf("the README shows\n%s\nbut formwork says\n%s", shown[2], said)
	}
}

// TestTheManualNamesWhatExists checks every link between pages, and every command and flag shown.
func TestTheManualNamesWhatExists(t *testing.T) {
	pages, _ := filepath.Glob(filepath.Join(repository, "docs", "*.md"))
	command, link := regexp.MustCompile("(?m)(?:^|\\$ |`)formwork ([a-z]+[^`\n|#>&]*)"), regexp.MustCompile(`\]\(([^):#]+)[#)]`)
	code := regexp.MustCompile("(?s)```.*?```|`[^`]*`")
	for _, page := range append(pages, filepath.Join(repository, "README.md"), filepath.Join(repository, "CONTRIBUTING.md")) {
		text := read(t, page)
		for _, target := range link.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), target[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
		for _, line := range command.FindAllStringSubmatch(strings.Join(code.FindAllString(text, -1), "\n"), -1) {
			own, _, _ := strings.Cut(line[1], " -- ")
			words := strings.Fields(own)
			if words[0] == "is" {
				continue // output, not a command
			}
			help, status := runWith(t.Context(), t.TempDir(), &watcher{}, append(words[:min(len(words), 1+strings.Count(words[0], "instance"))], "--help")...)
			for _, word := range strings.Fields(own) {
				if flag, _, _ := strings.Cut(word, "="); status != 0 || strings.HasPrefix(flag, "-") && !strings.Contains(help, " "+flag) {
					t.Errorf("%s shows `formwork %s`, but there is no %s", page, own, flag)
				}
			}
		}
	}
}
