package diagnose

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/admm/admm/qp"
)

func TestWarmStartIgnoresTheTypesOfUnusedKeys(t *testing.T) {
	path := filepath.Join(t.TempDir(), "start.json")
	text := `{"variables":["a","b"],"x":[3,null],"seconds":1.5,"objective":"inf","iterations":0.5,"stages":3,"violation":0}`
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	start, _, err := ReadStart(t.Context(), path, &qp.Model{Variables: []string{"b", "a"}})
	if expected := []float64{0, 3}; err != nil || !slices.Equal(start.X, expected) {
		t.Errorf("X is %v with the error %v, expected %v", start.X, err, expected)
	}
}
