package sandbox

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const (
	watchInterval = 200 * time.Millisecond
	maxThreads    = 1024 // as on Lambda
)

// watch ends a sandbox whose processes together pass a limit. Control groups would
// do this exactly, but an ordinary user cannot count on having one.
func watch(ctx context.Context, proc *os.File, memory int64, stop func(error)) {
	defer proc.Close()
	dir := "/proc/self/fd/" + strconv.Itoa(int(proc.Fd()))
	ticks := time.NewTicker(watchInterval)
	defer ticks.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks.C:
		}
		switch bytes, threads := usage(dir); {
		case bytes > memory:
			stop(ErrMemory)
		case threads > maxThreads:
			stop(ErrThreads)
		}
	}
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
