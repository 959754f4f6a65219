package mcp

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

const (
	// imageTokens is about the most that Claude or GPT charge for one image.
	imageTokens = 1600
	// sniffed is enough base64 to tell an image's type by.
	sniffed = 32
)

// attach returns the images of some messages, as far as they fit, and notes how many do not.
func (a *answer) attach(messages []string) []sdk.Content {
	var images []sdk.Content
	for _, m := range messages {
		images = append(images, imagesIn(gjson.Parse(m))...)
	}
	n := min(len(images), max(a.room-minBudget, 0)/imageTokens)
	a.room -= n * imageTokens
	if n < len(images) {
		a.write(fmt.Sprintf("Note: %d of the images did not fit the budget, at %d tokens each.\n", len(images)-n, imageTokens))
	}
	return images[:n]
}

// imagesIn returns the images that a message holds. Every provider's JSON has them as
// a string of base64, bare or in a data URL, so they are told by their first bytes.
func imagesIn(value gjson.Result) (images []sdk.Content) {
	if value.IsObject() || value.IsArray() {
		for _, child := range value.ForEach {
			images = append(images, imagesIn(child)...)
		}
		return images
	}
	text := value.Str
	if strings.HasPrefix(text, "data:") {
		_, text, _ = strings.Cut(text, ";base64,")
	}
	start, _ := base64.StdEncoding.DecodeString(text[:min(len(text), sniffed)]) // what is not base64 is no image
	switch kind := http.DetectContentType(start); kind {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		if data, err := base64.StdEncoding.DecodeString(text); err == nil {
			return []sdk.Content{&sdk.ImageContent{MIMEType: kind, Data: data}}
		}
	}
	return nil
}
