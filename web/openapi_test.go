package web

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-chi/chi/v5"

	"github.com/loader/loader/internal/testenv/testdb"
)

func TestOpenAPIHasTheRoutesAndTheirParameters(t *testing.T) {
	s := newSite(t, testdb.New(t, testdb.SQLite), "")
	if err := described().Validate(t.Context()); err != nil {
		t.Fatal(err)
	}
	var routed, listed []string
	addRoute := func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		if isConsole := route == "/" || route == "/assets/*"; !isConsole {
			routed = append(routed, method+" "+route)
		}
		return nil
	}
	if err := chi.Walk(newRouter(s.Daemon, ""), addRoute); err != nil {
		t.Fatal(err)
	}
	for path, item := range described().Paths.Map() {
		for method, operation := range item.Operations() {
			listed = append(listed, method+" "+path)
			if strings.HasPrefix(path, "/api/") {
				s.same(method+path+" "+s.parametersTaken(method, path), method+path+" "+parametersOf(operation))
			}
		}
	}
	s.same(sorted(routed), sorted(listed))
}

func sorted(list []string) string { return strings.Join(slices.Sorted(slices.Values(list)), ", ") }

func parametersOf(operation *openapi3.Operation) string {
	var names []string
	for _, parameter := range operation.Parameters {
		if parameter.Value.In == openapi3.ParameterInQuery {
			names = append(names, parameter.Value.Name)
		}
	}
	return sorted(names)
}

// parametersTaken reads them from the error for one that is not.
func (s *site) parametersTaken(method, path string) string {
	r := s.do(method, regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "1")+"?nonsense=1", nil)
	s.want(r, http.StatusBadRequest, "nonsense")
	_, names, _ := strings.Cut(r.body, "there are: ")
	return sorted(regexp.MustCompile(`[a-z-]+`).FindAllString(names, -1))
}
