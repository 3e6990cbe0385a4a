package ec2

import (
	"cmp"
	"slices"
	"strconv"

	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	ec2rules "formwork/internal/rules/ec2"
	"formwork/internal/value"
)

// A launch template's notes hold its versions, of which the model shows the latest.

func (a api) launchTemplates() {
	a.Cloud.Register(templateType, cloud.Hooks{
		Create: revise, Update: revise,
		Facts:   facts{ec2rules.Versions: func(_ *cloud.Tx, row cloud.Row) value.Value { return versionsOf(row) }},
		Missing: toolkit.Missing("InvalidLaunchTemplateId.NotFound", "The specified launch template, with template ID %s, does not exist."),
		Taken: func(other cloud.Row) error {
			return cloud.Refuse("InvalidLaunchTemplateName.AlreadyExistsException", "Launch template name already in use.").Because(other.Ref)
		},
	})
	first := toolkit.Same("LaunchTemplateName", "LaunchTemplateData", "VersionDescription")
	a.Serve("CreateLaunchTemplate", first.Members("TagSpecifications", "ClientToken"),
		func(tx *cloud.Tx, in value.Value) (value.Value, error) {
			row, err := toolkit.CreateOnce(tx, templateType, in.Get("ClientToken").Text(), func() (cloud.Row, error) { return tx.Create(templateType, first.Read(in, value.Map())) })
			if err != nil {
				return value.Value{}, err
			}
			row.Model = row.Model.With("Tags", tagsFor(in, templateType))
			return toolkit.One("LaunchTemplate", showTemplate(tx, tx.Put(row))), nil
		})
	a.onTemplate("CreateLaunchTemplateVersion", []string{"LaunchTemplateData", "VersionDescription", "SourceVersion", "ClientToken"},
		createVersion)
	a.onTemplate("ModifyLaunchTemplate", []string{"DefaultVersion", "ClientToken"},
		func(tx *cloud.Tx, row cloud.Row, in value.Value) (value.Value, error) {
			version, err := versionOf(row, in.Get("DefaultVersion").Text())
			row.Set("DefaultVersionNumber", version.Get("VersionNumber").Text())
			return toolkit.One("LaunchTemplate", showTemplate(tx, tx.Put(row))), err
		})
	a.onTemplate("DeleteLaunchTemplate", nil, func(tx *cloud.Tx, row cloud.Row, _ value.Value) (value.Value, error) {
		return toolkit.One("LaunchTemplate", showTemplate(tx, row)), tx.Delete(templateType, row.ID)
	})
	a.onTemplate("DescribeLaunchTemplateVersions", []string{"Versions"},
		func(_ *cloud.Tx, row cloud.Row, in value.Value) (value.Value, error) {
			names := in.Get("Versions").Texts()
			if names == nil {
				names = toolkit.Pluck(versionsOf(row), "VersionNumber")
				slices.Reverse(names)
			}
			var refusal error
			return toolkit.One("LaunchTemplateVersions", toolkit.Each(names, func(name string) value.Value {
				version, err := versionOf(row, name)
				refusal = cmp.Or(refusal, err)
				return version
			})), refusal
		})
	a.List(toolkit.Listing{
		Operation: "DescribeLaunchTemplates", Type: templateType, Result: "LaunchTemplates", Show: showTemplate,
		Select:  toolkit.Rename("LaunchTemplateIds", "LaunchTemplateId").Rename("LaunchTemplateNames", "LaunchTemplateName"),
		Filters: toolkit.Filters{"launch-template-name": {"LaunchTemplateName"}}.WithTags(),
	})
}

// onTemplate registers a call that names a launch template by its id or its name.
func (a api) onTemplate(operation string, members []string, serve func(*cloud.Tx, cloud.Row, value.Value) (value.Value, error)) {
	a.Serve(operation, append(members, "LaunchTemplateId", "LaunchTemplateName"),
		func(tx *cloud.Tx, in value.Value) (value.Value, error) {
			row, err := tx.Find(templateType, templateID(tx, in))
			if err != nil {
				return value.Value{}, err
			}
			return serve(tx, row, in)
		})
}

