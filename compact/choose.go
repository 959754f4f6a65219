package compact

import (
	"container/heap"
	"slices"

	"github.com/winnow/winnow/chat"
)

// What things are worth in a summary, before they fade with age. The unit is
// arbitrary. Tuned by replaying coding agents' runs and reading the summaries.
const (
	requestWorth  = 12.0 // for each token of the user's words
	replyWorth    = 1.5  // for each token that the assistant answered
	argumentWorth = 1.0  // for each token of a script or an edit
	headWorth     = 1.5  // for each token of a call and how it ended
	actionWorth   = 12.0 // the same, for an action; it does not fade
	offerWorth    = 2.5  // for each token of what the latest user message answers
	focusWorth    = 0.8  // for each token of output that is wholly in focus
	remarkWorth   = 25.0 // for each remark
	failureWorth  = 6.0  // for each further line of errors
	defineWorth   = 8.0  // for each declaration

	calledName = 30.0 // a name that the assistant put in a call
	saidName   = 12.0 // that it or the user spoke of
	seenName   = 6.0  // that a tool showed
	recordName = 30.0 // in a record, such as a line of JSON: an id that the next call may need
	focusName  = 18.0 // and more, if that output is wholly in focus

	// minRate is the least worth per token that is shown even when there is room.
	minRate = 0.02
	// halfLife is the age, in turns, at which a thing is worth half.
	halfLife = 40.0
	// opening is how many tokens into a message its words are worth half, so that
	// a pasted log does not crowd out the requests around it.
	opening = 60.0
)

// A chooser fills a summary by worth per token. A name is worth something only
// the first time it is shown, so each choice lowers the worth of others.
type chooser struct {
	notes []note
	asked int                // the position of what the latest user message answers
	names map[string]float64 // the worth of each name not yet shown
	queue queue
	open  []bool    // for each note, whether its heading is paid for
	head  []*choice // for each note, its heading and outcome
	order []*choice // what is chosen, best first
}

// A choice is a line of a note, or with a nil line its heading and outcome.
type choice struct {
	note   int
	line   *line
	tokens int
	worth  float64
	names  []string
	rate   float64 // as last computed; it mostly falls
	serial int
}

// rank orders what notes could show, best first, up to size tokens. Steps that
// stay in the window need no second showing. Before narrated, a model's summary
// tells the story, and only exact words are wanted.
func (f *folder) rank(notes []note, size int) []*choice {
	c := chooser{notes: notes, asked: f.Latest - 1, names: map[string]float64{}, open: make([]bool, len(notes))}
	for i := range notes {
		c.offer(i, f.Next, notes[i].Position < f.Summary.Narrated, f.focus.on(notes[i].Subjects))
	}
	for _, s := range f.Steps {
		for _, e := range s.Entries {
			for name := range names(e.Message.Plain()) {
				delete(c.names, name)
			}
		}
	}
	for _, ch := range c.queue {
		ch.rate = c.rate(ch)
	}
	heap.Init(&c.queue)
	for c.queue.Len() > 0 && size > 0 {
		ch := c.queue[0]
		if rate := c.rate(ch); rate < ch.rate {
			ch.rate = rate
			heap.Fix(&c.queue, 0)
			continue
		}
		if heap.Pop(&c.queue); ch.rate >= minRate {
			size -= c.take(ch)
		}
	}
	return c.order
}

