package sam

import (
	"slices"
	"strings"

	"formwork/internal/value"
)

// The events here are those that Lambda polls for, through an event source mapping.

const (
	mappingType     = "AWS::Lambda::EventSourceMapping"
	queuePolicyName = "AWSLambdaSQSQueueExecutionRole"
)

// SAM accepts these on every polled event, and leaves it to Lambda to say which apply.
var mappingProperties = []property{
	{"BatchSize", copied},
	{"BisectBatchOnFunctionError", copied},
	{"DestinationConfig", aMap | literal | unlessEmpty},
	{"DestinationConfig.OnFailure", aMap | required},
	{"Enabled", copied},
	{"FilterCriteria", aMap | aCall | closed | copied},
	{"FilterCriteria.Filters", anything},
	{"FunctionResponseTypes", copied},
	{"KmsKeyArn", copied},
	{"KafkaBootstrapServers", aList | aCall | unlessEmpty},
	{"LoggingConfig", copied},
	{"MaximumBatchingWindowInSeconds", copied},
	{"MaximumRecordAgeInSeconds", copied},
	{"MaximumRetryAttempts", copied},
	{"MetricsConfig", copied},
	{"ParallelizationFactor", copied},
	{"ProvisionedPollerConfig", copied},
	{"Queues", aList | aCall | copied},
	{"ScalingConfig", copied},
	{"SchemaRegistryConfig", aMap | literal | unlessEmpty},
	{"SecretsManagerKmsKeyId", text},
	{"SourceAccessConfigurations", aList | aCall | copied},
	{"StartingPosition", copied},
	{"StartingPositionTimestamp", copied},
	{"Topics", aList | aCall | copied},
	{"TumblingWindowInSeconds", copied},
}

var (
	sqsProperties    = []property{{"Queue", required}}
	streamProperties = []property{{"Stream", required}, {"StartingPosition", required}}
	mqProperties     = []property{{"Broker", required}, {"DynamicPolicyName", aBool}}

	documentDBProperties = []property{
		{"Cluster", required}, {"DatabaseName", required}, {"CollectionName", unlessEmpty}, {"FullDocument", unlessEmpty},
	}
	consumerProperties = []property{
		{"ConsumerGroupId", unlessEmpty},
		{"SchemaRegistryConfig.SchemaRegistryURI", required},
		{"SchemaRegistryConfig.EventRecordFormat", required},
		{"SchemaRegistryConfig.SchemaValidationConfigs", aList | required},
		{"SchemaRegistryConfig.AccessConfigs", aList},
		{"SchemaRegistryConfig.AccessConfigs.*", aMap | literal},
		{"SchemaRegistryConfig.AccessConfigs.*.Type", required},
		{"SchemaRegistryConfig.AccessConfigs.*.URI", required},
	}
	mskProperties   = slices.Concat(streamProperties, consumerProperties)
	kafkaProperties = slices.Concat(consumerProperties, []property{{"KafkaBootstrapServers", required}})
)

// configurer adds what one kind of event needs to its mapping and to the function's role, which may be nil.
type configurer func(e *source, mapping, role *resource)

// polled describes a polled event by the property that holds its source's ARN, the
// managed policy that lets a function read it, and whatever else it needs.
func polled(name, arnProperty, policy string, own []property, configure configurer) eventType {
	properties := slices.Concat(mappingProperties, own)
	return eventType{name, properties, func(e *source, to target) {
		mapping := e.add(e.id, mappingType, fields{
			"FunctionName":   to.name,
			"EventSourceArn": e.get(arnProperty),
			"SelfManagedEventSource": when(e.has("KafkaBootstrapServers"),
				single("Endpoints", pick(e.properties, "KafkaBootstrapServers"))),
		}).include(e.copied(mappingProperties))
		if policy != "" {
			to.role.attach(e.managedPolicy("service-role/" + policy))
		}
		if configure != nil {
			configure(e, mapping, to.role)
		}
		mapping.set(e.failureDestination(to.role), "Properties", "DestinationConfig")
	}}
}

