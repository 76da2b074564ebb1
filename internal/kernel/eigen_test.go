package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestUpdateAndMultiplyMatchesTheFullMatrix(t *testing.T) {
	property(t, func(r *rand.Rand) (got, want []float64) {
		const lda = 43
		n := Strip * (1 + r.IntN(5))
		a, v, w, u, p := random(r, lda*n), random(r, n), random(r, n), random(r, n), random(r, n+1)
		for j := range n {
			for i := range j {
				a[j*lda+i] = a[i*lda+j]
			}
		}
		updated, product := slices.Clone(a), slices.Clone(p)
		for j := range n {
			for i := range n {
				entry := a[j*lda+i] - v[i]*w[j] - w[i]*v[j]
				product[i] += entry * u[j]
				if i/Strip >= j/Strip {
					updated[j*lda+i] = entry
				}
			}
		}
		UpdateAndMultiply(n, a, lda, v, w, u, p)
		return append(a, p...), append(updated, product...)
	})
}

func TestRotateMatchesComplexMultiplication(t *testing.T) {
	property(t, func(r *rand.Rand) (got, want []float64) {
		n := r.IntN(40)
		got = random(r, 2*n+1)
		want = slices.Clone(got)
		for i := range n {
			turned := complex(got[i], got[n+i]) * complex(0.6, -0.8)
			want[i], want[n+i] = real(turned), imag(turned)
		}
		Rotate(got[:n], got[n:], 0.6, 0.8)
		return got, want
	})
}

func TestRootKernelsMatchTheirFormulas(t *testing.T) {
	property(t, func(r *rand.Rand) (got, want []float64) {
		const lambda, pole = 0.75, -2
		n, root := r.IntN(40), Root{Origin: 1, Offset: -0.25}
		d, z := random(r, n), random(r, n+1)
		quotients, scaled := make([]float64, n+1), slices.Clone(z)
		var value, slope float64
		for i := range n {
			gap := d[i] - lambda
			value, slope = value+z[i]*z[i]/gap, slope+z[i]*z[i]/(gap*gap)
			quotients[i], scaled[i] = z[i]/gap, z[i]*gap/(d[i]-pole)
		}
		got = make([]float64, n+3)
		got[0], got[1] = root.PoleSums(d, z)
		root.DivideByGaps(got[2:], d, z)
		root.ScaleByGaps(z, d, pole)
		return append(got, z...), slices.Concat([]float64{value, slope}, quotients, scaled)
	})
}
