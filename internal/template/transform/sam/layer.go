package sam

import "strings"

var layerProperties = []property{
	{"PublishLambdaVersion", aBool | aCall | global},
	{"CompatibleArchitectures", aList | aCall | copied},
	{"CompatibleRuntimes", aList | aCall | copied},
	{"ContentUri", aString | aMap | required},
	{"Description", text | copied | resolved},
	{"LayerName", text | resolved},
	{"LicenseInfo", text | copied | resolved},
	{"RetentionPolicy", resolved},
}

// expandLayer gives the layer an id that follows its declaration, so that a
// change publishes a new version and the old one can be retained.
func expandLayer(s *source) {
	for _, architecture := range s.get("CompatibleArchitectures").Items() {
		s.oneOf(when(!isCall(architecture), architecture), "CompatibleArchitectures", "x86_64", "arm64")
	}
	declaration := pick(s.attributes, "Condition", "DependsOn", "UpdatePolicy").
		Merge(object(fields{"Type": str(layerType), "Properties": s.properties}))
	s.attributes = s.attributes.Without("Metadata", "UpdatePolicy")
	layer := s.addMain(s.id+hash(single(s.id, declaration)), fields{
		"Content":   s.s3Object("ContentUri").code(),
		"LayerName": nonEmpty(s.get("LayerName")).Or(str(s.id)),
	})
	s.renamed[s.id] = layer.id

	retention := s.get("RetentionPolicy")
	for _, policy := range []string{"Retain", "Delete"} {
		if strings.EqualFold(retention.Text(), policy) {
			retention = retention.WithText(policy)
		}
	}
	s.oneOf(retention, "RetentionPolicy", "Retain", "Delete")
	layer.set(retention.Or(layer.get("DeletionPolicy")).Or(str("Retain")), "DeletionPolicy")
}
