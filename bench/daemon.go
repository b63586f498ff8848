package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/loader/loader/internal/testenv/testdb"
)

// daemon is a running "loader serve".
type daemon struct {
	url    string
	client *http.Client
	stop   func()
}

func (b *bench) serve(flags ...string) *daemon {
	d := &daemon{client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}, stop: func() {}}
	port, err := testdb.FreePort()
	if err != nil {
		b.fail(err)
		return d
	}
	address := "127.0.0.1:" + port
	d.url = "http://" + address

	cmd := loaderCommand(append([]string{"serve", "--db", b.url, "--listen", address}, flags...)...)
	if err := cmd.Start(); err != nil {
		b.fail(err)
		return d
	}
	d.stop = func() {
		b.fail(cmd.Process.Signal(os.Interrupt))
		b.fail(cmd.Wait())
	}

	b.until(func() bool {
		_, err := d.call("GET", "/healthz", nil)
		return err == nil
	})
	return d
}

// until waits for a condition, unless the bench has failed.
func (b *bench) until(holds func() bool) {
	deadline := time.Now().Add(10 * time.Minute)
	for b.err == nil && !holds() {
		if time.Now().After(deadline) {
			b.fail(errors.New("waited for ten minutes"))
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (d *daemon) call(method, path string, body io.Reader) ([]byte, error) {
	request, err := http.NewRequest(method, d.url+path, body)
	if err != nil {
		return nil, err
	}
	response, err := d.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode >= 300 {
		err = fmt.Errorf("%s: %s: %s", path, response.Status, text)
	}
	return text, err
}

func (d *daemon) metric(name string) float64 {
	text, _ := d.call("GET", "/metrics", nil)
	var figure float64
	for _, match := range regexp.MustCompile(`(?m)^`+name+` (.*)`).FindAllSubmatch(text, -1) {
		figure, _ = strconv.ParseFloat(string(match[1]), 64)
	}
	return figure
}
