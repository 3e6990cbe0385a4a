package guest

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"formwork/internal/value"
)

const initKey = "AWS::CloudFormation::Init"

// build is one run of cfn-init.
type build struct {
	client
	// changed holds what the current config has changed, as "files:PATH" and so on.
	changed map[string]bool
}

func cfnInit(name string, arguments []string) error {
	var b build
	flags := b.options(name, "s")
	sets := flags.StringP("configsets", "c", "default", "the config sets to run, separated by commas")
	if err := b.parse(flags, arguments); err != nil {
		return err
	}
	detail, err := b.describe(b.resource)
	if err != nil {
		return err
	}
	model := detail.Get("Metadata", initKey)
	if model.IsAbsent() {
		return fmt.Errorf("could not find '%s' key in the metadata of %s", initKey, b.resource)
	}
	configs, err := expandSets(model, strings.Split(*sets, ","), nil)
	for _, config := range configs {
		if err == nil {
			logInit("INFO", "Running config %s", config)
			err = b.apply(model.Get(config))
		}
	}
	if err != nil {
		logInit("ERROR", "Error occurred during build: %v", err)
		return errors.New("the build failed")
	}
	logInit("INFO", "Build complete")
	return nil
}

// logInit writes to cfn-init's own log, and to the instance's.
func logInit(level, format string, args ...any) {
	line := fmt.Sprintf("[%s] %s\n", level, fmt.Sprintf(format, args...))
	fmt.Fprint(os.Stderr, "cfn-init ", line)
	_ = appendFile("/var/log/cfn-init.log", time.Now().UTC().Format(time.DateTime)+" "+line) // the line has been shown
}

// expandSets returns the configs that some config sets run, in order.
func expandSets(model value.Value, sets, enclosing []string) (configs []string, err error) {
	for _, set := range sets {
		set = strings.TrimSpace(set)
		members := model.Get("configSets", set)
		switch {
		case slices.Contains(enclosing, set):
			return nil, fmt.Errorf("the config set %s includes itself", set)
		case set == "default" && !model.Has("configSets"):
			members = value.String("config")
		case members.IsAbsent():
			return nil, fmt.Errorf("no ConfigSet named %s exists", set)
		}
		for _, member := range oneOrMore(members) {
			more := []string{member.Text()}
			if member.IsMap() {
				more, err = expandSets(model, []string{member.Get("ConfigSet").Text()}, append(enclosing, set))
			} else if !model.Has(member.Text()) {
				err = fmt.Errorf("no configuration found with name: %s", member.Text())
			}
			if err != nil {
				return nil, err
			}
			configs = append(configs, more...)
		}
	}
	return configs, nil
}

func oneOrMore(v value.Value) []value.Value {
	if v.IsList() || v.IsAbsent() {
		return v.Items()
	}
	return []value.Value{v}
}

// apply runs a config's sections in their fixed order, and each one's entries by name.
func (b *build) apply(config value.Value) error {
	b.changed = map[string]bool{}
	for _, section := range []struct {
		key   string
		apply func(name string, entry value.Value) error
	}{
		{"packages", b.packages}, {"groups", b.group}, {"users", b.user}, {"sources", b.source},
		{"files", b.file}, {"commands", b.command}, {"services", b.services},
	} {
		for _, name := range slices.Sorted(slices.Values(config.Get(section.key).Keys())) {
			if err := section.apply(name, config.Get(section.key, name)); err != nil {
				return fmt.Errorf("%s %s: %w", section.key, name, err)
			}
		}
	}
	return nil
}

// packages records what a manager was asked for. A package counts as changed the first time.
func (b *build) packages(manager string, packages value.Value) error {
	const asked = stateDir + "/packages"
	before, _ := os.ReadFile(asked) // at first there is none
	for _, entry := range packages.Entries() {
		if line := fmt.Sprintf("\n%s %s %s\n", manager, entry.Key, entry.Value.JSON()); !strings.Contains(string(before), line) {
			b.changed["packages:"+manager+":"+entry.Key] = true
			if err := appendFile(asked, line); err != nil {
				return err
			}
		}
	}
	if packages.Len() == 0 {
		return nil
	}
	return assume("%s is assumed to install %s.", manager, strings.Join(packages.Keys(), ", "))
}

func (*build) group(name string, group value.Value) error {
	_, err := ensureGroup(name, group.Get("gid").Text())
	return err
}

func (*build) user(name string, user value.Value) error {
	return account{name: name, id: user.Get("uid").Text(), home: user.Get("homeDir").Text(), shell: "/sbin/nologin", groups: user.Get("groups").Texts()}.ensure()
}

func (b *build) command(name string, entry value.Value) error {
	if !entry.Has("command") {
		return errors.New("it does not have a command attribute")
	}
	run := func(line value.Value) error {
		c := command("/bin/sh", "-c", line.Text())
		if words := line.Texts(); line.IsList() && len(words) > 0 {
			c = command(words[0], words[1:]...)
		}
		if c.Dir = entry.Get("cwd").Text(); c.Dir == "~" || strings.HasPrefix(c.Dir, "~/") {
			c.Dir = "/root" + c.Dir[1:]
		}
		if entry.Has("env") {
			// What stands in for the instance's network and profile stays.
			c.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return !isPlumbing(variable) })
			for _, variable := range entry.Get("env").Entries() {
				c.Env = append(c.Env, variable.Key+"="+variable.Value.Text())
			}
		}
		return c.Run()
	}
	if entry.Has("test") {
		err := run(entry.Get("test"))
		if _, ran := errors.AsType[*exec.ExitError](err); ran {
			logInit("INFO", "Test for command %s failed, so it is skipped", name)
			return nil
		} else if err != nil {
			return err
		}
	}
	err := run(entry.Get("command"))
	if b.changed["commands:"+name] = true; err == nil {
		logInit("INFO", "Command %s succeeded", name)
	} else if entry.Get("ignoreErrors").IsTrue() {
		logInit("INFO", "Command %s failed (%v), which is ignored", name, err)
		return nil
	}
	return err
}

func isPlumbing(variable string) bool {
	name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
	return strings.HasPrefix(name, "AWS_") || strings.HasSuffix(name, "_PROXY") || strings.HasSuffix(name, "_CA_BUNDLE") ||
		name == "SSL_CERT_FILE" || name == "TAR_OPTIONS"
}

func (b *build) services(_ string, services value.Value) error {
	for _, entry := range services.Entries() {
		service := entry.Value
		verbs := map[string]bool{"enable": service.Get("enabled").IsTrue(), "disable": service.Has("enabled") && !service.Get("enabled").IsTrue()}
		switch running := service.Get("ensureRunning"); {
		case !running.IsAbsent() && !running.IsTrue():
			verbs["stop"] = true
		case b.restarts(service):
			verbs["restart"] = true
		default:
			verbs["start"] = running.IsTrue()
		}
		for _, verb := range slices.Sorted(maps.Keys(verbs)) {
			if !verbs[verb] {
				continue
			}
			if err := controlService(entry.Key, verb); err != nil {
				return err
			}
		}
	}
	return nil
}

// restarts reports whether this config changed something that a service lists.
func (b *build) restarts(service value.Value) bool {
	lists := map[string]value.Value{"files:": service.Get("files"), "sources:": service.Get("sources"), "commands:": service.Get("commands")}
	for _, manager := range service.Get("packages").Entries() {
		lists["packages:"+manager.Key+":"] = manager.Value
	}
	for prefix, names := range lists {
		if slices.ContainsFunc(oneOrMore(names), func(name value.Value) bool { return b.changed[prefix+name.Text()] }) {
			return true
		}
	}
	return false
}
