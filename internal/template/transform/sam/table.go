package sam

var tableProperties = []property{
	{"SSESpecification", aMap | global | copied | unlessEmpty},
	{"PointInTimeRecoverySpecification", copied | unlessEmpty},
	{"PrimaryKey", aMap | literal | unlessEmpty},
	{"PrimaryKey.Name", aString | required},
	{"PrimaryKey.Type", required},
	{"ProvisionedThroughput", aMap | copied | unlessEmpty},
	{"TableName", text | copied | unlessEmpty},
	{"Tags", aMap},
}

func expandTable(s *source) {
	name, kind := s.get("PrimaryKey", "Name").Or(str("id")), s.get("PrimaryKey", "Type").Or(str("String"))
	if s.oneOf(kind, "PrimaryKey.Type", "String", "Number", "Binary") {
		kind = kind.WithText(kind.Text()[:1])
	}
	s.addMain(s.id, fields{
		"AttributeDefinitions": list(object(fields{"AttributeName": name, "AttributeType": kind})),
		"KeySchema":            list(object(fields{"AttributeName": name, "KeyType": str("HASH")})),
		"BillingMode":          when(!s.has("ProvisionedThroughput"), str("PAY_PER_REQUEST")),
		"Tags":                 tagList(s.get("Tags")),
	})
}
