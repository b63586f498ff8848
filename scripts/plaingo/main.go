// Plaingo is a linter for the habits that make Go short but hard to read, and that golangci-lint does not check.
//
//	go run ./scripts/plaingo ./...
package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/singlechecker"
)

var analyzer = &analysis.Analyzer{
	Name: "plaingo",
	Doc:  "report statements that do several things, and struct literals whose fields have no names",
	Run:  run,
}

func main() { singlechecker.Main(analyzer) }

func run(pass *analysis.Pass) (any, error) {
	for _, file := range pass.Files {
		if ast.IsGenerated(file) && !importsC(file) || isFrozen(pass, file) {
			continue
		}
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.IfStmt:
				checkInitialiser(pass, node.Init, node.Cond)
			case *ast.SwitchStmt:
				checkInitialiser(pass, node.Init, tested(node)...)
			case *ast.AssignStmt:
				checkAssignment(pass, node)
			case *ast.CompositeLit:
				checkLiteral(pass, node)
			}
		}
	}
	return nil, nil
}

// isFrozen finds the first release's examples, which stay unedited to show that programs written then still work.
func isFrozen(pass *analysis.Pass, file *ast.File) bool {
	return file.Name.Name == "loader_test" && filepath.Base(pass.Fset.File(file.Pos()).Name()) == "example_test.go"
}

// importsC finds our own files that use C, which reach a linter as cgo has rewritten them.
func importsC(file *ast.File) bool {
	return slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool {
		return spec.Name != nil && spec.Name.Name == "_" && spec.Path.Value == `"unsafe"`
	})
}

// tested returns a switch's tag and the expressions of its cases.
func tested(statement *ast.SwitchStmt) []ast.Expr {
	var expressions []ast.Expr
	if statement.Tag != nil {
		expressions = append(expressions, statement.Tag)
	}
	for _, clause := range statement.Body.List {
		expressions = append(expressions, clause.(*ast.CaseClause).List...)
	}
	return expressions
}

// checkInitialiser allows one that declares what the conditions test, or assigns the error that they test.
func checkInitialiser(pass *analysis.Pass, initialiser ast.Stmt, conditions ...ast.Expr) {
	if initialiser == nil {
		return
	}
	assignment, ok := initialiser.(*ast.AssignStmt)
	if ok && len(assignment.Rhs) == 1 {
		for _, target := range assignment.Lhs {
			name, isName := target.(*ast.Ident)
			if isName && (assignment.Tok == token.DEFINE || name.Name == "err") && mentions(conditions, name.Name) {
				return
			}
		}
	}
	pass.Reportf(initialiser.Pos(), "this initialiser hides a statement: give it a line of its own")
}

func mentions(expressions []ast.Expr, name string) bool {
	for _, expression := range expressions {
		for node := range ast.Preorder(expression) {
			if identifier, ok := node.(*ast.Ident); ok && identifier.Name == name {
				return true
			}
		}
	}
	return false
}

// checkAssignment allows a swap, and a pair of variables that take two plain values, as in "low, high := 0, n".
func checkAssignment(pass *analysis.Pass, assignment *ast.AssignStmt) {
	if len(assignment.Rhs) == 1 || isSwap(assignment) {
		return
	}
	if len(assignment.Rhs) > 2 || slices.ContainsFunc(assignment.Rhs, computes) {
		pass.Reportf(assignment.Pos(), "this assigns several things: give each a statement of its own")
	}
}

func isSwap(assignment *ast.AssignStmt) bool {
	return slices.Equal(sortedText(assignment.Lhs), sortedText(assignment.Rhs))
}

func sortedText(expressions []ast.Expr) []string {
	var texts []string
	for _, expression := range expressions {
		texts = append(texts, types.ExprString(expression))
	}
	slices.Sort(texts)
	return texts
}

// computes reports whether an expression is more than a name, a constant or a part of a variable.
func computes(expression ast.Expr) bool {
	for node := range ast.Preorder(expression) {
		switch node.(type) {
		case *ast.CallExpr, *ast.CompositeLit, *ast.FuncLit, *ast.BinaryExpr:
			return true
		}
	}
	return false
}

// checkLiteral leaves alone the rows of a table whose struct is declared right above them, as a test's cases are.
func checkLiteral(pass *analysis.Pass, literal *ast.CompositeLit) {
	if len(literal.Elts) == 0 {
		return
	}
	if _, isNamed := literal.Elts[0].(*ast.KeyValueExpr); isNamed {
		return
	}
	literalType := pass.TypesInfo.TypeOf(literal)
	if pointer, ok := literalType.(*types.Pointer); ok {
		literalType = pointer.Elem()
	}
	if _, isAnonymous := literalType.(*types.Struct); isAnonymous && literal.Type == nil {
		return
	}
	if _, isStruct := literalType.Underlying().(*types.Struct); isStruct {
		pass.Reportf(literal.Pos(), "name the fields of this literal")
	}
}
