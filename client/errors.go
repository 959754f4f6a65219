package client

import (
	"google.golang.org/grpc/status"

	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// OverBudget returns the budget and the tokens required if err says that a
// prompt's required parts do not fit, and otherwise nil.
func OverBudget(err error) *winnowv1.OverBudget {
	for _, detail := range status.Convert(err).Details() {
		if over, ok := detail.(*winnowv1.OverBudget); ok {
			return over
		}
	}
	return nil
}
