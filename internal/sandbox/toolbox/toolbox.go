// Package toolbox finds the host's runtimes and SDKs, each when it is first asked for.
package toolbox

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"formwork/internal/diag"
	"formwork/internal/sandbox"
)

// Tool is an installed program.
type Tool struct {
	Path    string `json:"path"`
	Version string `json:"version"`
	// Files are what a sandbox must show for the program to run.
	Files []string `json:"files"`
	// Packages gives the place of each of the SDK's packages that was found, by name.
	Packages map[string]string `json:"packages"`
}

// Toolbox remembers what it has found. Its zero value is ready, and hosts may share one.
type Toolbox struct{ found sync.Map }

func (t *Toolbox) once(name string, find func() (Tool, error)) (Tool, error) {
	remembered, _ := t.found.LoadOrStore(name, sync.OnceValues(find))
	return remembered.(func() (Tool, error))()
}

// Cache returns the folder in which SDKs are looked for after the host's own places.
func Cache(language string) string {
	dir := os.Getenv("FORMWORK_CACHE")
	if dir == "" {
		dir, _ = os.UserCacheDir() // without a home there is no cache, and nothing is found in it
		dir = filepath.Join(dir, "formwork")
	}
	dir, _ = filepath.Abs(filepath.Join(dir, language))
	return dir
}

// InstallNode returns the command that supplies packages to Node.js functions.
func InstallNode(packages ...string) string {
	return "npm install --prefix " + diag.ShellQuote(Cache("node")) + " " + strings.Join(packages, " ")
}

// InstallPython returns the command that supplies the SDK to Python functions.
func InstallPython() string {
	return "python3 -m pip install --target " + diag.ShellQuote(Cache("python")) + " boto3"
}

// ask runs a program of the host's on a question of ours, away from the user's files.
func ask(path string, arguments ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	command := exec.CommandContext(ctx, path, arguments...)
	command.Dir = filepath.Dir(path)
	output, err := command.Output()
	return strings.TrimSpace(string(output)), err
}

// installation returns the parts of a prefix that hold programs and libraries. The
// rest may be anything, such as a project around its virtual environment.
func installation(prefix string, parts ...string) (files []string) {
	if home, _ := os.UserHomeDir(); prefix == home {
		return nil
	}
	for _, part := range append(parts, "lib", "lib64") {
		files = append(files, filepath.Join(prefix, part))
	}
	return files
}

// Node returns Node.js. Its packages are aws-sdk and each one of @aws-sdk and @smithy.
func (t *Toolbox) Node() (Tool, error) {
	return t.once("node", func() (Tool, error) {
		path, err := exec.LookPath("node")
		if err != nil {
			return Tool{}, sandbox.Unavailablef("Node.js (node) is not on PATH")
		}
		// Asking a version manager's shim for the real program costs a whole start of it.
		program, err := filepath.EvalSymlinks(path)
		if info, _ := os.Stat(program); err != nil || info == nil || !strings.HasPrefix(info.Name(), "node") || isScript(program) {
			program, err = ask(path, "-p", "process.execPath")
		}
		tool := Tool{Path: program, Packages: map[string]string{}}
		if err == nil {
			tool.Version, err = ask(program, "--version")
		}
		if err != nil {
			return Tool{}, sandbox.Unavailablef("Node.js (%s) does not start: %v", path, err)
		}
		tool.Version = strings.TrimPrefix(tool.Version, "v")
		tool.Files = append(installation(filepath.Dir(filepath.Dir(program))), program)
		for _, dir := range append(filepath.SplitList(os.Getenv("NODE_PATH")), filepath.Join(Cache("node"), "node_modules")) {
			tool.addModules(dir)
		}
		return tool, nil
	})
}

// addModules adds the SDK's packages in a folder. Their dependencies are beside them.
func (t *Tool) addModules(dir string) {
	dir, _ = filepath.Abs(dir)
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return
	}
	names := []string{"aws-sdk"}
	for _, scope := range []string{"@aws-sdk", "@smithy"} {
		entries, _ := os.ReadDir(filepath.Join(dir, scope)) // most folders have none
		for _, entry := range entries {
			names = append(names, scope+"/"+entry.Name())
		}
	}
	for _, name := range names {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil && t.Packages[name] == "" {
			if t.Packages[name] = filepath.Join(dir, name); !slices.Contains(t.Files, dir) {
				t.Files = append(t.Files, dir)
			}
		}
	}
}

