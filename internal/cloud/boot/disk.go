package boot

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"formwork/internal/sandbox"
	"formwork/internal/sandbox/guest"
	"formwork/internal/sandbox/toolbox"
)

// Lists of paths on a disk.
const (
	mountPoints = "/proc /dev " + sandbox.Home
	// mirrored are writable folders that hold a link to each entry of the host's. An
	// overlay would do without the links, but an ordinary user cannot write through one.
	mirrored = "/usr/bin /usr/sbin /usr/lib /usr/libexec /usr/share /usr/local/bin /usr/local/lib /bin /sbin /lib"
	linked   = "/lib64 /usr/lib64 /nix /etc/alternatives /etc/ld.so.cache"
	// empty are folders that an image has, or that the usual packages would make.
	empty = `/etc/cron.d /etc/init.d /etc/profile.d /etc/sudoers.d /etc/sysconfig /etc/systemd/system /home/ec2-user /home/ubuntu /mnt
		/opt/aws/bin /root /run /srv /tmp /usr/lib/systemd/system /usr/local/etc /usr/local/sbin /usr/local/share /usr/local/src
		/usr/share/nginx/html /usr/src /var/lib /var/log /var/run /var/tmp /var/www/html`
)

const maxReadBytes = 16 << 20

// format makes a new disk. It must not be used on one that code has seen, since it follows links.
func format(dir, hostname string, aws toolbox.Tool) error {
	err := sandbox.RemoveAll(dir)
	at := func(name string) string { return filepath.Join(dir, name) }
	link := func(target, name string) {
		if failure := os.Symlink(target, at(name)); !errors.Is(failure, fs.ErrExist) {
			err = errors.Join(err, failure)
		}
	}
	var mirrors []string
	aliases := map[string]string{} // such as /bin for usr/bin
	for name := range strings.FieldsSeq(mirrored) {
		if target, _ := os.Readlink(name); target == "" {
			mirrors = append(mirrors, name)
		} else {
			aliases[name] = target
		}
	}
	for _, name := range slices.Concat(strings.Fields(mountPoints+" "+empty), mirrors) {
		err = errors.Join(err, os.MkdirAll(at(name), 0o755))
	}
	if err != nil {
		return err
	}
	for _, name := range guest.Programs() {
		link(sandbox.Self, "/usr/bin/"+name)
		if strings.HasPrefix(name, "cfn-") || name == "ec2-metadata" {
			link(sandbox.Self, "/opt/aws/bin/"+name)
			link(sandbox.Self, "/usr/local/bin/"+name)
		}
	}
	if aws.Path != "" {
		link(sandbox.HostRoot+aws.Path, "/usr/local/bin/aws")
		link(sandbox.HostRoot+aws.Path, "/usr/bin/aws")
	}
	standIns := guest.Programs()
	for _, name := range mirrors {
		entries, _ := os.ReadDir(name) // not every system has each one
		for _, entry := range entries {
			target := sandbox.HostRoot + name + "/" + entry.Name()
			if strings.HasSuffix(name, "bin") && slices.Contains(standIns, entry.Name()) {
				target = sandbox.Self
			}
			link(target, name+"/"+entry.Name())
		}
	}
	for name, target := range aliases {
		link(target, name)
	}
	for name := range strings.FieldsSeq(linked) {
		link(sandbox.HostRoot+name, name)
	}
	link("/usr/lib/os-release", "/etc/os-release")
	for name, text := range map[string]string{
		"/etc/hostname": hostname + "\n", "/etc/hosts": "127.0.0.1 localhost " + hostname + "\n",
		"/etc/passwd": "root:x:0:0::/root:/bin/bash\nec2-user:x:1000:1000::/home/ec2-user:/bin/bash\n",
		"/etc/group":  "root:x:0:\nwheel:x:10:ec2-user\nec2-user:x:1000:\n",
	} {
		err = errors.Join(err, os.WriteFile(at(name), []byte(text), 0o644))
	}
	return errors.Join(err, linkTool(dir, aws))
}

// linkTool puts a tool's files where it expects them.
func linkTool(dir string, tool toolbox.Tool) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range tool.Files {
		// These fail where the disk already leads to the host's file.
		_ = root.MkdirAll("."+path.Dir(file), 0o755)
		_ = root.Symlink(sandbox.HostRoot+file, "."+file)
	}
	return nil
}

// checkMountPoints refuses a disk on which bubblewrap would follow a link.
func checkMountPoints(dir string) error {
	for name := range strings.FieldsSeq(mountPoints) {
		if info, err := os.Lstat(filepath.Join(dir, name)); err != nil || !info.IsDir() {
			return fmt.Errorf("the disk in %s is damaged: %s is no folder", dir, name)
		}
	}
	return nil
}

// ReadFile returns a file of a machine. Links are followed as the machine would follow them, never onto the host.
func (ms *Machines) ReadFile(m Machine, name string) ([]byte, error) {
	if !m.Terminated.IsZero() {
		return nil, fmt.Errorf("%s is terminated, and its disk is gone", m.ID)
	}
	root, err := os.OpenRoot(ms.disk(m.ID))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	resolved := resolve(root, name)
	if strings.HasPrefix(resolved, sandbox.Home+"/") {
		return nil, fmt.Errorf("%s is the host's file, not one of %s", name, m.ID)
	}
	// Opening a named pipe must not wait for a writer.
	file, err := root.OpenFile("."+resolved, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no file %s", m.ID, name)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > maxReadBytes {
		return nil, fmt.Errorf("%s is not a plain file of at most %d MiB", name, maxReadBytes>>20)
	}
	return io.ReadAll(io.LimitReader(file, maxReadBytes))
}

// resolve follows the links in a path as if root were the root of the file system.
func resolve(root *os.Root, name string) string {
	const maxLinks = 40
	resolved, rest := "/", strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		next := path.Join(resolved, rest[0])
		rest = rest[1:]
		target, err := root.Readlink("." + next)
		if err != nil || links == maxLinks {
			resolved = next
			continue
		}
		if links++; path.IsAbs(target) {
			resolved = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return resolved
}
