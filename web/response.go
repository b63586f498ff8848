package web

import (
	"encoding/json"
	"net/http"
	"time"
)

// stallTimeout drops a client that has stopped reading or sending, which would otherwise pin a snapshot or an upload.
const stallTimeout = time.Minute

// response gives each write a deadline, and notes whether the body has begun.
type response struct {
	http.ResponseWriter
	started bool
}

// Unwrap lets an http.ResponseController reach the connection.
func (w *response) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *response) Write(p []byte) (int, error) {
	w.started = true
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(stallTimeout))
	return w.ResponseWriter.Write(p)
}

// reply answers with JSON.
func reply(w http.ResponseWriter, status int, body any) error {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	return json.NewEncoder(w).Encode(body)
}