// offer queues the choices in a note, and credits the names in them.
func (c *chooser) offer(i, now int, narrated bool, focus float64) {
	n := &c.notes[i]
	fade := halfLife / (halfLife + float64(now-n.Position))
	story := fade
	if narrated {
		story = 0
	}
	credited := map[string]bool{}
	namesIn := func(text string, worth float64) []string {
		found := slices.Compact(slices.Sorted(names(text)))
		for _, name := range found {
			if !credited[name] {
				credited[name] = true
				c.names[name] += float64(worth * fade)
			}
		}
		return found
	}
	add := func(ch *choice) {
		ch.note, ch.serial = i, len(c.queue)
		c.queue = append(c.queue, ch)
	}

	head := &choice{tokens: n.Tokens, names: namesIn(n.Head, calledName)}
	c.head = append(c.head, head)
	add(head)
	before := 0
	for j := range n.Lines {
		l := &n.Lines[j]
		ch, nameWorth := &choice{line: l, tokens: l.Tokens}, saidName
		if n.Speaker == chat.ToolRole || n.Position == c.asked {
			nameWorth = calledName
		}
		ch.names = namesIn(l.Text, nameWorth)
		early := float64(l.Tokens) * opening / (opening + float64(before))
		if l.Index == n.Length-1 {
			early = max(early, float64(l.Tokens)/2) // a long message often ends with its point
		}
		switch before += l.Tokens; l.Kind {
		case request:
			ch.worth = requestWorth * early * (1 + fade) / 2
		case reply:
			if ch.worth = replyWorth * early * story; n.Position == c.asked {
				ch.worth = offerWorth * early * fade // "Yes, go ahead" means nothing without it
			}
		case remark:
			ch.worth = remarkWorth * story
		case argument:
			ch.worth = argumentWorth * float64(l.Tokens*(1+l.Uses)) * fade
		}
		add(ch)
	}
	for j := range n.Output {
		l := &n.Output[j]
		nameWorth := seenName
		if l.Runs || l.More {
			nameWorth = recordName
		}
		ch := &choice{line: l, tokens: l.Tokens, names: namesIn(l.Text, nameWorth+focusName*focus)}
		switch l.Kind {
		case outcome:
			head.tokens, head.names = head.tokens+l.Tokens, append(head.names, ch.names...)
			continue
		case failure:
			ch.worth = failureWorth * story
		case definition:
			ch.worth = defineWorth * fade
		}
		ch.worth += focusWorth * focus * float64(l.Tokens) * fade
		add(ch)
	}
	if n.Speaker == chat.ToolRole {
		switch head.worth = headWorth * float64(head.tokens); {
		case n.Acts && n.Uses >= 0:
			head.worth = actionWorth * float64(head.tokens)
		case n.Uses < 0: // a later note has the same call
			head.worth *= story / 4
		case n.Uses == 0 && n.Looks: // the list of files read says nearly as much
			head.worth *= fade / 3
		default:
			head.worth *= float64(n.Uses+1) * fade
		}
	}
}

// rate returns a choice's worth per token, counting a share of its note's
// heading if that is still to be paid for.
func (c *chooser) rate(ch *choice) float64 {
	if ch.line == nil && c.open[ch.note] {
		return 0
	}
	worth, tokens := ch.worth, float64(ch.tokens)
	for _, name := range ch.names {
		worth += c.names[name]
	}
	if ch.line != nil && !c.open[ch.note] && ch.line.Kind != argument && ch.line.Kind != request {
		tokens += float64(c.head[ch.note].tokens) / 4
	}
	return worth / tokens
}

// take adds a choice, after its heading, and returns the tokens spent.
func (c *chooser) take(ch *choice) int {
	tokens := ch.tokens
	if ch.line == nil {
		c.open[ch.note] = true
	} else if !c.open[ch.note] {
		tokens += c.take(c.head[ch.note])
	}
	for _, name := range ch.names {
		delete(c.names, name)
	}
	c.order = append(c.order, ch)
	return tokens
}

// pick returns the part of notes that the leading choices of order, up to size
// tokens, amount to.
func pick(notes []note, order []*choice, size int) []note {
	open, chosen := map[int]bool{}, map[*line]bool{}
	for _, ch := range order {
		if size -= ch.tokens; size < 0 {
			break
		}
		open[ch.note], chosen[ch.line] = true, true
	}
	filter := func(lines []line) (kept []line) {
		for i := range lines {
			if chosen[&lines[i]] || lines[i].Kind == outcome {
				kept = append(kept, lines[i])
			}
		}
		return kept
	}
	var picked []note
	for i, n := range notes {
		if open[i] {
			if n.Lines, n.Output = filter(n.Lines), filter(n.Output); n.Head != "" || len(n.Lines) > 0 {
				picked = append(picked, n)
			}
		}
	}
	return picked
}

// queue is a heap of choices, with ties going to the earlier.
type queue []*choice

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(x any)   { *q = append(*q, x.(*choice)) }

func (q queue) Less(i, j int) bool {
	return q[i].rate > q[j].rate || q[i].rate == q[j].rate && q[i].serial < q[j].serial
}

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
