package assemble

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/winnow/winnow/internal/service/receipt"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// maxOmitted is how many omitted candidates a receipt lists.
const maxOmitted = 20

func newReceipt(r Request) *winnowv1.Receipt {
	return &winnowv1.Receipt{
		Time: timestamppb.Now(), User: r.User, Session: r.Session, RecordedIn: r.RecordedIn, Model: r.Model, Budget: int32(r.Budget),
	}
}

func (j *job) note(text string) {
	if !slices.Contains(j.receipt.Notes, text) {
		j.receipt.Notes = append(j.receipt.Notes, text)
	}
}

// noteModel says what was assumed of a model that the table does not have, or has without
// an option such as "[1m]", which may change its window.
func (j *job) noteModel(known bool) {
	margin := 100 * j.model.Margin
	switch {
	case !known && j.model.Window > 0:
		j.note(fmt.Sprintf("%q is not in the table of models, so it is counted as its family is, with a margin of %.0f%%, and its window is taken to be %d tokens", j.Model, margin, j.model.Window))
	case !known:
		j.note(fmt.Sprintf("%q is not in the table of models, so its tokens are counted with a margin of %.0f%%", j.Model, margin))
	case strings.HasSuffix(j.Model, "]") && !strings.HasSuffix(j.model.Name, "]"):
		j.note(fmt.Sprintf("%q is counted as %q", j.Model, j.model.Name))
	}
}

// addCoverage records what one source said of its search.
func (j *job) addCoverage(items, embedded int, notes []string) {
	before := j.receipt.GetCoverage()
	j.receipt.Coverage = &winnowv1.Coverage{Items: before.GetItems() + int32(items), WithVectors: before.GetWithVectors() + int32(embedded)}
	for _, note := range notes {
		j.note(note)
	}
}

// spend adds tokens to a section. Sections are listed in the order of their first tokens.
func (j *job) spend(name string, tokens int) {
	if tokens == 0 {
		return
	}
	sections := j.receipt.Sections
	at := slices.IndexFunc(sections, func(s *winnowv1.Section) bool { return s.Name == name })
	if at < 0 {
		at = len(sections)
		j.receipt.Sections = append(j.receipt.Sections, &winnowv1.Section{Name: name})
	}
	j.receipt.Sections[at].Tokens += int32(tokens)
	j.receipt.Tokens += int32(tokens)
}

// account fills in the receipt of a prompt whose size is tokens.
func (j *job) account(w *window, tokens int) {
	j.accountConversation(w)
	for _, in := range w.inserts {
		j.accountInsert(in)
	}
	j.accountOmitted()
	j.spend("framing", tokens-int(j.receipt.Tokens))
	j.receipt.Cost = j.model.PromptCost(tokens, int(j.receipt.CachedTokens))
}

func (j *job) accountInsert(in *insert) {
	// An earlier call may have counted with another margin, so its sections give only the shares.
	tokens, total := j.counter.Text(in.Text), 0
	for _, s := range in.Sections {
		total += int(s.Tokens)
	}
	for _, s := range in.Sections {
		j.spend(s.Name, int(s.Tokens)*tokens/max(total, 1))
	}
	for _, piece := range in.Pieces {
		piece.Earlier = in.earlier
		j.receipt.Included = append(j.receipt.Included, j.refer(piece))
	}
}

// accountOmitted lists the best of what was left out, by falling relevance.
func (j *job) accountOmitted() {
	slices.SortStableFunc(j.rejected, func(a, b rejection) int { return cmp.Compare(b.hit().Relevance, a.hit().Relevance) })
	for _, o := range j.rejected[:min(len(j.rejected), maxOmitted)] {
		piece := j.refer(pieceOf(o.candidate))
		piece.Reason = j.reasonFor(o)
		piece.Tokens = int32(j.counter.Text(o.Text))
		j.receipt.Omitted = append(j.receipt.Omitted, piece)
	}
}

// A shownPiece is a piece of a receipt, and what it refers to in the record.
type shownPiece struct {
	*winnowv1.Piece
	Source int64   `json:"source,omitempty"`
	Items  []int64 `json:"items,omitempty"`
}

// pieceOf returns the receipt's one piece for a run of neighbouring candidates.
func pieceOf(run ...candidate) shownPiece {
	first := run[0]
	piece := shownPiece{Piece: first.receiptPiece(), Source: first.hit().Parent}
	if from, ok := first.result.(passage); ok {
		to := run[len(run)-1].result.(passage)
		piece.FirstLine, piece.LastLine = int32(from.FirstLine), int32(to.LastLine)
		piece.Location = toLocation(from.Location.Through(to.Location))
	}
	for _, c := range run {
		piece.Relevance = max(piece.Relevance, c.hit().Relevance)
		// The text of the user's own fact is found by its label, and only until it expires.
		if f, ok := c.result.(fact); !ok || f.shared != "" && f.Expires.IsZero() {
			piece.Items = append(piece.Items, c.hit().ID)
		}
	}
	return piece
}

// refer records what a piece of the receipt refers to.
func (j *job) refer(piece shownPiece) *winnowv1.Piece {
	if piece.Source != 0 {
		j.call.Pieces[piece.Piece] = receipt.Reference{Source: piece.Source, Items: piece.Items}
	}
	return piece.Piece
}
