package project

import (
	"cmp"
	"path/filepath"
	"regexp"
	"sync"

	"formwork/internal/diag"
	"formwork/internal/template/parameters"
)

// fillerWords are how people mark a deployment file, as in network-deployment.yaml.
var fillerWords = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(^|-)(stack-)?deploy(ment)?(-file)?(-|$)`) })

// deployment reads one of Git sync's deployment files, which was found in or below a folder.
// On AWS the stack's name is set elsewhere, so here it follows from the file's.
func (f Finder) deployment(name, folder string) (Stack, error) {
	s := Stack{Config: name, Folder: folder}
	file, err := f.Read(name, folder)
	if err != nil {
		return s, err
	}
	var findings diag.Findings
	if s.Values, findings = parameters.Parse(file); findings.HasErrors() {
		return s, findings.Err()
	}
	path := s.Values.Template
	// The path starts at the root of the repository, which is one of the folders above.
	for root := filepath.Dir(name); s.File == "" || !f.isFile(s.File); root = filepath.Join(root, "..") {
		if s.File = filepath.Join(root, path.Value); f.Path(root) == filepath.Dir(f.Path(root)) || f.BoundsOf(folder).Check(f.Path(root), root) != nil {
			return s, diag.Findings{diag.Errorf(parameters.Code, path.At, "there is no template %s in the project", path.Value).
				WithFix("give its path from the root of the repository")}.Err()
		}
	}
	own := fillerWords().ReplaceAllString(NameOf(f.Path(name)), "-")
	if own == "-" {
		own = ""
	}
	s.Name = AsName(cmp.Or(own, filepath.Base(filepath.Dir(f.Path(name)))))
	return s, nil
}
