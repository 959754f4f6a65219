package app

import (
	"context"

	"github.com/winnow/winnow/internal/assemble"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/corpus"
	"github.com/winnow/winnow/memory"
)

// newAssembler wires up what builds prompts. Its background work ends with ctx.
func (a *App) newAssembler(_ context.Context, c config.Config, documents *corpus.Corpus, memories *memory.Memory) *assemble.Assembler {
	return &assemble.Assembler{Corpus: documents, Memory: memories, Receipts: a.db, Models: c.Models, Log: a.log}
}
