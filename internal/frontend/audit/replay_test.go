package audit

import (
	"strings"
	"testing"
)

func TestAShortenedHistoryKeepsItsOpeningAndWholeCalls(t *testing.T) {
	messages, calls := strings.Fields("s u A a B b b C c D d"), []int{2, 4, 7, 9}
	for size, want := range map[int]string{4: "suCc", 5: "suBbbCc", 100: "suAaBbbCc"} {
		if got := strings.Join(shortened(messages, calls, size), ""); got != want {
			t.Errorf("in %d bytes: got %s, want %s", size, got, want)
		}
	}
}
