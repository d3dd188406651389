package compat

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
)

const module = "github.com/driftaudit/driftaudit/"

func TestTheGoAPIIsKept(t *testing.T) {
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		file, err := exec.CommandContext(t.Context(), "go", "list", "-export", "-f", "{{.Export}}", path).Output()
		if err != nil {
			return nil, fmt.Errorf("go list %s: %w", path, err)
		}
		return os.Open(strings.TrimSpace(string(file)))
	})
	var lines []string
	for _, name := range []string{"org", "stackset", "report"} {
		pkg, err := compiled.Import(module + name)
		check(t, err)
		for _, id := range pkg.Scope().Names() {
			if token.IsExported(id) {
				lines = append(lines, describe(pkg.Scope().Lookup(id))...)
			}
		}
	}
	holdTo(t, "testdata/api.txt", lines)
}

// describe gives a line to each thing that a caller can depend on.
func describe(object types.Object) []string {
	name := object.Pkg().Name() + "." + object.Name()
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("%s const %s = %s", name, spell(object.Type()), object.Val().ExactString())}
	case *types.TypeName:
		return append(fields(name, object.Type().Underlying()), methods(name, object.Type())...)
	}
	return []string{name + " " + spell(object.Type())}
}

func fields(name string, t types.Type) []string {
	s, ok := t.(*types.Struct)
	if !ok {
		return []string{name + " type " + spell(t)}
	}
	lines := []string{name + " type struct"}
	for i := range s.NumFields() {
		if f := s.Field(i); f.Exported() {
			lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s.%s %s %s", name, f.Name(), spell(f.Type()), s.Tag(i))))
		}
	}
	return lines
}

func methods(name string, t types.Type) (lines []string) {
	for m := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if f, ok := m.Obj().(*types.Func); ok && f.Exported() {
			lines = append(lines, fmt.Sprintf("%s.%s method of %s %s", name, f.Name(), spell(f.Signature().Recv().Type()), spell(f.Type())))
		}
	}
	return lines
}

// spell leaves out the names of parameters, which are free to change.
func spell(t types.Type) string {
	if f, ok := t.(*types.Signature); ok {
		t = types.NewSignatureType(nil, nil, nil, unnamed(f.Params()), unnamed(f.Results()), f.Variadic())
	}
	return types.TypeString(t, (*types.Package).Name)
}

func unnamed(tuple *types.Tuple) *types.Tuple {
	var all []*types.Var
	for v := range tuple.Variables() {
		all = append(all, types.NewParam(token.NoPos, nil, "", v.Type()))
	}
	return types.NewTuple(all...)
}
