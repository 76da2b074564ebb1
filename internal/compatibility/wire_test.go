package compatibility_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// releasedWireTypes lists the private structs that a distributed fit encodes with gob, by their released names.
var releasedWireTypes = []string{
	"gather.Query", "gather.Reply", "fit.request", "fit.reply", "fit.summary",
	"admm.tableRequest", "admm.tableReply", "admm.columnFlags", "admm.survey", "admm.census",
	"admm.fileMark", "admm.contentMark", "admm.shardPlace", "admm.reading", "admm.tablePlan", "admm.foldPlan",
}

// gob matches fields by name and ignores the names of types. A struct may therefore be renamed or
// moved, provided that one struct still has all of its released fields.
func TestGobFieldNamesAreCompatible(t *testing.T) {
	structs := listExportedFields(t)
	if *updateSnapshots {
		var entries []string
		for _, name := range releasedWireTypes {
			if len(structs[name]) == 0 {
				t.Fatalf("struct %s is not in %s", name, *sourceDirectory)
			}
			entries = append(entries, name+": "+strings.Join(structs[name], " "))
		}
		writeSnapshot(t, "gob.txt", entries)
	}
	for _, entry := range readSnapshot(t, "gob.txt") {
		name, fields, _ := strings.Cut(entry, ": ")
		fewestMissing := strings.Fields(fields)
		for _, actual := range structs {
			missing := slices.DeleteFunc(strings.Fields(fields), func(field string) bool {
				return slices.Contains(actual, field)
			})
			if len(missing) < len(fewestMissing) {
				fewestMissing = missing
			}
		}
		if len(fewestMissing) > 0 {
			t.Errorf("the struct released as %s lacks the gob fields %v; restore them, "+
				"or increment the protocol version and edit gob.txt", name, fewestMissing)
		}
	}
}

// listExportedFields returns the exported field names of each struct, keyed by "directory.Type".
func listExportedFields(t *testing.T) map[string][]string {
	t.Helper()
	structs := map[string][]string{}
	for _, path := range listSourceFiles(t) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		checkError(t, err)
		for node := range ast.Preorder(file) {
			spec, ok := node.(*ast.TypeSpec)
			if !ok {
				continue
			}
			structure, ok := spec.Type.(*ast.StructType)
			if !ok {
				continue
			}
			key := filepath.Base(filepath.Dir(path)) + "." + spec.Name.Name
			for _, field := range structure.Fields.List {
				for _, name := range field.Names {
					if name.IsExported() {
						structs[key] = append(structs[key], name.Name)
					}
				}
			}
		}
	}
	return structs
}
