//go:build !purego

package kernel

import (
	"fmt"
	"testing"
)

// onEveryPath runs a test with each instruction set that the processor has.
func onEveryPath(t *testing.T, test func(*testing.T)) {
	widest := widestLanes()
	defer func() { lanes = widest }()
	for _, lanes = range []int{plain, avx2, avx512} {
		if lanes <= widest {
			t.Run(fmt.Sprint(lanes, " lanes"), test)
		}
	}
}
