package sandbox

import (
	"cmp"
	"context"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// obstacles notes what a process asked for that AWS would have given it, and formwork could not.
type obstacles struct {
	mu sync.Mutex
	// call is formwork's refusal of the first call that it does not serve.
	call string
	// host is the first that the proxy would not lead to.
	host string
	// counters is the kernel's statistics of the sandbox's network. It stays readable when
	// the sandbox has ended. lost is what it has counted, and known how much of that is dealt with.
	counters    *os.File
	lost, known int
	// lineage is that of the work that the process is doing, which its calls carry on.
	lineage []string
}

type obstaclesKey struct{}

func obstaclesOf(ctx context.Context) *obstacles {
	o, _ := ctx.Value(obstaclesKey{}).(*obstacles)
	return o
}

// Follow says what has led to the work that the process does next.
func (p *Process) Follow(lineage []string) {
	p.obstacles.mu.Lock()
	defer p.obstacles.mu.Unlock()
	p.obstacles.lineage = lineage
}

// LineageOf returns what [Process.Follow] last said of the process that made the request of a context, if any did.
func LineageOf(ctx context.Context) []string {
	o := obstaclesOf(ctx)
	if o == nil {
		return nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.lineage
}

// NoteUnserved notes, if a template's code made the request of a context, that formwork does not serve it.
func NoteUnserved(ctx context.Context, refusal string) {
	if o := obstaclesOf(ctx); o != nil {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.call = cmp.Or(o.call, refusal)
	}
}

// NoteRefused notes that a request was refused as AWS would refuse it. Code that gets
// so far has done without the internet, so an earlier try to reach that no longer counts.
func NoteRefused(ctx context.Context) {
	if o := obstaclesOf(ctx); o != nil {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.count()
		o.host, o.known = "", o.lost
	}
}

func (o *obstacles) noteHost(host string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.host = cmp.Or(o.host, host)
}

// Obstacle says what the process has asked for in vain since the last call of this method: a call
// that formwork does not serve, or the internet. It returns "" if there was no such thing.
func (p *Process) Obstacle() string {
	o := &p.obstacles
	o.mu.Lock()
	defer o.mu.Unlock()
	o.count()
	reason := o.call
	switch {
	case reason != "":
	case o.host != "":
		reason = "it needs " + o.host + ", and code has no network here"
	case o.lost > o.known:
		reason = "it needs the internet, and code has no network here"
	}
	o.call, o.host, o.known = "", "", o.lost
	return reason
}

// count reads how many packets had nowhere to go: those for an address outside have no
// route, and a question for a name server arrives at a port where nothing listens.
func (o *obstacles) count() {
	if o.counters == nil {
		return
	}
	if text, err := io.ReadAll(io.NewSectionReader(o.counters, 0, math.MaxInt32)); err == nil {
		o.lost = counter(string(text), "Ip:", "OutNoRoutes") + counter(string(text), "Udp:", "NoPorts")
	}
}

// counter reads /proc/net/snmp, in which each protocol has a line of names and then one of numbers.
func counter(snmp, protocol, name string) int {
	column := -1
	for line := range strings.Lines(snmp) {
		if !strings.HasPrefix(line, protocol) {
			continue
		}
		fields := strings.Fields(line)
		if column >= 0 && column < len(fields) {
			number, _ := strconv.Atoi(fields[column])
			return number
		}
		column = slices.Index(fields, name)
	}
	return 0
}

// watch begins to count in a sandbox's statistics, and returns the function that ends that.
func (o *obstacles) watch(counters *os.File) (stop func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.counters = counters
	return func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.count()
		o.counters.Close()
		o.counters = nil
	}
}
