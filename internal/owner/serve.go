package owner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/winnow/winnow/internal/config"
)

// grace is how long calls under way may go on once a stop is asked for. It is
// under the ten seconds after which Docker kills a container.
const grace = 8 * time.Second

// Service is what an owner serves.
type Service interface {
	// Handler answers gRPC, JSON and /healthz.
	Handler() http.Handler
	// Busy reports background work, which keeps an idle owner alive.
	Busy() bool
	Close() error
}

// ServiceOptions are what a Service is told of the process around it.
type ServiceOptions struct {
	Config     config.Config
	Version    string
	Background bool
	// Listen is the bound TCP address, if there is one.
	Listen string
	// Stop begins a graceful stop, and returns at once.
	Stop func()
	Log  *slog.Logger
}

// OpenFunc opens the service. It is called with the folder's lock held.
type OpenFunc func(context.Context, ServiceOptions) (Service, error)

// Serve owns the data folder until ctx ends or a client asks it to stop. It
// takes over from a background owner, and refuses to displace any other.
func Serve(ctx context.Context, cfg config.Config, open OpenFunc, log *slog.Logger) error {
	s := server{open: open, opts: ServiceOptions{Config: cfg, Version: Version(), Log: log}}
	var err error
	if s.tcp, err = loopback(cfg.Listen); err != nil {
		return err
	}
	if s.folder, err = openFolder(cfg.Data); err != nil {
		return err
	}
	if s.lock, err = s.folder.takeOver(ctx, log); err != nil {
		return err
	}
	return s.run(ctx, func() {})
}

// loopback resolves the address to listen on, if there is one. The API has no
// authentication, so only this machine may reach it.
func loopback(listen string) (*net.TCPAddr, error) {
	if listen == "" {
		return nil, nil
	}
	addr, err := net.ResolveTCPAddr("tcp", listen)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q: %w", listen, err)
	}
	if !addr.IP.IsLoopback() {
		return nil, fmt.Errorf("refusing to listen on %q, where other machines could read and change everything: use 127.0.0.1:%d", listen, addr.Port)
	}
	return addr, nil
}

func (f folder) takeOver(ctx context.Context, log *slog.Logger) (lock *flock.Flock, err error) {
	err = f.await(ctx, func() (bool, error) {
		if lock, err = f.tryLock(); lock != nil || err != nil {
			return true, err
		}
		status := f.probe(ctx)
		if status == nil {
			return false, nil
		}
		if !status.GetBackground() {
			return false, fmt.Errorf("%s is already being served by process %d: end it with \"winnow stop\", or choose another folder with --data", f.data, status.GetPid())
		}
		log.Info("taking over from the background server", "pid", status.GetPid())
		return false, f.stop(ctx, status)
	})
	return lock, err
}

// server is an owner that has the lock.
type server struct {
	folder folder
	lock   *flock.Flock
	open   OpenFunc
	opts   ServiceOptions
	tcp    *net.TCPAddr
	idle   time.Duration // zero for never
}

// run serves until it is time to stop, and releases the lock last of all.
func (s *server) run(ctx context.Context, ready func()) (err error) {
	defer s.lock.Unlock() //nolint:errcheck // exiting releases it too
	// The service's work must outlast ctx, so that calls under way can end.
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	ctx, s.opts.Stop = context.WithCancel(ctx)
	defer s.opts.Stop()

	var listeners []net.Listener
	if s.tcp != nil {
		tcp, err := net.ListenTCP("tcp", s.tcp)
		if err != nil {
			return err
		}
		defer tcp.Close()
		listeners, s.opts.Listen = append(listeners, tcp), tcp.Addr().String()
	}
	opened := context.AfterFunc(ctx, end) // a slow start can be interrupted
	service, err := s.open(life, s.opts)
	opened()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, service.Close()) }()

	socket, err := s.listenUnix()
	if err != nil {
		return err
	}
	defer s.removeSocket()
	ready()
	return s.serve(ctx, service, append(listeners, socket))
}

func (s *server) listenUnix() (net.Listener, error) {
	s.removeSocket()
	socket, err := net.ListenUnix("unix", &net.UnixAddr{Name: s.folder.socket})
	if err != nil {
		return nil, err
	}
	socket.SetUnlinkOnClose(false) // by then the name may be another owner's
	return socket, nil
}

func (s *server) removeSocket() {
	if s.folder.holds(s.lock) {
		_ = os.Remove(s.folder.socket) // if it stays, listening says so
	}
}

func (s *server) serve(ctx context.Context, service Service, listeners []net.Listener) error {
	log, calls := s.opts.Log, newActivity(service.Handler())
	srv := &http.Server{
		Handler:           calls,
		Protocols:         new(http.Protocols),
		ReadHeaderTimeout: 10 * time.Second,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	srv.Protocols.SetHTTP1(true)
	srv.Protocols.SetUnencryptedHTTP2(true)
	failed := make(chan error, len(listeners))
	for _, l := range listeners {
		go func() { failed <- srv.Serve(l) }()
	}
	log.Info("serving", "listen", s.opts.Listen, "socket", s.folder.socket, "version", s.opts.Version, "pid", os.Getpid())

	reason, err := s.watch(ctx, service, calls, failed)
	log.Info("stopping", "reason", reason)
	deadline, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if srv.Shutdown(deadline) != nil {
		log.Warn("cancelling the calls that are still under way")
		_ = srv.Close() // its only errors are those of listeners already closed
	}
	calls.drain(time.Second)
	return err
}

// watch returns when it is time to stop, and says why.
func (s *server) watch(ctx context.Context, service Service, calls *activity, failed <-chan error) (string, error) {
	tick := time.NewTicker(250 * time.Millisecond)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return "asked to", nil
		case err := <-failed:
			return "cannot accept connections", err
		case <-tick.C:
		}
		switch {
		case !s.folder.holds(s.lock):
			return "the data folder is gone", fmt.Errorf("%s was deleted or moved", s.folder.data)
		case s.idle == 0:
		case service.Busy():
			calls.touch()
		case calls.idleFor() > s.idle:
			return "idle", nil
		}
	}
}
