package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/loader/loader/reader"
)

// Uploads holds files until they have been loaded. They have no names on disk, so a crash leaves none behind.
type Uploads struct {
	dir   string
	limit int

	mu    sync.Mutex
	byID  map[string]*Upload
	count int // with those on their way in, and those that only a run still holds
}

// Upload is a file that was sent.
type Upload struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Size int64  `json:"size"`

	file    *os.File
	expiry  *time.Timer
	holders int
}

// uploadLife is how long an upload waits to be used.
const uploadLife = time.Hour

// The errors of uploads.
var (
	ErrNoUpload       = errors.New("there is no such upload: it has been loaded, or has expired (send the file again)")
	ErrTooManyUploads = errors.New("too many uploads are waiting (load or delete some, or raise --max-queue)")
)

func newUploads(dir string, limit int) *Uploads {
	return &Uploads{dir: dir, limit: 2 * limit, byID: map[string]*Upload{}}
}

// Add streams a file to disk.
func (u *Uploads) Add(name string, body io.Reader) (_ *Upload, err error) {
	u.mu.Lock()
	if u.count >= u.limit {
		u.mu.Unlock()
		return nil, ErrTooManyUploads
	}
	u.count++
	u.mu.Unlock()
	upload := &Upload{ID: newID(), Name: name, holders: 1}
	if upload.file, err = os.CreateTemp(u.dir, "loader-upload-"); err == nil {
		if err = os.Remove(upload.file.Name()); err == nil {
			upload.Size, err = io.Copy(upload.file, body)
		}
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if err != nil {
		u.release(upload)
		return nil, fmt.Errorf("taking in the upload: %w", err)
	}
	u.byID[upload.ID] = upload
	upload.expiry = time.AfterFunc(uploadLife, func() { _ = u.Delete(upload.ID) })
	return upload, nil
}

// Hold keeps an upload for a run, even if it is deleted meanwhile, until release is called.
func (u *Uploads) Hold(id string) (name string, source reader.Source, release func(), err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	upload := u.byID[id]
	if upload == nil {
		return "", source, nil, ErrNoUpload
	}
	upload.holders++
	upload.expiry.Reset(uploadLife)
	source = reader.FromFunc(upload.Name, upload.Size, func(context.Context) (io.ReadCloser, error) {
		return io.NopCloser(io.NewSectionReader(upload.file, 0, upload.Size)), nil
	})
	return upload.Name, source, func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.release(upload)
	}, nil
}

// Delete forgets an upload.
func (u *Uploads) Delete(id string) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	upload := u.byID[id]
	if upload == nil {
		return ErrNoUpload
	}
	u.forget(upload)
	return nil
}

func (u *Uploads) forget(upload *Upload) {
	delete(u.byID, upload.ID)
	upload.expiry.Stop()
	u.release(upload)
}

func (u *Uploads) release(upload *Upload) {
	if upload.holders--; upload.holders == 0 {
		u.count--
		_ = upload.file.Close()
	}
}

func (u *Uploads) close() {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, upload := range u.byID {
		u.forget(upload)
	}
}
