package secrets

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// API returns the served operations.
func (s *Service) API() *wire.Service {
	api := toolkit.NewService("secretsmanager")
	cloud.Handle(s.cloud, api, "CreateSecret", createSecret)
	cloud.Handle(s.cloud, api, "ListSecrets", listSecrets)
	cloud.Handle(s.cloud, api, "DeleteSecret", deleteSecret)
	cloud.Handle(s.cloud, api, "DescribeSecret", func(tx *cloud.Tx, in onSecret) (value.Value, error) {
		tx, secret, err := in.findEvenIfDeleted(tx)
		return describe(tx, secret), err
	})
	cloud.Handle(s.cloud, api, "RestoreSecret", func(tx *cloud.Tx, in onSecret) (value.Value, error) {
		tx, secret, err := in.findEvenIfDeleted(tx)
		if secret.Type == scheduledKind {
			tx.Remove(scheduledKind, secret.ID)
			secret.Type = secretType
			tx.Put(secret.WithNotes(func(n *cloud.Notes) { n.DeletionDate = time.Time{} }))
		}
		return identify(secret), err
	})
	cloud.Handle(s.cloud, api, "GetRandomPassword", randomPassword)
	serve(s, api, "GetSecretValue", getValue)
	serve(s, api, "PutSecretValue", putValue)
	serve(s, api, "UpdateSecret", updateSecret)
	serve(s, api, "UpdateSecretVersionStage", updateStage)
	serve(s, api, "GetResourcePolicy", func(_ *cloud.Tx, secret cloud.Row, _ onSecret) (value.Value, error) {
		return toolkit.One("ResourcePolicy", toolkit.Policy(secret)), nil
	})
	serve(s, api, "PutResourcePolicy", setPolicy)
	serve(s, api, "DeleteResourcePolicy", setPolicy)
	serve(s, api, "TagResource", retag)
	serve(s, api, "UntagResource", retag)
	return api
}

type onSecret struct{ SecretID string }

func (in onSecret) findEvenIfDeleted(tx *cloud.Tx) (*cloud.Tx, cloud.Row, error) {
	tx, id := locate(tx, in.SecretID)
	secret, err := tx.Find(secretType, id)
	if err != nil {
		if deleted := scheduled(tx, id); deleted.Exists() {
			return tx, deleted, nil
		}
	}
	return tx, secret, err
}

func (in onSecret) find(tx *cloud.Tx) (*cloud.Tx, cloud.Row, error) {
	tx, secret, err := in.findEvenIfDeleted(tx)
	if secret.Type == scheduledKind {
		err = wire.Errorf("InvalidRequestException", "You can't perform this operation on the secret because it was marked for deletion.")
	}
	return tx, secret, err
}

type finder interface {
	find(*cloud.Tx) (*cloud.Tx, cloud.Row, error)
}

// serve handles an operation on one secret, and adds its ARN and name to the answer.
func serve[In finder](s *Service, api *wire.Service, operation string, work func(*cloud.Tx, cloud.Row, In) (value.Value, error)) {
	cloud.Handle(s.cloud, api, operation, func(tx *cloud.Tx, in In) (value.Value, error) {
		tx, secret, err := in.find(tx)
		if err != nil {
			return value.Value{}, err
		}
		out, err := work(tx, secret, in)
		return identify(secret).Merge(out), err
	})
}

func identify(secret cloud.Row) value.Value {
	return value.Map(toolkit.Pair("ARN", secret.ID), toolkit.Pair("Name", secret.Text("Name")))
}

func describe(tx *cloud.Tx, secret cloud.Row) value.Value {
	var stages []value.Entry
	for _, version := range tx.List(versionKind(secret)) {
		stages = append(stages, value.Pair(version.ID, toolkit.NonEmpty(showStages(version))))
	}
	labelled := toolkit.NonEmpty(value.Map(stages...))
	return identify(secret).Merge(toolkit.Pick(secret.Model, "Description", "KmsKeyId", "Tags")).Merge(value.Map(
		value.Pair("CreatedDate", wire.Time(secret.Created)), value.Pair("LastChangedDate", wire.Time(secret.Modified)),
		value.Pair("VersionIdsToStages", labelled), value.Pair("SecretVersionsToStages", labelled),
		value.Pair("DeletedDate", deletionDate(secret)),
	))
}

