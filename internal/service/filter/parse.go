package filter

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/winnow/winnow/internal/fault"
)

// The limits of a filter. Each operator may cost a pass over an index.
const (
	MaxBytes     = 64 << 10
	MaxOperators = 256
	MaxDepth     = 16 // of $and, $or and $not
)

var keyOperators = []string{"$eq", "$ne", "$in", "$nin", "$gt", "$gte", "$lt", "$lte", "$exists", "$not"}

// Parse reads a filter from a JSON object, or from nothing. docs/search.md describes the
// language. An error is [fault.Invalid], and gives the way to the part at fault.
func Parse(text string) (Filter, error) {
	var p parser
	var root allOf
	var err error
	switch {
	case text == "":
	case len(text) > MaxBytes:
		err = fmt.Errorf("it has %d bytes, and the limit is %d", len(text), MaxBytes)
	case !gjson.Valid(text):
		err = errors.New("it is not JSON")
	default:
		root, err = p.filter(gjson.Parse(text), 0)
	}
	if err != nil {
		return Filter{}, fault.Invalid.Errorf("filter: %w", err)
	}
	if len(root) == 0 {
		return Filter{}, nil
	}
	return Filter{root, p.fields}, nil
}

type parser struct {
	operators int
	fields    []Field
}

func (p *parser) note(f Field) {
	if !slices.Contains(p.fields, f) {
		p.fields = append(p.fields, f)
	}
}

// count takes in one more operator.
func (p *parser) count(depth int) error {
	if p.operators++; p.operators > MaxOperators {
		return fmt.Errorf("a filter may have %d operators: $in takes any number of values", MaxOperators)
	}
	if depth > MaxDepth {
		return fmt.Errorf("a filter may be nested %d deep", MaxDepth)
	}
	return nil
}

func (p *parser) filter(object gjson.Result, depth int) (allOf, error) {
	if !object.IsObject() {
		return nil, errors.New(`it must be an object, such as {"lang": "en"}`)
	}
	var all allOf
	for key, value := range object.ForEach {
		var c condition
		var err error
		switch name := key.Str; {
		case name == "$and" || name == "$or" || name == "$not":
			c, err = p.logic(name, value, depth+1)
		case slices.Contains(keyOperators, name):
			err = fmt.Errorf(`it belongs under a key, as in {"year": {%q: …}}`, name)
		case strings.HasPrefix(name, "$") && value.Get("0").IsObject():
			err = errors.New("it is not an operator: filters are joined by $and, $or and $not")
		case value.IsObject():
			p.note(Field{name, Any})
			c, err = p.operatorsOf(name, value, depth)
		default:
			p.note(Field{name, Any})
			c, err = oneOf(name, members(value), false)
		}
		if err != nil {
			return nil, fmt.Errorf("%q: %w", key.Str, err)
		}
		all = append(all, c)
	}
	return all, nil
}

func (p *parser) logic(operator string, operand gjson.Result, depth int) (condition, error) {
	if err := p.count(depth); err != nil {
		return nil, err
	}
	if operator == "$not" {
		c, err := p.filter(operand, depth)
		return not{c}, err
	}
	// An empty $and would allow everything, which is seldom meant by a list that came out empty.
	if !operand.IsArray() || operator == "$and" && len(operand.Array()) == 0 {
		return nil, errors.New("it takes a list of filters")
	}
	var parts []condition
	for i, member := range operand.Array() {
		c, err := p.filter(member, depth)
		if err != nil {
			return nil, fmt.Errorf("[%d]: %w", i, err)
		}
		parts = append(parts, c)
	}
	if operator == "$or" {
		return anyOf(parts), nil
	}
	return allOf(parts), nil
}

