package assemble

import (
	"slices"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/compact"
	"github.com/winnow/winnow/internal/service/receipt"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// A slot is a message of a prompt's conversation.
type slot struct {
	from    []chat.Message // the compacted conversation's, or none if it only holds inserts
	index   int            // of that
	inserts []*insert
}

// layOut is withInserts for the whole conversation, and notes what went where.
func (w *window) layOut(j *job, conversation []chat.Message) []chat.Message {
	w.layout = make([]slot, len(conversation))
	for i := range conversation {
		w.layout[i] = slot{from: conversation[i : i+1], index: i}
	}
	return w.placeInserts(j, conversation, func(at int, added bool, inserts []*insert) {
		if added {
			w.layout = slices.Insert(w.layout, at, slot{})
		}
		w.layout[at].inserts = slices.Concat(inserts, w.layout[at].inserts)
	})
}

// describePrompt says where each message of p came from. They were rendered in one list, before
// the instructions were moved to where the model takes them.
func (j *job) describePrompt(w *window, rendered []chat.Message, p Prompt) *receipt.Prompt {
	described := &receipt.Prompt{Format: j.Format, Tools: p.Tools, Expires: j.expires, Messages: make([]receipt.Message, 0, len(p.Messages))}
	for _, in := range w.inserts {
		if described.Expires = sooner(described.Expires, in.Expires); len(j.turns) > 0 { // with no turn there is no journal
			described.Inserts = append(described.Inserts, in.name)
		}
	}

	var instructions, others []receipt.Message
	prefix := len(rendered) - len(w.layout)
	for i, m := range rendered {
		origin := receipt.Message{Position: -1, Role: m.Role(), Sent: m.String()}
		if i < prefix {
			j.describeInstruction(&origin, i, i == prefix-1)
		} else {
			j.describeSlot(&origin, w, w.layout[i-prefix])
		}
		if origin.Tokens == 0 {
			origin.Tokens = j.counter.Message(m)
		}
		if m.IsInstruction() {
			instructions = append(instructions, origin)
		} else {
			others = append(others, origin)
		}
	}

	// Instructions keep their order, as do the others. Those that are not among the messages are in the system field.
	var system []receipt.Message
	for _, m := range p.Messages {
		from := &others
		if m.IsInstruction() {
			at := slices.IndexFunc(instructions, func(origin receipt.Message) bool { return origin.Sent == m.String() })
			system, instructions, from = append(system, instructions[:at]...), instructions[at:], &instructions
		}
		described.Messages, *from = append(described.Messages, (*from)[0]), (*from)[1:]
	}
	if p.System != nil {
		described.System = systemOf(append(system, instructions...), string(p.System))
	}
	return described
}

// describeInstruction is for a message before the conversation. The last of those has the profile.
func (j *job) describeInstruction(origin *receipt.Message, i int, last bool) {
	origin.Kind = receipt.Insert
	if i < len(j.instructions) {
		origin.Kind, origin.From = receipt.Instructions, j.instructions[i:i+1]
	}
	if last && !j.profile.IsZero() {
		origin.Inserts = []*winnowv1.Insert{{Sections: []string{"profile"}, Text: j.profile.Text()}}
	}
}

var formKinds = map[compact.Form]string{compact.Whole: receipt.Turn, compact.Summarized: receipt.Summary, compact.Bridged: receipt.Bridge}

func (j *job) describeSlot(origin *receipt.Message, w *window, s slot) {
	origin.Kind, origin.From = receipt.Insert, s.from
	for _, in := range s.inserts {
		added := &winnowv1.Insert{Text: in.Text}
		for _, section := range in.Sections {
			if !slices.Contains(added.Sections, section.Name) {
				added.Sections = append(added.Sections, section.Name)
			}
		}
		origin.Inserts = append(origin.Inserts, added)
	}
	if len(s.from) == 0 {
		return
	}
	source := w.Sources[s.index]
	if origin.Kind = formKinds[source.Form]; origin.Kind == "" {
		origin.Kind = string(source.Form)
	} else if s.from[0].IsInstruction() {
		origin.Kind = receipt.Instructions
	}
	if source.Form != compact.Bridged {
		origin.Position = j.turns[source.Position].position
	}
	if len(s.inserts) == 0 {
		origin.Tokens = source.Tokens
	}
	origin.ThinkingDropped = !s.from[0].Equal(w.Messages[s.index])
}

// systemOf joins the origins of the instructions that a system field was made of.
func systemOf(instructions []receipt.Message, sent string) *receipt.Message {
	system := &receipt.Message{Kind: receipt.Insert, Position: -1, Role: chat.System, Sent: sent}
	for _, m := range instructions {
		if len(m.From) > 0 {
			system.Kind = receipt.Instructions
		}
		system.From, system.Inserts, system.Tokens = append(system.From, m.From...), append(system.Inserts, m.Inserts...), system.Tokens+m.Tokens
	}
	return system
}
