package lambda

import (
	"cmp"

	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// A row of resultKind has the id of a mapping, and its LastProcessingResult.
const resultKind = "lambda/mapping-result"

func isFromStream(mapping cloud.Row) bool {
	return sourceService(mapping) == "dynamodb" || sourceService(mapping) == "kinesis"
}

func (s *Service) tellStream(tx *cloud.Tx, c *cloud.Change) error {
	if s.StreamMapped == nil || sourceService(c.Row) != "dynamodb" {
		return nil
	}
	return s.StreamMapped(tx, c)
}

func (s *Service) finishMapping(tx *cloud.Tx, c *cloud.Change) error {
	if !c.IsDelete() {
		return nil
	}
	if tx.Get(resultKind, c.ID).Exists() {
		tx.Remove(resultKind, c.ID)
	}
	return s.tellStream(tx, c)
}

// NoteResult records how a mapping's last batch from a stream went, and reports whether that differs from before.
func NoteResult(tx *cloud.Tx, mapping cloud.Row, result string) (isNews bool) {
	if isNews = tx.Get(resultKind, mapping.ID).Model.Text() != result; isNews {
		tx.Put(cloud.Row{Type: resultKind, ID: mapping.ID, Model: value.String(result)})
	}
	return isNews
}

// streamDefaults are what a mapping from a stream shows, unless it has them itself.
func streamDefaults(tx *cloud.Tx, mapping cloud.Row) value.Value {
	return value.Map(
		value.Pair("BisectBatchOnFunctionError", value.Bool(false)), value.Pair("DestinationConfig", toolkit.One("OnFailure", value.Map())),
		value.Pair("MaximumRecordAgeInSeconds", value.Int(-1)), value.Pair("MaximumRetryAttempts", value.Int(-1)),
		value.Pair("ParallelizationFactor", value.Int(1)), value.Pair("TumblingWindowInSeconds", value.Int(0)),
		toolkit.Pair("LastProcessingResult", cmp.Or(tx.Get(resultKind, mapping.ID).Model.Text(), "No records processed")))
}
