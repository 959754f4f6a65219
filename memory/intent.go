package memory

import (
	"context"
	"math"
	"strings"
)

// Intent is what a message wants of memory, as chances that add up to at most 1. All are
// 0 if there is no model to tell.
type Intent struct {
	// Self asks about the user, Others about someone else, and When for the time of an event.
	Self, Others, When float64
	// Finding asks for what the assistant or a tool said.
	Finding float64
	// Recap asks for the last conversation, and Greeting opens a new one.
	Recap, Greeting float64
	// Advice asks for something to be suggested or done, which should suit the user.
	Advice float64
	// Knowledge asks what anyone might, and has the same answer for all.
	Knowledge float64
}

const (
	// intentSharpness turns scores into chances.
	intentSharpness = 7
	// maxIntent is how many bytes at the end of a long message are read for what it wants.
	maxIntent = 600
)

// requestIn returns the end of a message, which is where it says what it wants.
func requestIn(message string) string {
	return strings.ToValidUTF8(strings.TrimSpace(message[max(len(message)-maxIntent, 0):]), "")
}

func (m *Memory) intentOf(ctx context.Context, vector []float32) (Intent, error) {
	c, err := m.requests.classifier(context.WithoutCancel(ctx), m.model) // or a hasty caller would begin it anew each time
	if err != nil {
		return Intent{}, err
	}
	odds := map[string]float64{}
	var total float64
	for i, score := range c.scores(vector) {
		odds[c.Classes[i]] = math.Exp(intentSharpness * float64(score))
		total += odds[c.Classes[i]]
	}
	chance := func(class string) float64 { return odds[class] / total }
	return Intent{
		Self: chance("self"), Others: chance("others"), When: chance("when"), Finding: chance("found"),
		Recap: chance("last"), Greeting: chance("greeting"), Advice: chance("advice"), Knowledge: chance("knowledge"),
	}, nil
}

// personal returns the chance that what is wanted is something that a person said. It is
// even if there is no model to tell.
func (i Intent) personal() float64 {
	if i == (Intent{}) {
		return 0.5
	}
	return i.Self + i.Others + i.When + i.Advice + i.Greeting
}

// Past returns the chance that only memory can answer the message.
func (i Intent) Past() float64 { return i.Self + i.When + i.Recap }

// asks returns the chance that the message is a question which some statement answers.
func (i Intent) asks() float64 { return i.Self + i.Others + i.When + i.Finding }

// surely is near 1 for a high chance, and 0 for the little that every kind gets. It is for
// what would crowd out the answer if it were done in error.
func surely(chance float64) float64 {
	const noise = 0.15
	return math.Pow(clamp((chance-noise)/(1-noise)), 2)
}
