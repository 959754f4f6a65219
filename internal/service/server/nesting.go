package server

import (
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/apijson"
	"github.com/winnow/winnow/internal/fault"
)

func tooDeep(what any) error {
	return fault.Invalid.Errorf("%s: nested more than %d levels deep", what, chat.MaxDepth)
}

// checkNesting holds a request's metadata, filters and data to the depth of a chat
// message. Lists of messages and tools are checked as they are parsed.
func checkNesting(m protoreflect.Message) (err error) {
	m.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case field.Kind() == protoreflect.StringKind && !field.IsList():
			if !apijson.IsInline(field) {
				break
			} else if _, levels := countJSON(v.String()); levels > chat.MaxDepth {
				err = tooDeep(field.Name())
			}
		case field.Message() == nil || field.IsMap():
		case field.IsList():
			for i := 0; i < v.List().Len() && err == nil; i++ {
				err = checkNesting(v.List().Get(i).Message())
			}
		default:
			if s, ok := v.Message().Interface().(*structpb.Struct); !ok {
				err = checkNesting(v.Message())
			} else if deeper(structpb.NewStructValue(s), chat.MaxDepth) {
				err = tooDeep(field.Name())
			}
		}
		return err == nil
	})
	return err
}

func deeper(v *structpb.Value, levels int) bool {
	if levels == 0 {
		return v.GetStructValue() != nil || v.GetListValue() != nil
	}
	for _, member := range v.GetStructValue().GetFields() {
		if deeper(member, levels-1) {
			return true
		}
	}
	for _, member := range v.GetListValue().GetValues() {
		if deeper(member, levels-1) {
			return true
		}
	}
	return false
}
