package boot

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"formwork/internal/cloud"
	"formwork/internal/redact"
	"formwork/internal/sandbox"
	"formwork/internal/sandbox/guest"
)

// What one run of the agent may use, with all that it leaves in the background.
const (
	timeLimit      = 10 * time.Minute
	memoryLimit    = 2 << 30
	diskLimit      = 8 << 30 // the root volume that every image is assumed to have
	maxLogBytes    = 1 << 20
	maxAssumptions = 50
	maxMessage     = 64 << 10
)

var errTimeLimit = fmt.Errorf("it ran for more than %v", timeLimit)

// session is one run of the agent on a machine's disk. The lock of [Machines] guards it.
type session struct {
	*Machines
	machine     *machine
	self        guest.Identity
	assumptions []string
	// finished gets what went wrong in the task, or "".
	finished chan string
}

// run has the agent do a task, and returns what was assumed in it. A script that fails is no error, as on AWS.
func (ms *Machines) run(ctx context.Context, m *machine, row cloud.Row, task string) ([]string, error) {
	select {
	case ms.turns <- struct{}{}:
		defer func() { <-ms.turns }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	s := &session{Machines: ms, machine: m, finished: make(chan string, 1)}
	spec, err := s.spec(row, task)
	log, logErr := ms.Log(m.ID)
	if err = cmp.Or(err, logErr, ms.config.Cloud.Store().Sync()); err != nil {
		return nil, err
	}
	ms.edit(m, func() { m.log = append([]byte{}, log...) })
	process, err := ms.config.Sandbox.Start(spec)
	if err != nil {
		return nil, err
	}
	if !s.supervise(process) {
		process.Kill(sandbox.ErrClosed)
	}

	var failure string
	select {
	case failure = <-s.finished:
		process.Flush()
	case <-process.Done():
		if failure = fmt.Sprint(process.Wait()); len(s.finished) > 0 {
			failure = <-s.finished
		} else {
			s.write("formwork: the sandbox ended: " + failure)
		}
	case <-ctx.Done():
		process.Kill(ctx.Err())
	}
	if failure != "" && task == guest.Boot {
		s.note(fmt.Sprintf("%s is assumed to work, though at boot %s; see formwork instance log.", m.LogicalID, strings.ReplaceAll(failure, "\n", "; ")))
	}
	var assumptions []string
	ms.edit(m, func() { assumptions = slices.Clone(s.assumptions) })
	return assumptions, cmp.Or(ctx.Err(), ms.ctx.Err())
}

// supervise lets what a task leaves running go on, until the time limit or the instance's end.
func (s *session) supervise(process *sandbox.Process) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return false
	}
	m := s.machine
	m.processes = append(m.processes, process)
	s.workers.Go(func() {
		defer s.edit(m, func() {
			m.processes = slices.DeleteFunc(m.processes, func(p *sandbox.Process) bool { return p == process })
		})
		for limit := time.After(timeLimit); ; {
			select {
			case <-process.Done():
				return
			case <-limit:
				process.Kill(errTimeLimit)
			case <-s.ctx.Done():
				process.Kill(sandbox.ErrClosed)
			case <-time.After(time.Second):
				if row, err := s.instance(m.Scope, m.ID); err == nil && !row.Exists() {
					process.Kill(errTerminated)
				}
			}
		}
	})
	return true
}

func (s *session) spec(row cloud.Row, task string) (sandbox.Spec, error) {
	scope := s.machine.Scope
	// User data that is not Base64 reaches cloud-init as noise.
	userData, err := base64.StdEncoding.DecodeString(row.Text("UserData"))
	if err != nil {
		userData = []byte("?")
	}
	env := []string{
		"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/root", "USER=root", "LANG=C.UTF-8",
		"AWS_DEFAULT_REGION=" + scope.Region, "AWS_PAGER=", "TAR_OPTIONS=--no-same-owner",
	}
	var role string
	err = s.config.Cloud.Do(scope, func(tx *cloud.Tx) error {
		live := tx.View(row)
		text := func(key string) string { return live.Get(key).Text() }
		s.self = guest.Identity{
			ID: row.ID, Account: scope.Account, Region: scope.Region, Zone: text("AvailabilityZone"), Type: text("InstanceType"),
			ImageID: text("ImageId"), PrivateIP: text("PrivateIp"), PrivateName: text("PrivateDnsName"),
			PublicIP: text("PublicIp"), PublicName: text("PublicDnsName"), UserData: userData,
		}
		// The role of a profile that is only assumed to exist is taken to have its name.
		if profile := text("IamInstanceProfile"); profile != "" {
			role = cmp.Or(tx.Get("AWS::IAM::InstanceProfile", path.Base(profile)).Model.Get("Roles").Index(0).Text(), path.Base(profile))
		}
		return nil
	})
	if err == nil && role != "" {
		keys, _, assumeErr := s.config.STS.Assume("arn:"+scope.Partition()+":iam::"+scope.Account+":role/"+role, row.ID, timeLimit)
		env, err = append(env, keys.Env()...), assumeErr
	}
	aws, _ := s.config.Tools.AWS() // see write
	return sandbox.Spec{
		Command: []string{"/usr/bin/" + guest.AgentName, task}, Env: env, Dir: "/", Root: s.disk(row.ID), Mounts: sandbox.InPlace(aws.Files...),
		Hostname: row.ID, Memory: memoryLimit, Disk: diskLimit, Control: s.control(), Output: s.write,
	}, cmp.Or(err, checkMountPoints(s.disk(row.ID)))
}

// write adds a line to the log. A log that has grown too long loses its older half.
func (s *session) write(line string) {
	if strings.Contains(line, "aws: command not found") || strings.Contains(line, "aws: not found") {
		if _, err := s.config.Tools.AWS(); err != nil {
			line += "\nformwork: " + err.Error() + " (see formwork doctor)"
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.machine
	if m.log = append(append(m.log, line...), '\n'); len(m.log) > maxLogBytes {
		m.log = append([]byte("formwork: earlier output was dropped\n"), redact.Tail(string(m.log), maxLogBytes/2)...)
	}
}

func (s *session) note(assumption string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.assumptions) == maxAssumptions {
		assumption = "More was assumed; see formwork instance log."
	}
	if len(s.assumptions) <= maxAssumptions && !slices.Contains(s.assumptions, assumption) {
		s.assumptions = append(s.assumptions, assumption)
	}
}

// control serves the programs of package guest. Anything in the sandbox can call it.
func (s *session) control() http.Handler {
	api := http.NewServeMux()
	api.HandleFunc(guest.IdentityPath, func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(s.self) // a failed write means that the caller has gone
	})
	api.Handle(guest.AssumePath, receive(func(assumption string) error {
		s.write("formwork: " + assumption)
		s.note(assumption)
		return nil
	}))
	api.Handle(guest.WatchPath, receive(func(watch guest.Watch) error {
		s.edit(s.machine, func() { s.machine.Watch = watch })
		return nil
	}))
	api.Handle(guest.SignalPath, receive(func(signal guest.EarlySignal) error { return s.config.SignalAhead(s.machine.Scope, signal) }))
	api.Handle(guest.FinishedPath, receive(func(failure string) error {
		select {
		case s.finished <- failure:
			return nil
		default:
			return errors.New("the task is already over")
		}
	}))
	return api
}

func receive[T any](act func(message T) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var message T
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxMessage)).Decode(&message)
		if err == nil {
			err = act(message)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	})
}
