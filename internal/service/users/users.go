// Package users lists the users for whom a tenant has stored anything.
package users

import "context"

// Default is the user who also owns what is kept of the calls that name none.
const Default = "default"

// User says how much is stored for one user.
type User struct {
	Name            string
	Sessions, Facts int
}

// Store is the record of users.
type Store interface {
	// Users returns up to limit of a tenant's users, by name, after the one named
	// and among those that match.
	Users(ctx context.Context, tenant, after string, limit int, match func(name string) bool) ([]User, error)
}
