package apijson

import (
	"cmp"
	"regexp"
	"strconv"
	"time"

	"github.com/tidwall/gjson"
	"google.golang.org/protobuf/reflect/protoreflect"
)

func isTime(field protoreflect.FieldDescriptor) bool {
	return field.Message() != nil && field.Message().FullName() == "google.protobuf.Timestamp"
}

// startOfDay turns a plain date into its midnight, in the time zone of the request that
// holds it, or else in UTC. It leaves any other value as it is.
func startOfDay(value, request gjson.Result) gjson.Result {
	name := cmp.Or(request.Get("time_zone").Str, request.Get("timeZone").Str)
	zone := time.UTC // a wrong name is for the handler to refuse
	if t, err := time.Parse("-07:00", name); err == nil {
		_, seconds := t.Zone()
		zone = time.FixedZone(name, seconds)
	} else if named, err := time.LoadLocation(name); err == nil {
		zone = named
	}
	day, err := time.ParseInLocation(time.DateOnly, value.Str, zone)
	if err != nil {
		return value
	}
	return gjson.Parse(strconv.Quote(day.UTC().Format(time.RFC3339)))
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
