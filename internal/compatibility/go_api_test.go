package compatibility_test

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const modulePath = "github.com/admm/admm"

func TestGoAPIIsCompatible(t *testing.T) {
	packages := loadPublicPackages(t)
	api := apiPrinter{publicNames: map[*types.TypeName]string{}, inProgress: map[*types.TypeName]bool{}}
	var released []string
	if !*updateSnapshots {
		released = readSnapshot(t, "go.txt")
	}
	var objects []types.Object
	for _, pkg := range packages {
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				objects = append(objects, pkg.Scope().Lookup(name))
			}
		}
	}
	for _, object := range objects {
		api.registerTypeName(object, released)
	}
	for _, object := range objects {
		api.addObject(object)
	}
	checkSnapshot(t, "go.txt", api.entries)
}

// loadPublicPackages imports the compiler's export data, which is usually in the build cache.
func loadPublicPackages(t *testing.T) []*types.Package {
	t.Helper()
	listSourceFiles(t)
	listPackages := func(arguments ...string) []string {
		command := exec.CommandContext(t.Context(), "go", append([]string{"list"}, arguments...)...)
		command.Dir, command.Stderr = *sourceDirectory, os.Stderr
		output, err := command.Output()
		checkError(t, err)
		return strings.Split(strings.TrimSpace(string(output)), "\n")
	}
	paths := listPackages("-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, "./...")
	paths = slices.DeleteFunc(paths, isInternal)
	exportFiles := map[string]string{}
	arguments := append([]string{"-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}"}, paths...)
	for _, line := range listPackages(arguments...) {
		path, file, _ := strings.Cut(line, " ")
		exportFiles[path] = file
	}
	loader := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(exportFiles[path])
	})
	var packages []*types.Package
	for _, path := range paths {
		pkg, err := loader.Import(path)
		checkError(t, err)
		packages = append(packages, pkg)
	}
	return packages
}

func isInternal(importPath string) bool { return strings.Contains(importPath+"/", "/internal/") }

func qualifyName(object types.Object) string {
	if object.Pkg() == nil {
		return object.Name()
	}
	if object.Pkg().Path() == modulePath {
		return "admm." + object.Name()
	}
	return strings.TrimPrefix(object.Pkg().Path(), modulePath+"/") + "." + object.Name()
}

// apiPrinter lists an API without parameter names and without the names of private types.
type apiPrinter struct {
	publicNames map[*types.TypeName]string // the exported name or alias of each defined type
	inProgress  map[*types.TypeName]bool   // stops the recursion through private types
	entries     []string
}

// registerTypeName chooses a type's public name. A new alias never replaces a released name.
func (p *apiPrinter) registerTypeName(object types.Object, released []string) {
	named, isNamed := types.Unalias(object.Type()).(*types.Named)
	if _, isType := object.(*types.TypeName); !isType || !isNamed {
		return
	}
	name := qualifyName(object)
	isReleased := slices.ContainsFunc(released, func(entry string) bool {
		return strings.HasPrefix(entry, name+": type ")
	})
	isUnnamed := p.publicNames[named.Obj()] == "" && isPrivate(named.Obj())
	if isReleased || isUnnamed {
		p.publicNames[named.Obj()] = name
	}
}

func isPrivate(name *types.TypeName) bool {
	return name.Pkg() != nil && (!name.Exported() || isInternal(name.Pkg().Path()))
}

func (p *apiPrinter) addEntry(item, definition string) {
	p.entries = append(p.entries, item+": "+definition)
}

func (p *apiPrinter) addObject(object types.Object) {
	name := qualifyName(object)
	objectType := p.formatType(name, object.Type())
	switch object := object.(type) {
	case *types.Const:
		p.addEntry(name, "const "+objectType+" = "+object.Val().ExactString())
	case *types.Var:
		p.addEntry(name, "var "+objectType)
	case *types.Func:
		p.addEntry(name, objectType)
	case *types.TypeName:
		if base, _, _ := strings.Cut(objectType, "["); base != name {
			p.addEntry(name, "alias of "+objectType)
		} else {
			p.addType(name, types.Unalias(object.Type()).(*types.Named))
		}
	}
}

