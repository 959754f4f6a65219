// This example answers a question from a document: Winnow builds the prompt, and
// openai-go sends it.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/winnow/winnow/client"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

const model = "gpt-4o"

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	winnow, err := client.New(cmp.Or(os.Getenv("WINNOW_ADDR"), "127.0.0.1:7700"))
	if err != nil {
		return err
	}
	defer winnow.Close()

	_, err = winnow.Ingest(ctx, &winnowv1.IngestRequest{
		Collection: "runbooks",
		Documents:  []*winnowv1.Document{{Id: "deploys.md", Text: "To roll back a deploy, run `ship undo` within an hour."}},
	})
	if err != nil {
		return err
	}

	messages, err := client.Encode([]openai.ChatCompletionMessageParamUnion{
		openai.SystemMessage("Answer from the runbooks, and cite them."),
		openai.UserMessage("How do I roll back a deploy?"),
	})
	if err != nil {
		return err
	}
	prompt, err := winnow.Assemble(ctx, &winnowv1.AssembleRequest{
		Model: model, Budget: new(int32(2000)), Messages: messages, Collections: []string{"runbooks"},
	})
	if err != nil {
		return err
	}

	provider := openai.NewClient()
	reply, err := provider.Chat.Completions.New(ctx, openai.ChatCompletionNewParams{Model: model},
		option.WithJSONSet("messages", client.Raw(prompt.Messages)))
	if err != nil {
		return err
	}
	fmt.Println(reply.Choices[0].Message.Content)
	for _, c := range prompt.Citations {
		fmt.Printf("[%s] %s:%d\n", c.Label, c.DocumentId, c.Place.FirstLine)
	}
	return nil
}
