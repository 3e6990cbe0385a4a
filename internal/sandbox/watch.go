package sandbox

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	watchInterval = 200 * time.Millisecond
	maxThreads    = 1024 // as on Lambda
)

// meter measures the processes of a sandbox.
type meter struct {
	proc *os.File // the sandbox's /proc, or nil without one
	mu   sync.Mutex
	peak int64
}

// PeakMemory returns the most bytes that a confined process and its children were seen to use.
func (p *Process) PeakMemory() int64 {
	p.meter.measure()
	p.meter.mu.Lock()
	defer p.meter.mu.Unlock()
	return p.meter.peak
}

// measure returns what is in use now, which is nothing once the sandbox has ended.
func (m *meter) measure() (bytes, threads int64) {
	if proc, err := m.proc.SyscallConn(); err == nil {
		_ = proc.Control(func(fd uintptr) { bytes, threads = usage("/proc/self/fd/" + strconv.Itoa(int(fd))) })
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.peak = max(m.peak, bytes)
	return bytes, threads
}

// watch ends a sandbox whose processes together pass a limit. Control groups would
// do this exactly, but an ordinary user cannot count on having one.
func (m *meter) watch(ctx context.Context, spec Spec, stop func(error)) {
	defer m.proc.Close()
	ticks := time.NewTicker(watchInterval)
	defer ticks.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks.C:
		}
		switch bytes, threads := m.measure(); {
		case bytes > spec.Memory:
			stop(ErrMemory)
		case threads > maxThreads:
			stop(ErrThreads)
		case spec.Root != "" && sizeOf(spec.Root) > spec.Disk:
			stop(ErrDisk)
		}
	}
}

// sizeOf adds up the files under a folder. It follows no link, and passes over what is removed meanwhile.
func sizeOf(dir string) (bytes int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			bytes += info.Size()
		}
		return nil
	})
	return bytes
}

// usage adds up the processes of a /proc. Pages of files do not count, since the system can drop them.
func usage(proc string) (bytes, threads int64) {
	paths, _ := filepath.Glob(proc + "/[0-9]*/status") // the pattern is well formed
	for _, path := range paths {
		status, _ := os.ReadFile(path) // a process may have ended meanwhile
		for line := range strings.Lines(string(status)) {
			name, rest, _ := strings.Cut(line, ":")
			number, _ := strconv.ParseInt(strings.Trim(rest, " \tkB\n"), 10, 64)
			switch name {
			case "RssAnon", "RssShmem":
				bytes += number << 10
			case "Threads":
				threads += number
			}
		}
	}
	return bytes, threads
}
