package sam

import (
	"slices"
	"strings"

	"formwork/internal/value"
)

// Properties that Globals may set come first, in the order in which SAM lists them.
var functionProperties = []property{
	{"Handler", global | copied},
	{"Runtime", global | copied},
	{"CodeUri", global},
	{"DeadLetterQueue", aMap | literal | global | unlessEmpty},
	{"DeadLetterQueue.Type", aString | required},
	{"DeadLetterQueue.TargetArn", required},
	{"Description", global | copied},
	{"MemorySize", global | copied},
	{"Timeout", global | copied},
	{"VpcConfig", global | copied},
	{"Environment", aMap | global | copied},
	{"Tags", aMap | global},
	{"PropagateTags", aBool | aCall | global},
	{"Tracing", text | global},
	{"KmsKeyArn", global | copied},
	{"AutoPublishAlias", text | global | resolved},
	{"AutoPublishAliasAllProperties", aBool | global},
	{"Layers", aList | aCall | global | copied},
	{"DeploymentPreference", aMap | global},
	{"DeploymentPreference.Hooks", aMap},
	{"DeploymentPreference.Alarms", aList | aCall | unlessEmpty},
	{"RolePath", global},
	{"PermissionsBoundary", text | global},
	{"ReservedConcurrentExecutions", global | copied},
	{"ProvisionedConcurrencyConfig", global | unlessEmpty},
	{"AssumeRolePolicyDocument", aMap | global},
	{"EventInvokeConfig", aMap | global | resolved},
	{"EventInvokeConfig.DestinationConfig", aMap | unlessEmpty},
	{"EventInvokeConfig.DestinationConfig.OnSuccess", aMap},
	{"EventInvokeConfig.DestinationConfig.OnSuccess.Type", required},
	{"EventInvokeConfig.DestinationConfig.OnFailure", aMap},
	{"EventInvokeConfig.DestinationConfig.OnFailure.Type", required},
	{"FileSystemConfigs", global | copied},
	{"CodeSigningConfigArn", global | copied},
	{"Architectures", global | copied},
	{"SnapStart", aMap | global | copied},
	{"EphemeralStorage", global | copied},
	{"FunctionUrlConfig", aMap | global | unlessEmpty},
	{"FunctionUrlConfig.Cors", aMap | aCall | closed | unlessEmpty},
	{"FunctionUrlConfig.Cors.AllowCredentials", aBool | aCall},
	{"FunctionUrlConfig.Cors.AllowHeaders", aList | aCall},
	{"FunctionUrlConfig.Cors.AllowMethods", aList | aCall},
	{"FunctionUrlConfig.Cors.AllowOrigins", aList | aCall},
	{"FunctionUrlConfig.Cors.ExposeHeaders", aList | aCall},
	{"FunctionUrlConfig.Cors.MaxAge", aNumber | aCall},
	{"RuntimeManagementConfig", global | copied},
	{"LoggingConfig", global | copied},
	{"RecursiveLoop", global | copied},
	{"SourceKMSKeyArn", global | unlessEmpty},
	{"TenancyConfig", global | copied},
	{"DurableConfig", aMap | global | copied},
	{"CapacityProviderConfig", aMap | closed | global | unlessEmpty},
	{"CapacityProviderConfig.Arn", required},
	{"CapacityProviderConfig.ExecutionEnvironmentMemoryGiBPerVCpu", anything},
	{"CapacityProviderConfig.PerExecutionEnvironmentMaxConcurrency", anything},
	{"FunctionScalingConfig", aMap | global | copied | unlessEmpty},
	{"PublishToLatestPublished", global | copied},
	{"VersionDeletionPolicy", text | global},

	{"AutoPublishCodeSha256", text | resolved},
	{"Events", aMap},
	{"FunctionName", text | copied | unlessEmpty},
	{"ImageConfig", copied},
	{"ImageUri", anything},
	{"InlineCode", anything},
	{"PackageType", text | copied},
	{"Policies", aString | aList | aMap | unlessEmpty},
	{"Role", text},
	{"VersionDescription", anything},
}

// Properties that make sense only with an alias, and what SAM says without one.
var aliasProperties = []struct{ name, complaint string }{
	{"ProvisionedConcurrencyConfig", "To set ProvisionedConcurrencyConfig " +
		"AutoPublishALias must be defined on the function"},
	{"VersionDeletionPolicy", "'VersionDeletionPolicy' requires 'AutoPublishAlias'."},
}

