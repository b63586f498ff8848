package web

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/loader/loader/internal/daemon"
	"github.com/loader/loader/internal/platform/fault"
)

type patientReader struct {
	io.ReadCloser
	control *http.ResponseController
}

func (r patientReader) Read(p []byte) (int, error) {
	_ = r.control.SetReadDeadline(time.Now().Add(stallTimeout))
	n, err := r.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) { // or else the deadline would end the request's context
		_ = r.control.SetReadDeadline(time.Time{})
	} else if err != nil {
		err = fault.Usage("the body was cut short: %w", err)
	}
	return n, err
}

func limitedBody(w http.ResponseWriter, r *request, limit int64) io.ReadCloser {
	return http.MaxBytesReader(w, patientReader{r.Body, http.NewResponseController(w)}, limit)
}

// receive takes in the body, or the one file of a form. Its name is only ever a label.
func (s *server) receive(w http.ResponseWriter, r *request) (*daemon.Upload, error) {
	if r.ContentLength > int64(s.MaxUpload) {
		return nil, tooLarge(int64(s.MaxUpload))
	}
	r.Body = limitedBody(w, r, int64(s.MaxUpload))
	add := func(name string, body io.Reader) (*daemon.Upload, error) {
		name = cmp.Or(r.params.Get("name"), name)
		if name = name[strings.LastIndexAny(name, `/\`)+1:]; len(name) > 255 {
			return nil, fault.Usage("the file's name is longer than 255 bytes")
		}
		return s.Uploads.Add(cmp.Or(name, unnamed), body)
	}
	form, err := r.MultipartReader()
	if err != nil {
		body := bufio.NewReaderSize(r.Body, 64<<10)
		// Curl sends this type with both -d and --data-binary, and -d drops the line ends.
		if r.Header.Get("Content-Type") == "application/x-www-form-urlencoded" {
			if start, _ := body.Peek(body.Size()); !bytes.ContainsAny(start, "\r\n{") {
				return nil, fault.Usage("the file has no line ends (with curl, send it with -T or --data-binary, and not -d)")
			}
		}
		return add("", body)
	}
	errForm := fault.Usage("a form must have one part, which is the file (settings go in the query string)")
	part, err := form.NextRawPart()
	if err != nil || part.FileName() == "" {
		return nil, errForm
	}
	upload, err := add(part.FileName(), part)
	if err != nil {
		return nil, err
	}
	if _, err := form.NextRawPart(); err != io.EOF {
		return nil, cmp.Or(s.Uploads.Delete(upload.ID), errForm)
	}
	return upload, nil
}

// unnamed is the name of an upload that came with none. No table's name can be made from it.
const unnamed = "-"

func (s *server) upload(w http.ResponseWriter, r *request) error {
	upload, err := s.receive(w, r)
	if err != nil {
		return err
	}
	return reply(w, http.StatusCreated, upload)
}

func (s *server) deleteUpload(w http.ResponseWriter, r *request) error {
	err := s.Uploads.Delete(r.path("upload"))
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}
