package transcript

import (
	"cmp"
	"context"
	"database/sql" //nolint:depguard // opencode's log is a database of its own, which is only read
	"net/url"
	"time"

	"github.com/tidwall/gjson"
	_ "modernc.org/sqlite" // the driver

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/frontend/upstream"
)

// queryOpencode calls each for every row of a query of opencode's database, which it only reads.
func queryOpencode(ctx context.Context, path string, each func(*sql.Rows) error, query string, args ...any) error {
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: "mode=ro&_pragma=busy_timeout(5000)"}).String())
	if err != nil {
		return err
	}
	defer db.Close()
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := each(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

func opencodeLogs(ctx context.Context, path string) (logs []Log, err error) {
	err = queryOpencode(ctx, path, func(rows *sql.Rows) error {
		var updated int64
		log := Log{Agent: "opencode", Path: path}
		err := rows.Scan(&log.session, &updated)
		log.Modified = time.UnixMilli(updated)
		logs = append(logs, log)
		return err
	}, `SELECT id, time_updated FROM session`)
	return logs, err
}

// An opencodeMessage is a user's message, or one reply with the results of its calls.
type opencodeMessage struct {
	id    string
	info  gjson.Result
	parts []gjson.Result
}

func loadOpencode(ctx context.Context, path, session string) (Transcript, error) {
	var messages []opencodeMessage
	err := queryOpencode(ctx, path, func(rows *sql.Rows) error {
		var id, info, part string
		if err := rows.Scan(&id, &info, &part); err != nil {
			return err
		}
		if n := len(messages); n == 0 || messages[n-1].id != id {
			messages = append(messages, opencodeMessage{id: id, info: gjson.Parse(info)})
		}
		last := &messages[len(messages)-1]
		last.parts = append(last.parts, gjson.Parse(part))
		return nil
	}, `SELECT m.id, m.data, p.data FROM message m JOIN part p ON p.message_id = m.id WHERE m.session_id = ? ORDER BY m.time_created, m.id, p.id`, session)
	if err != nil {
		return Transcript{}, err
	}
	d := fromOpencode(messages)
	d.ID = session
	return d.parse()
}

// fromOpencode reads a session as if opencode had not compacted it.
func fromOpencode(stored []opencodeMessage) rawTranscript {
	d := rawTranscript{Transcript: Transcript{Format: chat.OpenAI}}
	var messages []*logMessage
	replies := 0
	for _, s := range stored {
		said := s.messages()
		isReply := s.info.Get("role").Str == "assistant"
		if isReply {
			d.Model = cmp.Or(s.info.Get("modelID").Str, d.Model)
			d.Folder = cmp.Or(s.info.Get("path.cwd").Str, d.Folder)
			call := Call{Usage: s.usage(), ID: s.id, Time: time.UnixMilli(s.info.Get("time.created").Int()), Reply: -1}
			if s.info.Get("summary").Type == gjson.True {
				said = nil
			} else if len(said) > 0 {
				call.Reply = replies
				replies++
			}
			if call.Input > 0 {
				d.Billed = append(d.Billed, call)
			}
		}
		messages = append(messages, said...)
	}
	d.add(messages)
	return d
}

// usage adds up counts that opencode keeps apart.
func (s opencodeMessage) usage() upstream.Usage {
	count := func(path string) int { return int(s.info.Get("tokens." + path).Int()) }
	u := upstream.Usage{Cached: count("cache.read"), Written: count("cache.write"), Output: count("output") + count("reasoning")}
	u.Input = count("input") + u.Cached + u.Written
	return u
}

// messages returns none if there is no text and no call.
func (s opencodeMessage) messages() []*logMessage {
	m := &logMessage{Role: s.info.Get("role").Str, location: s.id}
	all := []*logMessage{m}
	for _, part := range s.parts {
		switch id := part.Get("callID").Str; part.Get("type").Str {
		case "text":
			m.Content = append(m.Content, textBlock(part.Get("text").Str))
		case "tool":
			m.Calls = append(m.Calls, functionCall(id, part.Get("tool").Str, cmp.Or(part.Get("state.input").Raw, "{}")))
			result := cmp.Or(part.Get("state.output").Str, part.Get("state.error").Str)
			all = append(all, &logMessage{Role: "tool", CallID: id, Content: []any{textBlock(result)}, location: s.id})
		}
	}
	if m.Content == nil && m.Calls == nil {
		return nil
	}
	return all
}
