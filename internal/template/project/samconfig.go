package project

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"formwork/internal/diag"
	"formwork/internal/template"
	"formwork/internal/template/packaging"
	"formwork/internal/template/parameters"
	"formwork/internal/value"
)

// samConfig is what a folder's samconfig says for `sam deploy`.
type samConfig struct {
	// name is empty if there is no such file. The template may be there all the same.
	name, template string
	settings       value.Value
}

// Region returns the region of a folder's samconfig, or "".
func (f Finder) Region(folder string) string {
	config, _ := f.samConfigIn(folder) // the commands that deploy say what is wrong with it
	return config.settings.Get("region").Text()
}

func (f Finder) samConfigIn(folder string) (config samConfig, err error) {
	config.template = f.firstFile(folder, "template.yaml", "template.yml", "template.json")
	if f.ConfigEnv == "" {
		return config, nil
	}
	if config.name = f.firstFile(folder, "samconfig.toml", "samconfig.yaml", "samconfig.yml"); config.name == "" {
		return config, nil
	}
	document, err := f.decodeConfig(config.name)
	if err != nil {
		return config, err
	}
	if !document.Has(f.ConfigEnv) && f.ConfigEnv != DefaultConfigEnv {
		return config, diag.Invalid("%s has no environment %s%s", config.name, f.ConfigEnv, diag.DidYouMean(f.ConfigEnv, document.Keys()))
	}
	environment := document.Get(f.ConfigEnv)
	config.settings = environment.Get("global", "parameters").Or(value.Map()).Merge(environment.Get("deploy", "parameters").Or(value.Map()))
	// What is deployed may be a build, so the source is what is built.
	for _, settings := range []value.Value{environment.Get("build", "parameters"), config.settings} {
		if named := settings.Get("template_file").Or(settings.Get("template")).Text(); named != "" && !strings.Contains(named, ".aws-sam") {
			config.template = packaging.Beside(folder, named)
			break
		}
	}
	return config, nil
}

func (f Finder) decodeConfig(name string) (value.Value, error) {
	file, err := f.Read(name, filepath.Dir(name))
	if err != nil {
		return value.Value{}, err
	}
	if filepath.Ext(name) != ".toml" {
		document, findings := template.Decode(file, template.Dialect{Aliases: true})
		if i := slices.IndexFunc(findings, func(f diag.Finding) bool { return f.Severity == diag.SeverityError }); i >= 0 {
			return document, diag.Invalid("line %d of %s is not valid YAML", findings[i].At.Line, name)
		}
		return document, nil
	}
	var document tomlValue
	_, err = toml.Decode(file.Text, &document)
	if failure, hasPlace := errors.AsType[toml.ParseError](err); hasPlace { // its message may quote a password
		return value.Value{}, diag.Invalid("line %d of %s is not valid TOML", failure.Position.Line, name)
	}
	return document.Value, err
}

// configured returns a template's stack, as the samconfig beside it has it. That is meant for the
// project's main template and its build, and for any that the user names along with an environment.
func (f Finder) configured(file string, isNamed bool) (Stack, error) {
	s := f.stackOf(file)
	folder := filepath.Dir(file)
	isBuild := strings.HasSuffix(f.Path(folder), filepath.Join(".aws-sam", "build"))
	if isBuild {
		folder = filepath.Join(folder, "..", "..")
	}
	config, err := f.samConfigIn(folder)
	if config.name == "" && folder != "." { // the working folder's may name a template that is elsewhere
		if here, _ := f.samConfigIn("."); here.template != "" && f.Path(here.template) == f.Path(file) {
			config = here
		}
	}
	isChosen := isNamed && f.ConfigEnv != DefaultConfigEnv && f.ConfigEnv != ""
	switch {
	case config.name == "" && isChosen:
		return s, diag.Invalid("there is no samconfig.toml beside %s to have the environment %s", file, f.ConfigEnv)
	case config.name == "" || !isBuild && !isChosen && f.Path(config.template) != f.Path(file):
		return s, nil
	case err != nil:
		return s, err
	}
	if s.Config, s.Scope.Region = config.name, config.settings.Get("region").Text(); config.settings.Has("stack_name") {
		s.Name, s.IsNamed = cmp.Or(config.settings.Get("stack_name").Text(), s.Name), true
	}
	if s.Values.Tags, err = f.pairsIn(config, "tags", config.settings.Get("tags")); err != nil {
		return s, err
	}
	overrides, err := f.pairsIn(config, "parameter_overrides", config.settings.Get("parameter_overrides"))
	if len(overrides) == 0 {
		return s, err
	}
	// SAM passes over those that the template does not declare.
	if outline := f.outlineOf(s); outline != nil {
		overrides = slices.DeleteFunc(overrides, func(p parameters.Parameter) bool { return outline.Parameter(p.Key) == nil })
	}
	s.Values.Parameters = overrides
	return s, err
}

// pairsIn reads a setting in any of SAM's forms: Key=Value words, a map, a file, or a list of those.
func (f Finder) pairsIn(config samConfig, setting string, v value.Value) (pairs []parameters.Parameter, err error) {
	for _, entry := range v.Entries() {
		pairs = append(pairs, parameters.Parameter{Key: entry.Key, Value: cmp.Or(entry.Value.Text(), strings.Join(entry.Value.Texts(), ","))})
	}
	for _, item := range v.Items() {
		more, err := f.pairsIn(config, setting, item)
		if pairs = append(pairs, more...); err != nil {
			return nil, err
		}
	}
	if name, isFile := strings.CutPrefix(v.Text(), "file://"); isFile {
		folder := filepath.Dir(config.name)
		if err := f.BoundsOf(folder).Check(f.Path(packaging.Beside(folder, name)), name); err != nil {
			return nil, err
		}
		file, err := f.Read(packaging.Beside(folder, name), folder)
		if err != nil {
			return nil, err
		}
		values, findings := parameters.Parse(file)
		return values.Parameters, findings.Err()
	}
	more, valid := parameters.ParseWords(v.Text())
	if !valid {
		return nil, diag.Invalid(`%s in %s must be Key=Value pairs, with a value in quotes if it has a space`, setting, config.name)
	}
	return append(pairs, more...), nil
}
