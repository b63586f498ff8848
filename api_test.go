package loader_test

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

var (
	update        = flag.Bool("update", false, "rewrite api.txt with the present API, for review")
	releaseName   = flag.String("release-name", "", "for TestRecordReleasedAPI: write testdata/api-`NAME`.txt")
	releaseSource = flag.String("release-source", "", "for TestRecordReleasedAPI: the `folder` of that release's source")
)

// TestPublicAPI makes each change to the exported names a decision, which shows in a diff of api.txt.
func TestPublicAPI(t *testing.T) {
	api := listAPI(t, ".")

	t.Run("is listed in api.txt", func(t *testing.T) {
		if *update {
			writeAPIList(t, "api.txt", api)
		}
		listed := readAPIList(t, "api.txt")
		if slices.Equal(api, listed) {
			return
		}
		for _, line := range linesMissingFrom(listed, api) {
			t.Errorf("added: %s", line)
		}
		for _, line := range linesMissingFrom(api, listed) {
			t.Errorf("removed: %s", line)
		}
		t.Error("api.txt is out of date (if the change is meant, run: go test . -run TestPublicAPI -update)")
	})

	t.Run("keeps what was released", func(t *testing.T) {
		releases, err := filepath.Glob("testdata/api-*.txt")
		if err != nil || len(releases) == 0 {
			t.Fatalf("found no list of a released API: %v", err)
		}
		for _, release := range releases {
			released := readAPIList(t, release)
			for _, line := range linesMissingFrom(api, released) {
				t.Errorf("%s: this was released, so it cannot be changed or removed: %s", release, line)
			}
			for _, line := range methodsAddedToInterfaces(api, released) {
				t.Errorf("%s: a released interface cannot gain a method (add an optional interface): %s", release, line)
			}
		}
	})
}

// methodsAddedToInterfaces returns the lines that would break another module's implementation of a released interface.
// An interface with unexported methods has no such implementation, so it may grow.
func methodsAddedToInterfaces(api, released []string) []string {
	isOpenInterface := map[string]bool{}
	for _, line := range released {
		name, description, _ := strings.Cut(line, " ")
		if strings.HasPrefix(description, "type") && strings.HasSuffix(description, " interface") {
			isOpenInterface[name] = true
		}
	}

	var added []string
	for _, line := range linesMissingFrom(released, api) {
		name, _, _ := strings.Cut(line, " ")
		owner := name[:strings.LastIndex(name, ".")]
		if isOpenInterface[owner] {
			added = append(added, line)
		}
	}
	return added
}

func TestOnlyOpenInterfacesCannotGainMethods(t *testing.T) {
	released := []string{
		"loader/p.Generic type[T any] interface",
		"loader/p.Open type interface",
		"loader/p.Open.Old method()",
		"loader/p.Sealed type interface with unexported methods",
		"loader/p.Struct type struct",
	}
	breaking := []string{"loader/p.Generic.New method(T)", "loader/p.Open.New method()"}
	harmless := []string{
		"loader/p.Opener type interface",
		"loader/p.Opener.New method()",
		"loader/p.Sealed.New method()",
		"loader/p.Struct.New method()",
	}
	got := methodsAddedToInterfaces(slices.Concat(released, breaking, harmless), released)
	if !slices.Equal(got, breaking) {
		t.Errorf("got %q, want %q", got, breaking)
	}
}

// TestReleasedExamplesAreUnedited keeps example_test.go as proof that code written for release 09a577a still works.
func TestReleasedExamplesAreUnedited(t *testing.T) {
	const releasedSHA256 = "f585e25729818befadbaa325dc0e7399756962cf38f59798049347b0d61bba0a"
	source, err := os.ReadFile("example_test.go")
	if err != nil {
		t.Fatal(err)
	}
	if fmt.Sprintf("%x", sha256.Sum256(source)) != releasedSHA256 {
		t.Error("example_test.go differs from that of release 09a577a (restore it, and put new examples in another file)")
	}
}