// addType lists a type with its exported fields and methods, promoted ones included. An interface
// is one entry, because an additional method breaks its implementations.
func (p *apiPrinter) addType(name string, named *types.Named) {
	prefix := "type " + p.formatTypeParameters(name, named.TypeParams())
	if structure, ok := named.Underlying().(*types.Struct); ok {
		p.addEntry(name, prefix+"struct")
		p.addFields(name, structure)
	} else {
		p.addEntry(name, prefix+p.formatType(name, named.Underlying()))
	}
	if types.IsInterface(named) {
		return
	}
	receivers := map[string]types.Type{name: named, "(*" + name + ")": types.NewPointer(named)}
	for receiverName, receiver := range receivers {
		for method := range types.NewMethodSet(receiver).Methods() {
			if method.Obj().Exported() {
				item := receiverName + "." + method.Obj().Name()
				p.addEntry(item, p.formatType(item, method.Type()))
			}
		}
	}
}

func (p *apiPrinter) addFields(owner string, structure *types.Struct) {
	for index := range structure.NumFields() {
		field := structure.Field(index)
		if field.Exported() {
			item := owner + "." + field.Name()
			p.addEntry(item, "field "+p.formatType(item, field.Type()))
			if tag := structure.Tag(index); tag != "" {
				p.addEntry(item+" tag", tag)
			}
		}
		fieldType := field.Type()
		if pointer, ok := fieldType.(*types.Pointer); ok {
			fieldType = pointer.Elem()
		}
		if embedded, ok := fieldType.Underlying().(*types.Struct); ok && field.Embedded() {
			p.addFields(owner, embedded)
		}
	}
}

// formatType formats a type that occurs in item. A private type without an alias is listed under item.
func (p *apiPrinter) formatType(item string, t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return p.formatNamedType(item, t)
	case *types.TypeParam:
		return fmt.Sprint("T", t.Index())
	case *types.Pointer:
		return "*" + p.formatType(item, t.Elem())
	case *types.Slice:
		return "[]" + p.formatType(item, t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), p.formatType(item, t.Elem()))
	case *types.Map:
		return "map[" + p.formatType(item, t.Key()) + "]" + p.formatType(item, t.Elem())
	case *types.Signature:
		parameters := p.formatTuple(item, t.Params())
		if t.Variadic() {
			last := len(parameters) - 1
			parameters[last] = "..." + strings.TrimPrefix(parameters[last], "[]")
		}
		text := "func" + p.formatTypeParameters(item, t.TypeParams()) + "(" + strings.Join(parameters, ", ") + ")"
		if t.Results().Len() > 0 {
			text += " (" + strings.Join(p.formatTuple(item, t.Results()), ", ") + ")"
		}
		return text
	case *types.Interface:
		if !t.IsMethodSet() {
			return t.String()
		}
		var methods []string
		for method := range t.Methods() {
			if method.Exported() {
				methods = append(methods, method.Name()+" "+p.formatType(item, method.Type()))
			}
		}
		return "interface{" + strings.Join(methods, "; ") + "}"
	default:
		return t.String()
	}
}

func (p *apiPrinter) formatNamedType(item string, named *types.Named) string {
	object := named.Obj()
	name := p.publicNames[object]
	if name == "" && isPrivate(object) {
		if !p.inProgress[object] {
			p.inProgress[object] = true
			p.addType(item+".<private>", named)
			p.inProgress[object] = false
		}
		return "<private>"
	}
	if name == "" {
		name = qualifyName(object)
	}
	for argument := range named.TypeArgs().Types() {
		name += "[" + p.formatType(item, argument) + "]"
	}
	return name
}

func (p *apiPrinter) formatTuple(item string, tuple *types.Tuple) []string {
	var elements []string
	for variable := range tuple.Variables() {
		elements = append(elements, p.formatType(item, variable.Type()))
	}
	return elements
}

func (p *apiPrinter) formatTypeParameters(item string, parameters *types.TypeParamList) string {
	text := ""
	for parameter := range parameters.TypeParams() {
		text += fmt.Sprintf("[T%d %s]", parameter.Index(), p.formatType(item, parameter.Constraint()))
	}
	return text
}
