package function

import (
	"cmp"
	_ "embed" // for the clients
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"formwork/internal/sandbox"
	"formwork/internal/sandbox/toolbox"
)

var (
	//go:embed clients/node.js
	nodeClient string
	//go:embed clients/cfn-response.js
	nodeResponse string
	//go:embed clients/python.py
	pythonClient string
	//go:embed clients/cfnresponse.py
	pythonResponse string
)

// runtime is how the host runs one of Lambda's runtimes. Paths are Lambda's, below a root.
type runtime struct {
	tool toolbox.Tool
	// names are what Lambda calls the tool in /var/lang/bin, where layers' scripts look for it.
	names []string
	// files are written before the code is unpacked, and links made after.
	files, links map[string]string
	// command returns the program to run and its variables.
	command func(root string) (words, env []string)
	// supplied returns the command that installs a module that Lambda has and the host has not, or "".
	supplied   func(module string) string
	assumption string
}

func runtimeOf(tools *toolbox.Toolbox, f Function) (runtime, error) {
	var r runtime
	var err error
	switch {
	case strings.HasPrefix(f.Runtime, "nodejs"):
		r, err = node(tools, f)
	case strings.HasPrefix(f.Runtime, "python3"):
		r, err = python(tools, f)
	case strings.HasPrefix(f.Runtime, "provided"):
		r = runtime{supplied: func(string) string { return "" }}
	case f.Runtime == "":
		return r, sandbox.Unavailablef("formwork does not run container images, and %s is one; to run it here, package its code as a zip file", f.Name)
	default:
		return r, sandbox.Unavailablef("formwork does not run the runtime %s, only Node.js, Python 3 and provided ones", f.Runtime)
	}
	if err != nil {
		return r, sandbox.Unavailablef("the runtime %s is missing: %v (see formwork doctor)", f.Runtime, err)
	}
	for _, archive := range append([]Archive{f.Code}, f.Layers...) {
		if archive.Missing != "" {
			return r, sandbox.Unavailablef("the code archive is missing: %s is not in the local cloud", archive.Missing)
		}
	}
	return r, nil
}

func differs(f Function, wanted, language string, tool toolbox.Tool) string {
	if strings.HasPrefix(tool.Version, wanted+".") {
		return ""
	}
	return fmt.Sprintf("Code for %s is assumed to behave as it does on this machine's %s %s.", f.Runtime, language, tool.Version)
}

func node(tools *toolbox.Toolbox, f Function) (runtime, error) {
	const lastWithVersion2 = 16
	tool, err := tools.Node()
	if err != nil {
		return runtime{}, err
	}
	wanted, _, _ := strings.Cut(strings.TrimPrefix(f.Runtime, "nodejs"), ".")
	major, _ := strconv.Atoi(wanted) // the very first runtime has no number
	onLambda := func(module string) bool { return (module == "aws-sdk") == (major <= lastWithVersion2) }
	r := runtime{
		tool: tool, names: []string{"node"}, assumption: differs(f, wanted, "Node.js", tool),
		files: map[string]string{"var/runtime/index.cjs": nodeClient, "package.json": "{}"},
		// An ECMAScript module ignores NODE_PATH, but looks in the folders above it.
		links: map[string]string{"var/node_modules": "../opt/nodejs/node_modules", "node_modules": "var/runtime/node_modules"},
	}
	for name, place := range tool.Packages {
		if onLambda(name) {
			r.links["var/runtime/node_modules/"+name] = place
		}
	}
	if f.Inline != "" {
		maps.Copy(r.files, map[string]string{
			"var/task/index.js": f.Inline, "var/task/cfn-response.js": nodeResponse, "var/task/node_modules/cfn-response.js": nodeResponse,
		})
	}
	r.command = func(root string) (words, env []string) {
		path := searchPath(root, "opt/nodejs/node"+wanted+"/node_modules", "opt/nodejs/node_modules", "var/runtime/node_modules", "var/task")
		return []string{tool.Path, filepath.Join(root, "var/runtime/index.cjs")},
			[]string{"NODE_PATH=" + path, "AWS_SDK_JS_SUPPRESS_MAINTENANCE_MODE_MESSAGE=1", "AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED=true"}
	}
	r.supplied = func(module string) string {
		if !strings.Contains(module, "aws-sdk") || !onLambda(module) || tool.Packages[module] != "" {
			return ""
		}
		return toolbox.InstallNode(module)
	}
	return r, nil
}

func python(tools *toolbox.Toolbox, f Function) (runtime, error) {
	wanted := strings.TrimPrefix(f.Runtime, "python")
	if strings.Trim(wanted, "0123456789.") != "" {
		return runtime{}, fmt.Errorf("%q is no version", wanted)
	}
	tool, err := tools.Python(wanted)
	if err != nil {
		return runtime{}, err
	}
	r := runtime{
		tool: tool, names: []string{"python", "python3", f.Runtime}, assumption: differs(f, wanted, "Python", tool),
		files: map[string]string{"var/runtime/lambda_bootstrap.py": pythonClient}, links: map[string]string{},
	}
	for _, place := range tool.Packages {
		r.links["var/runtime/"+filepath.Base(place)] = place
	}
	if f.Inline != "" {
		maps.Copy(r.files, map[string]string{"var/task/index.py": f.Inline, "var/task/cfnresponse.py": pythonResponse})
	}
	r.command = func(root string) (words, env []string) {
		return []string{
			tool.Path, "-SuB", filepath.Join(root, "var/runtime/lambda_bootstrap.py"),
			filepath.Join(root, "opt/python/lib", f.Runtime, "site-packages"), filepath.Join(root, "opt/python"),
		}, []string{"PYTHONUTF8=1"}
	}
	r.supplied = func(module string) string {
		if strings.Contains(module, "aws-sdk") || tool.Packages[module] != "" {
			return ""
		}
		return toolbox.InstallPython()
	}
	return r, nil
}

func searchPath(root string, dirs ...string) string {
	for i, dir := range dirs {
		dirs[i] = filepath.Join(root, dir)
	}
	return strings.Join(dirs, string(os.PathListSeparator))
}

// missingModule finds the SDK's modules in the words with which Node.js and Python miss one.
var missingModule = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`Cannot find (?:module|package) '(aws-sdk|@aws-sdk/[a-z0-9-]+)['/]|No module named '(boto3|botocore|urllib3)'`)
})

// lacks says which SDK a log complains of, if Lambda would have had it.
func (r runtime) lacks(log []Line) error {
	for _, line := range log {
		if !strings.Contains(line.Text, "Cannot find ") && !strings.Contains(line.Text, "No module named ") {
			continue
		}
		if match := missingModule().FindStringSubmatch(line.Text); match != nil {
			module := cmp.Or(match[1], match[2])
			if command := r.supplied(module); command != "" {
				return sandbox.Unavailablef("the SDK %s, which Lambda supplies, is missing on this machine; get it with: %s", module, command)
			}
		}
	}
	return nil
}
