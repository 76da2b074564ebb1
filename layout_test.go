package admm_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/admm/admm"

// A package imports only those above it here. A directory includes its subdirectories.
var layers = []string{
	"internal/kernel",
	"internal/dense",
	"sparse",
	"internal/order",
	"internal/ldl",
	"internal/iterate",
	"internal/validate",
	"internal/cone",
	".",
	"prox",
	"qp",
	"internal/input",
	"table",
	"fit",
	"format",
	"couple",
	"cluster",
	"internal/report",
	"internal/output",
	"internal/diagnose",
	"internal/tablefit",
	"internal/tableshard",
	"cmd",
	"examples",
}

// soleImporters gives the only directories that may import each of these.
var soleImporters = map[string][]string{
	"C":                  {"cmd/libadmm"},
	"unsafe":             {"internal/kernel", "cmd/libadmm"},
	"github.com/nats-io": {"cluster"},
	"gonum.org/v1/plot":  {"internal/report"},
}

func isWithin(name, dir string) bool { return name == dir || strings.HasPrefix(name, dir+"/") }

func layerOf(dir string) int {
	return slices.IndexFunc(layers, func(layer string) bool { return isWithin(dir, layer) })
}

// sourceImports returns the imports of each file but the tests, whatever its build tags.
func sourceImports(t *testing.T) map[string][]string {
	t.Helper()
	imports := map[string][]string{}
	err := filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.'):
			return filepath.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		name = filepath.ToSlash(name)
		imports[name] = nil
		for _, spec := range file.Imports {
			imports[name] = append(imports[name], strings.Trim(spec.Path.Value, `"`))
		}
		return nil
	})
	if err != nil || len(imports) == 0 {
		t.Fatalf("found %d source files: %v", len(imports), err)
	}
	return imports
}

func TestPackagesImportOnlyEarlierLayers(t *testing.T) {
	for file, imports := range sourceImports(t) {
		layer := layerOf(path.Dir(file))
		if layer < 0 {
			t.Errorf("%s is in no layer; add its directory to layers", file)
			continue
		}
		for _, imported := range imports {
			if isWithin(imported, module) && layerOf(path.Join(".", strings.TrimPrefix(imported, module))) > layer {
				t.Errorf("%s imports %s, which comes after it", file, imported)
			}
		}
	}
}

func TestRestrictedImportsStayInTheirDirectories(t *testing.T) {
	for file, imports := range sourceImports(t) {
		for _, imported := range imports {
			for special, allowedDirs := range soleImporters {
				if isWithin(imported, special) && !slices.ContainsFunc(allowedDirs, func(dir string) bool { return isWithin(file, dir) }) {
					t.Errorf("%s imports %s, which only %s may", file, imported, strings.Join(allowedDirs, " and "))
				}
			}
		}
	}
}

func TestCorePullsInNoNetworkingOrPlotting(t *testing.T) {
	core := []string{".", "prox", "qp", "cmd/libadmm"}
	var dirs []string
	for file := range sourceImports(t) {
		if slices.Contains(core, path.Dir(file)) {
			dirs = append(dirs, "./"+path.Dir(file))
		}
	}
	list := exec.CommandContext(t.Context(), "go", append([]string{"list", "-deps"}, dirs...)...)
	list.Env = append(list.Environ(), "CGO_ENABLED=1") // listing the C library needs no C compiler
	listed, err := list.Output()
	dependencies := strings.Fields(string(listed))
	if err != nil || !slices.Contains(dependencies, module+"/qp") {
		t.Fatalf("go list gave %q: %v", listed, err)
	}
	for _, dependency := range dependencies {
		for _, heavy := range []string{"net", "crypto/tls", "html", "image", "github.com/nats-io", "gonum.org/v1/plot"} {
			if isWithin(dependency, heavy) {
				t.Errorf("the core depends on %s", dependency)
			}
		}
	}
}
