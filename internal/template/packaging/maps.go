package packaging

import (
	"os"
	"path/filepath"
	"strings"

	"formwork/internal/template"
	"formwork/internal/value"
)

// Map says that a folder holds nested templates which are named by a URL.
type Map struct {
	// Prefix is the part of such a URL that stands for the folder. If it is empty, any start of it may.
	Prefix, Folder string
}

// Mapped returns the local file for a URL, or "". The URL may have ${Variables} in it.
func (s Surroundings) Mapped(url string) string {
	for _, m := range s.Maps {
		if rest, found := m.after(url); found {
			return filepath.Join(m.Folder, filepath.FromSlash(rest))
		}
		for i := 0; m.Prefix == "" && i < len(url); i++ {
			name := filepath.Join(m.Folder, filepath.FromSlash(url[i+1:]))
			if url[i] != '/' && url[i] != '}' || !filepath.IsLocal(url[i+1:]) {
				continue
			}
			if info, err := os.Stat(s.Path(name)); err == nil && !info.IsDir() {
				return name
			}
		}
	}
	return ""
}

// after returns what follows the prefix in a URL. A prefix of s3://BUCKET/KEY stands for each form of that object's URL.
func (m Map) after(url string) (rest string, found bool) {
	location, isURI := strings.CutPrefix(m.Prefix, "s3://")
	bucket, key, _ := strings.Cut(location, "/")
	if !isURI {
		_, rest, found = strings.Cut(url, m.Prefix)
		return rest, found && m.Prefix != ""
	}
	host, path, _ := strings.Cut(strings.TrimPrefix(url, "https://"), "/")
	if !strings.HasPrefix(host, bucket+".s3") {
		if path, found = strings.CutPrefix(path, bucket+"/"); !found {
			return "", false
		}
	}
	return strings.CutPrefix(path, key)
}

// spell returns as much of a URL as a template's text and its parameters' defaults tell.
func spell(v, parameters value.Value) string {
	variable := func(name string) string {
		return parameters.Get(name, "Default").Or(value.String("${" + name + "}")).Text()
	}
	var parts []string
	switch function, argument := template.Call(v); function {
	case "":
		return v.Text()
	case "Ref":
		return variable(argument.Text())
	case "Fn::Sub":
		text, variables := template.SubArguments(argument)
		for part := range template.SubParts(text.Text()) {
			if part.IsVariable && variables.Has(part.Text) {
				part.Text = spell(variables.Get(part.Text), parameters)
			} else if part.IsVariable {
				part.Text = variable(part.Text)
			}
			parts = append(parts, part.Text)
		}
		return strings.Join(parts, "")
	case "Fn::Join":
		for _, item := range argument.Index(1).Items() {
			parts = append(parts, spell(item, parameters))
		}
		return strings.Join(parts, argument.Index(0).Text())
	}
	return "${}"
}

// mapped turns a reference to a nested template's URL into one to its local file, if a map has one.
func (p *packager) mapped(r reference, document value.Value) reference {
	if r.content != nested || len(p.Maps) == 0 || r.value.IsString() && !strings.Contains(r.value.Text(), "://") {
		return r
	}
	if name := p.Mapped(spell(r.value, document.Get("Parameters"))); name != "" {
		relative, err := filepath.Rel(p.Path(filepath.Dir(r.template)), p.Path(name))
		if err != nil { // it is on another drive
			relative = p.Path(name)
		}
		r.value, r.isMapped = value.String(relative).At(r.value.Range()), true
	}
	return r
}
