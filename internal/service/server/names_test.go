package server_test

import (
	"slices"
	"testing"

	"github.com/winnow/winnow/internal/service/apptest"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func TestUsersAndDocumentsAreFoundByPartOfAName(t *testing.T) {
	t.Parallel()
	api, ctx := apptest.Start(t, apptest.Options{}).Client, t.Context()
	check := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"ada", "r%", "re\u0301mi", "Émile"} {
		check(api.Remember(ctx, &winnowv1.RememberRequest{User: name, Text: "Swims."}))
		check(api.Ingest(ctx, &winnowv1.IngestRequest{Collection: "c", Documents: []*winnowv1.Document{{Id: name, Text: "Swims."}}}))
	}
	for part, want := range map[string][]string{"éMI": {"re\u0301mi", "Émile"}, "%": {"r%"}, "x": nil} {
		var users, documents []string
		for r, more := (&winnowv1.ListUsersRequest{NameContains: part, Limit: 1}), true; more; more = r.PageToken != "" {
			page, err := api.ListUsers(ctx, r)
			check(page, err)
			for _, u := range page.Users {
				users = append(users, u.Name)
			}
			r.PageToken = page.NextPageToken
		}
		for r, more := (&winnowv1.ListDocumentsRequest{Collection: "c", NameContains: part, Limit: 1}), true; more; more = r.PageToken != "" {
			page, err := api.ListDocuments(ctx, r)
			check(page, err)
			for _, d := range page.Documents {
				documents = append(documents, d.Id)
			}
			r.PageToken = page.NextPageToken
		}
		if !slices.Equal(users, want) || !slices.Equal(documents, want) {
			t.Errorf("%q finds the users %q and the documents %q, want %q", part, users, documents, want)
		}
	}
}
