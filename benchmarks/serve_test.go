package benchmarks_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/app"
	"github.com/winnow/winnow/internal/config"
)

// serve starts the real service, with its built-in model, on an empty store.
func serve(t *testing.T) *client.Client {
	t.Helper()
	service, err := app.Open(t.Context(), app.Options{Config: config.Config{Data: t.TempDir()}, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewUnstartedServer(service.Handler())
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	c, err := client.New(server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = c.Close() // every call has had its answer
		server.Close()
		if err := service.Close(); err != nil {
			t.Error(err)
		}
	})
	return c
}
