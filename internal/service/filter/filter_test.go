package filter_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/internal/service/filter"
)

func matches(t *testing.T, text, metadata string) bool {
	t.Helper()
	f, err := filter.Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return f.Match(metadata)
}

func TestWhatAFilterMatches(t *testing.T) {
	long := strings.Repeat("é", 200)
	// Each of yes and no is a list of values for the key k, with - for no such key.
	for _, tc := range []struct{ condition, yes, no string }{
		{`2024`, `2024|"2024"|[1,2024]`, `"2024.0"|"02024"|[]|-`},
		{`"1.10"`, `"1.10"`, `1.1|"1.1"`},
		{`["a",true]`, `"a"|true|"true"|["b","a"]`, `"A"|false|{"a":1}`},
		{`[]`, ``, `"a"|[]|-`},
		{`"` + long + `"`, `"` + long + `"`, `"` + long + `."`},
		{`{"$eq":10.5}`, `10.5|"10.50"|"1.05e1"`, `10|"10,5"`},
		{`{"$eq":"007"}`, `"007"`, `7|"7"`},
		{`{"$ne":"a"}`, `"b"|[]|null|-`, `"a"|["a","b"]`},
		{`{"$in":[1,"2024-03-01"]}`, `"1.0"|"2024-03-01T23:59:59Z"`, `2|"2024-03-02"|-`},
		{`{"$nin":[]}`, `1|-`, ``},
		{`{"$gt":9}`, `10|"10"|"010"|9.001|[1,10]`, `9|"9.0"|-10|"ten"|"2024-01-01"|true|-`},
		{`{"$gte":"-1.5","$lt":0}`, `-1.5|-1|"-.001"`, `-1.51|0|"-0"|[-2,1]`},
		{`{"$gt":"9007199254740992"}`, `"9007199254740993"`, `"9007199254740992"`},
		{`{"$lte":"2024-03-01"}`, `"2024-03-01"|"2024-03-01 23:59"|"2024-03-02T01:00:00+02:00"|"2024-02"`, `"2024-03-02"|2023|"2024-02-30"`},
		{`{"$gt":"2024-03"}`, `"2024-04-01"`, `"2024-03-31T23:00:00.5Z"`},
		{`{"$gte":"2024-03-01T10:00:00+01:00"}`, `"2024-03-01T09:00:00Z"|"2024-03-01 09:00:01+00"`, `"2024-03-01T10:30:00+02:00"|"2024-03-01"`},
		{`{"$lte":"9999-12-31"}`, `"2024-03-01"|"9999-12-31"`, `-`},
		{`{"$exists":true}`, `1|""|null|[]|{}`, `-`},
		{`{"$exists":false}`, `-`, `null|[]`},
		{`{"$not":{"$gt":1}}`, `1|"x"|-`, `2`},
	} {
		for want, values := range map[bool]string{true: tc.yes, false: tc.no} {
			for _, value := range strings.FieldsFunc(values, func(r rune) bool { return r == '|' }) {
				metadata := `{"k":` + value + `}`
				if value == "-" {
					metadata = `{"kk":1}`
				}
				if got := matches(t, `{"k":`+tc.condition+`}`, metadata); got != want {
					t.Errorf("%s on %s: got %v", tc.condition, metadata, got)
				}
			}
		}
	}
}

func TestFiltersCombine(t *testing.T) {
	for text, want := range map[string]bool{
		``:                                   true,
		`{}`:                                 true,
		`{"a":1,"b":3}`:                      false,
		`{"$ref":"x","c.d":4}`:               true,
		`{"$or":[{"a":2},{"b":2}]}`:          true,
		`{"$or":[]}`:                         false,
		`{"$or":[{"a":1}],"b":3}`:            false,
		`{"$and":[{"a":1},{"b":{"$lt":2}}]}`: false,
		`{"$not":{"a":1,"b":3}}`:             true,
		`{"$not":{"$or":[{"a":1},{"b":3}]}}`: false,
	} {
		if got := matches(t, text, `{"$ref":"x","a":1,"b":2,"c.d":4}`); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

func TestNumbersCompareExactly(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	number := func() (string, *big.Rat) {
		text := fmt.Sprintf("%s%d.%0*de%d", []string{"", "-"}[r.IntN(2)], r.IntN(12), 1+r.IntN(2), r.IntN(12), r.IntN(5)-2)
		value, _ := new(big.Rat).SetString(text)
		return text, value
	}
	for range 3000 {
		a, x := number()
		b, y := number()
		for operator, want := range map[string]bool{"$lt": x.Cmp(y) < 0, "$lte": x.Cmp(y) <= 0, "$gt": x.Cmp(y) > 0, "$gte": x.Cmp(y) >= 0} {
			if matches(t, fmt.Sprintf(`{"k":{%q:%q}}`, operator, b), fmt.Sprintf(`{"k":%q}`, a)) != want {
				t.Fatalf("%s %s %s: want %v", a, operator, b, want)
			}
		}
	}
}

func TestAnErrorLeadsToItsCause(t *testing.T) {
	for text, want := range map[string]string{
		`{"a":`:                                 "not JSON",
		`[1]`:                                   "must be an object",
		`{"a":null}`:                            `"a": null matches nothing`,
		`{"a":[[1]]}`:                           `"a": a value must be`,
		`{"a":{}}`:                              `"a": it takes a value`,
		`{"a":{"gte":1}}`:                       `"a": "gte": it is not an operator: use $eq, $ne`,
		`{"$gte":1}`:                            "belongs under a key",
		`{"$nor":[{"a":1}]}`:                    "joined by $and",
		`{"$and":[]}`:                           "list of filters",
		`{"$or":{"a":1}}`:                       "list of filters",
		`{"$or":[{},{"a":{"$lt":"3/1/2024"}}]}`: `"$or": [1]: "a": "$lt": it takes a number or a date`,
		`{"a":{"$gt":1,"$lt":"2024-01-01"}}`:    "one bound is a number",
		`{"a":{"$in":1}}`:                       "takes a list",
		`{"a":{"$ne":[1]}}`:                     "use $in or $nin",
		`{"a":{"$exists":"yes"}}`:               "true or false",
		`{"a":{"$not":1}}`:                      "use $ne",

		strings.Repeat(`{"$not":`, 17) + `{}` + strings.Repeat(`}`, 17): "nested 16 deep",
		`{"$or":[` + strings.Repeat(`{"a":{"$gt":1}},`, 256) + `{}]}`:   "256 operators",
		`{"a":"` + strings.Repeat("x", filter.MaxBytes) + `"}`:          "the limit is 65536",
	} {
		if _, err := filter.Parse(text); !fault.Invalid.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %s", text, err, want)
		}
	}
}