// templateID returns the id that a specification means, or the name if none has it.
func templateID(tx *cloud.Tx, specification value.Value) string {
	name := specification.Get("LaunchTemplateName").Text()
	return cmp.Or(specification.Get("LaunchTemplateId").Text(), cloud.First(tx.Having(templateType, "LaunchTemplateName", name)).ID, name)
}

func revise(tx *cloud.Tx, c *cloud.Change) error {
	if c.Changed("LaunchTemplateData", "VersionDescription") {
		c.Row = c.WithNotes(func(n *cloud.Notes) { n.TemplateVersions = versionsOf(c.Old) })
		c.Row = withVersion(tx, c.Row)
	}
	return nil
}

var versionFields = toolkit.Same("LaunchTemplateId", "LaunchTemplateName", "LaunchTemplateData", "VersionDescription").
	Rename("VersionNumber", "LatestVersionNumber")

// versionsOf returns a template's versions. One that was pulled from AWS knows only the latest, which stands for all.
func versionsOf(row cloud.Row) value.Value {
	if versions := row.Notes().TemplateVersions; !versions.IsAbsent() {
		return versions
	}
	const quota = 10_000
	versions := make([]value.Value, min(max(row.Model.Get("LatestVersionNumber").IntOr(0), 0), quota))
	for i := range versions {
		versions[i] = versionFields.Show(row.Model).With("VersionNumber", value.String(strconv.Itoa(i+1)))
	}
	return value.List(versions...)
}

func withVersion(tx *cloud.Tx, row cloud.Row) cloud.Row {
	versions := versionsOf(row)
	row.Set("LatestVersionNumber", strconv.Itoa(versions.Len()+1))
	versions = versions.Append(versionFields.Show(row.Model).With("CreateTime", wire.Time(tx.Now())))
	return row.WithNotes(func(n *cloud.Notes) { n.TemplateVersions = versions })
}

func createVersion(tx *cloud.Tx, row cloud.Row, in value.Value) (value.Value, error) {
	data := in.Get("LaunchTemplateData").Or(value.Map())
	if in.Has("SourceVersion") {
		source, err := versionOf(row, in.Get("SourceVersion").Text())
		if err != nil {
			return value.Value{}, err
		}
		data = source.Get("LaunchTemplateData").Merge(data)
	}
	row.Model = row.Model.With("LaunchTemplateData", data).With("VersionDescription", in.Get("VersionDescription"))
	version, err := versionOf(tx.Put(withVersion(tx, row)), "$Latest")
	return toolkit.One("LaunchTemplateVersion", version), err
}

func versionOf(template cloud.Row, name string) (value.Value, error) {
	name = ec2rules.VersionNumber(name, func(key string) string { return template.Text(key) })
	version := versionsOf(template).Index(value.String(name).IntOr(0) - 1)
	if version.IsAbsent() {
		return version, cloud.Refuse("InvalidLaunchTemplateId.VersionNotFound",
			"Could not find launch template version %s for template %s", name, template.ID).Because(template.Ref)
	}
	return version.With("DefaultVersion", value.Bool(name == template.Text("DefaultVersionNumber"))), nil
}

// TemplateVersion returns the version of a launch template that a specification
// means now, with its LaunchTemplateId, VersionNumber and LaunchTemplateData.
func TemplateVersion(tx *cloud.Tx, specification value.Value) (value.Value, error) {
	template, err := tx.Need(templateType, templateID(tx, specification))
	if err != nil {
		return value.Value{}, err
	}
	if name := specification.Get("Version").Text(); !template.Assumed {
		return versionOf(template, name)
	}
	return value.Map(toolkit.Pair("LaunchTemplateId", template.ID),
		toolkit.Pair("VersionNumber", cmp.Or(specification.Get("Version").Text(), "$Default"))).
		With("LaunchTemplateData", value.Map(toolkit.Pair("ImageId", tx.Random("ami-${hex:17}")))), nil
}

func showTemplate(tx *cloud.Tx, row cloud.Row) value.Value {
	return shown(tx, row, toolkit.Same("LaunchTemplateId", "LaunchTemplateName", "DefaultVersionNumber", "LatestVersionNumber")).
		With("CreateTime", wire.Time(row.Created))
}
