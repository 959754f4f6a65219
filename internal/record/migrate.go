package record

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strconv"
)

// The files of schema/DIALECT/N, in the order of their names, take a record from
// format N-1 to N. A format that has been released is never changed.
//
//go:embed schema
var embedded embed.FS

// schema is a variable so that a test can be killed between two of its files.
var schema fs.FS = embedded

// upgrade takes a record from a format to the latest, whose number it returns.
func upgrade(q querier, dialect string, from int) (int, error) {
	formats, err := fs.ReadDir(schema, path.Join("schema", dialect))
	if err != nil {
		return 0, err
	}
	if from > len(formats) {
		return 0, fmt.Errorf("it has format %d, and this version of Winnow reads up to %d: use a newer Winnow", from, len(formats))
	}
	for format := from + 1; format <= len(formats); format++ {
		files, err := fs.Glob(schema, path.Join("schema", dialect, strconv.Itoa(format), "*.sql"))
		if err != nil {
			return 0, err
		}
		for _, file := range files {
			script, err := fs.ReadFile(schema, file)
			if err == nil {
				err = q.script(string(script))
			}
			if err != nil {
				return 0, fmt.Errorf("%s: %w", file, err)
			}
		}
	}
	return len(formats), nil
}