// deletionDate is absent unless a secret is scheduled for deletion.
func deletionDate(secret cloud.Row) value.Value {
	if at := secret.Notes().DeletionDate; !at.IsZero() {
		return wire.Time(at)
	}
	return value.Value{}
}

func showStages(version cloud.Row) value.Value {
	if stages := version.Notes().Stages; stages != nil {
		return value.Strings(stages...)
	}
	return value.Value{}
}

func showVersion(version cloud.Row) value.Value {
	return value.Map(toolkit.Pair("VersionId", version.ID), value.Pair("VersionStages", showStages(version)))
}

// newVersion is the members that make a version, if either kind of content is there.
type newVersion struct {
	ClientRequestToken         string
	SecretString, SecretBinary value.Value
	VersionStages              []string
}

func (in newVersion) add(tx *cloud.Tx, secret cloud.Row) (value.Value, error) {
	content := value.Map(value.Pair("SecretString", in.SecretString), value.Pair("SecretBinary", in.SecretBinary))
	switch content.Len() {
	case 0:
		return value.Map(), nil
	case 2:
		return value.Value{}, wire.Errorf("InvalidParameterException",
			"You can't specify both a binary secret value and a string secret value in the same secret.")
	}
	version, err := addVersion(tx, tx.Put(secret), in.ClientRequestToken, content, in.VersionStages)
	return showVersion(version), err
}

type settings struct{ Description, KMSKeyID value.Value }

func (in settings) over(model value.Value) value.Value {
	return model.Merge(value.Map(value.Pair("Description", in.Description), value.Pair("KmsKeyId", in.KMSKeyID)))
}

func createSecret(tx *cloud.Tx, in struct {
	newVersion
	settings
	Name string
	Tags value.Value
},
) (value.Value, error) {
	secret := search(tx, secretType, in.Name)
	// A repeat of a call that succeeded finds its own version.
	if !secret.Exists() || !tx.Get(versionKind(secret), in.ClientRequestToken).Exists() {
		var err error
		if secret, err = tx.Create(secretType, in.over(value.Map(toolkit.Pair("Name", in.Name), value.Pair("Tags", in.Tags)))); err != nil {
			return value.Value{}, err
		}
	}
	out, err := in.add(tx, secret)
	return identify(secret).Merge(out), err
}

func updateSecret(tx *cloud.Tx, secret cloud.Row, in struct {
	onSecret
	newVersion
	settings
},
) (value.Value, error) {
	secret, err := tx.Update(secret, in.over(secret.Model))
	if err != nil {
		return value.Value{}, err
	}
	return in.add(tx, secret)
}

func putValue(tx *cloud.Tx, secret cloud.Row, in struct {
	onSecret
	newVersion
},
) (value.Value, error) {
	if in.SecretString.IsAbsent() && in.SecretBinary.IsAbsent() {
		return value.Value{}, wire.Errorf("InvalidRequestException", "You must provide either SecretString or SecretBinary.")
	}
	return in.add(tx, secret)
}

func getValue(tx *cloud.Tx, secret cloud.Row, in struct {
	onSecret
	VersionID, VersionStage string
},
) (value.Value, error) {
	version, err := findVersion(tx, secret, in.VersionStage, in.VersionID)
	return showVersion(version).Merge(version.Model).With("CreatedDate", wire.Time(version.Created)), err
}

func updateStage(tx *cloud.Tx, secret cloud.Row, in struct {
	onSecret
	VersionStage, MoveToVersionID, RemoveFromVersionID string
},
) (_ value.Value, err error) {
	switch holder := staged(tx, secret, in.VersionStage).ID; {
	case holder != in.RemoveFromVersionID && holder != in.MoveToVersionID:
		err = wire.Errorf("InvalidParameterException", "The parameter RemoveFromVersionId must name the version that has "+
			"the staging label %s.", in.VersionStage)
	case in.MoveToVersionID != "":
		_, err = findVersion(tx, secret, "", in.MoveToVersionID)
	case in.VersionStage == current:
		err = wire.Errorf("InvalidParameterException", "You can only move staging label AWSCURRENT to a different secret "+
			"version. It can't be completely removed.")
	}
	moveStage(tx, secret, in.VersionStage, in.MoveToVersionID)
	return value.Map(), err
}

