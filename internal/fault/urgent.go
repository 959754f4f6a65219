package fault

import "context"

type urgentKey struct{}

// Urgent marks work that must not fail for being [Full], such as a deletion. The record
// keeps some of its disk for that.
func Urgent(ctx context.Context) context.Context { return context.WithValue(ctx, urgentKey{}, true) }

// IsUrgent reports whether ctx comes from [Urgent].
func IsUrgent(ctx context.Context) bool { return ctx.Value(urgentKey{}) != nil }
