package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

const (
	withoutSandbox = "--no-sandbox runs functions without one"
	tmpBytes       = 512 << 20
	shmBytes       = 64 << 20
)

// isolation returns bubblewrap's arguments for the namespaces.
func isolation() []string {
	return []string{
		"--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL",
		"--die-with-parent", "--new-session", "--clearenv",
	}
}

// system returns the host's programs and libraries, and the few settings that they need.
func system() []Mount {
	// Not all of /usr: containers often keep the project, and so the state, in /usr/src.
	mounts := InPlace("/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share",
		"/usr/local/bin", "/usr/local/lib", "/etc/alternatives", "/etc/ld.so.cache", "/nix/store")
	for _, path := range []string{"/bin", "/sbin", "/lib", "/lib64"} {
		if target, err := os.Readlink(path); err == nil {
			mounts = append(mounts, Mount{From: target, At: path, Link: true})
		} else {
			mounts = append(mounts, Mount{From: path, At: path})
		}
	}
	return mounts
}

func mountArguments(prefix string, mounts []Mount) (arguments []string) {
	var bound []string
	for _, mount := range mounts {
		// What is already visible needs no mount, and could not get one in a read-only folder.
		if slices.ContainsFunc(bound, func(outer string) bool { return strings.HasPrefix(mount.At+"/", outer+"/") }) {
			continue
		}
		option := "--ro-bind-try"
		if mount.Link {
			option = "--symlink"
		}
		arguments, bound = append(arguments, option, mount.From, prefix+mount.At), append(bound, mount.At)
	}
	return arguments
}

func findBubblewrap() (string, error) {
	path, err := exec.LookPath("bwrap")
	if err != nil {
		return "", Unavailablef("there is no sandbox: bubblewrap (bwrap) is not on PATH; install it, or %s", withoutSandbox)
	}
	return path, nil
}

// Probe makes a sandbox, and returns the path of bubblewrap or an [*Unavailable].
func Probe() (string, error) {
	path, err := findBubblewrap()
	if err != nil {
		return "", err
	}
	command := exec.Command(path, slices.Concat(isolation(), mountArguments("", system()),
		[]string{"--proc", "/proc", "--dev", "/dev", "/bin/sh", "-c", ":"})...)
	if output, err := command.CombinedOutput(); err != nil {
		return "", Unavailablef("there is no sandbox: %s must be version 0.8 or later and be allowed user namespaces, but failed with %q; %s",
			path, strings.TrimSpace(string(output)), withoutSandbox)
	}
	return path, nil
}

// arguments returns bubblewrap's command line.
func (s *Sandbox) arguments(spec Spec) ([]string, error) {
	bubblewrap, err := findBubblewrap()
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	words := append([]string{bubblewrap}, isolation()...)
	mounts, prefix := slices.Concat(system(), spec.Mounts), ""
	if spec.Root == "" {
		for _, name := range []string{"hosts", "passwd"} {
			mounts = append(mounts, Mount{From: filepath.Join(s.scratch, name), At: "/etc/" + name})
		}
		words = append(words, "--uid", "993", "--gid", "990", "--size", strconv.Itoa(tmpBytes), "--tmpfs", "/tmp")
	} else {
		// Bubblewrap follows links on the way to a mount point. These three are the only ones
		// in Root, and code cannot replace them while they are mounted.
		words, prefix = append(words, "--bind", spec.Root, "/"), HostRoot
		// Scripts expect root to ignore a file's mode. This reaches only the user's own files, and no read-only mount.
		words = append(words, "--uid", "0", "--gid", "0", "--cap-add", "CAP_DAC_OVERRIDE")
	}
	words = append(words, "--proc", "/proc", "--dev", "/dev", "--tmpfs", Home,
		"--size", strconv.Itoa(shmBytes), "--tmpfs", "/dev/shm", "--symlink", "/proc/self/fd/2", "/dev/console", "--remount-ro", "/dev",
		"--ro-bind", self, Self, "--ro-bind", filepath.Join(s.scratch, trustFile), Home+"/"+trustFile)
	words = append(append(words, mountArguments(prefix, mounts)...), "--remount-ro", Home)
	if spec.Root == "" {
		words = append(words, "--remount-ro", "/")
	}
	if spec.Hostname == "" {
		spec.Hostname = "localhost"
	}
	// The option means nothing to Enter. It stops a test binary that does not call it.
	return append(words, "--hostname", spec.Hostname, "--chdir", "/", Self, "--call-guest.Main-first"), nil
}

func (s *Sandbox) launchConfined(ctx context.Context, p *Process, spec Spec) (launched, error) {
	words, err := s.arguments(spec)
	if err != nil {
		return launched{}, err
	}
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return launched{}, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "sandbox"), os.NewFile(uintptr(pair[1]), "sandbox")
	defer ours.Close()
	l := launched{command: p.command(ctx, words)}
	l.command.ExtraFiles = []*os.File{theirs}
	err = l.command.Start()
	if theirs.Close(); err != nil {
		return launched{}, err
	}

	spec.Env = slices.Concat(spec.Env, s.redirection(s.endpoint))
	// The environment goes by the socket: bubblewrap must not obey it, nor ps show it.
	order := order{spec.Command, spec.env(ControlAddress), spec.Dir, []netip.AddrPort{netip.MustParseAddrPort(ControlAddress)}, spec.Memory}
	for _, port := range s.ports() {
		order.Addresses = append(order.Addresses, netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), uint16(port)))
	}
	files, err := handshake(ours, order)
	if err != nil {
		err = errors.Join(err, l.command.Wait())
		if _, unavailable := Probe(); unavailable != nil {
			return launched{}, unavailable
		}
		return launched{}, fmt.Errorf("the sandbox did not start: %w", err)
	}
	p.meter.proc = files[0]
	go p.meter.watch(ctx, spec, p.stop)
	for _, file := range files[2:] {
		listener, listenErr := net.FileListener(file)
		if err = errors.Join(err, listenErr, file.Close()); listenErr == nil {
			l.gateway = append(l.gateway, listener)
		}
	}
	if err != nil {
		p.stop(err)
		files[1].Close()
		for _, listener := range l.gateway {
			listener.Close()
		}
		return launched{}, errors.Join(err, l.command.Wait())
	}
	l.control, l.gateway, l.counters = l.gateway[0], l.gateway[1:], files[1]
	return l, nil
}

// handshake sends an order to [Enter], and returns what that hands out: the sandbox's
// /proc, its network's statistics, and a listener for each address.
func handshake(socket *os.File, order order) ([]*os.File, error) {
	if err := json.NewEncoder(socket).Encode(order); err != nil {
		return nil, err
	}
	count := 2 + len(order.Addresses)
	rights := make([]byte, syscall.CmsgSpace(4*count))
	size, err := 0, error(syscall.EINTR)
	for errors.Is(err, syscall.EINTR) {
		_, size, _, _, err = syscall.Recvmsg(int(socket.Fd()), make([]byte, 1), rights, syscall.MSG_CMSG_CLOEXEC)
	}
	if err != nil {
		return nil, err
	}
	messages, err := syscall.ParseSocketControlMessage(rights[:size])
	if err != nil || len(messages) != 1 {
		return nil, errors.New("it ended before it had opened its ports")
	}
	descriptors, err := syscall.ParseUnixRights(&messages[0])
	if err != nil || len(descriptors) != count {
		return nil, errors.New("its ports did not arrive")
	}
	files := make([]*os.File, count)
	for i, descriptor := range descriptors {
		files[i] = os.NewFile(uintptr(descriptor), "sandbox")
	}
	return files, nil
}
