//go:build amd64 && !purego

package simd

// Strides are in bytes, and every count is at least one.

//go:noescape
func dotRowsAsm(dst *int32, rows, query *int8, n, dim, stride int)

//go:noescape
func quantizeAsm(dst *block, src *float32, n, dstStride int, lim *limits)

//go:noescape
func linearAsm(dst *float32, x *block, w *panel, bias *float32, rows, blocks, dstStride, xStride int)

//go:noescape
func matMulAsm(dst, a, b *float32, rows, depth, dstStride, aStride, bStride int)

//go:noescape
func softmaxAsm(x *float32, n int, scale float32)

//go:noescape
func geluAsm(x *float32, n int)

//go:noescape
func addNormAsm(x, delta, gain, bias *float32, n int, eps float32)
