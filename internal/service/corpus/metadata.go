package corpus

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"
	"golang.org/x/text/unicode/norm"

	"github.com/winnow/winnow/internal/fault"
)

// MaxMetadata bounds one document's metadata, as JSON.
const MaxMetadata = 64 << 10

// PathMetadata is metadata for the files that a path names, as in [Filter.Paths].
type PathMetadata struct{ Path, Metadata string }

// metadataRules give files their metadata. There may be a rule for each file, so only
// globs are tried one by one.
type metadataRules struct {
	rules  []PathMetadata
	byName map[string][]int
	globs  []int
}

func newMetadataRules(rules []PathMetadata) (metadataRules, error) {
	m := metadataRules{rules: rules, byName: map[string][]int{}}
	for i, rule := range rules {
		m.byName[cleanPath(rule.Path)] = append(m.byName[cleanPath(rule.Path)], i)
		if isGlob(rule.Path) && doublestar.ValidatePattern(rule.Path) { // or it is just a name, such as "a[.txt"
			m.globs = append(m.globs, i)
		}
	}
	if len(m.globs) > maxGlobs {
		return m, fault.Invalid.Errorf("path_metadata: it has %d globs, and the limit is %d", len(m.globs), maxGlobs)
	}
	return m, nil
}

const maxGlobs = 1000

func cleanPath(name string) string { return path.Join("/", norm.NFC.String(name)) }

// naming returns the rules that name a file, in their order.
func (m metadataRules) naming(file string) []int {
	if len(m.rules) == 0 {
		return nil
	}
	matched := slices.Clone(m.byName["/"])
	for name := cleanPath(file); name != "/"; name = path.Dir(name) {
		matched = append(matched, m.byName[name]...)
	}
	for _, i := range m.globs {
		if matchesPath([]string{m.rules[i].Path}, file) {
			matched = append(matched, i)
		}
	}
	slices.Sort(matched)
	return matched
}

// of returns the metadata that the rules give a file, in their order.
func (m metadataRules) of(file string) (objects []string) {
	for _, i := range m.naming(file) {
		objects = append(objects, m.rules[i].Metadata)
	}
	return objects
}

// unused returns the paths of the rules that name none of the files.
func (m metadataRules) unused(files map[string]bool) (paths []string) {
	used := make([]bool, len(m.rules))
	for file := range files {
		for _, i := range m.naming(file) {
			used[i] = true
		}
	}
	for i, rule := range m.rules {
		if !used[i] {
			paths = append(paths, rule.Path)
		}
	}
	return paths
}

// overlay merges JSON objects with sorted keys into another. Of two equal keys, the later wins.
func overlay(objects ...string) string {
	objects = slices.DeleteFunc(objects, func(object string) bool { return object == "" || object == "{}" })
	if len(objects) < 2 {
		return cmp.Or(append(objects, "{}")...)
	}
	members := map[string]json.RawMessage{}
	for _, object := range objects {
		for key, value := range gjson.Parse(object).ForEach {
			members[key.Str] = json.RawMessage(value.Raw)
		}
	}
	merged, _ := json.Marshal(members) // each member is JSON
	return string(merged)
}

// lostKeys returns the keys that one JSON object has and the next lacks.
func lostKeys(before, after string) []string {
	lost := gjson.Parse(before).Map()
	for key := range gjson.Parse(after).ForEach {
		delete(lost, key.Str)
	}
	return slices.Collect(maps.Keys(lost))
}
