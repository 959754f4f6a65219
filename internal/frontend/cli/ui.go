package cli

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/frontend/ui"
)

func init() { register(newUI) }

func newUI(e *env) *cobra.Command {
	var port uint16
	var noOpen bool
	cmd := &cobra.Command{
		Use:     "ui",
		GroupID: groupUse,
		Short:   "See what went into each prompt, in a browser",
		Long: `Open the inspector: each prompt as it was sent and what was left out of it, sessions
over time, search with its scores, documents, what is known of each user, and savings.

The page is served to this machine until you interrupt the command. Its address
holds a token that gives the page your access, so keep it to yourself.`,
		Example: `  winnow ui
  winnow ui --no-open --port 7702`,
		Args: cobra.NoArgs,
		RunE: e.run(func(ctx context.Context, c *client.Client, _ []string) error {
			return e.serveUI(ctx, c, port, !noOpen)
		}),
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "serve the page on this loopback `port` (default: any that is free)")
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "print the address, and open no browser")
	return cmd
}

func (e *env) serveUI(ctx context.Context, c *client.Client, port uint16, open bool) error {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: int(port)})
	if err != nil {
		return err
	}
	defer listener.Close()
	// A browser sends a fragment to no server, so the token stays out of logs.
	token := rand.Text()
	address := fmt.Sprintf("http://%s/ui/#token=%s", listener.Addr(), token)
	if e.json {
		_ = json.NewEncoder(e.Stdout).Encode(map[string]string{"url": address}) // the page is of use even so
	} else {
		e.stdout.printf("%s\n", address)
	}
	if open {
		dir, err := os.MkdirTemp("", "winnow-ui-")
		if err == nil {
			defer os.RemoveAll(dir)
			err = ui.Open(address, dir)
		}
		if err != nil {
			e.note(fmt.Sprintf("no browser could be started (%v): open the address yourself", err))
		}
	}
	e.tellf("The inspector is served until you press Ctrl-C.\n")

	web := &http.Server{Handler: ui.Gateway(c, token), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = web.Close() })() // its only errors are those of closed listeners
	if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serve the inspector: %w", err)
	}
	return nil
}
