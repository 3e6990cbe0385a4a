package lambda

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/store"
	"formwork/internal/value"
)

func (s *Service) registerLayers() {
	s.cloud.Register(layerType, cloud.Hooks{
		Create: func(tx *cloud.Tx, c *cloud.Change) error {
			if !c.ByStack() && c.Text("Content", "S3Key") == uploadedKey {
				return nil
			}
			code, err := s.fetch(tx, c.Model, "Content")
			c.Row = withArchives(tx, c.Row, func(n *cloud.Notes) { n.Code = code })
			return err
		},
		Delete: func(tx *cloud.Tx, c *cloud.Change) error {
			c.Row = withArchives(tx, c.Row, clearNotes)
			return nil
		},
		Locate: func(tx *cloud.Tx, id string) (*cloud.Tx, string) {
			if arn, ok := aws.ParseARN(id); ok && arn.Scope.Region != "" {
				tx = tx.In(arn.Scope)
			}
			return tx, id
		},
		Missing: noSuchResource,
	})
}

// uploadedKey stands in a layer's Content for an archive that came with the call, since the schema demands a key.
const uploadedKey = "uploaded with PublishLayerVersion"

func noSuchResource(string) error { return notFound("The resource you requested does not exist.") }

func (s *Service) serveLayers(api *wire.Service) {
	wire.Handle(api, "PublishLayerVersion", s.publishLayer)
	cloud.Handle(s.cloud, api, "GetLayerVersion", func(tx *cloud.Tx, in onLayer) (value.Value, error) {
		layer, err := tx.Find(layerType, in.versionARN(tx))
		return showLayer(layer), err
	})
	cloud.Handle(s.cloud, api, "DeleteLayerVersion", func(tx *cloud.Tx, in onLayer) (toolkit.None, error) {
		if !tx.Get(layerType, in.versionARN(tx)).Exists() {
			return toolkit.None{}, nil
		}
		return toolkit.None{}, tx.Delete(layerType, in.versionARN(tx))
	})
	cloud.Handle(s.cloud, api, "ListLayerVersions", func(tx *cloud.Tx, in struct {
		onLayer
		paging
	},
	) (value.Value, error) {
		rows := slices.Collect(tx.Scan(layerType, cloud.ByID, store.Prefix(in.arn(tx)+":")))
		newestFirst := func(layer cloud.Row) string { return strconv.FormatInt(math.MaxInt64-layer.Created.UnixMicro(), 10) }
		rows, next, err := toolkit.Page(rows, newestFirst, in.Marker, cmp.Or(in.MaxItems, 50))
		return value.Map(value.Pair("LayerVersions", toolkit.Each(rows, showLayer)), toolkit.Pair("NextMarker", next)), err
	})
}

type onLayer struct {
	LayerName     string
	VersionNumber int
}

func (in onLayer) arn(tx *cloud.Tx) string {
	if strings.HasPrefix(in.LayerName, "arn:") {
		return in.LayerName
	}
	return tx.Scope.ARN("lambda", "layer:"+in.LayerName)
}

func (in onLayer) versionARN(tx *cloud.Tx) string {
	return in.arn(tx) + ":" + strconv.Itoa(in.VersionNumber)
}

func showLayer(layer cloud.Row) value.Value {
	code, colon := layer.Notes().Code, strings.LastIndexByte(layer.ID, ':')
	return layer.Model.Merge(value.Map(
		toolkit.Pair("LayerArn", layer.ID[:max(colon, 0)]), toolkit.Pair("Version", layer.ID[colon+1:]),
		toolkit.Pair("CreatedDate", lambdaTime(layer.Created)),
		value.Pair("Content", value.Map(toolkit.Pair("CodeSha256", code.SHA256), value.Pair("CodeSize", value.Int(code.Size)))),
	))
}

func (s *Service) publishLayer(_ context.Context, call *wire.Call, in value.Value) (value.Value, error) {
	return s.uploading(call.Scope, in.Get("Content", "ZipFile"), func(tx *cloud.Tx, uploaded cloud.Archive) (value.Value, error) {
		if uploaded.Blob != "" {
			in = in.With("Content", value.Map(toolkit.Pair("S3Bucket", "awslambda-layers"), toolkit.Pair("S3Key", uploadedKey)))
		}
		layer, err := tx.Create(layerType, in)
		if err != nil {
			return value.Value{}, err
		}
		return showLayer(install(tx, layer, uploaded)), nil
	})
}
