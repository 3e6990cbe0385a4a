// Package artifacts looks after the packaged files in the local cloud's bucket: it keeps those that a stack
// or a deployment refers to, and drops the rest. The bucket of an AWS account is the user's, and is left alone.
package artifacts

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"formwork/internal/aws"
	"formwork/internal/cloud/local"
	"formwork/internal/cloud/service/s3"
	"formwork/internal/engine"
	"formwork/internal/server/host"
	"formwork/internal/stack"
	"formwork/internal/store"
	"formwork/internal/template"
)

// digests matches what starts the key of a packaged file, which is how any text refers to one.
var digests = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[0-9a-f]{32}/`) })

// hold keeps packaged files that no stack may refer to: those of a deployment that is
// still uploading, and those in a template that is written out for the user.
type hold struct {
	Keys []string `json:"keys"`
	// Until is zero for a hold without end.
	Until time.Time `json:"until,omitzero"`
}

const (
	holdsBucket = "artifacts/holds"
	// uploadTime is how long a deployment may take between its consent and its start.
	uploadTime = time.Hour
)

func holdKey(st stack.Stack, purpose string) store.Key {
	return store.Key{Bucket: holdsBucket, ID: strings.Join([]string{st.Scope.Account, st.Scope.Region, st.Name, purpose}, "/")}
}

// Hold keeps what a deployment is about to upload from another's [Tidy].
func Hold(system *host.System, st stack.Stack, keys []string) {
	if system.Cloud != nil {
		system.Artifacts.Lock()
		defer system.Artifacts.Unlock()
		system.Store.Append(store.Put(holdKey(st, "uploading"), hold{keys, time.Now().Add(uploadTime)}))
	}
}

// Release ends that hold, now that the stack refers to them. If the user keeps the template
// as it was sent, its files are held for good.
func Release(system *host.System, st stack.Stack, source engine.Source, writtenOut bool) {
	if system.Cloud == nil {
		return
	}
	system.Store.Append(store.Delete(holdKey(st, "uploading")))
	if !writtenOut {
		return
	}
	if keys := digests().FindAllString(source.Body, -1); len(keys) > 0 {
		system.Store.Append(store.Put(holdKey(st, "written/"+source.Origin), hold{Keys: keys}))
	}
}

// Tidy drops the packaged files of a stack's region that nothing refers to any more.
func Tidy(system *host.System, st stack.Stack) error {
	if system.Cloud == nil {
		return nil
	}
	bucket := local.ArtifactsBucket(st.Scope)
	if !slices.ContainsFunc(st.Revisions, func(number int) bool {
		revision, _ := system.Engine.Revision(st.ID, number) // one that was dropped a moment ago is another's to tidy up after
		return strings.Contains(revision.Body, bucket)
	}) {
		return nil
	}
	system.Artifacts.Lock()
	defer system.Artifacts.Unlock()
	// It takes reading every stack, so where there are many it is done only once in so many deployments.
	const revisionsPerDeployment = 32
	countdown := store.Key{Bucket: "artifacts/countdowns", ID: bucket}
	skips, _, err := store.Get[int](system.Store, countdown)
	if skips--; skips < 0 && err == nil {
		var revisions int
		revisions, err = dropUnused(system, st.Scope, bucket)
		skips = revisions / revisionsPerDeployment
	}
	system.Store.Append(store.Put(countdown, skips))
	return err
}

// dropUnused returns how many revisions it has read.
func dropUnused(system *host.System, scope aws.Scope, bucket string) (revisions int, _ error) {
	// In this order, a file that goes from a hold to a stack meanwhile is seen in one of them.
	keys, err := system.Cloud.S3.Keys(scope, bucket)
	if err != nil {
		return 0, err
	}
	unused := map[string][]string{} // by digest; any other key is the user's own
	for _, key := range keys {
		if digest := digests().FindString(key); digest != "" && strings.HasPrefix(key, digest) {
			unused[digest] = append(unused[digest], key)
		}
	}
	var referred []string
	note := func(text string) { referred = append(referred, digests().FindAllString(text, -1)...) }
	holds, err := store.List[hold](system.Store, holdsBucket)
	if err != nil {
		return 0, err
	}
	for _, h := range holds {
		if h.Until.IsZero() || time.Now().Before(h.Until) {
			note(strings.Join(h.Keys, " "))
		}
	}
	if err := eachLiveRevision(system, func(revision stack.Revision) {
		revisions++
		note(revision.Body + " " + revision.Processed)
		for _, parameter := range revision.Settings.Parameters {
			note(parameter.Value().JSON())
		}
	}); err != nil {
		return 0, err
	}
	// A nested template that is kept keeps what it names, even while it has no stack.
	for ; len(referred) > 0; referred = referred[1:] {
		kept := unused[referred[0]]
		delete(unused, referred[0])
		for _, key := range kept {
			if strings.HasSuffix(key, ".zip") {
				continue
			}
			text, err := system.Cloud.S3.Read(scope, s3.Location{Bucket: bucket, Key: key}, template.MaxBytes)
			if err != nil {
				return 0, err
			}
			note(string(text))
		}
	}
	return revisions, system.Cloud.S3.Remove(scope, bucket, slices.Concat(slices.Collect(maps.Values(unused))...))
}

// eachLiveRevision visits those that a stack has, could return to, or has a change set for.
func eachLiveRevision(system *host.System, visit func(stack.Revision)) error {
	stacks, err := system.Engine.AllStacks()
	if err != nil {
		return err
	}
	for _, st := range slices.DeleteFunc(stacks, func(st stack.Stack) bool { return st.Status == stack.DeleteComplete }) {
		if err := visitRevisions(system, st, visit); err != nil {
			return err
		}
	}
	return nil
}

func visitRevisions(system *host.System, st stack.Stack, visit func(stack.Revision)) error {
	for _, number := range st.Revisions {
		if number == st.Revision || number == st.Stable || st.Status.IsBusy() {
			revision, err := system.Engine.Revision(st.ID, number)
			if err != nil {
				return err
			}
			visit(revision)
		}
	}
	for _, summary := range st.ChangeSets {
		if summary.Execution == stack.Available {
			changeSet, err := system.Engine.ChangeSet(engine.ByID(st.ID), summary.ID)
			if err != nil {
				return err
			}
			visit(changeSet.Revision)
		}
	}
	return nil
}
