package wire

import (
	"encoding/base64"
	"maps"
	"net/http"
	"slices"
	"strings"

	"formwork/internal/aws/wire/model"
	"formwork/internal/value"
)

// restCodec is the REST protocol with XML or JSON bodies.
type restCodec struct {
	xml, isS3 bool
	route     *model.Route
	labels    map[string]string
	query     form
}

func (c restCodec) decode(x *exchange, operation *model.Operation) (value.Value, error) {
	shape := operation.Input
	for _, field := range c.query {
		// Some SDKs repeat the operation's name as x-id.
		known := field.key == "x-id" || isSigningParameter(field.key) || slices.Contains(c.route.Query, field.key)
		if !known && shape.At(model.InQuery, field.key) == nil {
			return value.Value{}, unrecognized(field.key)
		}
	}
	var entries []value.Entry
	for _, member := range shape.Members {
		v, err := c.readMember(x.Request.Header, member)
		if err != nil {
			return value.Value{}, err
		}
		if !v.IsAbsent() {
			entries = append(entries, value.Pair(member.Name, marked(member, v)))
		}
	}
	body, err := c.readBody(x, shape)
	return value.Map(append(entries, body.Entries()...)...), err
}

// readMember reads a member that travels outside the body.
func (c restCodec) readMember(header http.Header, member *model.Shape) (_ value.Value, err error) {
	var texts []string
	switch name := member.WireName(); member.Location {
	case model.InPath:
		texts = []string{c.labels[name]}
	case model.InQuery:
		for _, field := range c.query {
			if field.key == name {
				texts = append(texts, field.text)
			}
		}
	case model.InHeader:
		if texts = header.Values(name); member.Type == model.List {
			texts = strings.FieldsFunc(strings.Join(texts, ","), func(r rune) bool { return r == ',' || r == ' ' })
		} else if len(texts) > 1 {
			texts = []string{strings.Join(texts, ",")}
		}
	case model.InHeaders:
		return readPrefixed(header, name), nil
	}
	if len(texts) == 0 {
		return value.Value{}, nil
	}
	if member.Type != model.List {
		return parseScalar(member, member.WireName(), texts[0])
	}
	items := make([]value.Value, len(texts))
	for i := 0; i < len(items) && err == nil; i++ {
		items[i], err = parseScalar(member.Item, member.WireName(), texts[i])
	}
	return value.List(items...), err
}

func readPrefixed(header http.Header, prefix string) value.Value {
	var entries []value.Entry
	for _, name := range slices.Sorted(maps.Keys(header)) {
		if key, found := strings.CutPrefix(strings.ToLower(name), prefix); found {
			entries = append(entries, value.Pair(key, value.String(strings.Join(header[name], ","))))
		}
	}
	if entries == nil {
		return value.Value{}
	}
	return value.Map(entries...)
}

func (c restCodec) readBody(x *exchange, shape *model.Shape) (value.Value, error) {
	payload := shape.Payload()
	if payload != nil && payload.Location == model.AsStream {
		return value.Value{}, nil
	}
	body, err := x.readBody()
	if err != nil || body == "" {
		return value.Value{}, err
	}
	parse := parseJSON
	if c.xml {
		parse = parseXML
	}
	var v value.Value
	switch {
	case payload == nil:
		return parse(shape, body)
	case payload.Type == model.Struct:
		v, err = parse(payload, body)
	case payload.Type == model.Blob:
		v = value.String(base64.StdEncoding.EncodeToString([]byte(body)))
	default:
		v, err = parseScalar(payload, payload.Name, body)
	}
	return value.Map(value.Pair(payload.Name, marked(payload, v))), err
}

func (c restCodec) encode(x *exchange, operation *model.Operation, answer result) {
	shape, output := operation.Output, answer.value()
	if operation.Status != 0 {
		x.status = operation.Status
	}
	for _, entry := range output.Entries() {
		if member := shape.Member(entry.Key); member != nil {
			c.writeMember(x, member, entry.Value)
		}
	}
	if x.Reply.Status != 0 {
		x.status = x.Reply.Status
	}
	hasBody := slices.ContainsFunc(shape.Members, func(m *model.Shape) bool { return m.Location == model.InBody })
	if hasBody {
		c.writeDocument(x, shape, output.Or(value.Map()))
	}
}

func (c restCodec) writeMember(x *exchange, member *model.Shape, v value.Value) {
	switch member.Location {
	case model.InHeader:
		format := httpDate
		if member.ISO8601 {
			format = iso8601
		}
		if text, ok := formatScalar(member, v, format); ok {
			x.header.Set(member.WireName(), text)
		}
	case model.InHeaders:
		// Not canonicalised, because botocore hands these names to its caller as they arrive.
		for _, entry := range v.Entries() {
			x.header[member.WireName()+entry.Key] = []string{entry.Value.Text()}
		}
	case model.InStatus:
		if status, _ := v.Int(); status != 0 {
			x.status = status
		}
	case model.AsPayload:
		if member.Type == model.Struct {
			c.writeDocument(x, member, v)
			return
		}
		x.header.Set("Content-Type", "application/json")
		if text, _ := formatScalar(member, v, iso8601); member.Type == model.Blob {
			*x.body, _ = base64.StdEncoding.AppendDecode(*x.body, []byte(text))
		} else {
			*x.body = append(*x.body, text...)
		}
	}
}

func (c restCodec) writeDocument(x *exchange, shape *model.Shape, v value.Value) {
	if !c.xml {
		x.writeJSON("application/json", toJSON(shape, v))
		return
	}
	root := shape.WireName()
	w := x.startXML("application/xml", root)
	// GetBucketLocation's one member is the root element itself.
	if len(shape.Members) == 1 && shape.Members[0].Name == root {
		w.text(v.Get(root).Text())
	} else {
		w.members(shape, v)
	}
	w.close(root)
}

func (c restCodec) encodeError(x *exchange, e Error) {
	if !c.xml {
		x.writeJSON("application/json", x.jsonError(e).With("Type", value.String("User")))
		return
	}
	if !c.isS3 {
		queryCodec{}.encodeError(x, e) // only S3 leaves out the envelope
		return
	}
	w := x.startPlainXML("application/xml", "Error")
	w.fault(e)
	w.leaf("RequestId", x.RequestID)
	w.close("Error")
}
