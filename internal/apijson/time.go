package apijson

import (
	"cmp"
	"regexp"
	"strconv"
	"time"

	"github.com/tidwall/gjson"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/winnow/winnow/chat"
)

func isTime(field protoreflect.FieldDescriptor) bool {
	return field.Message() != nil && field.Message().FullName() == "google.protobuf.Timestamp"
}

// ParseZone reads a request's `time_zone`: an offset or a name. Empty is UTC.
func ParseZone(name string) (*time.Location, error) {
	if t, err := time.Parse("Z07:00", name); err == nil {
		_, seconds := t.Zone()
		return time.FixedZone("", seconds), nil
	}
	return time.LoadLocation(name)
}

// strictTime writes a time as protojson wants it. One without an offset is in the time zone
// of the request that holds it, or else in UTC. It leaves any other value as it is.
func strictTime(value, request gjson.Result) gjson.Result {
	zone, _ := ParseZone(cmp.Or(request.Get("time_zone").Str, request.Get("timeZone").Str)) // a wrong name is for the handler to refuse
	t, err := chat.ParseTime(value.Str, cmp.Or(zone, time.UTC))
	if err != nil {
		return value
	}
	return gjson.Parse(strconv.Quote(t.UTC().Format(time.RFC3339Nano)))
}

var offset = regexp.MustCompile(`[+-]\d\d:\d\d$`)

// keepOffset gives a request that names no time zone the offset that its time was written
// with, which a Timestamp cannot hold.
func keepOffset(data []byte, m protoreflect.Message) {
	fields := m.Descriptor().Fields()
	zone := fields.ByName("time_zone")
	if zone == nil || m.Has(zone) {
		return
	}
	for _, name := range []protoreflect.Name{"now", "as_of", "time"} {
		if field := fields.ByName(name); field != nil && m.Has(field) {
			written := cmp.Or(gjson.GetBytes(data, field.TextName()).Str, gjson.GetBytes(data, field.JSONName()).Str)
			m.Set(zone, protoreflect.ValueOfString(offset.FindString(written)))
			return
		}
	}
}
