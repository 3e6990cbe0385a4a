package guest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// recordedPrograms need a network, a kernel or a second user, so they only record what they were asked.
const recordedPrograms = `yum dnf rpm yum-config-manager amazon-linux-extras apt apt-get apt-key add-apt-repository dpkg snap
	zypper apk pip pip3 easy_install gem npm chkconfig update-rc.d initctl chown chgrp usermod passwd chpasswd
	hostnamectl timedatectl sysctl mount umount mkfs mkfs.ext4 mkfs.xfs mkswap swapon reboot shutdown crontab`

func recordOnly(name string, arguments []string) error {
	return assume("`%s` is assumed to succeed.", strings.Join(append([]string{name}, arguments...), " "))
}

// manageService stands in for systemctl and service.
func manageService(name string, arguments []string) error {
	words := slices.DeleteFunc(slices.Clone(arguments), func(word string) bool { return strings.HasPrefix(word, "-") })
	if len(words) < 2 {
		return recordOnly(name, arguments)
	}
	verb, services := words[0], words[1:]
	if name == "service" {
		verb, services = words[1], words[:1]
	}
	var err error
	for _, service := range services {
		if err = errors.Join(err, controlService(service, verb)); verb == "enable" && slices.Contains(arguments, "--now") {
			err = errors.Join(err, controlService(service, "start"))
		}
	}
	return err
}

// controlService starts or stops cfn-hup, and records what any other service was asked.
func controlService(service, verb string) error {
	if strings.TrimSuffix(service, ".service") != "cfn-hup" {
		return assume("The service %s is assumed to obey `%s`.", service, verb)
	}
	_, stopped := os.Stat(hupRunning)
	switch {
	case verb == "restart" || verb == "start" && stopped != nil:
		return startHup(hupConfigDir)
	case verb == "stop":
		return stopHup()
	case (verb == "status" || verb == "is-active") && stopped != nil:
		return errors.New("cfn-hup is stopped")
	}
	return nil
}

// logger writes to the instance's log, since there is no system log.
func logger(name string, arguments []string) error {
	flags := lenient(name)
	switches(flags, "stderr,s", "id,i")
	err := flags.Parse(arguments)
	if err == nil && flags.NArg() > 0 {
		_, err = fmt.Fprintln(os.Stderr, strings.Join(flags.Args(), " "))
	} else if err == nil {
		_, err = io.Copy(os.Stderr, os.Stdin)
	}
	return err
}

// lenient returns options that pass over those which make no difference here.
func lenient(name string) *pflag.FlagSet {
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	return flags
}

// switches declares options without a value, so that they do not swallow the next word.
func switches(flags *pflag.FlagSet, pairs ...string) {
	for _, pair := range pairs {
		long, short, _ := strings.Cut(pair, ",")
		flags.BoolP(long, short, false, "")
	}
}

// runAs runs a command as root, the only user of a sandbox.
func runAs(user string, words ...string) error {
	if user != "" && user != "root" {
		if err := assume("Commands for the user %s ran as root.", user); err != nil {
			return err
		}
	}
	return command("/usr/bin/env", words...).Run()
}

func sudo(name string, arguments []string) error {
	flags := lenient(name)
	flags.SetInterspersed(false)
	user := flags.StringP("user", "u", "", "")
	switches(flags, "login,i", "shell,s", "preserve-env,E", "set-home,H", "non-interactive,n")
	if err := flags.Parse(arguments); err != nil {
		return err
	}
	if flags.NArg() == 0 {
		return runAs(*user, "/bin/bash")
	}
	return runAs(*user, flags.Args()...)
}

func su(name string, arguments []string) error {
	flags := lenient(name)
	line, user := flags.StringP("command", "c", "", ""), flags.StringP("user", "u", "", "")
	switches(flags, "login,l", "preserve-environment,p")
	if err := flags.Parse(slices.DeleteFunc(arguments, func(word string) bool { return word == "-" })); err != nil {
		return err
	}
	switch {
	case *user != "":
		return runAs(*user, flags.Args()...)
	case *line != "":
		return runAs(flags.Arg(0), "/bin/bash", "-c", *line)
	}
	return runAs(flags.Arg(0), "/bin/bash")
}

// addAccount stands in for useradd and groupadd, which would fail to hand files over.
func addAccount(name string, arguments []string) error {
	flags := lenient(name)
	var a account
	flags.StringVarP(&a.id, "uid", "u", "", "")
	flags.StringVarP(&a.home, "home-dir", "d", "", "")
	flags.StringVarP(&a.shell, "shell", "s", "/bin/bash", "")
	flags.StringSliceVarP(&a.groups, "groups", "G", nil, "")
	gid := flags.StringP("gid", "g", "", "")
	switches(flags, "create-home,m", "no-create-home,M", "system,r", "user-group,U", "force,f", "disabled-password", "group")
	if err := flags.Parse(arguments); err != nil {
		return err
	}
	if a.name = flags.Arg(0); a.name == "" {
		return errors.New("a name is needed")
	}
	if strings.Contains(name, "group") {
		_, err := ensureGroup(a.name, *gid)
		return err
	}
	if a.home = cmp.Or(a.home, "/home/"+a.name); !flags.Changed("no-create-home") {
		if err := os.MkdirAll(a.home, 0o700); err != nil {
			return err
		}
	}
	return a.ensure()
}

// account is a user. It gets its entries in /etc, though nothing can run as it.
type account struct {
	name, id, home, shell string
	groups                []string
}

func (a account) ensure() error {
	gid, err := ensureGroup(a.name, "")
	if err == nil {
		_, err = ensureEntry("/etc/passwd", a.name, a.id, gid+"::"+cmp.Or(a.home, "/home/"+a.name)+":"+a.shell, "")
	}
	for _, group := range a.groups {
		if err == nil {
			_, err = ensureEntry("/etc/group", group, "", "", a.name)
		}
	}
	return err
}

func ensureGroup(name, id string) (string, error) { return ensureEntry("/etc/group", name, id, "", "") }

// ensureEntry adds a name to /etc/passwd or /etc/group unless it is there, adds a member
// to a group, and returns the name's id.
func ensureEntry(path, name, id, rest, member string) (string, error) {
	const idField, membersField = 2, 3
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	lines, free := strings.Split(strings.TrimSpace(string(text)), "\n"), 1000
	for i, line := range lines {
		fields := strings.Split(line, ":")
		if len(fields) <= membersField {
			continue
		}
		if taken, _ := strconv.Atoi(fields[idField]); taken < 60000 {
			free = max(free, taken+1)
		}
		switch {
		case fields[0] != name:
			continue
		case id != "" && id != fields[idField]:
			return "", fmt.Errorf("%s exists with the id %s", name, fields[idField])
		case member != "" && !slices.Contains(strings.Split(fields[membersField], ","), member):
			lines[i] = strings.Replace(line+","+member, ":,", ":", 1)
		}
		return fields[idField], writeFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o644)
	}
	id = cmp.Or(id, strconv.Itoa(free))
	return id, appendFile(path, name+":x:"+id+":"+rest+member+"\n")
}
