package compat

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
)

const module = "github.com/driftaudit/driftaudit/"

var public = []string{"org", "stackset", "report"}

// today imports the public packages as they are now, and all that they depend on.
func today(t *testing.T) types.Importer {
	t.Helper()
	args := []string{"list", "-deps", "-export", "-f", "{{.ImportPath}} {{.Export}}"}
	for _, name := range public {
		args = append(args, module+name)
	}
	list := exec.CommandContext(t.Context(), "go", args...)
	list.Stderr = t.Output()
	out, err := list.Output()
	check(t, err)
	compiled := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		compiled[path] = file
	}
	return importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) })
}

// recorded reads a released package from its declarations.
func recorded(t *testing.T, path, file string, imports types.Importer) *types.Package {
	t.Helper()
	files := token.NewFileSet()
	source, err := parser.ParseFile(files, file, nil, 0)
	check(t, err)
	config := types.Config{Importer: imports, IgnoreFuncBodies: true}
	pkg, err := config.Check(path, files, []*ast.File{source}, nil)
	check(t, err)
	return pkg
}

func TestTheGoAPIIsKept(t *testing.T) {
	t.Parallel()
	imports := today(t)
	for _, file := range fixtures(t, "testdata", "api", "v*", "*.go") {
		path := module + strings.TrimSuffix(filepath.Base(file), ".go")
		now, err := imports.Import(path)
		check(t, err)
		then := recorded(t, path, file, imports)
		for _, change := range apidiff.Changes(then, now).Changes {
			if !change.Compatible {
				t.Errorf("%s: %s", file, change.Message)
			}
		}
		// apidiff passes over tags, and these are the names in report.json.
		present := tags(now)
		for field, was := range tags(then) {
			if is, there := present[field]; there && is != was {
				t.Errorf("%s: %s: tag changed from `%s` to `%s`", file, field, was, is)
			}
		}
	}
}

// tags gives the tag of each field of a package's structs, by Type.Field.
func tags(pkg *types.Package) map[string]string {
	all := map[string]string{}
	for _, name := range pkg.Scope().Names() {
		if object, ok := pkg.Scope().Lookup(name).(*types.TypeName); ok {
			maps.Copy(all, fieldTags(name, object.Type()))
		}
	}
	return all
}

// fieldTags follows embedded structs, since a field may move into one.
func fieldTags(name string, t types.Type) map[string]string {
	own, promoted := map[string]string{}, map[string]string{}
	if s, ok := t.Underlying().(*types.Struct); ok {
		for i := range s.NumFields() {
			f := s.Field(i)
			own[name+"."+f.Name()] = s.Tag(i)
			if f.Embedded() {
				maps.Copy(promoted, fieldTags(name, f.Type()))
			}
		}
	}
	maps.Copy(promoted, own)
	return promoted
}
