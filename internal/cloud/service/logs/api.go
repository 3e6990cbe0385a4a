package logs

import (
	"cmp"
	"fmt"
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

const (
	listPage  = 50
	eventPage = 10_000
)

// API returns the served operations.
func (s *Service) API() *wire.Service {
	api := toolkit.NewService("logs")
	cloud.Handle(s.cloud, api, "CreateLogGroup", createLogGroup)
	cloud.Handle(s.cloud, api, "DeleteLogGroup", func(tx *cloud.Tx, in named) (toolkit.None, error) {
		return toolkit.None{}, tx.Delete(GroupType, in.name())
	})
	cloud.Handle(s.cloud, api, "PutRetentionPolicy", setRetention)
	cloud.Handle(s.cloud, api, "DeleteRetentionPolicy", setRetention)
	cloud.Handle(s.cloud, api, "CreateLogStream", createLogStream)
	cloud.Handle(s.cloud, api, "PutLogEvents", putLogEvents, wire.Accepting("sequenceToken"))
	cloud.Handle(s.cloud, api, "DescribeLogGroups", describeLogGroups)
	cloud.Handle(s.cloud, api, "DescribeLogStreams", describeLogStreams)
	cloud.Handle(s.cloud, api, "GetLogEvents", s.getLogEvents, wire.Accepting("unmask"))
	cloud.Handle(s.cloud, api, "FilterLogEvents", s.filterLogEvents, wire.Accepting("unmask", "interleaved"))
	s.servePolicies(api)
	s.serveFilters(api)
	return api
}

// named is how a call names a group.
type named struct{ LogGroupName, LogGroupIdentifier string }

func (n named) name() string {
	name := cmp.Or(n.LogGroupName, n.LogGroupIdentifier)
	if _, rest, isARN := strings.Cut(name, ":log-group:"); isARN {
		return strings.TrimSuffix(rest, ":*")
	}
	return name
}

func (n named) stream(tx *cloud.Tx, name string) (cloud.Row, error) {
	_, err := tx.Find(GroupType, n.name())
	stream := tx.Get(streamsOf(n.name()), name)
	if err == nil && !stream.Exists() {
		err = cloud.Refuse("ResourceNotFoundException", "The specified log stream does not exist.")
	}
	return stream, err
}

func createLogGroup(tx *cloud.Tx, in struct {
	LogGroupName, KmsKeyID, LogGroupClass string
	Tags                                  value.Value
},
) (toolkit.None, error) {
	if tx.Get(GroupType, in.LogGroupName).Exists() {
		return toolkit.None{}, cloud.Refuse("ResourceAlreadyExistsException", "The specified log group already exists")
	}
	_, err := tx.Create(GroupType, value.Map(toolkit.Pair("LogGroupName", in.LogGroupName), toolkit.Pair("KmsKeyId", in.KmsKeyID),
		toolkit.Pair("LogGroupClass", in.LogGroupClass), value.Pair("Tags", toolkit.NonEmpty(aws.TagList(in.Tags)))))
	return toolkit.None{}, err
}

func setRetention(tx *cloud.Tx, in struct {
	LogGroupName    string
	RetentionInDays value.Value
},
) (toolkit.None, error) {
	group, err := tx.Find(GroupType, in.LogGroupName)
	if err == nil {
		_, err = tx.Update(group, group.Model.With("RetentionInDays", in.RetentionInDays))
	}
	return toolkit.None{}, err
}

func createLogStream(tx *cloud.Tx, in struct{ LogGroupName, LogStreamName string }) (toolkit.None, error) {
	if _, err := tx.Find(GroupType, in.LogGroupName); err != nil {
		return toolkit.None{}, err
	}
	if tx.Get(streamsOf(in.LogGroupName), in.LogStreamName).Exists() {
		return toolkit.None{}, cloud.Refuse("ResourceAlreadyExistsException", "The specified log stream already exists")
	}
	tx.Put(cloud.Row{Type: streamsOf(in.LogGroupName), ID: in.LogStreamName})
	return toolkit.None{}, nil
}

func putLogEvents(tx *cloud.Tx, in struct {
	LogGroupName, LogStreamName string
	LogEvents                   []Event
},
) (toolkit.None, error) {
	stream, err := named{LogGroupName: in.LogGroupName}.stream(tx, in.LogStreamName)
	if err == nil {
		write(tx, in.LogGroupName, stream, in.LogEvents)
	}
	return toolkit.None{}, err
}

// listed returns the fields of a group or a stream, and when it was made.
func listed(row cloud.Row, fields value.Value) value.Value {
	return fields.With("creationTime", value.Number(strconv.FormatInt(row.Created.UnixMilli(), 10)))
}

func describeLogGroups(tx *cloud.Tx, in struct {
	LogGroupNamePrefix, LogGroupNamePattern, NextToken string
	Limit                                              int
},
) (value.Value, error) {
	groups, next, err := toolkit.Query{Type: GroupType, Prefix: in.LogGroupNamePrefix, Keep: func(group cloud.Row) bool {
		return strings.Contains(group.ID, in.LogGroupNamePattern)
	}}.Page(tx, in.NextToken, cmp.Or(in.Limit, listPage))
	return value.Map(toolkit.Pair("nextToken", next), value.Pair("logGroups", toolkit.Each(groups, func(group cloud.Row) value.Value {
		return listed(group, group.Model.With("logGroupArn", value.String(strings.TrimSuffix(group.Text("Arn"), ":*"))).With("storedBytes", value.Int(0)).
			With("metricFilterCount", value.Int(len(tx.Having(metricFilterType, "LogGroupName", group.ID)))))
	}))), err
}

func describeLogStreams(tx *cloud.Tx, in struct {
	named
	LogStreamNamePrefix, OrderBy, NextToken string
	Descending                              bool
	Limit                                   int
},
) (value.Value, error) {
	if _, err := tx.Find(GroupType, in.name()); err != nil {
		return value.Value{}, err
	}
	key := func(stream cloud.Row) string {
		key := []byte(stream.ID + "\x00")
		if in.OrderBy == "LastEventTime" {
			key = fmt.Appendf(nil, "%019s%s", timestamp(stream.Notes().LastEvent).Text(), key)
		}
		for i := 0; in.Descending && i < len(key); i++ {
			key[i] = ^key[i]
		}
		return string(key)
	}
	streams := slices.Collect(tx.Scan(streamsOf(in.name()), cloud.ByID, store.Prefix(in.LogStreamNamePrefix)))
	streams, next, err := toolkit.Page(streams, key, in.NextToken, cmp.Or(in.Limit, listPage))
	return value.Map(toolkit.Pair("nextToken", next), value.Pair("logStreams", toolkit.Each(streams, func(stream cloud.Row) value.Value {
		arn := tx.Scope.ARN("logs", "log-group:"+in.name()+":log-stream:"+stream.ID)
		return listed(stream, value.Map(toolkit.Pair("logStreamName", stream.ID), toolkit.Pair("arn", arn), value.Pair("storedBytes", value.Int(0)),
			value.Pair("firstEventTimestamp", timestamp(stream.Notes().FirstEvent)),
			value.Pair("lastEventTimestamp", timestamp(stream.Notes().LastEvent))))
	}))), err
}

// timestamp returns an event's time, which is absent if there is no event.
func timestamp(millis *int64) value.Value {
	if millis == nil {
		return value.Value{}
	}
	return value.Number(strconv.FormatInt(*millis, 10))
}

// window is the part of a group that a call reads.
type window struct {
	named
	StartTime int64
	EndTime   *int64
	NextToken string
	Limit     int
}

type eventList struct {
	Events                                         []Event
	NextToken, NextForwardToken, NextBackwardToken string
}

func (s *Service) getLogEvents(tx *cloud.Tx, in struct {
	window
	LogStreamName string
	StartFromHead bool
},
) (eventList, error) {
	if _, err := in.stream(tx, in.LogStreamName); err != nil {
		return eventList{}, err
	}
	direction, from, resumed := strings.Cut(in.NextToken, "/")
	if in.NextToken != "" && direction != "f" && direction != "b" {
		return eventList{}, cloud.Refuse("InvalidParameterException", "The specified nextToken is invalid.")
	}
	forward := direction == "f" || !resumed && in.StartFromHead
	events, err := s.Events(tx.Scope, in.name())
	events = slices.DeleteFunc(events, func(e Event) bool {
		return e.LogStreamName != in.LogStreamName || e.Timestamp < in.StartTime || in.EndTime != nil && e.Timestamp >= *in.EndTime ||
			resumed && (forward && e.position() <= from || !forward && e.position() >= from)
	})
	if size := min(cmp.Or(in.Limit, eventPage), len(events)); forward {
		events = events[:size]
	} else {
		events = events[len(events)-size:]
	}
	// At the end of a stream, the token that was given comes back.
	first, last := from, from
	if len(events) > 0 {
		first, last = events[0].position(), events[len(events)-1].position()
	}
	return eventList{Events: append([]Event{}, events...), NextForwardToken: "f/" + last, NextBackwardToken: "b/" + first}, err
}

func (s *Service) filterLogEvents(tx *cloud.Tx, in struct {
	window
	LogStreamNames                     []string
	LogStreamNamePrefix, FilterPattern string
},
) (eventList, error) {
	_, missing := tx.Find(GroupType, in.name())
	matches, unsupported := filter(in.FilterPattern)
	events, err := s.Events(tx.Scope, in.name())
	if err = cmp.Or(missing, unsupported, err); err != nil {
		return eventList{}, err
	}
	events = slices.DeleteFunc(events, func(e Event) bool {
		return e.Timestamp < in.StartTime || in.EndTime != nil && e.Timestamp > *in.EndTime || !matches(e.Message) ||
			!strings.HasPrefix(e.LogStreamName, in.LogStreamNamePrefix) || in.LogStreamNames != nil && !slices.Contains(in.LogStreamNames,
			e.LogStreamName)
	})
	events, next, err := toolkit.Page(events, Event.position, in.NextToken, cmp.Or(in.Limit, eventPage))
	return eventList{Events: append([]Event{}, events...), NextToken: next}, err
}

// filter reads a pattern of terms and "phrases", each of which may be marked -excluded or ?optional.
func filter(pattern string) (func(message string) bool, error) {
	terms := map[string][]string{}
	for rest := strings.TrimSpace(pattern); rest != ""; rest = strings.TrimSpace(rest) {
		mark, end := "", " "
		if strings.ContainsAny(rest[:1], "{[%") {
			return nil, wire.Unsupported("a filter pattern for JSON, fields or a regular expression")
		} else if rest[0] == '-' || rest[0] == '?' {
			mark, rest = rest[:1], rest[1:]
		}
		if strings.HasPrefix(rest, `"`) {
			end, rest = `"`, rest[1:]
		}
		var term string
		term, rest, _ = strings.Cut(rest, end)
		terms[mark] = append(terms[mark], term)
	}
	return func(message string) bool {
		has := func(term string) bool { return strings.Contains(message, term) }
		// As on AWS, optional terms count only if there are no others.
		if len(terms) == 1 && terms["?"] != nil {
			return slices.ContainsFunc(terms["?"], has)
		}
		return !slices.ContainsFunc(terms["-"], has) && !slices.ContainsFunc(terms[""], func(term string) bool { return !has(term) })
	}, nil
}
