package lambda

import (
	"time"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/service/sqs"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

func (s *Service) registerMappings() {
	settle := func(tx *cloud.Tx, c *cloud.Change) error {
		if s.MappingChanged != nil && !tx.IsForecast() {
			s.MappingChanged(tx)
		}
		if err := s.tellStream(tx, c); err != nil || !c.Changed("FunctionName") {
			return err
		}
		if isFromQueue(c.Row) {
			tx.Assume(sqs.QueueType, c.Text("EventSourceArn"))
		}
		return assumeFunction(tx, c)
	}
	s.cloud.Register(MappingType, cloud.Hooks{Create: settle, Update: settle, Finish: s.finishMapping, Missing: noSuchResource})
}

type onMapping struct{ UUID string }

func (s *Service) serveMappings(api *wire.Service) {
	cloud.Handle(s.cloud, api, "CreateEventSourceMapping", func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		if _, err := Resolve(tx, in.Get("FunctionName").Text()); err != nil {
			return value.Value{}, invalid("Function does not exist")
		}
		if at, err := time.Parse(time.RFC3339Nano, in.Get("StartingPositionTimestamp").Text()); err == nil {
			in = in.With("StartingPositionTimestamp", value.Int(int(at.Unix())))
		}
		mapping, err := tx.Create(MappingType, toProperties(in))
		return showMapping(tx, mapping), err
	})
	cloud.Handle(s.cloud, api, "GetEventSourceMapping", func(tx *cloud.Tx, in onMapping) (value.Value, error) {
		mapping, err := tx.Find(MappingType, in.UUID)
		return showMapping(tx, mapping), err
	})
	cloud.Handle(s.cloud, api, "UpdateEventSourceMapping", func(tx *cloud.Tx, in value.Value) (value.Value, error) {
		mapping, err := tx.Find(MappingType, in.Get("UUID").Text())
		if err == nil {
			mapping, err = tx.Update(mapping, mapping.Model.Merge(toProperties(in).Without("UUID")))
		}
		return showMapping(tx, mapping), err
	})
	cloud.Handle(s.cloud, api, "DeleteEventSourceMapping", func(tx *cloud.Tx, in onMapping) (value.Value, error) {
		shown := showMapping(tx, tx.Get(MappingType, in.UUID)).With("State", value.String("Deleting"))
		return shown, tx.Delete(MappingType, in.UUID)
	})
	cloud.Handle(s.cloud, api, "ListEventSourceMappings", listMappings)
}

func sourceService(mapping cloud.Row) string {
	arn, _ := aws.ParseARN(mapping.Text("EventSourceArn"))
	return arn.Service
}

func isFromQueue(mapping cloud.Row) bool { return sourceService(mapping) == "sqs" }

// IsEnabled reports whether an event source mapping is switched on.
func IsEnabled(mapping cloud.Row) bool {
	return mapping.Model.Get("Enabled").Or(value.Bool(true)).IsTrue()
}

// BatchSize returns the most records that an event source mapping delivers at once.
func BatchSize(mapping cloud.Row) int {
	if isFromQueue(mapping) {
		return mapping.Model.Get("BatchSize").IntOr(10)
	}
	return mapping.Model.Get("BatchSize").IntOr(100)
}

func showMapping(tx *cloud.Tx, mapping cloud.Row) value.Value {
	state := "Disabled"
	if IsEnabled(mapping) {
		state = "Enabled"
	}
	defaults := value.Map(value.Pair("MaximumBatchingWindowInSeconds", value.Int(0)), value.Pair("FunctionResponseTypes", value.List()))
	reason := "USER_INITIATED"
	if isFromStream(mapping) {
		defaults, reason = defaults.Merge(streamDefaults(tx, mapping)), "User action"
	}
	return defaults.Merge(mapping.Model).Merge(value.Map(
		toolkit.Pair("UUID", mapping.ID), toolkit.Pair("FunctionArn", FunctionARN(tx, mapping)), toolkit.Pair("State", state),
		value.Pair("BatchSize", value.Int(BatchSize(mapping))), value.Pair("LastModified", wire.Time(mapping.Modified)),
		toolkit.Pair("StateTransitionReason", reason),
	))
}

func listMappings(tx *cloud.Tx, in struct {
	paging
	FunctionName, EventSourceARN string
},
) (value.Value, error) {
	return in.query(tx, "EventSourceMappings", toolkit.Query{Type: MappingType, Keep: func(mapping cloud.Row) bool {
		return (in.FunctionName == "" || targetOf(tx, mapping) == parseAddress(tx, in.FunctionName)) &&
			(in.EventSourceARN == "" || mapping.Text("EventSourceArn") == in.EventSourceARN)
	}}, func(mapping cloud.Row) value.Value { return showMapping(tx, mapping) })
}
