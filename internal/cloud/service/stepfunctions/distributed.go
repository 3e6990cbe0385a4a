package stepfunctions

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"formwork/internal/aws/states"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/s3"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// maxItemFile bounds the object that an ItemReader reads.
const maxItemFile = 64 << 20

// startInRun has a thread of a distributed Map await an execution of its own.
func (t *thread) startInRun(run string, p *states.Processor) {
	x := t.x
	child := &execution{tx: x.tx, s: x.s, ExecutionNote: cloud.ExecutionNote{
		Name: x.tx.Random("${uuid}"), Machine: x.Machine, Role: x.Role, Definition: x.Definition, IsExpress: p.IsExpress, Logging: x.Logging,
		MapRun: run, Waiter: t.row.ID, WaiterAccount: x.tx.Scope.Account, Input: t.Input.JSON(), Data: t.Input,
	}}
	child.begin(nameOf(run), p.StartAt, 0)
	t.Attempt.Child = child.row.ID
	t.save(awaiting)
}

// readItems returns what a Map's ItemReader finds, or an absent value if it has none.
func (s *Service) readItems(ctx context.Context, st *step) (items value.Value) {
	reader := st.Processor.ItemReader
	if reader.Form == states.Omitted {
		return items
	}
	config, arguments := reader.Part("ReaderConfig"), st.Field("ItemReader", reader.Part("Parameters", "Arguments"))
	most, settings := cmp.Or(st.Limit(config, "MaxItems"), states.MaxItems+1), st.Field("ReaderConfig", config)
	var err error
	switch resource := reader.Part("Resource").Value.Text(); {
	case st.Failure != nil:
	case strings.HasSuffix(resource, ":s3:getObject"):
		items, err = s.readObject(st.caller, arguments, settings)
	case strings.HasSuffix(resource, ":s3:listObjectsV2") && settings.Get("Transformation").Text() != "LOAD_AND_FLATTEN":
		items, err = s.listObjects(ctx, st.caller, arguments, most)
	default:
		err = fmt.Errorf("formwork does not implement this ItemReader of %s", resource)
	}
	if err != nil {
		st.Failure = &states.Failure{Name: states.ItemReaderError, Cause: err.Error()}
	} else if items.IsList() {
		items = value.List(slices.Clone(items.Items()[:min(items.Len(), most)])...)
	}
	return items
}

func (s *Service) readObject(c caller, arguments, config value.Value) (value.Value, error) {
	at := s3.Location{Bucket: arguments.Get("Bucket").Text(), Key: arguments.Get("Key").Text(), Version: arguments.Get("VersionId").Text()}
	err := s.cloud.Do(c.scope, func(tx *cloud.Tx) error {
		if denial := tx.Authorize(c.access("s3:GetObject", "arn:"+c.scope.Partition()+":s3:::"+at.Bucket+"/"+at.Key)); denial != nil {
			return denial
		}
		return nil
	})
	if err != nil {
		return value.Value{}, err
	}
	data, err := s.objects.Read(c.scope, at, maxItemFile+1)
	if len(data) > maxItemFile {
		err = fmt.Errorf("formwork reads the items of an object of at most %d MB", maxItemFile>>20)
	}
	if err != nil {
		return value.Value{}, err
	}
	return states.ReadItems(string(data), config)
}

func (s *Service) listObjects(ctx context.Context, c caller, arguments value.Value, most int) (value.Value, error) {
	var items []value.Value
	for more := true; more && len(items) < most; {
		page, err := s.cloud.Call(ctx, c.call("s3", "ListObjectsV2", arguments))
		if err != nil {
			return value.Value{}, err
		}
		for _, object := range page.Get("Contents").Items() {
			modified, _ := time.Parse(time.RFC3339, object.Get("LastModified").Text())
			items = append(items, value.Map(value.Pair("Etag", object.Get("ETag")), value.Pair("Key", object.Get("Key")),
				value.Pair("LastModified", value.Int(int(modified.Unix()))), value.Pair("Size", value.Int(object.Get("Size").IntOr(0))),
				value.Pair("StorageClass", object.Get("StorageClass"))))
		}
		arguments, more = arguments.With("ContinuationToken", page.Get("NextContinuationToken")), page.Get("IsTruncated").IsTrue()
	}
	return value.List(items...), nil
}

