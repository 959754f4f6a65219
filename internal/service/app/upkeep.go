package app

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/internal/index/keyword"
)

const (
	// upkeepEvery bounds how long deleted text stays on the disk of a running server.
	upkeepEvery = 5 * time.Minute
	// defaultDays is how long receipts and sessionless handles are kept: long enough to ask
	// on Monday about a prompt of the Monday before.
	defaultDays = 7
	// auditDays is about a quarter.
	auditDays = 90
	// callDays lets a month's spending be compared with that of a year before.
	callDays = 400
)

// runUpkeep tidies the store now and then, until ctx ends. It begins at once, since a
// server that a command started may not live to the next time.
func (a *App) runUpkeep(ctx context.Context, keep config.Retention) {
	ctx = fault.Urgent(ctx)
	for {
		if err := a.expire(ctx, keep, time.Now()); err != nil && ctx.Err() == nil {
			a.log.Error("what has expired was not all cleared", "error", err)
		}
		a.scrub(ctx)
		select {
		case <-time.After(upkeepEvery):
		case <-ctx.Done():
			return
		}
		a.verifyKeywords(ctx) // after the wait, since opening the index has verified it
		a.verifyVectors(ctx)
	}
}

func (a *App) verifyKeywords(ctx context.Context) {
	if a.bleve == nil {
		return
	}
	switch err := a.bleve.Verify(ctx); {
	case errors.Is(err, keyword.ErrDamaged):
		a.log.Warn("the keyword index is damaged, and will be rebuilt")
	case err != nil:
		a.log.Warn("the keyword index was not verified", "error", err)
	}
}

func (a *App) verifyVectors(ctx context.Context) {
	if a.vectors == nil {
		return
	}
	if damaged, err := a.vectors.Verify(ctx); damaged > 0 {
		a.log.Warn("files of vectors are damaged, and will be made again", "files", damaged)
	} else if err != nil && ctx.Err() == nil {
		a.log.Warn("the files of vectors were not verified", "error", err)
	}
}

func (a *App) expire(ctx context.Context, keep config.Retention, now time.Time) error {
	errs := []error{
		a.db.ExpireFacts(ctx, now),
		a.db.ExpireAudit(ctx, now.AddDate(0, 0, -cmp.Or(keep.AuditDays, auditDays))),
		a.db.ExpireReceipts(ctx, now.AddDate(0, 0, -cmp.Or(keep.ReceiptDays, defaultDays))),
		a.db.ExpireCalls(ctx, now.AddDate(0, 0, -callDays)),
		a.db.ExpireHandles(ctx, now.AddDate(0, 0, -cmp.Or(keep.HandleDays, defaultDays))),
		a.db.ExpireJournals(ctx, now.AddDate(0, 0, -cmp.Or(keep.HandleDays, defaultDays))),
	}
	if keep.SessionDays > 0 {
		errs = append(errs, a.db.ExpireSessions(ctx, now.AddDate(0, 0, -keep.SessionDays)))
	}
	return errors.Join(errs...)
}

func (a *App) scrub(ctx context.Context) {
	if err := errors.Join(a.db.SweepTexts(ctx), a.db.Scrub(ctx, a.scrubIndexes)); err != nil && !errors.Is(err, context.Canceled) {
		a.log.Warn("deleted text is still on disk, and will be cleared later", "error", err)
	}
}