func expandFunction(s *source) {
	s.checkCapacityProvider()
	s.checkTenancy()
	function := s.addMain(s.id, fields{
		"CapacityProviderConfig": s.capacityProvider(),
		"Code":                   s.code(),
		"DeadLetterConfig":       nonEmpty(pick(s.get("DeadLetterQueue"), "TargetArn")),
		"Tags":                   s.tags(),
		"TracingConfig":          when(s.traces(), single("Mode", s.get("Tracing"))),
	})
	to := target{id: s.id, name: function.ref(), arn: function.arn(), variable: s.id + ".Arn"}

	var alias *resource
	// An empty name turns publishing off only if it is written out, not if a parameter gave it.
	if name := s.get("AutoPublishAlias"); isOn(name) || len(name.Origins()) > 0 {
		alias = s.publish(function)
		to = target{id: alias.id, name: alias.ref(), arn: alias.ref(), variable: alias.id}
	}
	for _, p := range aliasProperties {
		if alias == nil && s.has(p.name) {
			s.fail(s.get(p.name), "%s", p.complaint).explain("%s needs AutoPublishAlias", p.name)
		}
	}
	to.role = s.addFunctionRole(function)
	s.shiftTraffic(alias)
	s.addFunctionURL(to)
	s.addEventInvokeConfig(alias, to.role)
	s.expandEvents(to)
	s.propagateTags()
}

func (s *source) traces() bool {
	mode := s.resolve(s.get("Tracing"))
	return isOn(mode) && mode.Text() != "Disabled"
}

// code returns the Code of a function, from whichever property its PackageType calls for.
func (s *source) code() value.Value {
	packageType := nonEmpty(s.get("PackageType"))
	s.oneOf(packageType, "PackageType", "Zip", "Image")
	if packageType.Text() == "Image" {
		for _, name := range []string{"Handler", "Runtime", "Layers"} {
			if isOn(s.get(name)) {
				s.fail(s.get(name), "Runtime, Handler, Layers cannot be present when PackageType is of type `Image`")
			}
		}
		if !isOn(s.get("ImageUri")) {
			s.fail(packageType, "'ImageUri' must be set.")
		}
		return single("ImageUri", s.get("ImageUri"))
	}

	switch image := s.get("ImageConfig"); {
	case !isOn(s.get("Runtime")) || !isOn(s.get("Handler")):
		s.fail(packageType, "Runtime and Handler needs to be present when PackageType is of type `Zip`").
			explain("a function needs Runtime and Handler, unless its PackageType is Image")
	case isOn(image):
		s.fail(image, "ImageUri or ImageConfig cannot be present when PackageType is of type `Zip`")
	case s.has("InlineCode"):
		return object(fields{"ZipFile": s.get("InlineCode"), "SourceKMSKeyArn": s.get("SourceKMSKeyArn")})
	case s.has("CodeUri"):
		return s.s3Object("CodeUri").code().With("SourceKMSKeyArn", s.get("SourceKMSKeyArn"))
	default:
		s.fail(value.Value{}, "Only one of 'InlineCode' or 'CodeUri' can be set.").
			explain("a function needs CodeUri or InlineCode")
	}
	return value.Value{}
}

func (s *source) capacityProvider() value.Value {
	config := s.get("CapacityProviderConfig")
	if config.IsAbsent() {
		return config
	}
	// SAM writes 4.0 as 4, which shows in the hash of a version.
	const ratio = "ExecutionEnvironmentMemoryGiBPerVCpu"
	if v := config.Get(ratio); v.Kind() == value.KindNumber {
		config = config.With(ratio, value.Number(strings.TrimSuffix(v.Text(), ".0")).At(v.Range()))
	}
	return single("LambdaManagedInstancesCapacityProviderConfig",
		withoutNulls(config).Without("Arn").With("CapacityProviderArn", config.Get("Arn")))
}

// checkCapacityProvider refuses what needs a capacity provider, or cannot go with one.
func (s *source) checkCapacityProvider() {
	s.excludeEachOther("CapacityProviderConfig", "ProvisionedConcurrencyConfig")
	s.excludeEachOther("CapacityProviderConfig", "VpcConfig")
	if s.has("FunctionScalingConfig") && !s.has("CapacityProviderConfig") {
		s.fail(s.get("FunctionScalingConfig"), "'FunctionScalingConfig' requires 'CapacityProviderConfig'.")
	}
}

