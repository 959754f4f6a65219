package corpus

import (
	"github.com/winnow/winnow/internal/fault"
	"github.com/winnow/winnow/retrieve"
)

// signalsWithout returns the default signals, less the named ones.
func signalsWithout(names []string) (retrieve.Signals, error) {
	s := retrieve.Signals{Parent: 0.3, Next: []float64{0.1}, Previous: []float64{0.1}}
	for _, name := range names {
		switch name {
		case "all":
			s = retrieve.Signals{}
		case "document":
			s.Parent = 0
		case "neighbours":
			s.Next, s.Previous = nil, nil
		default:
			return s, fault.Invalid.Errorf(`ranking.without: %q is not one of "all", "document" and "neighbours"`, name)
		}
	}
	return s, nil
}
