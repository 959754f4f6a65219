// Package benchmarks measures a Winnow server on public data, through its API.
//
// Each suite stores its data, puts every question to several systems (the
// server as it comes, the server with parts turned off, and simple baselines)
// and returns a [Report]. Running a suite again on the same server stores
// nothing twice.
//
// Evidence measures what reaches a model, not what the model then does.
package benchmarks
