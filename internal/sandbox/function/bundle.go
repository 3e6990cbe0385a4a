package function

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"formwork/internal/sandbox"
	"formwork/internal/sandbox/archive"
)

// bundle is a function's files in Lambda's layout. Its environments share it.
type bundle struct {
	users int // guarded by the pool's lock

	once    sync.Once
	err     error
	dir     string
	runtime runtime
	// bootstrap is the entry point of a provided runtime.
	bootstrap string
}

func (b *bundle) unpack(p *Pool, f Function) (err error) {
	if b.runtime, err = runtimeOf(p.tools, f); err != nil {
		return err
	}
	if b.dir, err = p.sandbox.TempDir(); err != nil {
		return err
	}
	for _, dir := range []string{"var/task", "var/runtime", "opt", "tmp"} {
		err = errors.Join(err, os.MkdirAll(b.path(dir), 0o755))
	}
	for name, text := range b.runtime.files {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(b.path(name)), 0o755), os.WriteFile(b.path(name), []byte(text), 0o644))
	}
	for name, target := range b.runtime.links {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(b.path(name)), 0o755), os.Symlink(target, b.path(name)))
	}
	budget := &archive.Budget{Bytes: maxUnpacked}
	if err == nil && f.Inline == "" {
		err = unzip(budget, f.Code, b.path("var/task"))
	}
	for _, layer := range f.Layers {
		if err == nil {
			err = unzip(budget, layer, b.path("opt"))
		}
	}
	if err != nil || b.runtime.command != nil {
		return err
	}
	for _, b.bootstrap = range []string{"var/task/bootstrap", "opt/bootstrap"} {
		if _, err := os.Lstat(b.path(b.bootstrap)); err == nil {
			return nil
		}
	}
	return &BadCode{"Couldn't find valid bootstrap(s): [/var/task/bootstrap /opt/bootstrap]"}
}

func (b *bundle) path(name string) string { return filepath.Join(b.dir, filepath.FromSlash(name)) }

func unzip(budget *archive.Budget, zipped Archive, dir string) error {
	content, size, err := zipped.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	switch err := budget.Zip(content, size, dir); {
	case errors.Is(err, archive.ErrTooLarge):
		return &BadCode{fmt.Sprintf("Unzipped size must be smaller than %d bytes, which %s passes", maxUnpacked, zipped.Name)}
	case err != nil:
		return &BadCode{fmt.Sprintf("Could not unzip %s: %v", zipped.Name, err)}
	}
	return nil
}

// mounts returns what a confined environment sees. The layers' files are mounted one by
// one, since the host's runtime may be below /opt as well.
func (b *bundle) mounts() ([]sandbox.Mount, error) {
	mounts := append(sandbox.InPlace(b.runtime.tool.Files...),
		sandbox.Mount{From: b.path("var/task"), At: "/var/task"}, sandbox.Mount{From: b.path("var/runtime"), At: "/var/runtime"})
	for _, name := range []string{"var/node_modules", "node_modules"} {
		if target := b.runtime.links[name]; target != "" {
			mounts = append(mounts, sandbox.Mount{From: target, At: "/" + name, Link: true})
		}
	}
	for _, name := range b.runtime.names {
		mounts = append(mounts, sandbox.Mount{From: b.runtime.tool.Path, At: "/var/lang/bin/" + name, Link: true})
	}
	entries, err := os.ReadDir(b.path("opt"))
	for _, entry := range entries {
		mount := sandbox.Mount{From: b.path("opt/" + entry.Name()), At: "/opt/" + entry.Name()}
		// Bubblewrap would follow a link on the host.
		if target, err := os.Readlink(mount.From); err == nil {
			mount.From, mount.Link = target, true
		}
		if slices.ContainsFunc(b.runtime.tool.Files, func(file string) bool { return strings.HasPrefix(file+"/", mount.At+"/") }) {
			return nil, sandbox.Unavailablef("a layer has %s, which is where this machine keeps the runtime or its SDK", mount.At)
		}
		mounts = append(mounts, mount)
	}
	return mounts, err
}

// spec returns the process of an environment.
func (b *bundle) spec(f Function, stream string, confined bool) (sandbox.Spec, error) {
	// The host's runtimes are not tuned as Lambda's are, so they get some room.
	const headroomMB = 128
	root := b.dir
	if confined {
		root = "/"
	}
	task := filepath.Join(root, "var/task")
	words, env := []string{filepath.Join(root, b.bootstrap)}, []string(nil)
	path := "/usr/local/bin:/usr/bin:/bin:" + filepath.Join(root, "opt/bin")
	if b.runtime.command != nil {
		words, env = b.runtime.command(root)
		path = filepath.Dir(words[0]) + string(os.PathListSeparator) + path
	}
	if !confined {
		// Without these, programs fall back on the user's own folders and AWS profile.
		tmp := filepath.Join(root, "tmp")
		env = append(env, "HOME="+tmp, "USERPROFILE="+tmp, "TMPDIR="+tmp)
	} else {
		// CDK's handlers try npm before the SDK at hand. So it gives up at once, and is not taken for a need of the internet.
		env = append(env, "npm_config_offline=true")
	}
	env = append(env, "PATH="+path, "LANG=C.UTF-8", "TZ=:UTC", "LD_LIBRARY_PATH="+searchPath(root, "var/task", "var/task/lib", "opt/lib"))
	mounts, err := b.mounts()
	return sandbox.Spec{
		Command: words, Dir: task, Mounts: mounts, Memory: int64(f.MemoryMB+headroomMB) << 20, ControlVar: "AWS_LAMBDA_RUNTIME_API",
		Env: slices.Concat(env, f.Env, []string{
			"_HANDLER=" + f.Handler, "LAMBDA_TASK_ROOT=" + task, "LAMBDA_RUNTIME_DIR=" + filepath.Join(root, "var/runtime"),
			"AWS_REGION=" + f.Region, "AWS_DEFAULT_REGION=" + f.Region, "AWS_EXECUTION_ENV=AWS_Lambda_" + f.Runtime,
			"AWS_LAMBDA_FUNCTION_NAME=" + f.Name, "AWS_LAMBDA_FUNCTION_VERSION=" + f.Version,
			fmt.Sprint("AWS_LAMBDA_FUNCTION_MEMORY_SIZE=", f.MemoryMB), "AWS_LAMBDA_INITIALIZATION_TYPE=on-demand",
			"AWS_LAMBDA_LOG_GROUP_NAME=" + f.LogGroup, "AWS_LAMBDA_LOG_STREAM_NAME=" + stream,
		}),
	}, err
}
