package apijson

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"
)

// strictMessage takes JSON that protojson has refused for a message like m. It returns it
// with enums, times and bytes as protojson wants them, or says what else is wrong, and where.
func strictMessage(object gjson.Result, m protoreflect.Message, path string) (strict []byte, err error) {
	d := m.Descriptor()
	if !object.IsObject() {
		return nil, mismatch(cmp.Or(path, "the JSON"), "an object", object)
	} else if d.FullName() == "google.protobuf.Struct" {
		return []byte(object.Raw), checkFree(object, cmp.Or(path, "the JSON"))
	}
	if path != "" {
		path += "."
	}
	strict = join(nil, '{', '}', object, func(out []byte, key, value gjson.Result) []byte {
		if err != nil {
			return out
		}
		field := FieldNamed(d, key.Str)
		if field == nil {
			err = unknownField(d, path+key.Str)
			return out
		}
		var member []byte
		if isTime(field) {
			value = strictTime(value, object)
		}
		member, err = strictField(value, m, field, path+field.TextName())
		return append(append(append(out, key.Raw...), ':'), member...)
	})
	return strict, err
}

const badText = "it is not valid UTF-8, or has half of a surrogate pair"

// checkFree finds what JSON allows and a Struct, such as metadata, cannot hold.
func checkFree(value gjson.Result, path string) error {
	if value.Type != gjson.JSON {
		switch {
		case protojson.Unmarshal([]byte(value.Raw), new(structpb.Value)) == nil:
			return nil
		case value.Type == gjson.Number:
			return fmt.Errorf("%s: %.40s is too large a number: send it as a string", path, value.Raw)
		}
		return fmt.Errorf("%s: %s", path, badText)
	}
	seen := map[string]bool{}
	for key, member := range value.ForEach {
		at := fmt.Sprintf("%s[%d]", path, key.Int())
		if value.IsObject() {
			at = fmt.Sprintf("%s[%.40q]", path, key.Str)
			if seen[key.Str] {
				return fmt.Errorf("%s: it is given twice", at)
			} else if err := checkFree(key, at); err != nil {
				return err
			}
			seen[key.Str] = true
		}
		if err := checkFree(member, at); err != nil {
			return err
		}
	}
	return nil
}

func strictField(value gjson.Result, m protoreflect.Message, field protoreflect.FieldDescriptor, path string) (strict []byte, err error) {
	switch {
	case value.Type == gjson.Null || field.IsMap():
		return []byte(value.Raw), nil
	case !field.IsList():
		return strictValue(value, m, field, path)
	case !value.IsArray():
		return nil, mismatch(path, "a list", value)
	}
	strict = join(nil, '[', ']', value, func(out []byte, index, value gjson.Result) []byte {
		var member []byte
		if err == nil {
			member, err = strictValue(value, m, field, fmt.Sprintf("%s[%d]", path, index.Int()))
		}
		return append(out, member...)
	})
	return strict, err
}

// lineBreaks takes out those that the base64 command puts in.
var lineBreaks = strings.NewReplacer(`\n`, "", `\r`, "")

// strictValue reads a field's value, or one of its list.
func strictValue(value gjson.Result, m protoreflect.Message, field protoreflect.FieldDescriptor, path string) ([]byte, error) {
	raw := value.Raw
	switch {
	case field.Enum() != nil:
		for i, values := 0, field.Enum().Values(); i < values.Len(); i++ {
			if v := values.Get(i); strings.EqualFold(value.Str, PlainName(v)) {
				raw = strconv.Quote(string(v.Name()))
			}
		}
	case field.Kind() == protoreflect.BytesKind:
		raw = lineBreaks.Replace(raw)
	case field.Message() == nil || isTime(field):
	case field.IsList():
		return strictMessage(value, m.NewField(field).List().NewElement().Message(), path)
	default:
		return strictMessage(value, m.NewField(field).Message(), path)
	}
	// protojson stays the judge of what a value may be.
	form := `{%q:%s}`
	if field.IsList() {
		form = `{%q:[%s]}`
	}
	err := protojson.Unmarshal(fmt.Appendf(nil, form, field.TextName(), raw), m.New().Interface())
	switch {
	case err == nil:
		return []byte(raw), nil
	case field.Kind() == protoreflect.StringKind && value.Type == gjson.String:
		return nil, fmt.Errorf("%s: %s", path, badText)
	}
	return nil, mismatch(path, expected(field), value)
}

func expected(field protoreflect.FieldDescriptor) string {
	switch field.Kind() {
	case protoreflect.EnumKind:
		return Choices(field.Enum())
	case protoreflect.MessageKind:
		return "a date or a time, such as 2024-03-01 or 2024-03-01T09:00:00Z"
	case protoreflect.StringKind:
		return "a string"
	case protoreflect.BytesKind:
		return "a string in base64"
	case protoreflect.BoolKind:
		return "true or false"
	case protoreflect.DoubleKind, protoreflect.FloatKind:
		return "a number"
	case protoreflect.Int32Kind:
		return "a whole number of 32 bits"
	}
	return "a whole number"
}

func mismatch(path, want string, value gjson.Result) error {
	got := value.Raw
	switch {
	case value.IsObject():
		got = "an object"
	case value.IsArray():
		got = "a list"
	case value.Type == gjson.String:
		got = fmt.Sprintf("%.40q", value.Str)
	}
	return fmt.Errorf("%s: it must be %s, not %.200s", path, want, got)
}

// CheckPath says whether d has a field at a path such as "ranking.mode".
func CheckPath(d protoreflect.MessageDescriptor, path string) error {
	var field protoreflect.FieldDescriptor
	for name := range strings.SplitSeq(path, ".") {
		if field != nil && (field.Message() == nil || field.Cardinality() == protoreflect.Repeated) {
			return unknownField(d, path)
		} else if field != nil {
			d = field.Message()
		}
		if field = FieldNamed(d, name); field == nil {
			return unknownField(d, path)
		}
	}
	return nil
}

func unknownField(d protoreflect.MessageDescriptor, path string) error {
	names := make([]string, d.Fields().Len())
	for i := range names {
		names[i] = d.Fields().Get(i).TextName()
	}
	return fmt.Errorf("unknown field %.200q: the fields are %s", path, cmp.Or(strings.Join(names, ", "), "none"))
}

var wordStart = regexp.MustCompile(`\B[A-Z]`)

// PlainName returns "keyword" for SEARCH_MODE_KEYWORD.
func PlainName(v protoreflect.EnumValueDescriptor) string {
	prefix := wordStart.ReplaceAllString(string(v.Parent().Name()), "_$0") + "_"
	return strings.TrimPrefix(strings.ToLower(string(v.Name())), strings.ToLower(prefix))
}

// Choices lists an enum's plain names, without the one that stands for none.
func Choices(enum protoreflect.EnumDescriptor) string {
	var names []string
	for i := 1; i < enum.Values().Len(); i++ {
		names = append(names, strconv.Quote(PlainName(enum.Values().Get(i))))
	}
	return "one of " + strings.Join(names, ", ")
}

// protoPrefix has a place in text that the caller never saw. protobuf varies its spaces on purpose.
var protoPrefix = regexp.MustCompile(`^proto:\pZ*(syntax error )?(\(line \d+:\d+\): )?`)

// reword is for what only the whole message shows, such as a field that is given twice.
func reword(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(protoPrefix.ReplaceAllString(err.Error(), ""))
}
