package foreign

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/winnow/winnow/chat"
)

// A node is a place in a conversation's tree, which branches at each edit and regeneration.
type node struct {
	id, parent string
	message    gjson.Result
	children   []*node
	// time is never before the parent's, though a message's own may be, or be missing.
	time  time.Time
	depth int
}

// addConversation converts the branch that ChatGPT shows.
//
// A turn's position counts what was said before it on every branch. So an edit in a later
// export is a new turn at the end, and does not contradict the one that is stored.
func (c *Converter) addConversation(r record) error {
	session := sessionName(r)
	if c.sessions[session] {
		c.leaveOut("repeats of a conversation", 1)
		return nil
	}
	if c.sessions == nil {
		c.sessions = map[string]bool{}
	}
	c.sessions[session] = true

	nodes, unrooted := readTree(r["mapping"], cmp.Or(timeOf(r["create_time"]), timeOf(r["update_time"]), c.undated))
	c.leaveOut("messages that are their own ancestors", unrooted)
	shown := branch(nodes, r["current_node"].Str)
	lines := []line{{Type: "session", Session: session, Format: string(chat.OpenAI)}}
	position := 0
	for _, n := range nodes {
		s := readMessage(n.message)
		switch {
		case shown[n]:
			for _, what := range s.leftOut {
				c.leaveOut(what, 1)
			}
			if s.text != "" {
				message := chat.New(chat.OpenAI, s.role, s.text)
				lines = append(lines, line{Type: "turn", Session: session, Position: new(position), Time: n.time, Message: message.JSON()})
			}
		case s.text != "":
			c.leaveOut("messages that an edit or a regeneration replaced", 1)
		}
		if s.text != "" {
			position++
		}
	}
	if len(lines) == 1 {
		c.leaveOut("conversations without text", 1)
		return nil
	}
	return c.spool.write("", lines...)
}

// sessionName does not go by the title, which may be another in the next export.
func sessionName(r record) string {
	if id := r.get("conversation_id", "id").String(); id != "" {
		return fmt.Sprintf("chatgpt-%.200s", id)
	}
	sum := sha256.Sum256([]byte(r["create_time"].Raw + r["mapping"].Get("@keys.0").Str))
	return fmt.Sprintf("chatgpt-%x", sum[:8])
}

// readTree returns a mapping's nodes in the order in which they were made, and how many
// others descend from no root. It goes by parents, which unlike children are always given.
func readTree(mapping gjson.Result, start time.Time) (nodes []*node, unrooted int) {
	var all []*node
	byID := map[string]*node{}
	for id, value := range mapping.ForEach {
		n := &node{id: id.Str, parent: value.Get("parent").Str, message: value.Get("message")}
		n.time = timeOf(n.message.Get("create_time"))
		all, byID[n.id] = append(all, n), n
	}
	for _, n := range all {
		if parent := byID[n.parent]; parent != nil {
			parent.children = append(parent.children, n)
		} else {
			nodes = append(nodes, n)
		}
	}
	for i := 0; i < len(nodes); i++ {
		for _, child := range nodes[i].children {
			child.depth = nodes[i].depth + 1
			if child.time.Before(nodes[i].time) {
				child.time = nodes[i].time
			}
			nodes = append(nodes, child)
		}
	}
	slices.SortFunc(nodes, func(a, b *node) int {
		return cmp.Or(a.time.Compare(b.time), cmp.Compare(a.depth, b.depth), cmp.Compare(a.id, b.id))
	})
	for _, n := range nodes {
		n.time = cmp.Or(n.time, start)
	}
	return nodes, len(all) - len(nodes)
}

// branch returns the nodes from the root to the current one or, without that, to the newest.
func branch(nodes []*node, current string) map[*node]bool {
	if len(nodes) > 0 && !slices.ContainsFunc(nodes, func(n *node) bool { return n.id == current }) {
		current = nodes[len(nodes)-1].id
	}
	path := map[*node]bool{}
	for _, n := range slices.Backward(nodes) {
		if n.id == current {
			path[n], current = true, n.parent
		}
	}
	return path
}
