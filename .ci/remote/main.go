// Remote deploys and deletes a corpus of templates as --cloud aws does, on a stand-in for
// AWS that throttles, fails and loses answers, and checks that nothing is left behind.
// With -pull it copies each from there instead.
//
//	go run ./.ci/remote [-pull] [-k TEXT] DIR
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"formwork/internal/analysis/check"
	"formwork/internal/aws"
	"formwork/internal/catalog"
	"formwork/internal/diag"
	"formwork/internal/engine"
	"formwork/internal/provider/remote"
	"formwork/internal/provider/remote/remotetest"
	"formwork/internal/sandbox/guest"
	"formwork/internal/server/control"
	"formwork/internal/server/host"
	"formwork/internal/stack"
	"formwork/internal/template/eval"
	"formwork/internal/template/project"
	"formwork/internal/value"
)

type entry struct {
	Path       string
	Parameters map[string]string
	// Resources maps logical ids to types.
	Resources map[string]string
}

type corpus struct {
	Prerequisites entry
	Templates     []entry

	dir   string
	types *catalog.Catalog
}

var errRefused = errors.New("refused by name")

func main() {
	guest.Main() // a check may run a custom resource
	only := flag.String("k", "", "only the templates whose paths hold this `TEXT`")
	pulls := flag.Bool("pull", false, "check pull")
	flag.Parse()
	c := &corpus{dir: flag.Arg(0), types: catalog.New()}
	manifest, err := os.ReadFile(filepath.Join(c.dir, "manifest.json"))
	if err == nil {
		err = json.Unmarshal(manifest, c)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	try := c.try
	if *pulls {
		try = c.tryPull
	}
	var passed, refused, failed atomic.Int64
	var workers sync.WaitGroup
	turns := make(chan struct{}, 8)
	for i, e := range c.Templates {
		if !strings.Contains(e.Path, *only) {
			continue
		}
		turns <- struct{}{}
		workers.Go(func() {
			defer func() { <-turns }()
			err := try(context.Background(), e, uint64(i))
			// Time is real here, so a template that allows a bad order now and then gets it, as on AWS.
			for again := 1; again <= 5 && err != nil && !errors.Is(err, errRefused) && c.hasRace(e); again++ {
				err = try(context.Background(), e, uint64(i+again*len(c.Templates)))
			}
			switch {
			case errors.Is(err, errRefused):
				refused.Add(1)
			case err != nil:
				failed.Add(1)
				fmt.Printf("FAIL %s: %v\n", e.Path, err)
			default:
				passed.Add(1)
			}
		})
	}
	workers.Wait()
	fmt.Printf("%d/%d templates, and %d refused by name\n", passed.Load(), passed.Load()+failed.Load(), refused.Load())
	if failed.Load() > 0 || passed.Load() == 0 {
		os.Exit(1)
	}
}

func (c *corpus) hasRace(e entry) bool {
	home := aws.Scope{Account: remotetest.Account, Region: remotetest.Region}
	reports, err := check.Run(context.Background(), []project.Stack{{File: filepath.Join(c.dir, e.Path), Name: "app"}}, check.Options{Host: host.Options{Default: home}})
	return err == nil && slices.ContainsFunc(reports[0].Findings, func(f diag.Finding) bool { return f.Code == check.CodeRace })
}

// trial is one template's life, in a cloud of its own.
type trial struct {
	*corpus
	*engine.Engine
	account *remote.Cloud
	// source is the last template that was deployed.
	source engine.Source
	// outputs are the prerequisites'.
	outputs map[string]string
	// kept counts, by type, the resources that a policy retains.
	kept map[string]int
}

func (c *corpus) newTrial(ctx context.Context, cloud *remotetest.Cloud) (*trial, error) {
	account, err := cloud.Connect(ctx, remotetest.Account)
	return &trial{corpus: c, account: account, outputs: map[string]string{}, kept: map[string]int{}}, err
}

// use makes a host's engine the one that the trial works with.
func (t *trial) use(h *host.Host) error {
	return h.Visit(func(system *host.System) error {
		t.Engine = system.Engine
		return nil
	})
}

// withPrerequisites returns the stacks that a template needs, and then itself.
func (c *corpus) withPrerequisites(e entry) []entry {
	if strings.Contains(fmt.Sprint(e.Parameters), "${") {
		return []entry{c.Prerequisites, e}
	}
	return []entry{e}
}

func (t *trial) createAll(ctx context.Context, last entry) (ids []string, err error) {
	for i, e := range t.withPrerequisites(last) {
		id, err := t.create(ctx, fmt.Sprint("stack", i), e)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

func (c *corpus) try(ctx context.Context, e entry, seed uint64) error {
	cloud, err := remotetest.Start()
	if err != nil {
		return err
	}
	defer cloud.Close()
	t, err := c.newTrial(ctx, cloud)
	if err != nil {
		return err
	}
	h, err := host.Open(host.Options{Catalog: c.types, Mount: control.Handler, Connect: func(*catalog.Catalog) (*remote.Cloud, error) { return t.account, nil }})
	if err != nil {
		return err
	}
	defer h.Close()
	if err := t.use(h); err != nil {
		return err
	}
	before := map[string]int{} // an account starts with a default VPC
	for _, e := range c.withPrerequisites(e) {
		for _, typeName := range e.Resources {
			before[typeName] = len(cloud.Identifiers(typeName))
		}
	}
	cloud.Misbehave(seed)
	ids, err := t.createAll(ctx, e)
	if err != nil {
		return err
	}
	for _, id := range slices.Backward(ids) {
		if err := t.delete(ctx, id); err != nil {
			return err
		}
	}
	for typeName, count := range before {
		if left := cloud.Identifiers(typeName); len(left) != count+t.kept[typeName] {
			err = errors.Join(err, fmt.Errorf("of %s there were %d, %d are retained, and there are %v", typeName, count, t.kept[typeName], left))
		}
	}
	if stacks := cloud.Stacks(); len(stacks) != t.kept[""] {
		err = errors.Join(err, fmt.Errorf("the inner stacks %v are left", stacks))
	}
	return err
}

func (t *trial) create(ctx context.Context, name string, e entry) (stackID string, err error) {
	body, err := os.ReadFile(filepath.Join(t.dir, e.Path))
	if err != nil {
		return "", err
	}
	t.source = engine.Source{FileName: e.Path, Body: string(body)}
	request := engine.Request{
		Stack: engine.Ref{Scope: t.account.Home, NameOrID: name}, Template: t.source,
		Capabilities: engine.AllCapabilities(), Parameters: map[string]value.Value{},
	}
	for key, text := range e.Parameters {
		for output, replacement := range t.outputs {
			text = strings.ReplaceAll(text, "${"+output+"}", replacement)
		}
		request.Parameters[key] = value.String(text)
	}
	started, err := t.CreateStack(ctx, request)
	if refusal := diag.AsError(err); refusal != nil && slices.ContainsFunc(refusal.Findings, func(f diag.Finding) bool { return f.Code == remote.CodeUnsupported }) {
		return "", errRefused
	} else if err != nil {
		return "", err
	}
	made, err := t.await(ctx, started, stack.CreateComplete)
	for _, output := range made.Outputs {
		t.outputs[output.Key] = output.Value.Text()
	}
	return started.StackID, err
}

func (t *trial) delete(ctx context.Context, stackID string) error {
	_, resources, err := t.Resources(engine.ByID(stackID))
	if err != nil {
		return err
	}
	for _, resource := range resources {
		if current := resource.Current(); current.Definition.DeletionPolicy == eval.Retain || current.Definition.DeletionPolicy == eval.RetainExceptOnCreate {
			if t.kept[resource.Type]++; strings.Contains(current.Resource.Identifier, ":stack/") {
				t.kept[""]++
			}
		}
	}
	started, err := t.DeleteStack(ctx, engine.Control{Stack: engine.ByID(stackID)})
	if err == nil {
		_, err = t.await(ctx, started, stack.DeleteComplete)
	}
	return err
}

func (t *trial) await(ctx context.Context, started engine.Started, want stack.Status) (stack.Stack, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	ended, err := t.Wait(ctx, started.StackID)
	if err != nil || ended.Status == want {
		return ended, err
	}
	events, _ := t.Events(ended, started.FirstEvent, ended.EventCount) // they only add detail
	for _, event := range events {
		if event.Trouble != nil && !event.Trouble.Cancelled {
			return ended, fmt.Errorf("%s: %s (%s): %s", ended.Status, event.LogicalID, event.Type, event.Reason)
		}
	}
	return ended, fmt.Errorf("%s: %s", ended.Status, ended.Reason)
}
