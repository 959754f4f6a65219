package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// collectionFlag adds --collection to a command that works on one.
func collectionFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVarP(name, "collection", "c", defaultCollection, "the collection's `name`")
}

// choiceFlag adds a flag that takes one of some words, which the shell can complete.
// Its default is what value holds.
func choiceFlag(cmd *cobra.Command, value *string, name, usage string, words ...string) {
	cmd.Flags().Var(choice{value, words}, name, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

type choice struct {
	value *string
	words []string
}

func (choice) Type() string     { return "string" }
func (c choice) String() string { return *c.value }

func (c choice) Set(s string) error {
	*c.value = strings.ToLower(s)
	if slices.Contains(c.words, *c.value) {
		return nil
	}
	last := len(c.words) - 1
	return fmt.Errorf("choose %s or %s", strings.Join(c.words[:last], ", "), c.words[last])
}

// searchMode is the --mode flag.
type searchMode winnowv1.SearchMode

var searchModes = []string{
	winnowv1.SearchMode_SEARCH_MODE_UNSPECIFIED: "hybrid",
	winnowv1.SearchMode_SEARCH_MODE_KEYWORD:     "keyword",
	winnowv1.SearchMode_SEARCH_MODE_VECTOR:      "vector",
}

func (*searchMode) Type() string     { return "mode" }
func (m *searchMode) String() string { return searchModes[*m] }

func (m *searchMode) Set(s string) error {
	for mode, name := range searchModes {
		if strings.EqualFold(s, name) {
			*m = searchMode(mode)
			return nil
		}
	}
	return errors.New("choose hybrid, keyword or vector")
}
