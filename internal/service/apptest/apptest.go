// Package apptest runs the real service in a test's own process: embedded or, if
// WINNOW_TEST_SHARED is set, on PostgreSQL and Qdrant. So the service's tests are
// also the suite that each back end must pass.
package apptest

import (
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"google.golang.org/grpc"

	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/model/embed"
	"github.com/winnow/winnow/internal/record"
	"github.com/winnow/winnow/internal/record/pgtest"
	"github.com/winnow/winnow/internal/service/app"
)

// Options choose how the service is set up.
type Options struct {
	// Config gets a new data folder unless it names one.
	Config config.Config
	// Vectors loads MiniLM, which is quick, and DefaultModel the model that a user
	// gets. Without either, and unless Config names a model, search is by keyword.
	Vectors, DefaultModel bool
	// Embedded is for a test that reads the data folder.
	Embedded bool
}

// Server is a running service and a client of it.
type Server struct {
	*client.Client
	URL  string // of its JSON routes
	Data string // its data folder
	// Shutdown stops it, as the end of the test otherwise does.
	Shutdown func()

	t    testing.TB
	opts Options
	http *http.Server
}

// Start starts a service on loopback.
func Start(t testing.TB, opts Options) *Server {
	t.Helper()
	if opts.Config.Data == "" {
		opts.Config.Data = t.TempDir()
		if os.Getenv("WINNOW_TEST_SHARED") != "" && !opts.Embedded && opts.Config.Qdrant.URL == "" {
			opts.Config.Postgres, opts.Config.Qdrant.URL = SharedStore(t)
		} else if opts.Config.Postgres == "" && opts.Config.Qdrant.URL != "" {
			dropCollections(t, opts.Config)
		}
	}
	if opts.Config.Embedding.Model == "" && !opts.DefaultModel {
		opts.Config.Embedding.Model = config.NoModel
		if opts.Vectors {
			opts.Config.Embedding.Model = embed.MiniLM
		}
	}
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	service, err := app.Open(t.Context(), app.Options{Config: opts.Config, Stop: func() {}, Log: log})
	if err != nil {
		t.Fatal(err)
	}
	server := listen(service)
	c, err := client.New(server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}

	s := &Server{Client: c, URL: server.URL, Data: opts.Config.Data, t: t, opts: opts, http: &http.Server{Handler: service.Handler(), Protocols: server.Config.Protocols}}
	s.Shutdown = sync.OnceFunc(func() {
		_ = c.Close() // every call has had its answer
		server.Close()
		if err := service.Close(); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(s.Shutdown)
	return s
}

// listen serves gRPC and JSON on a free loopback port.
func listen(service *app.App) *httptest.Server {
	server := httptest.NewUnstartedServer(service.Handler())
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	return server
}

// Restart stops the service and starts another on the same data folder.
func (s *Server) Restart() *Server {
	s.t.Helper()
	s.Shutdown()
	return Start(s.t, s.opts)
}

// Stored stops the service, and returns all that it has stored: the bytes of its
// files and, on PostgreSQL, its rows.
func (s *Server) Stored() (all []byte) {
	s.t.Helper()
	s.Shutdown()
	err := filepath.WalkDir(s.Data, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		all = append(all, data...)
		return err
	})
	if err != nil {
		s.t.Fatal(err)
	}
	if url := s.opts.Config.Postgres; url != "" {
		all = append(all, pgtest.Rows(s.t, url)...)
	}
	return all
}

// Record opens the record of a service that has been shut down. The caller closes it.
func (s *Server) Record() *record.DB {
	s.t.Helper()
	db, err := app.OpenRecord(s.t.Context(), s.opts.Config)
	if err != nil {
		s.t.Fatal(err)
	}
	return db
}

// Operator returns a client on a unix socket, where the caller is the operator.
func (s *Server) Operator(opts ...grpc.DialOption) *client.Client {
	s.t.Helper()
	dir, err := os.MkdirTemp("", "") // a test's own has too long a name for a socket
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { os.RemoveAll(dir) })
	socket, err := net.Listen("unix", filepath.Join(dir, "socket"))
	if err != nil {
		s.t.Fatal(err)
	}
	go s.http.Serve(socket) //nolint:errcheck // it only says that the socket was closed
	c, err := client.New("unix:"+socket.Addr().String(), opts...)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() {
		_ = c.Close()
		_ = socket.Close()
	})
	return c
}
