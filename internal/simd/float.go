package simd

import (
	"math"
	"slices"
)

// Strided is a matrix within a slice: row i begins at Data[i*Stride].
type Strided struct {
	Data   []float32
	Stride int
}

func (s Strided) holds(rows, cols int) bool {
	return rows > 0 && cols > 0 && s.Stride >= cols && len(s.Data) >= (rows-1)*s.Stride+cols
}

// MatMul sets dst to the product of a, which is rows by depth, and b, which is
// depth by cols. cols must be a multiple of Lanes.
func MatMul(dst, a, b Strided, rows, depth, cols int) {
	require(cols%Lanes == 0 && dst.holds(rows, cols) && a.holds(rows, depth) && b.holds(depth, cols),
		"MatMul needs shapes that match, and a multiple of Lanes columns")
	if accelerated {
		for c := 0; c < cols; c += Lanes {
			matMulAsm(&dst.Data[c], &a.Data[0], &b.Data[c], rows, depth, 4*dst.Stride, 4*a.Stride, 4*b.Stride)
		}
		return
	}
	for r := range rows {
		for c := 0; c < cols; c += 4 {
			var s0, s1, s2, s3 float32
			for k, x := range a.Data[r*a.Stride:][:depth] {
				y := b.Data[k*b.Stride+c:][:4]
				s0, s1, s2, s3 = s0+x*y[0], s1+x*y[1], s2+x*y[2], s3+x*y[3]
			}
			*(*[4]float32)(dst.Data[r*dst.Stride+c:]) = [4]float32{s0, s1, s2, s3}
		}
	}
}

// Softmax replaces x with the softmax of scale*x, for a positive scale. The
// length of x must be a multiple of Lanes: pad it with minus infinity.
func Softmax(x []float32, scale float32) {
	require(len(x) > 0 && len(x)%Lanes == 0, "Softmax needs a multiple of Lanes values")
	if accelerated {
		softmaxAsm(&x[0], len(x), scale*math.Log2E)
		return
	}
	top := slices.Max(x)
	var sum float32
	for i, v := range x {
		x[i] = float32(math.Exp(float64((v - top) * scale)))
		sum += x[i]
	}
	for i := range x {
		x[i] /= sum
	}
}

// GELU applies the Gaussian error linear unit to x, to within 0.0001.
// The length of x must be a multiple of 2*Lanes.
func GELU(x []float32) {
	require(len(x) > 0 && len(x)%(2*Lanes) == 0, "GELU needs a multiple of 2*Lanes values")
	if accelerated {
		geluAsm(&x[0], len(x))
		return
	}
	for i, v := range x {
		x[i] = v / 2 * float32(1+math.Erf(float64(v)/math.Sqrt2))
	}
}

// AddNorm replaces x with the layer normalisation of x+delta. All four slices
// have the same length, a multiple of 2*Lanes.
func AddNorm(x, delta, gain, bias []float32, eps float32) {
	n := len(x)
	require(n > 0 && n%(2*Lanes) == 0 && len(delta) == n && len(gain) == n && len(bias) == n,
		"AddNorm needs equal lengths, a multiple of 2*Lanes")
	if accelerated {
		addNormAsm(&x[0], &delta[0], &gain[0], &bias[0], n, eps)
		return
	}
	var mean, variance float32
	for i, d := range delta {
		x[i] += d
		mean += x[i]
	}
	mean /= float32(n)
	for _, v := range x {
		variance += (v - mean) * (v - mean)
	}
	inverse := float32(1 / math.Sqrt(float64(variance/float32(n)+eps)))
	for i, v := range x {
		x[i] = (v-mean)*inverse*gain[i] + bias[i]
	}
}
