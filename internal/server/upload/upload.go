// Package upload is the client's side of packaged files: it takes them to the bucket that a deployment will read them from.
package upload

import (
	"context"

	"formwork/internal/aws"
	"formwork/internal/cloud/local"
	"formwork/internal/diag"
	"formwork/internal/engine"
	"formwork/internal/redact"
	"formwork/internal/server/action"
	"formwork/internal/server/control"
	"formwork/internal/template/packaging"
)

// mostKept bounds the archives that wait in memory for consent. More are made again.
const mostKept = 256 << 20

// Target is where packaged files go.
type Target struct {
	// Client reaches the local cloud, whose bucket of artifacts takes them unless Put is set.
	Client *control.Client
	// Put stores a file in Bucket, on AWS.
	Put    func(ctx context.Context, scope aws.Scope, key string, read func() ([]byte, error)) error
	Bucket string
	// Digests is as in [packaging.Options].
	Digests string
}

// Package is a template whose local files are packaged, and not yet uploaded.
type Package struct {
	*packaging.Project
	target  Target
	options packaging.Options

	// staged holds nested templates and included files by their addresses.
	staged  map[string]string
	objects []packaging.Object
	size    int
}

// Package packages a template for a scope's bucket of artifacts, and uploads nothing.
// The folder is the one that the user named, if the template was found there.
func (t Target) Package(ctx context.Context, scope aws.Scope, name, folder string, around packaging.Surroundings) (_ *Package, err error) {
	p := &Package{target: t, staged: map[string]string{}}
	p.options = packaging.Options{Surroundings: around, Folder: folder, Digests: t.Digests, Scope: scope, Bucket: local.ArtifactsBucket(scope), Upload: p.stage}
	if t.Put != nil {
		p.options.Bucket, p.options.IsOnAWS = t.Bucket, true
	}
	p.Project, err = packaging.Package(ctx, name, p.options)
	return p, new(redact.Secrets).Refusal(err)
}

func (p *Package) stage(_ context.Context, object packaging.Object) error {
	if p.options.Bucket == "" {
		return diag.Invalid("the template names local files, so --cloud aws needs --s3-bucket to upload them to")
	}
	if object.Address != "" {
		p.staged[object.Address] = string(object.Data)
	}
	if p.size += len(object.Data); p.size > mostKept {
		object.Data = nil
	}
	p.objects = append(p.objects, object)
	return nil
}

// Fill gives a request the template, and what is needed to plan it before anything is uploaded.
func (p *Package) Fill(request *action.DeployRequest) {
	request.Template = engine.Source{FileName: p.File.Name, Body: p.File.Text}
	request.Staged, request.Uploads = p.staged, nil
	for _, object := range p.objects {
		request.Uploads = append(request.Uploads, object.Key)
	}
}

// Upload stores the package's files.
func (p *Package) Upload(ctx context.Context) error {
	for _, object := range p.objects {
		if err := p.upload(ctx, object); err != nil {
			return new(redact.Secrets).Refusal(err)
		}
	}
	return nil
}

func (p *Package) upload(ctx context.Context, object packaging.Object) error {
	if p.target.Put == nil {
		return bucket{p.target.Client, p.options.Scope, p.options.Bucket}.ensure(ctx, object.Key, object.Read)
	}
	return p.target.Put(ctx, p.options.Scope, object.Key, object.Read)
}
