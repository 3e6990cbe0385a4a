package s3

import (
	"slices"
	"strconv"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/catalog"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/value"
)

// setting is a part of a bucket that has calls of its own, and one property in the schema.
type setting struct {
	// name follows Get and Put in the calls' names. remove is the call that deletes it, if any.
	name, remove string
	// member is where the Put call's input has the property, and inner how the two differ inside.
	member   toolkit.Path
	property string
	inner    toolkit.Fields
	// note finds the setting among a bucket's notes.
	note func(*cloud.Notes) *cloud.BucketSetting
	// wrapped says that Get's output has the same payload member as Put's input, not its content.
	wrapped bool
	// A bucket without the property gets the error, or else has the default in JSON.
	missingCode, missingText, byDefault string
	// These do what a mapping cannot, on the schema's side of it.
	toAPI, toSchema func(value.Value) value.Value
}

func settings() []setting {
	return []setting{{
		name: "BucketAccelerateConfiguration", byDefault: "{}",
		member: toolkit.Path{"AccelerateConfiguration"}, property: "AccelerateConfiguration",
		note:  func(n *cloud.Notes) *cloud.BucketSetting { return &n.Accelerate },
		inner: toolkit.Rename("Status", "AccelerationStatus"),
	}, {
		name: "BucketCors", remove: "DeleteBucketCors",
		missingCode: "NoSuchCORSConfiguration", missingText: "The CORS configuration does not exist",
		member: toolkit.Path{"CORSConfiguration"}, property: "CorsConfiguration",
		note: func(n *cloud.Notes) *cloud.BucketSetting { return &n.CORS },
		inner: toolkit.Nest("CORSRules", "CorsRules",
			toolkit.Rename("ID", "Id").Rename("ExposeHeaders", "ExposedHeaders").Rename("MaxAgeSeconds", "MaxAge")),
	}, {
		name: "BucketEncryption", remove: "DeleteBucketEncryption", wrapped: true,
		byDefault: `{"ServerSideEncryptionConfiguration":[{"ServerSideEncryptionByDefault":{"SSEAlgorithm":"AES256"}}]}`,
		member:    toolkit.Path{"ServerSideEncryptionConfiguration"}, property: "BucketEncryption",
		note: func(n *cloud.Notes) *cloud.BucketSetting { return &n.Encryption },
		inner: toolkit.Nest("Rules", "ServerSideEncryptionConfiguration",
			toolkit.Rename("ApplyServerSideEncryptionByDefault", "ServerSideEncryptionByDefault")),
	}, {
		name: "BucketLifecycleConfiguration", remove: "DeleteBucketLifecycle",
		missingCode: "NoSuchLifecycleConfiguration", missingText: "The lifecycle configuration does not exist",
		member: toolkit.Path{"LifecycleConfiguration"}, property: "LifecycleConfiguration",
		note:  func(n *cloud.Notes) *cloud.BucketSetting { return &n.Lifecycle },
		inner: toolkit.Nest("Rules", "Rules", lifecycleRule),
		toAPI: eachRule(gatherFilter), toSchema: eachRule(spreadFilter),
	}, {
		name: "BucketLogging", byDefault: "{}",
		member: toolkit.Path{"BucketLoggingStatus", "LoggingEnabled"}, property: "LoggingConfiguration",
		note:  func(n *cloud.Notes) *cloud.BucketSetting { return &n.Logging },
		inner: toolkit.Rename("TargetBucket", "DestinationBucketName").Rename("TargetPrefix", "LogFilePrefix"),
	}, {
		name: "BucketOwnershipControls", remove: "DeleteBucketOwnershipControls", wrapped: true,
		byDefault: `{"Rules":[{"ObjectOwnership":"BucketOwnerEnforced"}]}`,
		member:    toolkit.Path{"OwnershipControls"}, property: "OwnershipControls",
		note: func(n *cloud.Notes) *cloud.BucketSetting { return &n.Ownership },
	}, {
		name: "BucketTagging", remove: "DeleteBucketTagging",
		missingCode: "NoSuchTagSet", missingText: "The TagSet does not exist",
		member: toolkit.Path{"Tagging", "TagSet"}, property: "Tags",
		note: func(n *cloud.Notes) *cloud.BucketSetting { return &n.Tagging },
	}, {
		name: "BucketVersioning", byDefault: "{}",
		member: toolkit.Path{"VersioningConfiguration"}, property: "VersioningConfiguration",
		note:     func(n *cloud.Notes) *cloud.BucketSetting { return &n.Versioning },
		toSchema: func(v value.Value) value.Value { return v.Without("MFADelete") },
	}, {
		name: "BucketWebsite", remove: "DeleteBucketWebsite",
		missingCode: "NoSuchWebsiteConfiguration", missingText: "The specified bucket does not have a website configuration",
		member: toolkit.Path{"WebsiteConfiguration"}, property: "WebsiteConfiguration",
		note: func(n *cloud.Notes) *cloud.BucketSetting { return &n.Website },
		inner: toolkit.Nest("RoutingRules", "RoutingRules",
			toolkit.Rename("Condition", "RoutingRuleCondition").Rename("Redirect", "RedirectRule")).
			Move(toolkit.Path{"ErrorDocument", "Key"}, toolkit.Path{"ErrorDocument"}).
			Move(toolkit.Path{"IndexDocument", "Suffix"}, toolkit.Path{"IndexDocument"}),
	}, {
		name: "ObjectLockConfiguration", wrapped: true,
		missingCode: "ObjectLockConfigurationNotFoundError", missingText: "Object Lock configuration does not exist for this bucket",
		member: toolkit.Path{"ObjectLockConfiguration"}, property: "ObjectLockConfiguration",
		note: func(n *cloud.Notes) *cloud.BucketSetting { return &n.ObjectLock },
	}, {
		name: "PublicAccessBlock", remove: "DeletePublicAccessBlock", wrapped: true,
		byDefault: `{"BlockPublicAcls":true,"IgnorePublicAcls":true,"BlockPublicPolicy":true,"RestrictPublicBuckets":true}`,
		member:    toolkit.Path{"PublicAccessBlockConfiguration"}, property: "PublicAccessBlockConfiguration",
		note: func(n *cloud.Notes) *cloud.BucketSetting { return &n.PublicAccessBlock },
	}}
}

