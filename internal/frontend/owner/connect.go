package owner

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	grpcstatus "google.golang.org/grpc/status"

	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/frontend/retry"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

const (
	// defaultIdle spans the pauses in a working session, without holding a
	// model in memory all day.
	defaultIdle = 15 * time.Minute
	// probeTimeout bounds a status call to an owner that may be suspended.
	probeTimeout = 5 * time.Second
)

// ErrNotRunning says that no process owns the data folder.
var ErrNotRunning = errors.New("no server is running")

// Options say which owner a client wants.
type Options struct {
	Config config.Config
	// Idle is how long an owner that it starts outlives its last work; 15
	// minutes if left out.
	Idle time.Duration
	// Dial is added to the client that is returned. Without a key, that is the operator.
	Dial []grpc.DialOption
	// Note, if set, is told when the owner is not the one wanted.
	Note func(string)
}

// Connect returns a client of the data folder's owner, starting one if need
// be. It replaces a background owner of another version or configuration. If
// the owner exits later, the client's next call starts another.
func Connect(ctx context.Context, opts Options) (*client.Client, error) {
	f, err := openFolder(opts.Config.Data)
	if err != nil {
		return nil, err
	}
	l := launch{Config: opts.Config, Idle: cmp.Or(opts.Idle, defaultIdle)}
	// One restart at most, or two clients that disagree would never stop.
	for restarted := false; ; restarted = true {
		var status *winnowv1.StatusResponse
		err := f.await(ctx, func() (bool, error) {
			status = f.probe(ctx)
			if status != nil {
				return true, nil
			}
			return false, f.startIfFree(ctx, l)
		})
		if err != nil {
			return nil, err
		}
		difference := f.difference(status, opts.Config)
		if difference != "" && status.GetBackground() && !restarted {
			if err := f.stop(ctx, status); err != nil {
				return nil, err
			}
			continue
		}
		if difference != "" && opts.Note != nil {
			opts.Note(fmt.Sprintf("the server for %s (process %d) has %s; restart it to change that", f.data, status.GetPid(), difference))
		}
		return f.client(func(ctx context.Context) (net.Conn, error) { return f.dialOrStart(ctx, l) }, opts.Dial...)
	}
}

// Find returns a client of the owner as it is, or ErrNotRunning.
func Find(ctx context.Context, data string, opts ...grpc.DialOption) (*client.Client, error) {
	f, _, err := find(ctx, data)
	if err != nil {
		return nil, err
	}
	return f.client(f.dial, opts...)
}

// Stop ends the owner and waits until the folder is free, or returns ErrNotRunning.
func Stop(ctx context.Context, data string) error {
	f, status, err := find(ctx, data)
	if err != nil {
		return err
	}
	return f.stop(ctx, status)
}

// find waits out an owner that is starting or exiting.
func find(ctx context.Context, data string) (f folder, status *winnowv1.StatusResponse, err error) {
	notRunning := fmt.Errorf("%w for %s", ErrNotRunning, data)
	if _, err := os.Stat(folder{data: data}.lockPath()); errors.Is(err, fs.ErrNotExist) {
		return f, nil, notRunning // before openFolder would create it
	}
	if f, err = openFolder(data); err != nil {
		return f, nil, err
	}
	err = f.await(ctx, func() (bool, error) {
		status = f.probe(ctx)
		if status != nil {
			return true, nil
		}
		if owned, err := f.owned(); !owned {
			return false, cmp.Or(err, notRunning)
		}
		return false, nil
	})
	return f, status, err
}

func (f folder) client(dial func(context.Context) (net.Conn, error), opts ...grpc.DialOption) (*client.Client, error) {
	dialer := grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return dial(ctx) })
	return client.New("passthrough:///localhost", append([]grpc.DialOption{dialer, retry.Calls()}, opts...)...)
}

// probe returns the owner's status, or nil if none answers.
func (f folder) probe(ctx context.Context) *winnowv1.StatusResponse {
	c, err := f.client(f.dial)
	if err != nil {
		return nil
	}
	defer c.Close()
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	status, _ := c.Status(ctx, &winnowv1.StatusRequest{})
	return status
}

func (f folder) startIfFree(ctx context.Context, l launch) error {
	// The folder may have been deleted since the client was made.
	if _, err := openFolder(f.data); err != nil {
		return err
	}
	if owned, err := f.owned(); owned || err != nil {
		return err
	}
	if err := f.spawn(ctx, l); err != nil {
		return fmt.Errorf("start the server: %w", err)
	}
	return nil
}

func (f folder) dialOrStart(ctx context.Context, l launch) (conn net.Conn, err error) {
	err = f.await(ctx, func() (bool, error) {
		conn, _ = f.dial(ctx)
		if conn != nil {
			return true, nil
		}
		return false, f.startIfFree(ctx, l)
	})
	return conn, err
}

// difference says how an owner differs from the one that this client would start.
func (f folder) difference(status *winnowv1.StatusResponse, cfg config.Config) string {
	if version := Version(); status.GetVersion() != version {
		return fmt.Sprintf("version %s, not %s", status.GetVersion(), version)
	}
	if status.GetConfig() != cfg.Digest() {
		return "another configuration"
	}
	// A corrected key or hub address should take effect at once. But clients'
	// environments differ in harmless ways, so a working local model is left alone.
	remote := cfg.Embedding.URL != "" || cfg.Chat.Model != "" || cfg.Qdrant.URL != ""
	if status.GetBackground() && (remote || status.GetModel().GetState() == winnowv1.ModelState_MODEL_STATE_FAILED) {
		if theirs, _ := os.ReadFile(f.run("access")); !bytes.Equal(theirs, accessDigest(cfg)) {
			return "other keys or download settings"
		}
	}
	return ""
}

// stop ends the owner that gave status, and waits until it has released the lock.
func (f folder) stop(ctx context.Context, status *winnowv1.StatusResponse) error {
	c, err := f.client(f.dial)
	if err != nil {
		return err
	}
	defer c.Close()
	// The connection is to one process, so checking its id avoids stopping a successor.
	if now, _ := c.Status(ctx, &winnowv1.StatusRequest{}); now.GetPid() == status.GetPid() {
		_, err = c.Stop(ctx, &winnowv1.StopRequest{})
		if err != nil && grpcstatus.Code(err) != codes.Unavailable { // it may be exiting already
			return err
		}
	}
	return f.await(ctx, func() (bool, error) {
		if owned, err := f.owned(); !owned {
			return true, err
		}
		next := f.probe(ctx)
		return next != nil && next.GetPid() != status.GetPid(), nil
	})
}
