package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/winnow/winnow/internal/apijson"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// pairs is a repeatable key=value flag. A key that is given twice has a list.
type pairs map[string][]string

func (*pairs) Type() string   { return "key=value" }
func (*pairs) String() string { return "" }

func (p *pairs) Set(s string) error {
	key, value, ok := strings.Cut(s, "=")
	key = strings.TrimSpace(key)
	if !ok || key == "" || !utf8.ValidString(s) {
		return errors.New("write it as key=value")
	}
	if *p == nil {
		*p = pairs{}
	}
	(*p)[key] = append((*p)[key], strings.TrimSpace(value))
	return nil
}

func (p *pairs) proto() *structpb.Struct {
	if len(*p) == 0 {
		return nil
	}
	fields := map[string]*structpb.Value{}
	for key, values := range *p {
		list := &structpb.ListValue{}
		for _, value := range values {
			list.Values = append(list.Values, structpb.NewStringValue(value))
		}
		fields[key] = structpb.NewListValue(list)
		if len(values) == 1 {
			fields[key] = list.Values[0]
		}
	}
	return &structpb.Struct{Fields: fields}
}

// metadataFile is a flag that names a JSON object, which maps paths to their metadata.
type metadataFile []*winnowv1.PathMetadata

func (*metadataFile) Type() string   { return "file" }
func (*metadataFile) String() string { return "" }

func (m *metadataFile) Set(name string) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	var byPath structpb.Struct
	if err := apijson.Unmarshal(data, &byPath); err != nil {
		return err
	}
	// A later entry wins, and a Struct has no order.
	for path := range gjson.ParseBytes(data[bytes.IndexByte(data, '{'):]).ForEach {
		metadata := byPath.GetFields()[path.Str].GetStructValue()
		if metadata == nil {
			return fmt.Errorf(`%q must map to an object, as in {"hr/*.pdf": {"team": "hr"}}`, path.Str)
		}
		*m = append(*m, &winnowv1.PathMetadata{Path: path.Str, Metadata: metadata})
	}
	return nil
}

// filterFlag is the repeatable --filter. Each is a comparison, or a whole filter in JSON.
type filterFlag struct {
	equal  pairs
	others []any
}

func (f *filterFlag) add(cmd *cobra.Command, verb, things string) {
	cmd.Flags().Var(f, "filter", verb+" only "+things+" with this metadata: key=value, also with != < <= > >=, or JSON (repeatable)")
}

func (*filterFlag) Type() string   { return "condition" }
func (*filterFlag) String() string { return "" }

var (
	// The sign is the first with an = in it, so that key=a<b keeps its plain meaning.
	withEquals = regexp.MustCompile(`[!<>]?=`)
	operators  = map[string]string{"!=": "$ne", "<": "$lt", "<=": "$lte", ">": "$gt", ">=": "$gte"}
)

func (f *filterFlag) Set(s string) error {
	if strings.HasPrefix(strings.TrimSpace(s), "{") {
		var whole structpb.Struct
		err := apijson.Unmarshal([]byte(s), &whole)
		f.others = append(f.others, whole.AsMap())
		return err
	}
	sign := withEquals.FindString(s)
	if i := strings.IndexAny(s, "<>"); sign == "" && i >= 0 {
		sign = s[i : i+1]
	}
	key, value, _ := strings.Cut(s, sign)
	if key = strings.TrimSpace(key); key == "" || !utf8.ValidString(s) {
		return errors.New("write it as key=value, with one of = != < <= > >=, or as a JSON object")
	}
	if sign == "=" {
		return f.equal.Set(s)
	}
	f.others = append(f.others, map[string]any{key: map[string]any{operators[sign]: strings.TrimSpace(value)}})
	return nil
}

func (f *filterFlag) proto() *structpb.Struct {
	all := f.others
	if len(f.equal) > 0 {
		all = append(all, f.equal.proto().AsMap())
	}
	if len(all) == 0 {
		return nil
	}
	whole := map[string]any{"$and": all}
	if len(all) == 1 {
		whole = all[0].(map[string]any)
	}
	filter, _ := structpb.NewStruct(whole) // it is made of JSON's values
	return filter
}