// TestRecordReleasedAPI lists a release's API, which TestPublicAPI then holds every later version to.
func TestRecordReleasedAPI(t *testing.T) {
	if *releaseName == "" && *releaseSource == "" {
		t.Skip("this records a fixture, and runs only with -release-name and -release-source")
	}
	if *releaseName == "" || *releaseSource == "" {
		t.Fatal("give both -release-name and -release-source")
	}
	writeAPIList(t, "testdata/api-"+*releaseName+".txt", listAPI(t, *releaseSource))
}

func readAPIList(t *testing.T, file string) []string {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
}

func writeAPIList(t *testing.T, file string, lines []string) {
	t.Helper()
	if err := os.WriteFile(file, []byte(strings.Join(lines, "\n")+"\n"), 0o644); err != nil {
		t.Fatal(err)
	}
}

// linesMissingFrom returns those of the wanted lines that list lacks.
func linesMissingFrom(list, wanted []string) []string {
	var missing []string
	for _, line := range wanted {
		if !slices.Contains(list, line) {
			missing = append(missing, line)
		}
	}
	return missing
}

// listAPI returns a sorted line for each name that another module can use from the module in the root folder.
func listAPI(t *testing.T, root string) []string {
	t.Helper()
	config := &packages.Config{
		Context: t.Context(),
		Dir:     root,
		Mode:    packages.NeedName | packages.NeedTypes | packages.NeedModule,
	}
	loaded, err := packages.Load(config, publicFolders(t, root)...)
	if err != nil {
		t.Fatal(err)
	}

	lister := &apiLister{t: t}
	for _, pkg := range loaded {
		if len(pkg.Errors) > 0 {
			t.Fatalf("%s: %v", pkg.PkgPath, pkg.Errors)
		}
		if pkg.Name != "main" {
			lister.addPackage(pkg)
		}
	}
	slices.Sort(lister.lines)
	return lister.lines
}

