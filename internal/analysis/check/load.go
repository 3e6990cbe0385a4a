package check

import (
	"cmp"
	"context"
	"slices"

	"formwork/internal/aws"
	"formwork/internal/cloud/local"
	"formwork/internal/cloud/service/s3"
	"formwork/internal/template"
	"formwork/internal/template/packaging"
	"formwork/internal/value"
)

// source is a template that has been read and packaged.
type source struct {
	name     string
	scope    aws.Scope
	project  *packaging.Project
	document value.Value
	outline  *template.Template
}

// object is something that every rehearsal finds in S3.
type object struct {
	scope aws.Scope
	at    s3.Location
	data  []byte
}

// load reads and packages the templates once, for all rehearsals.
func (c *checker) load(s Stack) (err error) {
	earlier := slices.Clone(s.With)
	if c.From != "" {
		earlier = append(earlier, Stack{File: c.From, Name: s.Name, Scope: s.Scope})
	}
	declared := []string{}
	for _, each := range append(earlier, s) {
		d, err := c.read(each)
		if err != nil {
			return err
		}
		if !d.document.IsMap() {
			declared = nil
		}
		for i := 0; declared != nil && i < len(d.outline.Parameters); i++ {
			declared = append(declared, d.outline.Parameters[i].Name)
		}
		c.earlier = append(c.earlier, d)
	}
	c.earlier, c.subject, c.Parameters = c.earlier[:len(earlier)], c.earlier[len(earlier)], declared
	return nil
}

func (c *checker) read(s Stack) (d *source, err error) {
	d = &source{name: s.Name}
	d.scope = aws.Scope{Account: cmp.Or(s.Scope.Account, c.Host.Default.Account), Region: cmp.Or(s.Scope.Region, c.Host.Default.Region)}
	bucket := local.AssetsBucket(d.scope)
	bounds := c.BoundsOf(s.folder)
	if s.folder != "" { // the user did not name this file, so it gets no more trust than a path in a template
		if err := bounds.Check(c.Path(s.File), s.File); err != nil {
			return nil, err
		}
	}
	d.project, err = packaging.Package(c.ctx, s.File, packaging.Options{
		Surroundings: c.Surroundings, Folder: s.folder, Scope: d.scope, Bucket: bucket, IsRehearsal: true,
		Upload: func(_ context.Context, packaged packaging.Object) error {
			c.objects = append(c.objects, object{d.scope, s3.Location{Bucket: bucket, Key: packaged.Key}, packaged.Data})
			return nil
		},
	})
	if err != nil {
		return nil, err
	}
	for _, each := range s.assets {
		published, err := each.publish(c.ctx, bounds, d.scope)
		if err != nil {
			return nil, err
		}
		c.objects = append(c.objects, published)
	}
	d.document, _ = c.Parser.Decode(d.project.File) // the engine reports what is wrong with it
	d.outline, _ = template.Outline(d.document)
	return d, nil
}
