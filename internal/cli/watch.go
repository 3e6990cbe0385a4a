package cli

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"formwork/internal/server/control"
	"formwork/internal/server/host"
	"formwork/internal/server/lookup"
	"formwork/internal/server/view"
)

// watcher tells when a file that a deployment is made from has been saved.
type watcher struct {
	*fsnotify.Watcher
	state string
	// files are watched through their folders, since editors save by renaming. Of trees, every file counts.
	files, trees map[string]bool
	// stacks are those that have been prepared.
	stacks map[lookup.StackRef]bool
}

// add watches a file, or a folder with all that is in it. What is not there is watched for.
func (w *watcher) add(path string) (err error) {
	if info, statErr := os.Stat(path); statErr != nil || !info.IsDir() {
		w.files[path] = true
		return ignoreMissing(w.Add(filepath.Dir(path)))
	}
	return filepath.WalkDir(path+string(filepath.Separator), func(inner string, entry fs.DirEntry, err error) error {
		switch inner = filepath.Clean(inner); {
		case err != nil || !entry.IsDir():
			return ignoreMissing(err)
		case inner != path && w.isClutter(inner):
			return filepath.SkipDir
		}
		w.trees[inner] = true
		return ignoreMissing(w.Add(inner))
	})
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// isClutter reports whether a path is a tool's own, or holds so many folders that they cannot all be watched.
func (w *watcher) isClutter(path string) bool {
	name := filepath.Base(path)
	return path == w.state || strings.HasSuffix(name, "~") || strings.HasPrefix(name, ".") && name != ".env" || name == "node_modules" || name == "__pycache__"
}

// await returns when files have been saved, and then left alone for a moment. It hands on entries meanwhile.
func (w *watcher) await(ctx context.Context, entries <-chan []view.Entry, show func([]view.Entry)) error {
	const moment = 15 * time.Millisecond
	var settled <-chan time.Time
	for {
		select {
		case event := <-w.Events:
			if event.Op != fsnotify.Chmod && (w.files[event.Name] || w.trees[filepath.Dir(event.Name)] && !w.isClutter(event.Name)) {
				settled = time.After(moment)
			}
		case err := <-w.Errors:
			if !errors.Is(err, fsnotify.ErrEventOverflow) {
				return err
			}
			settled = time.After(moment)
		case logged := <-entries:
			show(logged)
		case <-settled:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// watch deploys whenever a file is saved, serves the stacks meanwhile, and shows their logs. Only Ctrl-C ends it.
func (a *app) watch(ctx context.Context, flags *deployFlags, operation operationFlags, args []string) error {
	if a.onAWS() || a.teamServer() != "" || a.json {
		return usagef("--watch is for a person who works on the local cloud, so it takes no --cloud aws, FORMWORK_SERVER or --json")
	}
	notifier, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer notifier.Close()
	place := a.surroundings().Path
	a.watcher = &watcher{notifier, place(a.stateName()), map[string]bool{}, map[string]bool{}, map[lookup.StackRef]bool{}}
	url, err := a.endpoint(ctx, host.DefaultAddress)
	if err != nil {
		return err
	}
	client, entries, followed := a.clientOf(url), make(chan []view.Entry), map[lookup.StackRef]bool{}
	for since := time.Now(); ; {
		stacks, err := a.stacksToDeploy(flags, args)
		for _, s := range stacks {
			for _, name := range append([]string{s.File, filepath.Join(filepath.Dir(s.File), "samconfig.toml")}, flags.files...) {
				err = errors.Join(err, a.watcher.add(place(strings.TrimPrefix(name, "file://"))))
			}
		}
		if err == nil {
			err = a.deployAll(ctx, client, flags, operation, stacks)
		}
		if err != nil && !errors.As(err, new(exitStatus)) && ctx.Err() == nil {
			a.log.printError(err)
		}
		for ref := range a.watcher.stacks {
			if !followed[ref] {
				followed[ref] = true
				go relayLogs(ctx, client, view.TailRequest{Stack: ref, Since: since}, entries)
			}
		}
		a.log.line("%s", faint.of("Watching for changes, and serving at "+host.WithoutToken(url)+". Ctrl-C stops."))
		if err := a.watcher.await(ctx, entries, a.printEntries); ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		a.log.line("")
	}
}

// relayLogs goes on while a stack is not there, as after a first deployment that was refused.
func relayLogs(ctx context.Context, client *control.Client, request view.TailRequest, to chan<- []view.Entry) {
	for ; ctx.Err() == nil; request.Since = time.Now() {
		_ = followLogs(ctx, client, request, func(entries []view.Entry) bool {
			select {
			case to <- entries:
			case <-ctx.Done():
			}
			return true
		})
		select {
		case <-time.After(time.Second / 4):
		case <-ctx.Done():
		}
	}
}

// noteSources has the watcher, if there is one, watch what a stack was packaged from.
func (a *app) noteSources(ref lookup.StackRef, sources []string) (err error) {
	if a.watcher == nil {
		return nil
	}
	a.watcher.stacks[ref] = true
	for _, source := range slices.Compact(slices.Sorted(slices.Values(sources))) {
		err = errors.Join(err, a.watcher.add(source))
	}
	return err
}
