package guest

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/mail"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// AgentName is the first program of an instance. Its one argument is its task.
const AgentName = "formwork-agent"

// The agent's tasks.
const (
	Boot     = "boot" // run the user data
	RunHooks = "hooks"
)

const (
	stateDir   = "/var/lib/formwork"
	scriptsDir = "/var/lib/cloud/instance/scripts"
	// backgroundGrace is how long a launch waits for what its script left running, which may be about to signal.
	backgroundGrace  = 3 * time.Second
	maxUserDataBytes = 16 << 20
)

func agent(_ string, arguments []string) error {
	err := os.MkdirAll(stateDir, 0o755)
	switch {
	case err != nil:
	case slices.Contains(arguments, RunHooks):
		err = wakeHup()
	default:
		err = boot()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "formwork:", err)
	}
	for began := time.Now(); !isAlone() && time.Since(began) < backgroundGrace; {
		time.Sleep(10 * time.Millisecond)
	}
	failure := ""
	if err != nil {
		failure = err.Error()
	}
	err = tell(FinishedPath, failure)
	// The sandbox ends with this process.
	for !isAlone() {
		time.Sleep(time.Second)
	}
	return err
}

// isAlone reports whether the only processes are bubblewrap's and this one.
func isAlone() bool {
	processes, _ := filepath.Glob("/proc/[0-9]*") // the pattern is well formed
	return len(processes) <= 2
}

// part is a piece of user data, with cloud-init's name for its kind.
type part struct {
	kind string
	body []byte
}

// The kinds of part that are run.
const (
	shellScript = "text/x-shellscript"
	boothook    = "text/cloud-boothook"
	cloudConfig = "text/cloud-config"
)

// boot runs the user data as cloud-init would: boothooks, then settings, then scripts by
// name. One that fails does not stop the others.
func boot() error {
	self, err := identity()
	if err != nil {
		return err
	}
	parts, err := split("", self.UserData)
	scripts := map[string][]byte{}
	var settings []part
	for i, p := range parts {
		name := fmt.Sprintf("part-%03d", i+1)
		switch p.kind {
		case shellScript:
			scripts[name] = p.body
		case boothook:
			err = errors.Join(err, runScript(name, bytes.TrimLeft(bytes.TrimPrefix(p.body, []byte("#cloud-boothook")), " \r\n")))
		case cloudConfig:
			settings = append(settings, p)
		case "":
			err = errors.Join(err, errors.New("the user data does not begin with #! or #cloud-config, so cloud-init ignores it"))
		default:
			err = errors.Join(err, assume("User data of the kind %s was not run.", p.kind))
		}
	}
	for _, p := range settings {
		err = errors.Join(err, configure(p.body, scripts))
	}
	for _, name := range slices.Sorted(maps.Keys(scripts)) {
		err = errors.Join(err, runScript(name, scripts[name]))
	}
	return err
}

func runScript(name string, script []byte) error {
	path := filepath.Join(scriptsDir, name)
	err := writeFile(path, bytes.ReplaceAll(script, []byte("\r\n"), []byte("\n")), 0o700)
	if err == nil {
		c := command(path)
		if !bytes.HasPrefix(script, []byte("#!")) {
			c = command("/bin/sh", path)
		}
		err = c.Run()
	}
	if err != nil {
		return fmt.Errorf("the script %s failed: %w", name, err)
	}
	return nil
}

// split returns the parts of user data, which may be compressed or a MIME archive.
func split(contentType string, data []byte) (parts []part, err error) {
	if isGzip(data) {
		if data, err = gunzip(data); err != nil {
			return nil, err
		}
	}
	start := strings.ToLower(string(bytes.TrimSpace(data[:min(len(data), 64)])))
	kind, parameters, _ := mime.ParseMediaType(contentType) // without a type, the start tells
	switch {
	case len(bytes.TrimSpace(data)) == 0:
		return nil, nil
	case strings.HasPrefix(kind, "multipart/"):
		return splitArchive(multipart.NewReader(bytes.NewReader(data), parameters["boundary"]))
	case contentType == "" && (strings.HasPrefix(start, "content-type:") || strings.HasPrefix(start, "mime-version:")):
		message, err := mail.ReadMessage(bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		body, _ := io.ReadAll(message.Body) // it is in memory
		return split(cmp.Or(message.Header.Get("Content-Type"), "text/plain"), body)
	case kind != "" && kind != "text/plain" && !strings.Contains(kind, "gzip"):
		return []part{{kind, data}}, nil
	}
	for prefix, kind := range map[string]string{
		"#!": shellScript, "#cloud-boothook": boothook, "#cloud-config": cloudConfig,
		"#include": "#include", "## template: jinja": "Jinja", "<powershell>": "PowerShell", "<script>": "Windows batch",
	} {
		if strings.HasPrefix(start, prefix) {
			return []part{{kind, data}}, nil
		}
	}
	return []part{{"", data}}, nil
}

func splitArchive(archive *multipart.Reader) (parts []part, err error) {
	for {
		next, err := archive.NextPart()
		if errors.Is(err, io.EOF) {
			return parts, nil
		} else if err != nil {
			return parts, err
		}
		var body io.Reader = next
		if strings.EqualFold(next.Header.Get("Content-Transfer-Encoding"), "base64") {
			body = base64.NewDecoder(base64.StdEncoding, next)
		}
		// Hand-written archives often lack their last line, which cloud-init forgives.
		data, err := io.ReadAll(body)
		cutShort := errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !cutShort {
			return parts, err
		}
		more, err := split(cmp.Or(next.Header.Get("Content-Type"), "text/plain"), data)
		if parts = append(parts, more...); err != nil || cutShort {
			return parts, err
		}
	}
}

func gunzip(data []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(reader, maxUserDataBytes))
}
