//go:build !amd64 || purego

package kernel

func updateAndMultiply(n int, a []float64, lda int, v, w, u, p []float64) {
	updateAndMultiplyPlain(n, a, lda, v, w, u, p)
}

func rotateVectors(_, _ []float64, _, _ float64) int           { return 0 }
func (Root) poleSumsVectors(_, _ []float64, _ *[2]float64) int { return 0 }
func (Root) divideByGapsVectors(_, _, _ []float64) int         { return 0 }
func (Root) scaleByGapsVectors(_, _ []float64, _ float64) int  { return 0 }
