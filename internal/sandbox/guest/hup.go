package guest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"formwork/internal/value"
)

// cfn-hup is no daemon here. Starting it saves its hooks and what they watch, and
// formwork has the agent look again whenever one of those resources has changed.
const (
	hupConfigDir = "/etc/cfn"
	hupRunning   = stateDir + "/cfn-hup.json"
	hupSeen      = stateDir + "/cfn-hup-seen.json"
)

// hup is cfn-hup's configuration. As on AWS, it is read only at a start.
type hup struct {
	Stack, Region string
	Hooks         []hook
}

type hook struct{ Name, Triggers, Path, Action string }

// resource returns the logical id in a path such as Resources.Server.Metadata.
func (h hook) resource() string {
	id, _, _ := strings.Cut(strings.TrimPrefix(h.Path, "Resources."), ".")
	return id
}

// watched returns the part of a resource's detail that the hook's path names, as JSON, or "".
func (h hook) watched(detail value.Value) string {
	found := detail.Get("LastUpdatedTimestamp")
	if steps := strings.Split(h.Path, ".")[2:]; len(steps) > 0 {
		found = detail.Get(steps...)
	}
	if found.IsAbsent() || detail.Get("ResourceStatus").Text() == "DELETE_COMPLETE" {
		return ""
	}
	return found.JSON()
}

func cfnHup(name string, arguments []string) error {
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	dir := flags.StringP("config", "c", hupConfigDir, "the folder of cfn-hup.conf and the hooks")
	once := flags.Bool("no-daemon", false, "look once, and exit")
	flags.BoolP("verbose", "v", false, "ignored")
	if err := flags.Parse(arguments); err != nil {
		return err
	}
	if !*once {
		return startHup(*dir)
	}
	h, err := loadHup(*dir)
	if err != nil {
		return err
	}
	return h.look(true)
}

func startHup(dir string) error {
	h, err := loadHup(dir)
	if err != nil {
		return err
	}
	watch := Watch{Stack: h.Stack}
	for _, hook := range h.Hooks {
		watch.Resources = append(watch.Resources, hook.resource())
	}
	return errors.Join(save(hupRunning, h), h.look(false), tell(WatchPath, watch))
}

func stopHup() error { return errors.Join(os.RemoveAll(hupRunning), tell(WatchPath, Watch{})) }

// wakeHup runs the hooks of a cfn-hup that was started.
func wakeHup() error {
	var h hup
	if err := load(hupRunning, &h); err != nil {
		return err
	}
	return h.look(true)
}

func loadHup(dir string) (hup, error) {
	text, err := os.ReadFile(filepath.Join(dir, "cfn-hup.conf"))
	if err != nil {
		return hup{}, err
	}
	main := readINI(string(text))["main"]
	if main["stack"] == "" {
		return hup{}, errors.New("[main] section must contain stack option")
	}
	h, sections := hup{Stack: main["stack"], Region: cmp.Or(main["region"], "us-east-1")}, map[string]map[string]string{}
	more, _ := filepath.Glob(filepath.Join(dir, "hooks.d", "*.conf")) // a folder with an odd name has none
	for _, path := range append([]string{filepath.Join(dir, "hooks.conf")}, more...) {
		text, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return hup{}, err
		}
		maps.Copy(sections, readINI(string(text)))
	}
	for _, name := range slices.Sorted(maps.Keys(sections)) {
		keys := sections[name]
		if !strings.HasPrefix(keys["path"], "Resources.") || keys["triggers"] == "" || keys["action"] == "" {
			return hup{}, fmt.Errorf("the hook %s needs triggers, an action, and a path that begins with Resources", name)
		}
		h.Hooks = append(h.Hooks, hook{name, keys["triggers"], keys["path"], keys["action"]})
	}
	return h, nil
}

// readINI reads sections of keys as Python's configparser does: an indented line continues a value.
func readINI(text string) map[string]map[string]string {
	sections := map[string]map[string]string{}
	section, key, depth := map[string]string{}, "", 0
	for raw := range strings.Lines(text) {
		line, indent := strings.TrimSpace(raw), len(raw)-len(strings.TrimLeft(raw, " \t"))
		switch split := strings.IndexAny(line, "=:"); {
		case line == "" || line[0] == '#' || line[0] == ';':
		case key != "" && indent > depth:
			section[key] += "\n" + line
		case line[0] == '[':
			section, key = map[string]string{}, ""
			sections[strings.Trim(line, "[]")] = section
		case split > 0:
			key, depth = strings.ToLower(strings.TrimSpace(line[:split])), indent
			section[key] = strings.TrimSpace(line[split+1:])
		}
	}
	return sections
}

// look notes what each new hook watches. If it may act, it also runs the hooks whose paths have changed.
func (h hup) look(act bool) error {
	self, err := identity()
	seen := map[string]string{}
	if err = errors.Join(err, load(hupSeen, &seen)); err != nil {
		return err
	}
	c := client{self: self, stack: h.Stack, region: h.Region}
	var failures error
	for _, hook := range h.Hooks {
		detail, err := c.describe(hook.resource())
		if err != nil && !strings.Contains(err.Error(), "does not exist") {
			return err
		}
		key := hook.Name + " " + hook.Path
		before, known := seen[key]
		now := hook.watched(detail)
		if known && (!act || before == now) {
			continue
		}
		// An action that fails is tried again at the next look.
		if known {
			if err := hook.fire(before, now); err != nil {
				failures = errors.Join(failures, fmt.Errorf("the action of the hook %s failed: %w", hook.Name, err))
				continue
			}
		}
		// The action may have restarted cfn-hup with new hooks.
		if err := load(hupSeen, &seen); err != nil {
			return err
		}
		seen[key] = now
		if err := save(hupSeen, seen); err != nil {
			return err
		}
	}
	return failures
}

func (h hook) fire(before, now string) error {
	trigger := "post.update"
	if before == "" {
		trigger = "post.add"
	} else if now == "" {
		trigger = "post.remove"
	}
	if !strings.Contains(h.Triggers, trigger) {
		return nil
	}
	fmt.Fprintf(os.Stderr, "cfn-hup [INFO] Running the action of %s for %s\n", h.Name, trigger)
	action := command("/bin/sh", "-c", h.Action)
	action.Env = append(os.Environ(), metadataVariable("CFN_OLD_METADATA", before), metadataVariable("CFN_NEW_METADATA", now))
	return action.Run()
}

// metadataVariable gives a text as it is, and anything else as JSON. It leaves out what Linux could not pass on.
func metadataVariable(name, encoded string) string {
	const longestVariable = 128<<10 - 32
	if parsed, _ := value.ParseJSON(encoded); parsed.IsString() {
		encoded = parsed.Text()
	}
	if len(encoded) > longestVariable {
		encoded = ""
	}
	return name + "=" + encoded
}

func save[T any](path string, state T) error {
	data, err := json.Marshal(state)
	if err != nil {
		return err
	}
	return writeFile(path, data, 0o600)
}

// load leaves state as it is if none was saved.
func load[T any](path string, state *T) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return json.Unmarshal(data, state)
}
