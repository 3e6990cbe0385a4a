package sandbox

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"
)

// Why a process was ended.
var (
	ErrClosed  = errors.New("formwork is shutting down")
	ErrMemory  = errors.New("it used more memory than it may")
	ErrThreads = errors.New("it started more processes and threads than it may")
	ErrDisk    = errors.New("it put more on its disk than it may")
)

// Spec describes a process.
type Spec struct {
	Command []string
	// Env is all of the environment, but for the variables that lead to formwork.
	// Where a name is repeated, the last one counts.
	Env []string
	Dir string

	// Root, if set, is a folder that becomes the writable root of the file system. The
	// system's files and the mounts then appear below [HostRoot].
	Root string
	// Disk bounds the files under Root, in bytes.
	Disk int64
	// Mounts are what a confined process sees of the host, read-only.
	Mounts   []Mount
	Hostname string
	// Memory bounds what a confined process and its children use together, in bytes.
	Memory int64

	// Control is an API for this process alone. Its address is in the variable ControlVar.
	Control    http.Handler
	ControlVar string
	// Output gets each line that is written to standard output or error, unless it is empty.
	Output func(line string)
}

// HostRoot is where the host's files appear for a process with a [Spec.Root].
const HostRoot = Home + "/host"

// Mount makes a host's file or folder visible at a path, or puts a symbolic link there.
type Mount struct {
	From, At string
	Link     bool
}

// InPlace returns mounts that show paths where the host has them.
func InPlace(paths ...string) []Mount {
	mounts := make([]Mount, len(paths))
	for i, path := range paths {
		mounts[i] = Mount{From: path, At: path}
	}
	return mounts
}

// Process is a running command, with all that it starts.
type Process struct {
	stop context.CancelCauseFunc
	done chan struct{}
	err  error

	meter     meter
	obstacles obstacles

	// A marker that is written to the output's pipe comes out after all that was written before it.
	pipe    *os.File
	marker  string
	flushed chan struct{}
}

// Start starts a process. It returns an [*Unavailable] if there is no sandbox.
func (s *Sandbox) Start(spec Spec) (*Process, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancelCause(context.Background())
	p := &Process{stop: stop, done: make(chan struct{}), pipe: writer, marker: rand.Text(), flushed: make(chan struct{}, 1)}
	s.mu.Lock()
	if err = s.open(); err == nil {
		s.processes[p] = true
	}
	s.mu.Unlock()
	if err != nil {
		stop(nil)
		return nil, errors.Join(err, reader.Close(), writer.Close())
	}

	drained, started := make(chan struct{}), make(chan error, 1)
	go func() {
		defer close(drained)
		p.read(reader, spec.Output)
	}()
	go func() {
		// The kernel ends a sandbox when the thread that started it ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		p.err = s.run(ctx, p, spec, started)
		stop(nil)
		writer.Close()
		await(drained)
		reader.Close()
		s.mu.Lock()
		delete(s.processes, p)
		s.mu.Unlock()
		close(p.done)
	}()
	if err := <-started; err != nil {
		<-p.done
		return nil, err
	}
	return p, nil
}

// launched is a command that has been started, and the listeners that it can reach.
type launched struct {
	command *exec.Cmd
	control net.Listener
	gateway []net.Listener
	// counters is the statistics of its network, if that is its own.
	counters *os.File
}

// run starts a process, reports that, serves the process, and returns why it ended.
func (s *Sandbox) run(ctx context.Context, p *Process, spec Spec, started chan<- error) error {
	launch := s.launchConfined
	if s.config.Unconfined {
		launch = s.launchUnconfined
	}
	l, err := launch(ctx, p, spec)
	if l.counters != nil {
		defer p.obstacles.watch(l.counters)()
	}
	if started <- err; err != nil {
		return err
	}
	control := &http.Server{Handler: spec.Control, ReadHeaderTimeout: time.Minute}
	if spec.Control == nil {
		control.Handler = http.NotFoundHandler()
	}
	defer control.Close()
	go control.Serve(l.control) //nolint:errcheck // it returns when it is closed
	for _, listener := range l.gateway {
		defer listener.Close()
		s.gateway.serve(listener, &p.obstacles)
	}
	err = l.command.Wait()
	_ = killGroup(l.command) // usually nothing is left
	return cmp.Or(context.Cause(ctx), err)
}

func (s *Sandbox) launchUnconfined(ctx context.Context, p *Process, spec Spec) (launched, error) {
	control, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return launched{}, err
	}
	// A port of its own tells the process's calls from those of others.
	gateway, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return launched{}, errors.Join(err, control.Close())
	}
	spec.Env = slices.Concat(spec.Env, s.redirection(gateway.Addr().String()))
	command := p.command(ctx, spec.Command)
	command.Dir, command.Env = spec.Dir, spec.env(control.Addr().String())
	if err := command.Start(); err != nil {
		return launched{}, errors.Join(err, control.Close(), gateway.Close())
	}
	return launched{command: command, control: control, gateway: []net.Listener{gateway}}, nil
}

func (s Spec) env(controlAddress string) []string {
	if s.ControlVar == "" {
		return s.Env
	}
	return append(slices.Clip(s.Env), s.ControlVar+"="+controlAddress)
}

func (p *Process) command(ctx context.Context, words []string) *exec.Cmd {
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Env, command.Stdout, command.Stderr = []string{}, p.pipe, p.pipe
	command.Cancel = func() error { return killGroup(command) }
	ownGroup(command)
	return command
}

// read hands on the output. A very long line arrives in pieces.
func (p *Process) read(pipe *os.File, output func(string)) {
	const longest = 64 << 10
	lines := bufio.NewReaderSize(pipe, longest)
	for {
		data, err := lines.ReadSlice('\n')
		switch line := strings.TrimSuffix(string(data), "\n"); {
		case line == p.marker:
			select {
			case p.flushed <- struct{}{}:
			default:
			}
		case line != "" && output != nil:
			output(line)
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}

// await waits for output to come through, but not for ever: an unconfined process can
// leave a child behind that holds the pipe.
func await(through <-chan struct{}) {
	select {
	case <-through:
	case <-time.After(time.Second):
	}
}

// Flush returns once [Spec.Output] has had all that the process has written so far.
func (p *Process) Flush() {
	if _, err := p.pipe.WriteString("\n" + p.marker + "\n"); err != nil {
		<-p.done
		return
	}
	await(p.flushed)
}

// Done returns a channel that is closed when the process has ended and its output is through.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait returns why the process ended: nil, an *exec.ExitError, or the reason for which it was killed.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Kill ends the process and all that it started.
func (p *Process) Kill(reason error) {
	p.stop(reason)
	<-p.done
}
