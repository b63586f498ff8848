package web

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"mime/multipart"
	"net/http"
	"strings"

	"github.com/loader/loader/internal/daemon"
	"github.com/loader/loader/internal/platform/fault"
)

const (
	// unnamed is the name of an upload that came with none. No table's name can be made from it.
	unnamed      = "-"
	maxNameBytes = 255
	// lookAheadBytes is how far into a body a line end is looked for.
	lookAheadBytes = 64 << 10
)

var errBadForm = fault.Usage("a form must have one part, which is the file (settings go in the query string)")

func (a *api) upload(w http.ResponseWriter, r *request) error {
	upload, err := a.receive(w, r)
	if err != nil {
		return err
	}
	return reply(w, http.StatusCreated, upload)
}

func (a *api) deleteUpload(w http.ResponseWriter, r *request) error {
	if err := a.daemon.Uploads.Delete(r.pathParam("upload")); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// receive stores the request's file, which is either the one part of a form or the whole body.
func (a *api) receive(w http.ResponseWriter, r *request) (*daemon.Upload, error) {
	limit := int64(a.daemon.MaxUpload)
	if r.ContentLength > limit {
		return nil, tooLarge(limit)
	}
	r.Body = limitedBody(w, r, limit)

	form, err := r.MultipartReader()
	if err != nil { // The body is not a form.
		return a.receiveBody(r)
	}
	return a.receiveForm(r, form)
}

func (a *api) receiveBody(r *request) (*daemon.Upload, error) {
	body := bufio.NewReaderSize(r.Body, lookAheadBytes)
	// Curl sends this type with both -d and --data-binary, and -d drops the line ends. JSON can do without them.
	if r.Header.Get("Content-Type") == "application/x-www-form-urlencoded" {
		start, _ := body.Peek(lookAheadBytes)
		if !bytes.ContainsAny(start, "\r\n{") {
			return nil, fault.Usage("the file has no line ends (with curl, send it with -T or --data-binary, and not -d)")
		}
	}
	return a.store(r.params.Get("name"), body)
}

func (a *api) receiveForm(r *request, form *multipart.Reader) (*daemon.Upload, error) {
	part, err := form.NextRawPart()
	if err != nil || part.FileName() == "" {
		return nil, errBadForm
	}
	upload, err := a.store(cmp.Or(r.params.Get("name"), part.FileName()), part)
	if err != nil {
		return nil, err
	}

	if _, err := form.NextRawPart(); err != io.EOF {
		if err := a.daemon.Uploads.Delete(upload.ID); err != nil {
			return nil, err
		}
		return nil, errBadForm
	}
	return upload, nil
}

// store keeps a file under the last element of the client's path. That name is only a label, and is never opened.
func (a *api) store(clientPath string, body io.Reader) (*daemon.Upload, error) {
	name := clientPath[strings.LastIndexAny(clientPath, `/\`)+1:]
	if len(name) > maxNameBytes {
		return nil, fault.Usage("the file's name is longer than %d bytes", maxNameBytes)
	}
	return a.daemon.Uploads.Add(cmp.Or(name, unnamed), body)
}
