package app

import (
	"context"

	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/service/assemble"
	"github.com/winnow/winnow/internal/service/receipt"
)

// newAssembler wires up what builds prompts. Its background work ends with ctx.
func (a *App) newAssembler(ctx context.Context, c config.Config, receipts *receipt.Service) *assemble.Assembler {
	assembler := &assemble.Assembler{
		Corpus: a.Corpus, Memory: a.Memory, Index: a.engine, Receipts: receipts, Store: a.db, Redactor: a.redactor, Models: c.Models, Log: a.log,
		RequestText: c.Retention.RequestText,
	}
	if model := a.chatModel(c.Chat); model != nil {
		assembler.Summarizer = assemble.NewSummarizer(model, a.db, a.log)
		a.work.Go(func() { assembler.Summarizer.Run(ctx) })
	}
	return assembler
}
