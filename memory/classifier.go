package memory

import (
	"math"
	"slices"
	"strings"
)

// A classifier says how much a text is like each class of some samples, by its vector.
// It is a ridge regression, so it is quick to fit to whichever model is in use.
type classifier struct {
	Classes []string
	// Mean is that of the samples' vectors. Some models put every text near it.
	Mean    []float32
	Weights [][]float32 // by class
	Biases  []float32
}

// parseSamples reads lines of text, each under the "[class]" that it belongs to.
func parseSamples(file string) (texts, classes []string) {
	var class string
	for line := range strings.Lines(file) {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			class = strings.Trim(line, "[]")
		default:
			texts, classes = append(texts, line), append(classes, class)
		}
	}
	return texts, classes
}

// fit takes samples that are in order of class. The penalty is relative to their spread,
// and so means the same for every model.
func fit(vectors [][]float32, classes []string, penalty float64) *classifier {
	n := len(vectors)
	c := &classifier{Classes: slices.Compact(slices.Clone(classes)), Mean: make([]float32, len(vectors[0]))}
	for _, v := range vectors {
		addScaled(c.Mean, v, 1/float64(n))
	}
	centred := make([][]float32, n)
	gram := make([][]float64, n) // its lower half
	var spread float64
	for i, v := range vectors {
		centred[i] = c.centre(v)
		for _, other := range centred[:i+1] {
			gram[i] = append(gram[i], dot(centred[i], other))
		}
		spread += gram[i][i] / float64(n)
	}
	for i := range gram {
		gram[i][i] += penalty*spread + 1e-9
	}
	factorize(gram)

	for _, class := range c.Classes {
		targets := make([]float64, n)
		var share float64
		for i := range targets {
			targets[i] = indicator(classes[i] == class)
			share += targets[i] / float64(n)
		}
		for i := range targets {
			targets[i] -= share
		}
		weights := make([]float32, len(c.Mean))
		for i, coefficient := range solve(gram, targets) {
			addScaled(weights, centred[i], coefficient)
		}
		c.Weights = append(c.Weights, weights)
		c.Biases = append(c.Biases, float32(share-dot(weights, c.Mean)))
	}
	return c
}

// scores returns a number for each class: near 1 for the text's own and 0 for the others.
// They add up to 1.
func (c *classifier) scores(vector []float32) []float32 {
	scores := slices.Clone(c.Biases)
	for i, weights := range c.Weights {
		scores[i] += float32(dot(weights, vector))
	}
	return scores
}

// sum adds up the scores of some classes.
func (c *classifier) sum(scores []float32, classes ...string) (sum float64) {
	for _, class := range classes {
		sum += float64(scores[slices.Index(c.Classes, class)])
	}
	return sum
}

func (c *classifier) centre(vector []float32) []float32 {
	centred := slices.Clone(vector)
	addScaled(centred, c.Mean, -1)
	return centred
}

// factorize replaces the lower half of a positive definite matrix by its Cholesky factor.
func factorize(m [][]float64) {
	for i, row := range m {
		for j := range row {
			for k := range j {
				row[j] -= row[k] * m[j][k]
			}
			if j < i {
				row[j] /= m[j][j]
			} else {
				row[j] = math.Sqrt(row[j])
			}
		}
	}
}

// solve overwrites b with the x for which the factorized matrix times x is b.
func solve(factor [][]float64, b []float64) []float64 {
	for i, row := range factor {
		for k := range i {
			b[i] -= row[k] * b[k]
		}
		b[i] /= row[i]
	}
	for i, row := range slices.Backward(factor) {
		b[i] /= row[i]
		for k := range i {
			b[k] -= row[k] * b[i]
		}
	}
	return b
}

// dot keeps four sums, so that no addition waits for the one before.
func dot(a, b []float32) float64 {
	var s0, s1, s2, s3 float32
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0, s1, s2, s3 = s0+a[0]*b[0], s1+a[1]*b[1], s2+a[2]*b[2], s3+a[3]*b[3]
	}
	for i := range min(len(a), len(b)) {
		s0 += a[i] * b[i]
	}
	return float64(s0 + s1 + s2 + s3)
}

func addScaled(to, v []float32, scale float64) {
	for i := range min(len(to), len(v)) {
		to[i] += float32(scale) * v[i]
	}
}

// normalize scales v to unit length, unless it is zero.
func normalize(v []float32) []float32 {
	if length := math.Sqrt(dot(v, v)); length > 0 {
		addScaled(v, v, 1/length-1)
	}
	return v
}

func clamp(x float64) float64 { return min(max(x, 0), 1) }

func indicator(is bool) float64 {
	if is {
		return 1
	}
	return 0
}
