package budget

import "fmt"

// OverError reports that the parts of a request that may not be left out do not
// fit its budget.
type OverError struct {
	Budget, Required int
}

func (e *OverError) Error() string {
	return fmt.Sprintf("the required parts need %d tokens, which exceeds the budget of %d by %d", e.Required, e.Budget, e.Required-e.Budget)
}
