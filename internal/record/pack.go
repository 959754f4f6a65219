package record

import (
	"bytes"
	"compress/flate"
	"io"
	"sync"
)

// What every call stores of its own working is packed: its journal's entry, its search and the
// notes on its prompt. They would otherwise take more room than a chat's messages. No text of
// a message is, so that a search of the data folder's bytes shows whether one is there.

// packWords is what those are likely to have. Stored values depend on it, so it never changes.
const packWords = `"shown":[],"lists":[{"items":[],"relevance":[],"reasons":[["not relevant enough","no room left in the budget of ",` +
	`"user":"","session":"","recorded_in":"","collections":["","margin":"recalled":"state":"inserts":[{"name":"","at":` +
	`"ledger":{"time":"","history":,"window":,"direct":0.0,"spent":0.0,"carried":0.0,"kept":` +
	`{"settings":{"model":"claude-gpt-","format":"anthropic","format":"openai","budget":000,"filter":{"Metadata":"{}","Roots":null,"Paths":null},` +
	`"now":"20Z"},"space":{"taken":,"whole":,"turns":,"pruned":true,"goes_on":true},"room":2000,"limit":"the default tail_budget of 2000",` +
	`"key":"","ledger":{"items":0,"embedded":0}}` +
	`{"settings":"","messages":,"conversation":"","folds":,"compactions":,"question":"","prefixes":[{"messages":,"digest":"","tokens":` +
	`},{"messages":0,"digest":"","tokens":0}],"began":"20` +
	`{"format":"openai","whole":true}` + "\ninstructions\tsystem\t\t\nfolded\ttool\t1\t\nsummary\tuser\t1\t\nbridge\tassistant\t\t\nturn\tassistant\t1\t\nturn\tuser\t1\t"

// packMark opens a packed value, and no other.
const packMark = 0

var packers = sync.Pool{New: func() any {
	w, _ := flate.NewWriterDict(nil, 7, []byte(packWords)) // the level is valid
	return w
}}

// pack returns a value as it is, unless it can be made smaller.
func pack(value []byte) []byte {
	if len(value) < 32 {
		return value
	}
	w := packers.Get().(*flate.Writer)
	defer packers.Put(w)
	out := bytes.NewBuffer([]byte{packMark})
	w.Reset(out)
	_, _ = w.Write(value) // a buffer never fails
	if _ = w.Close(); out.Len() >= len(value) {
		return value
	}
	return out.Bytes()
}

// unpack is the reverse of [pack].
func unpack(stored []byte) ([]byte, error) {
	if len(stored) == 0 || stored[0] != packMark {
		return stored, nil
	}
	return io.ReadAll(flate.NewReaderDict(bytes.NewReader(stored[1:]), []byte(packWords)))
}
