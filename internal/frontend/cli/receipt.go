package cli

import (
	"cmp"
	"fmt"
	"slices"

	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// How many near misses and changes are worth a glance; --json has the rest.
const shownOmitted, shownChanges = 5, 20

// printReceipt shows where a prompt's tokens went, and what was left out.
func printReceipt(out *output, r *winnowv1.Receipt) {
	model := safeLine(r.GetModel())
	if r.GetMargin() > 0 {
		model += fmt.Sprintf(", counted with a %.0f%% margin", 100*r.GetMargin())
	}
	out.printf("\n%s  %s of %s for %s\n", out.bold("Receipt"), out.bold(commas(r.GetTokens())), plural(r.GetBudget(), "token"), model)
	out.printf("%s %s\n\n", out.cyan(gauge(r.GetTokens(), r.GetBudget(), 40)), percent(r.GetTokens(), r.GetBudget()))

	rows := [][]string{out.heading("In the prompt", "tokens", "relevance")}
	for _, section := range r.GetSections() {
		rows = append(rows, []string{out.bold(safeLine(section.GetName())), out.bold(commas(section.GetTokens()))})
		for _, piece := range r.GetIncluded() {
			if piece.GetSection() == section.GetName() {
				rows = append(rows, pieceRow(out, piece, true))
			}
		}
	}
	omitted := slices.SortedStableFunc(slices.Values(r.GetOmitted()), func(a, b *winnowv1.Piece) int {
		return cmp.Compare(b.GetRelevance(), a.GetRelevance())
	})
	if len(omitted) > 0 {
		rows = append(rows, nil, out.heading("Left out"))
		for _, piece := range omitted[:min(len(omitted), shownOmitted)] {
			rows = append(rows, pieceRow(out, piece, false))
		}
		if more := len(omitted) - shownOmitted; more > 0 {
			rows = append(rows, []string{out.dim(fmt.Sprintf("  and %s more", commas(more)))})
		}
	}
	out.table("lrrl", rows)
	printChanges(out, r)
}

// printChanges shows what compaction did, and what the call should cost.
func printChanges(out *output, r *winnowv1.Receipt) {
	if changes := r.GetChanges(); len(changes) > 0 {
		rows := [][]string{nil, out.heading(fmt.Sprintf("Changed, from %s", plural(r.GetUncompactedTokens(), "token")))}
		for _, c := range changes[:min(len(changes), shownChanges)] {
			turns := fmt.Sprint("  turn ", c.GetFirstPosition())
			if c.GetLastPosition() > c.GetFirstPosition() {
				turns = fmt.Sprintf("  turns %d-%d", c.GetFirstPosition(), c.GetLastPosition())
			}
			rows = append(rows, []string{turns, safeLine(c.GetKind()), out.cyan(safeLine(c.GetHandle())) + out.dim(safeLine(c.GetDetail()))})
		}
		if more := len(changes) - shownChanges; more > 0 {
			rows = append(rows, []string{out.dim(fmt.Sprintf("  and %s more", commas(more)))})
		}
		out.table("lll", rows)
	}
	if r.GetCachedTokens() > 0 {
		out.printf("\nExpected: %s from the provider's cache, and a cost of %s.\n", plural(r.GetCachedTokens(), "token"), dollars(r.GetCost()))
	}
}

// dollars writes a cost, of which 0 means that the model has no price.
func dollars(cost float64) string {
	if cost == 0 {
		return "unknown"
	}
	return money(cost)
}

func pieceRow(out *output, p *winnowv1.Piece, included bool) []string {
	name := citation(cmp.Or(p.GetPath(), p.GetDocumentId()), p)
	if p.GetSession() != "" {
		name = fmt.Sprintf("%s, turn %d", safeLine(p.GetSession()), p.GetPosition())
	} else if p.GetSection() == "recalled" {
		name = fmt.Sprint("turn ", p.GetPosition())
	}
	if p.GetLabel() != "" && (included || name == "") {
		name = out.cyan("["+safeLine(p.GetLabel())+"]") + " " + name
	}
	tokens := ""
	relevance := ""
	if p.GetTokens() > 0 { // what was left out early was never counted
		tokens = commas(p.GetTokens())
	}
	if p.GetRelevance() > 0 {
		relevance = fmt.Sprintf("%.2f", p.GetRelevance())
	}
	return []string{"  " + name, tokens, relevance, out.dim(safeLine(p.GetReason()))}
}
