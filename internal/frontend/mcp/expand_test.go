package mcp

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"regexp"
	"strconv"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/winnow/winnow/internal/service/apptest"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func steps(n int, separator string) string {
	var log strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&log, "stép %d went well%s", i, separator)
	}
	return log.String()
}

// toolCall returns the messages of a call and its result.
func toolCall(id, result string) []string {
	return []string{
		fmt.Sprintf(`{"role":"assistant","tool_calls":[{"id":%q,"type":"function","function":{"name":"run","arguments":"{}"}}]}`, id),
		fmt.Sprintf(`{"role":"tool","tool_call_id":%q,"content":%q}`, id, result),
	}
}

// shorten returns what a model sees of a conversation that is cut to 1,500 tokens.
func shorten(t *testing.T, service *apptest.Server, user string, messages []string) string {
	short, err := service.Compact(t.Context(), &winnowv1.CompactRequest{
		User: user, Model: "gpt-4o", Budget: new(int32(1500)),
		Messages: append([]string{`{"role":"user","content":"Run it."}`}, messages...),
	})
	check(t, err)
	return strings.Join(short.GetMessages(), "\n")
}

var handlePattern = regexp.MustCompile(`\bh\d{6,}\b`)

func TestExpandReadsDocuments(t *testing.T) {
	dir := folder(t, files{"log.txt": steps(900, "\n")})
	e := open(t, apptest.Start(t, apptest.Options{}), Options{Project: dir})
	e.call("expand", args{"document": dir + "/log.txt", "first_line": 7, "last_line": 8}, "lines 7-8 of 900\n```\nstép 7 went well\nstép 8 went well\n```", "!did not fit")
	e.call("expand", args{"document": dir + "/log.txt", "budget": 200}, "stép 1 ", "go on with first_line", "!stép 50 ")
	e.call("expand", args{"document": dir + "/log.txt", "first_line": 901}, "error: ", "has 900")
	e.call("expand", args{"document": dir + "/log.txt", "column": 99}, "error: ", "line 1 has 16")
	e.call("expand", args{"document": "log.txt", "last_line": 1}, "stép 1 ")
	e.call("expand", args{"document": "other.txt"}, "error: there is no document")
}

func TestExpandOpensTheHandlesOfItsUsers(t *testing.T) {
	service := apptest.Start(t, apptest.Options{})
	dir, projectUser := ProjectOf(folder(t, files{".git/HEAD": "", "src/a": ""}) + "/src")
	e := open(t, service, Options{Project: dir})
	for user, want := range map[string]string{projectUser: "\nstép 450 went well\n", "ada": "stép 450 ", "": "stép 450 ", "bob": "error: "} {
		handle := handlePattern.FindString(shorten(t, service, user, toolCall("a", steps(900, "\n"))))
		e.call("expand", args{"handle": handle, "first_line": 450, "last_line": 450}, want)
	}

	var talk []string
	for i := range 40 {
		talk = append(talk, toolCall(fmt.Sprint("call", i), fmt.Sprintf("run %d:\n%s", i, steps(20, "\n")))...)
	}
	handles := handlePattern.FindAllString(shorten(t, service, projectUser, talk), -1)
	for _, handle := range handles {
		e.call("expand", args{"handle": handle})
	}
	e.call("expand", args{"handle": handles[0], "first_turn": 4, "last_turn": 6}, "#4 tool:\nrun 1:", "run 2:", "!run 0:", "!run 3:")
}

func TestExpandReturnsImages(t *testing.T) {
	var picture bytes.Buffer
	check(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 900, 900))))
	service := apptest.Start(t, apptest.Options{})
	messages := []string{
		`{"role":"assistant","content":"Show me."}`,
		fmt.Sprintf(`{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,%s"}}]}`, base64.StdEncoding.EncodeToString(picture.Bytes())),
	}
	for i := range 20 {
		messages = append(messages, toolCall(fmt.Sprint("call", i), steps(20+i, "\n"))...)
	}
	messages = append(messages, `{"role":"assistant","content":"Done."}`, `{"role":"user","content":"Again."}`)
	handle := handlePattern.FindString(shorten(t, service, "", messages))

	e := open(t, service, Options{})
	result, err := e.CallTool(t.Context(), &sdk.CallToolParams{Name: "expand", Arguments: args{"handle": handle, "first_turn": 2, "last_turn": 2}})
	check(t, err)
	if got, ok := result.Content[len(result.Content)-1].(*sdk.ImageContent); !ok || got.MIMEType != "image/png" || !bytes.Equal(got.Data, picture.Bytes()) {
		t.Errorf("the answer ends with %+v", result.Content[len(result.Content)-1])
	}
	e.call("expand", args{"handle": handle, "budget": 500}, "1 of the images did not fit")
}

func TestPagesAddUpToTheOriginal(t *testing.T) {
	service := apptest.Start(t, apptest.Options{})
	e := open(t, service, Options{})
	original := steps(30, "\n") + steps(400, " ") + "\n" + steps(30, "\n")
	in := args{"handle": handlePattern.FindString(shorten(t, service, "", toolCall("a", original))), "budget": 500}
	c, err := counter()
	check(t, err)
	page := regexp.MustCompile("(?s)```\n(.*)\n```(?:.*first_line (\\d+)(?: and column (\\d+))?)?")
	var read string
	for in["first_line"] != 0 {
		text := e.call("expand", in)
		if n := c.Text(text); n > 500 {
			t.Fatalf("a page of %d tokens", n)
		}
		m := page.FindStringSubmatch(text)
		if read += m[1]; m[3] == "" {
			read += "\n"
		}
		in["first_line"], _ = strconv.Atoi(m[2])
		in["column"], _ = strconv.Atoi(m[3])
	}
	if read != original {
		t.Errorf("the pages hold:\n%s", read)
	}
}