// checkTenancy refuses whatever invokes a function without a tenant's id.
func (s *source) checkTenancy() {
	if !isOn(s.get("TenancyConfig")) {
		return
	}
	const unsupported = "%s is not supported for functions enabled with tenancy configuration.%s"
	if s.has("FunctionUrlConfig") {
		s.fail(s.get("FunctionUrlConfig"), unsupported, "Function URL", "")
	}
	if s.has("ProvisionedConcurrencyConfig") {
		s.fail(s.get("ProvisionedConcurrencyConfig"), unsupported, "Provisioned concurrency", "")
	}
	if isOn(s.get("SnapStart")) {
		s.fail(s.get("SnapStart"), unsupported, "SnapStart", "")
	}
	for _, e := range s.events {
		if !slices.Contains([]string{"Api", "HttpApi"}, e.event.name) {
			s.fail(s.get("Events", e.name, "Type"), unsupported, "Event source '"+e.event.name+"'",
				" Only Api and HttpApi event sources are supported.")
		}
	}
}

// addFunctionRole gives the function its role. It returns nil if the template supplies one.
func (s *source) addFunctionRole(function *resource) *resource {
	supplied := s.get("Role")
	if supplied.Has("Fn::If") {
		supplied = s.resolve(supplied)
	}
	function.set(supplied, "Properties", "Role")
	condition, whenTrue, lacking := s.whenLacking(supplied, "Role")
	if !lacking {
		return nil
	}
	basic := "service-role/AWSLambdaBasicExecutionRole"
	if isOn(s.get("DurableConfig")) {
		basic = "service-role/AWSLambdaBasicDurableExecutionRolePolicy"
	}
	role := s.addExecutionRole(s.get("AssumeRolePolicyDocument").Or(trustPolicy("lambda")), s.tags(),
		s.managedPolicy(basic),
		when(s.traces(), s.tracingPolicy()),
		when(isOn(s.get("VpcConfig")), s.managedPolicy("service-role/AWSLambdaVPCAccessExecutionRole")))

	if queue := s.get("DeadLetterQueue"); s.oneOf(queue.Get("Type"), "DeadLetterQueue.Type", "SQS", "SNS") {
		action := map[string]string{"SQS": "sqs:SendMessage", "SNS": "sns:Publish"}[queue.Get("Type").Text()]
		role.grant(namedPolicy("DeadLetterQueuePolicy", policyDocument(allow(str(action), queue.Get("TargetArn")))))
	}

	switch outcomes := supplied.Get("Fn::If"); {
	case condition.IsAbsent():
		function.set(role.arn(), "Properties", "Role")
	case whenTrue:
		function.set(ifElse(condition, role.arn(), outcomes.Index(2)), "Properties", "Role")
		role.set(condition, "Condition")
	default:
		function.set(ifElse(condition, outcomes.Index(1), role.arn()), "Properties", "Role")
		role.set(s.negate("NOT"+condition.Text(), condition), "Condition")
	}
	return role
}

// whenLacking reports whether v can turn out to have no value, so that SAM must
// generate the resource. If that depends on a condition, it also says how.
// SAM sees AWS::NoValue only in a branch of Fn::If.
func (s *source) whenLacking(v value.Value, name string) (condition value.Value, whenTrue, lacking bool) {
	arguments := v.Get("Fn::If")
	if !isCall(v) || arguments.IsAbsent() {
		return value.Value{}, false, v.IsAbsent()
	}
	if !arguments.IsList() || arguments.Len() != 3 {
		s.fail(v, "Malformed '%s' property: Fn::If requires 3 arguments.", name)
	}
	whenTrue, whenFalse := isNoValue(arguments.Index(1)), isNoValue(arguments.Index(2))
	return when(whenTrue != whenFalse, arguments.Index(0)), whenTrue, whenTrue || whenFalse
}

func (s *source) addFunctionURL(to target) {
	config := s.get("FunctionUrlConfig")
	if config.IsAbsent() {
		return
	}
	auth := config.Get("AuthType")
	if !isCall(config) && !isCall(auth) && auth.Text() != "AWS_IAM" && auth.Text() != "NONE" {
		s.fail(auth.Or(config), "AuthType is required to configure function property `FunctionUrlConfig`. "+
			"Please provide either AWS_IAM or NONE.")
	}
	s.add(s.id+"Url", "AWS::Lambda::Url", fields{"TargetFunctionArn": to.name}).
		include(withoutNulls(pick(config, "AuthType", "Cors", "InvokeMode")))
	if auth.Text() == "NONE" {
		s.permit(s.id+"UrlPublicPermissions", to, "*", fields{
			"Action": str("lambda:InvokeFunctionUrl"), "FunctionUrlAuthType": auth,
		})
		s.permit(s.id+"URLInvokeAllowPublicAccess", to, "*", fields{"InvokedViaFunctionUrl": value.Bool(true)})
	}
}