var lifecycleRule = toolkit.Nest("Transitions", "Transitions", toolkit.Rename("Days", "TransitionInDays").
	Rename("Date", "TransitionDate")).
	Nest("NoncurrentVersionTransitions", "NoncurrentVersionTransitions", toolkit.Rename("NoncurrentDays", "TransitionInDays")).
	Rename("ID", "Id").
	Move(toolkit.Path{"Expiration", "Days"}, toolkit.Path{"ExpirationInDays"}).
	Move(toolkit.Path{"Expiration", "Date"}, toolkit.Path{"ExpirationDate"}).
	Move(toolkit.Path{"Expiration", "ExpiredObjectDeleteMarker"}, toolkit.Path{"ExpiredObjectDeleteMarker"})

func (s *Service) serveSettings(api *wire.Service) {
	for _, part := range settings() {
		cloud.Handle(s.cloud, api, "Get"+part.name, part.get)
		cloud.Handle(s.cloud, api, "Put"+part.name, part.put)
		if part.remove != "" {
			cloud.Handle(s.cloud, api, part.remove, part.put)
		}
	}
	cloud.Handle(s.cloud, api, "GetBucketNotificationConfiguration", notificationSetting().get)
	cloud.Handle(s.cloud, api, "PutBucketNotificationConfiguration", putNotifications)
}

func (part setting) payload() string { return part.member[0] }

func (part setting) fields() toolkit.Fields {
	return toolkit.Fields{{Member: part.member, Property: toolkit.Path{part.property}, Inner: part.inner}}
}

func (part setting) get(tx *cloud.Tx, in inBucket) (value.Value, error) {
	bucket, err := in.find(tx)
	if err != nil {
		return value.Value{}, err
	}
	name := part.property
	property := bucket.Model.Get(name)
	if name == "ObjectLockConfiguration" && bucket.Model.Get("ObjectLockEnabled").IsTrue() {
		property = property.With("ObjectLockEnabled", value.String("Enabled"))
	}
	if property.IsAbsent() && part.missingCode != "" {
		return value.Value{}, notFound(part.missingCode, part.missingText, "BucketName", in.Bucket)
	}
	document := part.document(bucket, property)
	if part.wrapped {
		return document, nil
	}
	return document.Get(part.payload()), nil
}

// document returns the setting as Put's input would have it.
func (part setting) document(bucket cloud.Row, property value.Value) value.Value {
	kept := part.note(new(bucket.Notes()))
	document := kept.Document
	if document.IsAbsent() || !value.Equal(kept.Property, property) {
		if property.IsAbsent() {
			property, _ = value.ParseJSON(part.byDefault)
		}
		if part.toAPI != nil {
			property = part.toAPI(property)
		}
		document = part.fields().ToAPI(toolkit.One(part.property, toolkit.NonEmpty(property)))
	}
	return document
}

