package web_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/loader/loader/config"
	"github.com/loader/loader/web"
)

// A program mounts the console and the API beside its own pages.
func Example() {
	folder, err := os.MkdirTemp("", "shop")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()

	var settings config.Settings
	settings.DB = filepath.Join(folder, "shop.db")
	settings.Token = "a-secret-of-your-own"
	console, err := web.New(context.Background(), web.Options{Settings: settings, Prefix: "/loader"})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = console.Close() }()

	mux := http.NewServeMux()
	mux.Handle("/loader/", console)
	server := httptest.NewServer(mux)
	defer server.Close()

	request, err := http.NewRequest(http.MethodGet, server.URL+"/loader/api/v1/tables", nil)
	if err != nil {
		log.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+settings.Token)
	response, err := server.Client().Do(request)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()

	body, err := io.ReadAll(response.Body)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(response.Status, string(body))
	// Output: 200 OK {"tables":[]}
}
