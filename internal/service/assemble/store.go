package assemble

import (
	"context"
	"time"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/internal/service/texts"
	"github.com/winnow/winnow/memory"
)

// UseInterval is how often the use of a handle is recorded, so that most calls
// need not write.
const UseInterval = time.Hour

// Store is the record of journals, compaction states, handles and summaries. Each method is atomic.
type Store interface {
	// JournalEntries returns, for each of the histories, one person's latest entries and a few
	// of other people's, the latest first.
	JournalEntries(ctx context.Context, tenant, person string, histories []string) ([]StoredEntry, error)
	// Inserts returns the bodies of those that the owner still has, by name.
	Inserts(ctx context.Context, owner memory.Owner, names []string) (map[string][]byte, error)

	// CompactionState returns the state saved for the last of prefixes that has one. Its ID is
	// 0 if none has.
	CompactionState(ctx context.Context, ref SessionRef, settings string, prefixes []string) (CompactionState, error)
	// PutOutcome returns [memory.ErrConflict] if the outcome's session has been
	// revised or deleted, or a handle in use or an item of a new insert has gone.
	PutOutcome(ctx context.Context, o Outcome) error

	// HandleKey returns a secret that lasts as long as the record.
	HandleKey(ctx context.Context) ([]byte, error)
	// Original counts as a use of the handle. It returns [memory.ErrNotFound] if
	// the owner has none of that name.
	Original(ctx context.Context, owner memory.Owner, handle string) (Original, error)

	// Summary returns the state of a job, whichever of the owner's conversations asked for it.
	Summary(ctx context.Context, owner memory.Owner, job string) (StoredSummary, error)
	// ClaimSummary makes a job pending, and reports whether it was never asked before.
	ClaimSummary(ctx context.Context, ref SessionRef, job string) (bool, error)
	// ReleaseSummary makes a pending job one that was never asked.
	ReleaseSummary(ctx context.Context, owner memory.Owner, job string) error
	// PutSummary stores a job's summary, and reports whether the job was still pending for it.
	PutSummary(ctx context.Context, owner memory.Owner, job, text string) (bool, error)
}

// SessionRef names the user, and the session if there is one, that a compaction belongs
// to. What is stored for a session is deleted when that is revised or deleted. The rest
// expires, or is deleted with its user.
type SessionRef struct {
	memory.Owner
	Session  int64 // 0 for none
	Revision int
}

// CompactionState is a saved compaction, from which a later call can resume.
type CompactionState struct {
	ID    int64
	Used  time.Time
	State []byte
}

// StoredSummary is the state of a job. It is zero for one that was never asked.
type StoredSummary struct {
	Text    string // "" if the built-in summary is used
	Pending bool   // a model has been asked, and has not answered
	Final   bool   // Text will not change
}

// StoredEntry is an entry of a journal. One with the same History, Person and Variant replaces it.
type StoredEntry struct {
	History, Person, Variant string
	Body                     []byte
}

// StoredInsert is deleted with the source of any of its Items, and with the task state of
// the session that Task names, if it names one.
type StoredInsert struct {
	Name  string
	Kind  InsertKind
	Task  string
	Items []int64
	Body  []byte
}

// InsertKind says what else an insert is deleted by. It is "" for most.
type InsertKind string

const (
	// Recalled quotes its own conversation, and goes as that conversation's handles do.
	Recalled InsertKind = "recalled"
	// Filtered goes when the metadata of a document that it quotes is changed.
	Filtered InsertKind = "filtered"
)

// Outcome is what one call leaves to store.
type Outcome struct {
	SessionRef
	Format chat.Format

	// Entry, unless nil, is the call's. Inserts are its new ones, and Shown names the others.
	Entry   *StoredEntry
	Inserts []StoredInsert
	Shown   []string
	// Lasting keeps the entry for longer, even if its user is forgotten.
	Lasting bool

	// Resumed is the compaction state that the call began from, or 0.
	Resumed int64
	// State, unless nil, is a new one, for these settings and this prefix.
	State            []byte
	Settings, Prefix string
	// Endings stand for the last turns of the history, and then for those of its latest calls.
	Endings []string

	// Handles are the new ones. InUse names, once each, all that the prompt or the
	// compaction state has.
	Handles []Handle
	InUse   []string

	// Summaries has what the prompt used for each job that took effect.
	Summaries map[string]string
	// Job, if set, is pending from now on.
	Job string
}

// Handle stands for Part, if that is set. Otherwise it stands for the turns numbered
// from First: Stored of the session's, from Position on, and then those of Unstored.
type Handle struct {
	Name             string
	First            int
	Position, Stored int
	Unstored         *texts.Text // a list of the turns that came with the request, or nil
	Part             chat.Message
}

// Original is what a handle stands for.
type Original struct {
	First    int // the number that summaries show for the first message
	Messages []chat.Message
}