// put sets the property, or removes it if the input has no payload.
func (part setting) put(tx *cloud.Tx, in value.Value) (toolkit.None, error) {
	bucket, err := inBucket{in.Get("Bucket").Text(), in.Get("ExpectedBucketOwner").Text()}.find(tx)
	if err != nil {
		return toolkit.None{}, err
	}
	name, document := part.property, toolkit.Pick(in, part.payload())
	property := part.fields().ToSchema(document).Get(name)
	if part.toSchema != nil && !property.IsAbsent() {
		property = part.toSchema(property)
	}
	if name == "Tags" && document.Len() > 0 && slices.ContainsFunc(aws.TagMap(bucket.Model.Get(name)).Keys(),
		func(key string) bool { return catalog.IsSystemTag(key) && !aws.TagMap(property).Has(key) }) {
		return toolkit.None{}, wire.Errorf("InvalidTag", "System tags cannot be removed by requester")
	}
	if bucket, err = tx.Update(bucket, bucket.Model.With(name, toolkit.NonEmpty(property))); err != nil {
		return toolkit.None{}, err
	}
	// The schema has no place for some of a document, such as a notification's id, so
	// it is also kept as it came, for as long as the property stays the same.
	kept := cloud.BucketSetting{Document: toolkit.NonEmpty(document), Property: bucket.Model.Get(name)}
	tx.Put(bucket.WithNotes(func(n *cloud.Notes) { *part.note(n) = kept }))
	return toolkit.None{}, nil
}

func eachRule(change func(value.Value) value.Value) func(value.Value) value.Value {
	return func(v value.Value) value.Value { return v.With("Rules", v.Get("Rules").MapChildren(change)) }
}

// gatherFilter moves a lifecycle rule's conditions into a filter, and updates the schema's older spellings.
func gatherFilter(rule value.Value) value.Value {
	for _, single := range []string{"Transition", "NoncurrentVersionTransition"} {
		if rule.Has(single) {
			rule = rule.With(single+"s", value.List(rule.Get(single)))
		}
	}
	if days := rule.Get("NoncurrentVersionExpirationInDays"); !days.IsAbsent() {
		rule = rule.With("NoncurrentVersionExpiration", toolkit.One("NoncurrentDays", days))
	}
	filter, tags := toolkit.Pick(rule, "Prefix", "ObjectSizeGreaterThan", "ObjectSizeLessThan"), rule.Get("TagFilters")
	if filter.Len()+tags.Len() > 1 {
		filter = toolkit.One("And", filter.With("Tags", tags))
	} else {
		filter = filter.With("Tag", tags.Index(0))
	}
	return rule.Without("Prefix").With("Filter", filter)
}

func spreadFilter(rule value.Value) value.Value {
	filter := rule.Get("Filter", "And").Or(rule.Get("Filter"))
	tags := toolkit.NonEmpty(filter.Get("Tags").Append(filter.Get("Tag")))
	return rule.Without("Filter").Merge(filter.Without("Tag", "Tags")).With("TagFilters", tags)
}

// listEvents gives each notification a list of events and an id, as the API has them.
func listEvents(configuration value.Value) value.Value {
	count := 0
	if !configuration.Get("EventBridgeConfiguration", "EventBridgeEnabled").IsTrue() {
		configuration = configuration.Without("EventBridgeConfiguration")
	}
	return configuration.MapChildren(func(targets value.Value) value.Value {
		return targets.MapChildren(func(target value.Value) value.Value {
			if count++; !target.IsMap() {
				return target
			}
			return target.With("Event", value.List(target.Get("Event"))).With("Id", value.String("notification-"+strconv.Itoa(count)))
		})
	})
}

// splitEvents makes a notification for each event, as the schema has them.
func splitEvents(configuration value.Value) value.Value {
	return configuration.MapChildren(func(targets value.Value) value.Value {
		if !targets.IsList() {
			return toolkit.One("EventBridgeEnabled", value.Bool(true))
		}
		var split []value.Value
		for _, target := range targets.Items() {
			for _, event := range target.Get("Event").Items() {
				split = append(split, target.Without("Id").With("Event", event))
			}
		}
		return value.List(split...)
	})
}
