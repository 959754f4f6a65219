package compact_test

import (
	"fmt"
	"testing"

	"github.com/winnow/winnow/chat"
	"github.com/winnow/winnow/compact"
)

// BenchmarkResume decodes a checkpoint, folds one more exchange and encodes the
// result. Its cost should not depend on the length of the history.
func BenchmarkResume(b *testing.B) {
	for _, exchanges := range []int{300, 3000} {
		b.Run(fmt.Sprint(exchanges), func(b *testing.B) {
			s := (&script{t: b, format: chat.OpenAI}).say(chat.User, "Task").chatter(exchanges)
			r, err := compact.Fold(nil, s.turns, options(16_000))
			if err != nil {
				b.Fatal(err)
			}
			stored, _ := r.Checkpoint.MarshalBinary()
			more := s.chatter(1).turns[r.Checkpoint.Next():]
			for b.Loop() {
				var from compact.Checkpoint
				if err := from.UnmarshalBinary(stored); err != nil {
					b.Fatal(err)
				}
				if r, err = compact.Fold(&from, more, options(16_000)); err == nil {
					_, err = r.Checkpoint.MarshalBinary()
				}
				if err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(len(stored)), "checkpoint-bytes")
		})
	}
}
