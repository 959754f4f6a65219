//go:build !amd64 || purego

package simd

// With accelerated false, nothing below is ever called.
const accelerated = false

func dotRowsAsm(_ *int32, _, _ *int8, _, _, _ int)                         {}
func quantizeAsm(_ *block, _ *float32, _, _ int, _ *limits)                {}
func linearAsm(_ *float32, _ *block, _ *panel, _ *float32, _, _, _, _ int) {}
func matMulAsm(_, _, _ *float32, _, _, _, _, _ int)                        {}
func softmaxAsm(_ *float32, _ int, _ float32)                              {}
func geluAsm(_ *float32, _ int)                                            {}
func addNormAsm(_, _, _, _ *float32, _ int, _ float32)                     {}