// publicFolders returns the folders of Go code that are not internal, as patterns for the go command.
//
// "./..." would find them too, but in another process. The go command only knows to discard a cached result of this
// test if the test itself has read the folder that changed.
func publicFolders(t *testing.T, root string) []string {
	t.Helper()
	var folders []string
	err := fs.WalkDir(os.DirFS(root), ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name := entry.Name()
		isHidden := name != "." && strings.HasPrefix(name, ".")
		if entry.IsDir() && (isHidden || name == "internal" || name == "testdata") {
			return fs.SkipDir
		}
		if strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			folders = append(folders, "./"+path.Dir(file))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// apiLister collects lines that each give a name and then what it is, such as:
//
//	loader/config.Merge const config.Mode = "merge"
//
// A line holds only what callers can depend on, so it has no names of parameters and no struct tags.
type apiLister struct {
	t     *testing.T
	lines []string
}

func (l *apiLister) add(name string, description ...string) {
	l.lines = append(l.lines, name+" "+strings.Join(description, " "))
}

func (l *apiLister) addPackage(pkg *packages.Package) {
	shortPath := strings.TrimPrefix(pkg.PkgPath, path.Dir(pkg.Module.Path)+"/")
	scope := pkg.Types.Scope()
	for _, identifier := range scope.Names() {
		if !ast.IsExported(identifier) {
			continue
		}
		name := shortPath + "." + identifier
		switch object := scope.Lookup(identifier).(type) {
		case *types.Const:
			l.add(name, "const", typeText(object.Type()), "=", object.Val().ExactString())
		case *types.Var:
			l.add(name, "var", l.typeWithoutNames(object.Type()))
		case *types.Func:
			l.add(name, "func"+l.signature(object))
		case *types.TypeName:
			l.addType(name, object)
		}
	}
}

// addType lists an alias's fields and methods too, since the type behind it may be in an internal package.
func (l *apiLister) addType(name string, object *types.TypeName) {
	typ := object.Type()
	if object.IsAlias() {
		l.add(name, "alias of", l.typeWithoutNames(types.Unalias(typ)))
	}

	keyword := "type"
	if generic, ok := typ.(interface{ TypeParams() *types.TypeParamList }); ok {
		keyword += typeParameters(generic.TypeParams())
	}
	switch underlying := typ.Underlying().(type) {
	case *types.Struct:
		l.add(name, keyword, "struct")
		l.addFields(name, typ)
	case *types.Interface:
		l.add(name, keyword, interfaceKind(underlying))
	default:
		l.add(name, keyword, l.typeWithoutNames(underlying))
	}
	l.addMethods(name, typ)
}

func interfaceKind(iface *types.Interface) string {
	if !iface.IsMethodSet() {
		return typeText(iface)
	}
	for method := range iface.Methods() {
		if !method.Exported() {
			return "interface with unexported methods"
		}
	}
	return "interface"
}

// addFields tells a struct's own fields from promoted ones, which a literal cannot set.
func (l *apiLister) addFields(name string, typ types.Type) {
	fieldNames := exportedFieldNames(typ, map[*types.Struct]bool{})
	slices.Sort(fieldNames)
	for _, fieldName := range slices.Compact(fieldNames) {
		object, indexes, _ := types.LookupFieldOrMethod(typ, true, nil, fieldName)
		field, isField := object.(*types.Var)
		if !isField {
			continue // The name is ambiguous, or a method hides it.
		}

		kind := "field"
		if len(indexes) > 1 {
			kind = "promoted field"
		} else if field.Embedded() {
			kind = "embedded field"
		}
		l.add(name+"."+fieldName, kind, l.typeWithoutNames(field.Type()))
	}
}

// exportedFieldNames returns those of a struct and of the structs that it embeds, at any depth.
func exportedFieldNames(typ types.Type, visited map[*types.Struct]bool) []string {
	if pointer, ok := typ.(*types.Pointer); ok {
		typ = pointer.Elem()
	}
	structure, isStruct := typ.Underlying().(*types.Struct)
	if !isStruct || visited[structure] {
		return nil
	}
	visited[structure] = true

	var names []string
	for field := range structure.Fields() {
		if field.Exported() {
			names = append(names, field.Name())
		}
		if field.Embedded() {
			names = append(names, exportedFieldNames(field.Type(), visited)...)
		}
	}
	return names
}

// addMethods lists the methods of a type or an interface, with those that it gets by embedding.
func (l *apiLister) addMethods(name string, typ types.Type) {
	onValue := types.NewMethodSet(typ)
	for selection := range onValue.Methods() {
		l.addMethod(name, "method", selection)
	}

	onPointer := types.NewMethodSet(types.NewPointer(typ))
	for selection := range onPointer.Methods() {
		if onValue.Lookup(selection.Obj().Pkg(), selection.Obj().Name()) == nil {
			l.addMethod(name, "pointer method", selection)
		}
	}
}

func (l *apiLister) addMethod(typeName, kind string, selection *types.Selection) {
	if method := selection.Obj().(*types.Func); method.Exported() {
		l.add(typeName+"."+method.Name(), kind+l.signature(method))
	}
}

// signature returns a function's type parameters, parameters and results.
func (l *apiLister) signature(function *types.Func) string {
	full := function.Signature()
	// With its type parameters, a function's type would not parse as an expression.
	plain := types.NewSignatureType(nil, nil, nil, full.Params(), full.Results(), full.Variadic())
	return typeParameters(full.TypeParams()) + strings.TrimPrefix(l.typeWithoutNames(plain), "func")
}

func typeParameters(list *types.TypeParamList) string {
	if list.Len() == 0 {
		return ""
	}
	var parameters []string
	for parameter := range list.TypeParams() {
		parameters = append(parameters, typeText(parameter)+" "+typeText(parameter.Constraint()))
	}
	return "[" + strings.Join(parameters, ", ") + "]"
}

// typeWithoutNames prints a type with no names of parameters or results, in any function that it mentions.
func (l *apiLister) typeWithoutNames(typ types.Type) string {
	expression, err := parser.ParseExpr(typeText(typ))
	if err != nil {
		l.t.Fatalf("type %s: %v", typ, err)
	}
	for node := range ast.Preorder(expression) {
		if function, ok := node.(*ast.FuncType); ok {
			dropNames(function.Params)
			dropNames(function.Results)
		}
	}
	return types.ExprString(expression)
}

// dropNames relies on typeText, which gives each parameter its own type and never prints "a, b int".
func dropNames(parameters *ast.FieldList) {
	if parameters == nil {
		return
	}
	for _, parameter := range parameters.List {
		parameter.Names = nil
	}
}

func typeText(typ types.Type) string {
	return types.TypeString(typ, (*types.Package).Name)
}
