package proxy

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/winnow/winnow/chat"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// headerPrefix starts every header that is Winnow's. None goes upstream.
const headerPrefix = "Winnow-"

// listHeaders may be given more than once.
var listHeaders = []string{"Collections", "Passage-Metadata", "Shared-Users"}

// requestOptions are what a request's Winnow- headers ask for.
type requestOptions struct {
	*winnowv1.AssembleRequest
	session string // to record in; the prompt is made from the request's own messages
	// keep, if set, returns the part of a message that is recorded, or a zero one.
	keep func(chat.Message) chat.Message
	// unasked says that the options are not the program's own, which works without them.
	unasked bool
}

// addsContext reports whether memories or passages are asked for.
func (opts requestOptions) addsContext() bool {
	return opts.User != "" && !opts.WithoutMemories || len(opts.SharedUsers)+len(opts.Collections) > 0
}

// asksNothing reports whether the request has no budget, and is to gain nothing.
func (opts requestOptions) asksNothing() bool { return opts.Budget == nil && !opts.addsContext() }

// mayPass reports whether a request that Winnow cannot read or fit is better sent than refused.
func (opts requestOptions) mayPass() bool {
	return opts.asksNothing() || opts.unasked && opts.Budget == nil
}

func (opts requestOptions) withoutThinking() requestOptions {
	opts.AssembleRequest = proto.CloneOf(opts.AssembleRequest)
	opts.DropThinking = true
	return opts
}

// readHeaders takes an empty header as one that was not sent.
func readHeaders(header http.Header, writeSummaries bool) (requestOptions, error) {
	opts := requestOptions{AssembleRequest: &winnowv1.AssembleRequest{WriteSummaries: writeSummaries}}
	for name, values := range header {
		field, ours := strings.CutPrefix(name, headerPrefix)
		value := strings.Join(values, ",")
		switch {
		case !ours || value == "":
		case !utf8.ValidString(value):
			return opts, invalidf("%s is not valid UTF-8", name)
		case len(values) > 1 && !slices.Contains(listHeaders, field):
			return opts, invalidf("%s is given twice", name)
		default:
			if problem := opts.set(field, value); problem != "" {
				return opts, invalidf("%s %s", name, problem)
			}
		}
	}
	switch {
	case opts.session != "" && opts.User == "":
		return opts, invalidf("Winnow-Session needs Winnow-User, since a session belongs to its user")
	case opts.session != "" && opts.Store != nil && !*opts.Store:
		return opts, invalidf("Winnow-Session stores the conversation, which Winnow-Store forbids")
	case opts.Filter != nil && len(opts.Collections) == 0:
		return opts, invalidf("Winnow-Filter needs Winnow-Collections")
	case opts.Ranking != nil && len(opts.Collections) == 0:
		return opts, invalidf("Winnow-Prefer-Newer needs Winnow-Collections")
	case len(opts.PassageMetadata) > 0 && len(opts.Collections) == 0:
		return opts, invalidf("Winnow-Passage-Metadata needs Winnow-Collections")
	}
	return opts, nil
}

func (opts *requestOptions) set(field, value string) (problem string) {
	switch field {
	case "Budget":
		n, err := strconv.ParseInt(value, 10, 32)
		if err != nil || n < 1 {
			return "must be a number of tokens, such as 16000"
		}
		opts.Budget = new(int32(n))
	case "User":
		opts.User = value
	case "Session":
		opts.session = value
	case "Collections":
		opts.Collections = splitList(value)
	case "Passage-Metadata":
		opts.PassageMetadata = splitList(value)
	case "Shared-Users":
		opts.SharedUsers = splitList(value)
	case "Time-Zone":
		opts.TimeZone = value
	case "Prefer-Newer":
		opts.Ranking = &winnowv1.Ranking{PreferNewer: value}
	case "Min-Relevance":
		floor, err := strconv.ParseFloat(value, 64)
		if inRange := floor >= 0 && floor <= 1; err != nil || !inRange {
			return "must be a number from 0 to 1, such as 0.3"
		}
		opts.MinRelevance = floor
	case "Filter":
		opts.Filter = new(structpb.Struct)
		if json.Unmarshal([]byte(value), opts.Filter) != nil {
			return `must be a JSON object, such as {"language": "en"}`
		}
	case "Store":
		store, err := strconv.ParseBool(value)
		if err != nil {
			return "must be true or false"
		}
		opts.Store = &store
	case "Write-Summaries":
		write, err := strconv.ParseBool(value)
		if err != nil {
			return "must be true or false"
		}
		opts.WriteSummaries = write
	default:
		return "is not known: the headers are Winnow-Budget, -User, -Shared-Users, -Session, -Time-Zone, " +
			"-Collections, -Filter, -Prefer-Newer, -Min-Relevance, -Passage-Metadata, -Store and -Write-Summaries"
	}
	return ""
}

// splitList returns the items of a header whose value is a list.
func splitList(value string) []string {
	var items []string
	for item := range strings.SplitSeq(value, ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

// The bounds on notes, under the 4 KB that some servers allow all of a reply's headers.
const (
	maxNotes = 5
	maxNote  = 300
)

// report tells the caller what was sent.
func (x *exchange) report(receipt *winnowv1.Receipt) {
	if receipt.GetId() != "" {
		x.header.Set("Winnow-Receipt", receipt.GetId())
	}
	x.header.Set("Winnow-Tokens", strconv.Itoa(int(receipt.GetTokens())))
	x.header.Set("Winnow-Tokens-Saved", strconv.Itoa(int(max(receipt.GetUncompactedTokens()-receipt.GetTokens(), 0))))
	for _, note := range receipt.GetNotes()[:min(len(receipt.GetNotes()), maxNotes)] {
		x.note(note)
	}
}

var unprintable = regexp.MustCompile(`[^ -~]+`)

// note adds a Winnow-Note header. It escapes all but printable ASCII, since a note may quote the request.
func (x *exchange) note(text string) {
	text = unprintable.ReplaceAllStringFunc(text, func(s string) string { return strings.Trim(strconv.QuoteToASCII(s), `"`) })
	x.header.Add("Winnow-Note", text[:min(len(text), maxNote)])
}
