package sandbox

import (
	"encoding/json"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"syscall"
)

// EnterName is the name under which the binary must call [Enter].
const EnterName = "formwork-sandbox"

// order is what [Enter] is told to do.
type order struct {
	Command, Env []string
	Dir          string
	Addresses    []netip.AddrPort
	Memory       int64
}

// Enter is the first program in a sandbox. It hands formwork the listeners that it
// asks for, limits itself, and becomes the command. It returns only on failure.
func Enter() error {
	const inherited = 3
	socket := os.NewFile(inherited, "formwork")
	var o order
	if err := json.NewDecoder(socket).Decode(&o); err != nil {
		return err
	}
	processes, err := os.Open("/proc")
	if err != nil {
		return err
	}
	defer processes.Close()
	counters, err := os.Open("/proc/net/snmp")
	if err != nil {
		// A kernel without them shows only what passes the proxy.
		if counters, err = os.Open(os.DevNull); err != nil {
			return err
		}
	}
	defer counters.Close()
	descriptors := []int{int(processes.Fd()), int(counters.Fd())}
	for _, address := range o.Addresses {
		listener, err := net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(address))
		if err != nil {
			return err
		}
		file, err := listener.File()
		if err != nil {
			return err
		}
		defer file.Close()
		descriptors = append(descriptors, int(file.Fd()))
	}
	if err := syscall.Sendmsg(inherited, []byte{0}, syscall.UnixRights(descriptors...), nil, 0); err != nil {
		return err
	}
	socket.Close()
	if err := os.Chdir(o.Dir); err != nil {
		return err
	}
	env := (&exec.Cmd{Env: o.Env}).Environ() // it keeps the last of each name
	if err := limit(o.Memory); err != nil {
		return err
	}
	return fmt.Errorf("%s: %w", o.Command[0], syscall.Exec(o.Command[0], o.Command, env))
}

// limit sets what the kernel enforces at once. Runtimes map far more than they touch,
// so this is only a backstop for the time between two looks of [watch].
func limit(memory int64) error {
	const gibibyte = 1 << 30
	for resource, most := range map[int]uint64{
		syscall.RLIMIT_DATA: uint64(memory) + 2*gibibyte, syscall.RLIMIT_FSIZE: 2 * gibibyte, syscall.RLIMIT_CORE: 0,
	} {
		var now syscall.Rlimit
		if err := syscall.Getrlimit(resource, &now); err != nil {
			return err
		}
		most = min(most, now.Max)
		if err := syscall.Setrlimit(resource, &syscall.Rlimit{Cur: most, Max: most}); err != nil {
			return err
		}
	}
	return nil
}
