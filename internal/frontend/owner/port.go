package owner

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/winnow/winnow/internal/config"
)

const (
	// A connection that sends no request is dropped, and one that has sent some is
	// kept for longer than a load balancer keeps its side.
	headerTimeout, idleTimeout = 10 * time.Second, 11 * time.Minute
	maxHeaders                 = 64 << 10
	// connectionWindow is sixteen streams' worth, so that an upload which waits for the
	// server does not hold up the other calls on its connection.
	connectionWindow = 16 << 20
	// certReloadInterval is how soon a renewed certificate is loaded.
	certReloadInterval = 10 * time.Second
)

// newHTTPServer speaks HTTP/1 and HTTP/2, in the clear or over TLS as its listeners do.
func newHTTPServer(handler http.Handler, log *slog.Logger) *http.Server {
	srv := &http.Server{
		Handler:           handler,
		Protocols:         new(http.Protocols),
		ReadHeaderTimeout: headerTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaders,
		HTTP2:             &http.HTTP2Config{MaxReceiveBufferPerConnection: connectionWindow},
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	srv.Protocols.SetHTTP1(true)
	srv.Protocols.SetHTTP2(true)
	srv.Protocols.SetUnencryptedHTTP2(true)
	return srv
}

// listenTCP opens the port that the configuration names.
func listenTCP(cfg config.Config, log *slog.Logger) (net.Listener, error) {
	cert := &certificate{files: cfg.TLS, log: log}
	if cfg.TLS.Cert != "" {
		if err := cert.read(); err != nil {
			return nil, err
		}
	}
	port, err := net.Listen("tcp", cfg.Listen)
	if err != nil || cfg.TLS.Cert == "" {
		return port, err
	}
	return tls.NewListener(port, &tls.Config{GetCertificate: cert.get, NextProtos: []string{"h2", "http/1.1"}}), nil
}

// A certificate is reloaded from its files, so that a renewal needs no restart.
type certificate struct {
	files config.TLS
	log   *slog.Logger

	mu    sync.Mutex
	last  *tls.Certificate // the last one that loaded
	tried time.Time
}

func (c *certificate) read() error {
	c.tried = time.Now()
	pair, err := tls.LoadX509KeyPair(c.files.Cert, c.files.Key)
	if err != nil {
		return fmt.Errorf("read tls.cert and tls.key: %w", err)
	}
	c.last = &pair
	return nil
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.tried) > certReloadInterval {
		if err := c.read(); err != nil {
			c.log.Warn("the last certificate stays in use", "error", err)
		}
	}
	return c.last, nil
}
