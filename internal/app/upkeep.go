package app

import (
	"context"
	"time"
)

const (
	// upkeepEvery bounds how long deleted text stays on the disk of a running server.
	upkeepEvery = 5 * time.Minute
	// receiptLife is how long a receipt is kept.
	receiptLife = 7 * 24 * time.Hour
)

// keepUp tidies the store now and then, until ctx ends.
func (a *App) keepUp(ctx context.Context) {
	for {
		select {
		case <-time.After(upkeepEvery):
		case <-ctx.Done():
			return
		}
		if err := a.db.ExpireReceipts(ctx, time.Now().Add(-receiptLife)); err != nil && ctx.Err() == nil {
			a.log.Error("old receipts were not cleared", "error", err)
		}
		a.scrub(ctx)
	}
}

func (a *App) scrub(ctx context.Context) {
	if err := a.db.Scrub(ctx, a.engine.Scrub); err != nil {
		a.log.Warn("deleted text is still on disk, and will be cleared later", "error", err)
	}
}