// failureDestination returns DestinationConfig without SAM's Type, which says what to grant the role.
func (s *source) failureDestination(role *resource) value.Value {
	config := s.get("DestinationConfig")
	kind, arn := nonEmpty(config.Get("OnFailure", "Type")), config.Get("OnFailure", "Destination")
	switch {
	case !s.oneOf(kind, "Type", "SQS", "SNS", "S3", "Kafka"), kind.Text() == "Kafka":
	case kind.Text() == "S3":
		role.grantOnce(bucketPolicy(s.id, arn))
	default:
		destination, _ := findDestinationType(kind.Text())
		role.grantOnce(destination.policy(s.id, arn))
	}
	return config.WithPath([]string{"OnFailure", "Type"}, value.Value{})
}

// accessURIs returns the URI of each of the SourceAccessConfigurations by its Type, which must be among types.
func (s *source) accessURIs(service string, types ...string) fields {
	configurations := s.get("SourceAccessConfigurations")
	if !configurations.IsList() || configurations.Len() == 0 {
		s.fail(configurations, "No SourceAccessConfigurations for %s event provided.", service)
	}
	uris := fields{}
	for _, item := range configurations.Items() {
		kind := item.Get("Type").Text()
		switch _, repeated := uris[kind]; {
		case !slices.Contains(types, kind):
			s.fail(item, "Invalid property Type specified in SourceAccessConfigurations. The supported values are: %s.",
				quoted(types)).suggest(kind, types)
		case repeated && kind == "BASIC_AUTH":
			s.fail(item, "Multiple BASIC_AUTH properties specified in SourceAccessConfigurations.")
		case !isOn(item.Get("URI")) && kind != "VIRTUAL_HOST":
			s.fail(item, "No %s URI property specified in SourceAccessConfigurations.", kind)
		}
		uris[kind] = item.Get("URI")
	}
	return uris
}

// readCredentials lets the function read the secret that a BASIC_AUTH configuration names.
func (s *source) readCredentials(service string, otherTypes ...string) value.Value {
	secret := s.accessURIs(service, append([]string{"BASIC_AUTH"}, otherTypes...)...)["BASIC_AUTH"]
	if secret.IsAbsent() {
		s.fail(s.get("SourceAccessConfigurations"), "No BASIC_AUTH property specified in SourceAccessConfigurations.")
	}
	return readSecret(secret)
}

func readSecret(arn value.Value) value.Value {
	return when(isGiven(arn), allow(value.Strings("secretsmanager:GetSecretValue"), arn))
}

// decryptSecret lets the function use SecretsManagerKmsKeyId, if there is one.
func (s *source) decryptSecret(action value.Value) value.Value {
	key := s.get("SecretsManagerKmsKeyId")
	if isCall(key) {
		s.fail(key, "Property 'SecretsManagerKmsKeyId' should be a string.")
	}
	return when(isOn(key), allow(action, regionalARN("kms", "key/"+key.Text())))
}

func regionalARN(service, path string) value.Value {
	return sub("arn:${AWS::Partition}:" + service + ":${AWS::Region}:${AWS::AccountId}:" + path)
}

func joinNetwork() value.Value {
	return allow(value.Strings("ec2:CreateNetworkInterface", "ec2:DescribeNetworkInterfaces", "ec2:DeleteNetworkInterface",
		"ec2:DescribeVpcs", "ec2:DescribeSubnets", "ec2:DescribeSecurityGroups"), str("*"))
}

func configureMQ(e *source, _, role *resource) {
	name := "SamAutoGeneratedAMQPolicy"
	if e.get("DynamicPolicyName").IsTrue() {
		name = e.id + "AMQPolicy"
	}
	role.grantOnce(inlinePolicy(name,
		e.readCredentials("Amazon MQ", "VIRTUAL_HOST"),
		allow(value.Strings("mq:DescribeBroker"), e.get("Broker")),
		e.decryptSecret(str("kms:Decrypt"))))
}

func configureDocumentDB(e *source, mapping, role *resource) {
	mapping.set(pick(e.properties, "DatabaseName", "CollectionName", "FullDocument"),
		"Properties", "DocumentDBEventSourceConfig")
	role.grantOnce(inlinePolicy("SamAutoGeneratedDocumentDBPolicy",
		e.readCredentials("Amazon DocumentDB"),
		allow(value.Strings("rds:DescribeDBClusterParameters"), regionalARN("rds", "cluster-pg:*")),
		allow(value.Strings("rds:DescribeDBSubnetGroups"), regionalARN("rds", "subgrp:*")),
		allow(value.Strings("rds:DescribeDBClusters"), e.get("Cluster")),
		joinNetwork(),
		e.decryptSecret(value.Strings("kms:Decrypt"))))
}