// operatorsOf reads what a key maps to, such as {"$gte": 1, "$ne": 3}.
func (p *parser) operatorsOf(key string, object gjson.Result, depth int) (condition, error) {
	var all allOf
	var within bounds
	for name, operand := range object.ForEach {
		err := p.count(depth)
		if err != nil {
			return nil, err
		}
		switch name.Str {
		case "$gt", "$gte", "$lt", "$lte":
			err = within.narrow(key, name.Str, operand)
		default:
			var c condition
			c, err = p.operator(key, name.Str, operand, depth)
			all = append(all, c)
		}
		if err != nil {
			return nil, fmt.Errorf("%q: %w", name.Str, err)
		}
	}
	if within.field.Kind != Any {
		p.note(within.field)
		all = append(all, Lookup{Ranges: []Range{within.Range}})
	}
	if len(all) == 0 {
		return nil, errors.New(`it takes a value, a list, or operators such as {"$gte": 1}`)
	}
	return all, nil
}

func (p *parser) operator(key, name string, operand gjson.Result, depth int) (c condition, err error) {
	switch name {
	case "$eq", "$ne":
		if operand.IsArray() {
			return nil, errors.New("it takes one value: for a list, use $in or $nin")
		}
		c, err = oneOf(key, members(operand), true)
	case "$in", "$nin":
		if !operand.IsArray() {
			return nil, errors.New("it takes a list")
		}
		c, err = oneOf(key, members(operand), true)
	case "$exists":
		if !operand.IsBool() {
			return nil, errors.New("it takes true or false")
		}
		c = Lookup{Ranges: []Range{Field{key, Any}.Range()}}
	case "$not":
		if !operand.IsObject() {
			return nil, errors.New(`it takes operators, such as {"$gte": 1}: for a value, use $ne`)
		}
		c, err = p.operatorsOf(key, operand, depth+1)
	default:
		return nil, fmt.Errorf("it is not an operator: use %s", strings.Join(keyOperators, ", "))
	}
	if name == "$ne" || name == "$nin" || name == "$not" || name == "$exists" && !operand.Bool() {
		c = not{c}
	}
	return c, err
}

// oneOf finds values by their text and, if byValue, also numbers and dates however they are
// written. A string of digits stays text, since "007" and "1.10" are names.
func oneOf(key string, values []gjson.Result, byValue bool) (Lookup, error) {
	var l Lookup
	for _, v := range values {
		switch v.Type {
		case gjson.Null:
			return l, errors.New(`null matches nothing: for a missing key, use {"$exists": false}`)
		case gjson.JSON:
			return l, errors.New("a value must be a string, a number or a boolean")
		}
		l.Terms = append(l.Terms, Field{key, Text}.prefix()+short(v.String()))
		kind, r, _ := place(v.String())
		switch prefix := (Field{key, kind}).prefix(); {
		case byValue && kind == Number && v.Type == gjson.Number:
			l.Terms = append(l.Terms, prefix+r.From)
		case byValue && kind == Date:
			if r := (Range{prefix + r.From, prefix + r.To}); !slices.Contains(l.Ranges, r) {
				l.Ranges = append(l.Ranges, r)
			}
		}
	}
	return l, nil
}

// bounds gathers a key's comparisons into one range, so that one value must satisfy them all.
type bounds struct {
	field Field
	Range
}

func (b *bounds) narrow(key, operator string, operand gjson.Result) error {
	kind, r, ok := place(operand.String())
	if !ok {
		return errors.New(`it takes a number or a date, such as 10, "2024-03-01" or "2024-03-01T09:00:00Z"`)
	}
	if b.field.Kind == Any {
		b.field = Field{key, kind}
		b.Range = b.field.Range()
	} else if b.field.Kind != kind {
		return errors.New("one bound is a number, and another a date")
	}
	switch prefix := b.field.prefix(); operator {
	case "$gt":
		b.From = max(b.From, prefix+r.To)
	case "$gte":
		b.From = max(b.From, prefix+r.From)
	case "$lt":
		b.To = min(b.To, prefix+r.From)
	case "$lte":
		b.To = min(b.To, prefix+r.To)
	}
	return nil
}
