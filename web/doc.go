// Package web serves the loader's console and HTTP API, as "loader serve" does, from a program's own HTTP server.
//
// [New] takes the settings that the command would, and returns a [Server] to mount. Its comment says what the program
// must see to, since the listener is the program's.
//
// # Paths
//
// These follow [Options.Prefix]:
//
//	/                     the console, whose files are under /assets/
//	/api/v1/              tables, runs, uploads and submissions; needs the token
//	/api/v1/openapi.yaml  the reference for the API; needs the token
//	/metrics              metrics for Prometheus; needs the token
//	/healthz, /readyz     whether the server is up, and whether it can work
//
// A load or an undo is not done within its request. It joins a queue, which does one run at a time, and the answer is
// a submission with a URL to poll. Everything else reads one snapshot of the database, and never sees half a run.
//
// # Finding your way
//
// routes.go lists every route with its parameters. A request passes the checks of its host, origin and token in
// guard.go, and request.go reads its parameters. Its handler is in the file named for the resource, such as tables.go
// or runs.go. A handler returns its error, and errors.go gives that a status. The SQL behind pages, groups and exports
// is in internal/browse. The console, in assets, is plain JavaScript modules with no build step.
package web