func (s *source) consumerConfig() value.Value {
	return nonEmpty(pick(s.properties, "ConsumerGroupId", "SchemaRegistryConfig"))
}

func configureMSK(e *source, mapping, role *resource) {
	mapping.set(e.consumerConfig(), "Properties", "AmazonManagedKafkaEventSourceConfig")
	var statements []value.Value
	for _, item := range e.get("SourceAccessConfigurations").Items() {
		if item.Get("Type").Text() == "CLIENT_CERTIFICATE_TLS_AUTH" {
			statements = append(statements, readSecret(item.Get("URI")))
		}
	}
	if statements = list(append(statements, e.readSchemaRegistry()...)...).Items(); len(statements) > 0 {
		role.grantOnce(inlinePolicy("MSKExecutionRolePolicy", statements...))
	}
}

var kafkaMechanisms = []string{"SASL_SCRAM_256_AUTH", "SASL_SCRAM_512_AUTH", "BASIC_AUTH", "CLIENT_CERTIFICATE_TLS_AUTH"}

func configureKafka(e *source, mapping, role *resource) {
	mapping.set(e.consumerConfig(), "Properties", "SelfManagedKafkaEventSourceConfig")
	if topics := e.get("Topics"); !isOn(topics) {
		e.fail(topics, "No Topics provided for self managed kafka as an event source")
	} else if topics.Len() > 1 {
		e.fail(topics, "Topics for self managed kafka only supports single configuration entry.")
	}
	uris := e.accessURIs("self managed kafka",
		slices.Concat(kafkaMechanisms, []string{"SERVER_ROOT_CA_CERTIFICATE", "VPC_SUBNET", "VPC_SECURITY_GROUP"})...)
	secrets := pick(object(uris), kafkaMechanisms...).Entries()
	var secret value.Value
	if len(secrets) > 1 {
		e.fail(secrets[1].Value, "Multiple auth mechanism properties specified in SourceAccessConfigurations "+
			"for self managed kafka event.")
	} else if len(secrets) == 1 {
		secret = secrets[0].Value
	}
	certificate, inVPC := uris["SERVER_ROOT_CA_CERTIFICATE"], isGiven(uris["VPC_SUBNET"])
	if inVPC != isGiven(uris["VPC_SECURITY_GROUP"]) {
		e.fail(e.get("SourceAccessConfigurations"), "VPC_SUBNET and VPC_SECURITY_GROUP in SourceAccessConfigurations "+
			"for SelfManagedKafka must be both provided.")
	}
	statements := list(
		readSecret(secret),
		// For a certificate, SAM names the credentials' secret a second time.
		when(isGiven(certificate), readSecret(secret.Or(certificate))),
		when(inVPC, joinNetwork()),
		e.decryptSecret(value.Strings("kms:Decrypt")),
	).Append(e.readSchemaRegistry()...)
	role.grantOnce(namedPolicy("SelfManagedKafkaExecutionRolePolicy", policyDocument(statements.Items()...)))
}

// readSchemaRegistry lets the function read a registry's credentials and, if Glue holds it, its schemas.
func (s *source) readSchemaRegistry() []value.Value {
	s.oneOf(s.get("SchemaRegistryConfig", "EventRecordFormat"), "EventRecordFormat", "JSON", "SOURCE")
	var statements []value.Value
	for _, access := range s.get("SchemaRegistryConfig", "AccessConfigs").Items() {
		statements = append(statements, readSecret(access.Get("URI")))
	}
	uri := s.get("SchemaRegistryConfig", "SchemaRegistryURI")
	arn := s.resolve(uri).Get("Fn::Sub").Or(uri).Text()
	if _, registry, found := strings.Cut(arn, ":registry/"); found && strings.HasPrefix(arn, "arn") {
		statements = append(statements,
			allow(value.Strings("glue:GetRegistry"), uri),
			allow(value.Strings("glue:GetSchemaVersion"), list(regionalARN("glue", "schema/"+registry+"/*"))))
	}
	return statements
}