// runResult returns the result of a distributed Map, whose outcomes describe its executions. It has the ResultWriter write them.
func (s *Service) runResult(ctx context.Context, st *step) value.Value {
	writer := st.Processor.ResultWriter
	config := st.Field("WriterConfig", writer.Part("WriterConfig"))
	isExported, form := writer.Part("Resource").Form != states.Omitted, config.Get("Transformation").Text()
	var all []value.Value
	byStatus := map[string][]value.Value{}
	for _, outcome := range st.outcomes {
		shown, status := []value.Value{outcome.Result}, failed
		if outcome.Failure == nil {
			output := parseOrText(outcome.Result.Get("Output").Text())
			switch status = succeeded; {
			case form == "FLATTEN" && output.IsList():
				shown = output.Items()
			case form != "NONE" && (form != "" || !isExported):
				shown[0] = output
			}
		}
		all, byStatus[status] = append(all, shown...), append(byStatus[status], shown...)
	}
	if !isExported {
		return value.List(all...)
	}
	return s.export(ctx, st, byStatus, config.Get("OutputType").Text() == "JSONL")
}

func (s *Service) export(ctx context.Context, st *step, byStatus map[string][]value.Value, asLines bool) value.Value {
	target := st.Field("ResultWriter", st.Processor.ResultWriter.Part("Parameters", "Arguments"))
	bucket, run := text("Bucket", target.Get("Bucket").Text()), text("MapRunArn", st.fork.ID)
	put := func(name, body string) value.Entry {
		key := text("Key", path.Join(target.Get("Prefix").Text(), field(st.fork.ID, 7), name))
		if st.Failure == nil {
			object := value.Map(bucket, key, text("Body", base64.StdEncoding.EncodeToString([]byte(body))))
			if _, err := s.cloud.Call(ctx, st.caller.call("s3", "PutObject", object)); err != nil {
				st.Failure = &states.Failure{Name: states.ResultWriterError, Cause: err.Error()}
			}
		}
		return key
	}
	files := value.Map(value.Pair(failed, value.List()), value.Pair("PENDING", value.List()), value.Pair(succeeded, value.List()))
	for status, results := range byStatus {
		name, body := status+"_0.json", value.List(results...).JSON()
		if asLines {
			lines := toolkit.Each(results, func(v value.Value) value.Value { return value.String(v.JSON()) })
			name, body = name+"l", strings.Join(lines.Texts(), "\n")
		}
		files = files.With(status, value.List(value.Map(put(name, body), value.Pair("Size", value.Int(len(body))))))
	}
	manifest := value.Map(value.Pair("DestinationBucket", bucket.Value), run, value.Pair("ResultFiles", files))
	return value.Map(run, value.Pair("ResultWriterDetails", value.Map(bucket, put("manifest.json", manifest.JSON()))))
}

type mapRunRequest struct{ MapRunArn string }

func describeMapRun(tx *cloud.Tx, in mapRunRequest) (value.Value, error) {
	if err := checkARN(in.MapRunArn, "mapRun"); err != nil {
		return value.Value{}, err
	}
	if row := tx.Get(forkKind, in.MapRunArn); row.Exists() {
		return showMapRun(row), nil
	}
	return value.Value{}, cloud.Refuse("ResourceNotFound", "Resource not found: '%s'", in.MapRunArn)
}

func showMapRun(row cloud.Row) value.Value {
	f := row.Notes().Fork
	number := func(key string, n int) value.Entry { return value.Pair(key, value.Int(n)) }
	counts := func(t cloud.Tally) value.Value {
		open, cut := t.Started-t.Succeeded-t.Failed, 0
		if f.Status != running {
			open, cut = 0, open
		}
		return value.Map(number("pending", t.Total-t.Started), number("running", open), number("succeeded", t.Succeeded), number("failed", t.Failed),
			number("timedOut", 0), number("aborted", cut), number("total", t.Total), number("resultsWritten", t.Succeeded+t.Failed))
	}
	machine := strings.Replace(unqualified(row.ID), ":mapRun:", ":stateMachine:", 1)
	return value.Map(text("mapRunArn", row.ID), text("executionArn", f.Execution), text("stateMachineArn", machine), text("status", f.Status),
		stamp("startDate", row.Created), stamp("stopDate", f.Stopped), number("maxConcurrency", f.Concurrency), number("toleratedFailureCount", f.ToleratedCount),
		value.Pair("toleratedFailurePercentage", value.Number(fmt.Sprint(f.ToleratedPercentage))),
		value.Pair("itemCounts", counts(f.Items)), value.Pair("executionCounts", counts(f.Threads)))
}
