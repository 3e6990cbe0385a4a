package dynamodb

import (
	"cmp"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/item"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

const recoverySetting = "PointInTimeRecoverySpecification"

func (s *Service) serveSettings(api *wire.Service) {
	for operation, handler := range map[string]tableHandler{
		"DescribeTimeToLive": describeExpiry, "UpdateTimeToLive": updateExpiry,
		"DescribeContinuousBackups": describeRecovery, "UpdateContinuousBackups": updateRecovery,
		"ListTagsOfResource": tags, "TagResource": tags, "UntagResource": tags,
		"GetResourcePolicy": getPolicy, "PutResourcePolicy": setPolicy, "DeleteResourcePolicy": setPolicy,
		"DescribeContributorInsights": describeInsights, "DescribeKinesisStreamingDestination": describeKinesis,
	} {
		s.serveTable(api, operation, handler)
	}
}

func isHere(row cloud.Row) func(replica value.Value) bool {
	return func(replica value.Value) bool { return replica.Get("Region").Text() == row.Region }
}

// regional returns a table's properties, together with those that a global table gives its replica in this region.
func regional(row cloud.Row) value.Value {
	replicas := row.Model.Get("Replicas").Items()
	if i := slices.IndexFunc(replicas, isHere(row)); i >= 0 {
		return row.Model.Merge(replicas[i].Without(globalIndexes))
	}
	return row.Model
}

// withRegional sets in the table's properties one that a global table has for each replica.
func (t *table) withRegional(key string, v, model value.Value) value.Value {
	if t.row.Type == tableType {
		return model.With(key, v)
	}
	return model.With("Replicas", model.Get("Replicas").MapChildren(func(replica value.Value) value.Value {
		if isHere(t.row)(replica) {
			return replica.With(key, v)
		}
		return replica
	}))
}

func (t *table) setRegional(key string, v value.Value) (err error) {
	t.row, err = t.tx.Update(t.row, t.withRegional(key, v, t.row.Model))
	return err
}

func statusOf(isEnabled value.Value) string {
	if isEnabled.IsTrue() {
		return "ENABLED"
	}
	return "DISABLED"
}

func describeExpiry(t *table, _ value.Value) (value.Value, error) {
	setting := t.row.Model.Get(expirySetting)
	shown := value.Map(toolkit.Pair("TimeToLiveStatus", statusOf(setting.Get("Enabled"))))
	if setting.Get("Enabled").IsTrue() {
		shown = shown.With("AttributeName", setting.Get("AttributeName"))
	}
	return toolkit.One("TimeToLiveDescription", shown), nil
}

func updateExpiry(t *table, in value.Value) (value.Value, error) {
	setting := in.Get(expirySetting)
	if status := statusOf(setting.Get("Enabled")); status == statusOf(t.row.Model.Get(expirySetting, "Enabled")) {
		return value.Value{}, item.Invalid("TimeToLive is already " + strings.ToLower(status))
	}
	_, err := t.tx.Update(t.row, t.row.Model.With(expirySetting, setting))
	return toolkit.One(expirySetting, setting), err
}

func describeRecovery(t *table, _ value.Value) (value.Value, error) {
	const defaultDays = 35
	setting := regional(t.row).Get(recoverySetting)
	shown := value.Map(toolkit.Pair("PointInTimeRecoveryStatus", statusOf(setting.Get("PointInTimeRecoveryEnabled"))))
	if setting.Get("PointInTimeRecoveryEnabled").IsTrue() {
		shown = shown.With("RecoveryPeriodInDays", setting.Get("RecoveryPeriodInDays").Or(value.Int(defaultDays)))
	}
	return toolkit.One("ContinuousBackupsDescription",
		value.Map(toolkit.Pair("ContinuousBackupsStatus", "ENABLED"), value.Pair("PointInTimeRecoveryDescription", shown))), nil
}

func updateRecovery(t *table, in value.Value) (value.Value, error) {
	if err := t.setRegional(recoverySetting, in.Get(recoverySetting)); err != nil {
		return value.Value{}, err
	}
	return describeRecovery(t, in)
}

// tags sets and removes those that a call names, if any, and lists them.
func tags(t *table, in value.Value) (_ value.Value, err error) {
	if set, remove := in.Get("Tags"), in.Get("TagKeys").Texts(); set.Len()+len(remove) > 0 {
		err = t.setRegional("Tags", toolkit.Retag(regional(t.row).Get("Tags"), set, remove...))
	}
	return toolkit.One("Tags", aws.TagList(regional(t.row).Get("Tags"))), err
}

// Policy returns the resource policy of a table, an index or a stream, and whether the table was made here.
func Policy(tx *cloud.Tx, arn string) (document value.Value, isKnown bool) {
	if fields, isARN := aws.ParseARN(arn); isARN {
		tx = tx.In(fields.Scope)
	}
	_, row, _ := locate(tx, arn)
	owner := regional(row)
	if strings.Contains(arn, streamInfix) {
		owner = owner.Get("ReplicaStreamSpecification").Or(owner.Get(streamSetting))
	}
	return owner.Get("ResourcePolicy", "PolicyDocument"), row.Exists() && !row.Assumed
}

const noPolicy = "NO_POLICY"

// policy returns the table's resource policy, and a revision that changes with it.
func (t *table) policy(in value.Value) (document value.Value, revision string, _ error) {
	if strings.Contains(in.Get("ResourceArn").Text(), streamInfix) {
		return document, "", wire.Unsupported("the calls for the resource policy of a stream")
	}
	if document = aws.Document(regional(t.row).Get("ResourcePolicy", "PolicyDocument")); document.IsAbsent() {
		return document, noPolicy, nil
	}
	return document, strconv.FormatUint(uint64(crc32.ChecksumIEEE(document.AppendJSON(nil))), 10), nil
}

func (t *table) policyNotFound() error {
	return wire.Errorf("PolicyNotFoundException", "Resource-based policy not found for the provided ResourceArn: %s", t.row.Text("Arn"))
}

func getPolicy(t *table, in value.Value) (value.Value, error) {
	document, revision, err := t.policy(in)
	if revision == noPolicy {
		err = t.policyNotFound()
	}
	return value.Map(toolkit.Pair("Policy", document.JSON()), toolkit.Pair("RevisionId", revision)), err
}

// setPolicy removes the policy if the call has none.
func setPolicy(t *table, in value.Value) (value.Value, error) {
	document := aws.Document(in.Get("Policy"))
	_, revision, err := t.policy(in)
	switch {
	case err != nil:
	case cmp.Or(in.Get("ExpectedRevisionId").Text(), revision) != revision:
		err = t.policyNotFound()
	case in.Has("Policy") && document.IsAbsent():
		err = item.BadParameter("Invalid policy document: This policy contains invalid Json")
	default:
		err = t.setRegional("ResourcePolicy", toolkit.NonEmpty(toolkit.One("PolicyDocument", document)))
	}
	if err == nil && in.Has("Policy") {
		_, revision, err = t.policy(in)
	}
	if revision == noPolicy {
		revision = ""
	}
	return value.Map(toolkit.Pair("RevisionId", revision)), err
}

func describeInsights(t *table, in value.Value) (value.Value, error) {
	owner := regional(t.row)
	if name := in.Get("IndexName").Text(); name != "" {
		owner = toolkit.Keep(owner.Get(globalIndexes), func(x value.Value) bool { return x.Get("IndexName").Text() == name }).Index(0)
		if owner.IsAbsent() {
			return value.Value{}, indexNotFound(name)
		}
	}
	return in.With("ContributorInsightsStatus", value.String(statusOf(owner.Get("ContributorInsightsSpecification", "Enabled")))), nil
}

func indexNotFound(name string) error {
	return wire.Errorf(notFound, "Requested resource not found: Index: %s not found", name)
}

func describeKinesis(t *table, in value.Value) (value.Value, error) {
	destination := regional(t.row).Get("KinesisStreamSpecification")
	if !destination.IsAbsent() {
		destination = destination.With("DestinationStatus", value.String("ACTIVE"))
	}
	return in.With("KinesisDataStreamDestinations", value.List(destination)), nil
}