func deleteSecret(tx *cloud.Tx, in struct {
	onSecret
	RecoveryWindowInDays       *int
	ForceDeleteWithoutRecovery bool
},
) (value.Value, error) {
	tx, secret, err := in.findEvenIfDeleted(tx)
	days, end := *cmp.Or(in.RecoveryWindowInDays, new(30)), tx.Now()
	switch force := in.ForceDeleteWithoutRecovery; {
	case force && in.RecoveryWindowInDays != nil:
		err = wire.Errorf("InvalidParameterException", "You can't use ForceDeleteWithoutRecovery in conjunction with RecoveryWindowInDays.")
	case days < 7 || days > 30:
		err = wire.Errorf("InvalidParameterException", "The RecoveryWindowInDays value must be between 7 and 30 days (inclusive).")
	case force && !secret.Exists():
		err = nil
	case force && secret.Type == scheduledKind:
		purge(tx, secret)
	case force:
		err = tx.Delete(secretType, secret.ID)
	case secret.Type == secretType:
		tx.Bury(secret)
		secret.Type = scheduledKind
		secret = secret.WithNotes(func(n *cloud.Notes) { n.DeletionDate = end.AddDate(0, 0, days) })
		tx.Put(secret)
	}
	return identify(secret).With("DeletionDate", deletionDate(secret).Or(wire.Time(end))), err
}

func listSecrets(tx *cloud.Tx, in struct {
	Filters []struct {
		Key    string
		Values []string
	}
	IncludePlannedDeletion bool
	MaxResults             int
	NextToken              string
},
) (value.Value, error) {
	for _, filter := range in.Filters {
		if searchable(cloud.Row{})[filter.Key] == nil {
			return value.Value{}, wire.Unsupported("the filter %s", filter.Key)
		}
	}
	query := toolkit.Query{Type: secretType, Keep: func(row cloud.Row) bool {
		for _, filter := range in.Filters {
			if !slices.ContainsFunc(filter.Values, func(wanted string) bool {
				prefix, negated := strings.CutPrefix(wanted, "!")
				return negated != slices.ContainsFunc(searchable(row)[filter.Key], func(text string) bool { return strings.HasPrefix(text, prefix) })
			}) {
				return false
			}
		}
		return true
	}}
	if in.IncludePlannedDeletion {
		query.Also = scheduledKind
	}
	rows, next, err := query.Page(tx, in.NextToken, cmp.Or(in.MaxResults, 100))
	listed := toolkit.Each(rows, func(row cloud.Row) value.Value { return describe(tx, row) })
	return value.Map(value.Pair("SecretList", listed), toolkit.Pair("NextToken", next)), err
}

// searchable returns, for each filter, the texts of a secret that it looks at.
func searchable(secret cloud.Row) map[string][]string {
	texts := map[string][]string{"name": {secret.Text("Name")}, "description": {secret.Text("Description")}, "tag-key": {}, "tag-value": {}}
	for _, tag := range aws.TagMap(secret.Model.Get("Tags")).Entries() {
		texts["tag-key"], texts["tag-value"] = append(texts["tag-key"], tag.Key), append(texts["tag-value"], tag.Value.Text())
	}
	return texts
}

func setPolicy(tx *cloud.Tx, secret cloud.Row, in struct {
	onSecret
	ResourcePolicy    value.Value
	BlockPublicPolicy bool
},
) (value.Value, error) {
	policy := aws.Document(in.ResourcePolicy)
	if policy.IsAbsent() && !in.ResourcePolicy.IsAbsent() {
		return value.Value{}, wire.Errorf("MalformedPolicyDocumentException", "This resource policy contains invalid JSON text.")
	}
	tx.Put(toolkit.WithPolicy(secret, policy))
	return value.Map(), nil
}

func retag(tx *cloud.Tx, secret cloud.Row, in struct {
	onSecret
	Tags    value.Value
	TagKeys []string
},
) (value.Value, error) {
	toolkit.ApplyTags(tx, secret, in.Tags, in.TagKeys)
	return value.Map(), nil
}