func isScript(path string) bool { return interpreter(path) != "" }

// interpreter returns the program that a script's first line names, or "".
func interpreter(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	start := make([]byte, 256)
	size, _ := file.Read(start) // what cannot be read is no script
	line, _, _ := strings.Cut(string(start[:size]), "\n")
	if words := strings.Fields(strings.TrimPrefix(line, "#!")); strings.HasPrefix(line, "#!") && len(words) > 0 {
		return words[0]
	}
	return ""
}

// describePython prints where an interpreter and the packages that Lambda supplies are.
const describePython = `
import sys
sys.path = [entry for entry in sys.path if entry] + sys.argv[1:]
import importlib.util, json, os
specs = map(importlib.util.find_spec, "boto3 botocore s3transfer jmespath dateutil urllib3 six".split())
print(json.dumps({
    "path": os.path.realpath(sys.executable),
    "version": "%d.%d.%d" % sys.version_info[:3],
    "files": [sys.base_prefix, os.path.realpath(sys.base_prefix), sys.prefix],
    "packages": {
        s.name: os.path.realpath(os.path.dirname(s.origin) if s.submodule_search_locations else s.origin)
        for s in specs if s and s.origin
    },
}))
`

// Python returns the Python of a version such as "3.13" if the host has that one,
// and otherwise python3. Its packages are boto3 and what that needs.
func (t *Toolbox) Python(version string) (Tool, error) {
	general := func() (Tool, error) { return t.once("python3", func() (Tool, error) { return findPython("python3") }) }
	if version == "" {
		return general()
	}
	return t.once("python"+version, func() (Tool, error) {
		exact, err := findPython("python" + version)
		if err == nil && exact.Packages["boto3"] != "" {
			return exact, nil
		}
		// The SDK matters more than the version.
		if other, otherErr := general(); err != nil || otherErr == nil && other.Packages["boto3"] != "" {
			return other, otherErr
		}
		return exact, nil
	})
}

func findPython(name string) (Tool, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return Tool{}, sandbox.Unavailablef("Python (%s) is not on PATH", name)
	}
	return describe(path)
}

func describe(python string) (tool Tool, err error) {
	output, err := ask(python, "-c", describePython, Cache("python"))
	if err == nil {
		err = json.Unmarshal([]byte(output), &tool)
	}
	if err != nil {
		return Tool{}, sandbox.Unavailablef("Python (%s) does not start: %v", python, err)
	}
	prefixes := tool.Files
	tool.Files = nil
	for _, prefix := range slices.Compact(prefixes) {
		tool.Files = append(tool.Files, installation(prefix, "bin", "pyvenv.cfg")...)
	}
	tool.Files = append(tool.Files, tool.Path)
	for _, place := range tool.Packages {
		tool.Files = append(tool.Files, place)
	}
	return tool, nil
}

// AWS returns the AWS CLI.
func (t *Toolbox) AWS() (Tool, error) {
	return t.once("aws", func() (Tool, error) {
		path, err := exec.LookPath("aws")
		if err == nil {
			path, err = filepath.EvalSymlinks(path)
		}
		if err != nil {
			return Tool{}, sandbox.Unavailablef("the AWS CLI (aws) is not on PATH")
		}
		tool, dir := Tool{Path: path}, filepath.Dir(path)
		switch python := interpreter(path); {
		case python == "" && filepath.Base(dir) == "dist":
			tool.Files = []string{dir} // AWS's installer keeps everything beside the program
		case strings.HasPrefix(filepath.Base(python), "python"):
			described, err := describe(python)
			if err != nil {
				return Tool{}, err
			}
			tool.Files = slices.Concat(described.Files, installation(filepath.Dir(dir)), []string{path})
		case filepath.Base(dir) == "shims":
			return Tool{}, sandbox.Unavailablef("the AWS CLI (%s) is a version manager's shim, which needs the home folder", path)
		default:
			tool.Files = append(installation(filepath.Dir(dir), "bin"), path)
		}
		return tool, nil
	})
}
