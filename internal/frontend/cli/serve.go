package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/frontend/owner"
	"github.com/winnow/winnow/internal/telemetry"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

func init() { register(newServe, newBackground, newStop, newStatus) }

func newServe(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "serve",
		GroupID: groupServer,
		Short:   "Run the server in the foreground",
		Long: `Run the server in the foreground, until Ctrl-C, SIGTERM or "winnow stop".

Other commands start a server by themselves. Run this one to give programs a
port, which answers both gRPC and JSON, or to watch its log.`,
		Example: "  winnow serve --listen 127.0.0.1:7700\n  winnow serve --data /srv/winnow --embedding-model intfloat/e5-small-v2",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if e.addr != "" {
				return usageErrorf("--addr names a server to connect to; serve takes --listen")
			}
			cfg, err := e.config()
			if err != nil {
				return err
			}
			log := telemetry.NewLog(e.Stderr, cfg)
			err = owner.Serve(cmd.Context(), cfg, e.Open, log)
			if err != nil && cmd.Context().Err() != nil && !errors.Is(err, context.Canceled) {
				// A signal is how a server ends, so this is a failure and no interruption.
				log.Error("the server did not stop cleanly", "error", err)
				return exitCode(exitFailure)
			}
			return err
		},
	}
	for _, s := range config.Settings {
		if s.Usage != "" && s.Key != "data" {
			e.addSetting(cmd.Flags(), s)
		}
	}
	return cmd
}

func newBackground(e *env) *cobra.Command {
	return &cobra.Command{
		Use:    owner.BackgroundCommand,
		Hidden: true,
		RunE:   func(cmd *cobra.Command, _ []string) error { return owner.Background(cmd.Context(), e.Open) },
	}
}

func newStop(e *env) *cobra.Command {
	return &cobra.Command{
		Use:     "stop",
		GroupID: groupServer,
		Short:   "Stop the server, if one is running",
		Example: "  winnow stop\n  winnow stop --data /srv/winnow",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch err := e.stop(cmd); {
			case errors.Is(err, owner.ErrNotRunning):
				e.note(err.Error())
				return e.show(&winnowv1.StopResponse{}, func(*output) {})
			case err != nil:
				return err
			}
			return e.show(&winnowv1.StopResponse{}, func(out *output) { out.printf("Stopped.\n") })
		},
	}
}

func (e *env) stop(cmd *cobra.Command) error {
	if e.address() != "" {
		c, err := e.connect(cmd.Context())
		if err == nil {
			_, err = c.Stop(cmd.Context(), &winnowv1.StopRequest{})
		}
		return err
	}
	cfg, err := e.config()
	if err != nil {
		return err
	}
	return owner.Stop(cmd.Context(), cfg.Data)
}

func newStatus(e *env) *cobra.Command {
	return &cobra.Command{
		Use:     "status",
		GroupID: groupServer,
		Short:   "Say what is running and what it holds",
		Long:    "Say what is running and what it holds. It starts nothing, and fails if no server is running.",
		Example: "  winnow status\n  winnow status --addr 127.0.0.1:7700 --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := e.find(cmd)
			if err != nil {
				return err
			}
			status, err := c.Status(cmd.Context(), &winnowv1.StatusRequest{Counts: true})
			if err != nil {
				return err
			}
			return e.show(status, func(out *output) { printStatus(out, status) })
		},
	}
}

// find is connect without starting or replacing a server.
func (e *env) find(cmd *cobra.Command) (*client.Client, error) {
	if e.address() != "" {
		return e.connect(cmd.Context())
	}
	cfg, err := e.config()
	if err != nil {
		return nil, err
	}
	e.client, err = owner.Find(cmd.Context(), cfg.Data, e.identity()...)
	return e.client, err
}

func printStatus(out *output, s *winnowv1.StatusResponse) {
	how := "in the foreground"
	if s.GetBackground() {
		how = "in the background"
	}
	uptime := time.Since(s.GetStarted().AsTime()).Round(time.Second)
	rows := [][]string{
		{"Server", fmt.Sprintf("process %d, %s for %s", s.GetPid(), how, uptime)},
		{"Version", s.GetVersion()},
		{"Data", s.GetData()},
		{"Port", cmp.Or(s.GetListen(), "none")},
		{"Model", describeModel(s.GetModel())},
		{"Stored", fmt.Sprintf("%s in %s", plural(s.GetDocuments(), "document"), plural(s.GetCollections(), "collection"))},
		{"Vectors", fmt.Sprintf("%s of %s", commas(s.GetCoverage().GetWithVectors()), commas(s.GetCoverage().GetItems()))},
	}
	if s.GetQuotaBytes() > 0 {
		rows = append(rows, []string{"Quota", fmt.Sprintf("%.1f of %s MB", float64(s.GetStoredBytes())/1e6, commas(int32(s.GetQuotaBytes()/1e6)))})
	}
	if s.GetPid() == 0 { // a key's holder is not told of the process
		rows = slices.Concat(rows[1:2], rows[4:])
	}
	for _, row := range rows {
		row[0] = out.dim(row[0])
		row[1] = safeLine(row[1])
	}
	out.table("ll", rows)
}

func describeModel(m *winnowv1.ModelStatus) string {
	state := strings.ToLower(strings.TrimPrefix(m.GetState().String(), "MODEL_STATE_"))
	switch {
	case m.GetState() == winnowv1.ModelState_MODEL_STATE_OFF:
		return "none: keyword search only"
	case m.GetState() == winnowv1.ModelState_MODEL_STATE_IDLE:
		state = "not needed yet"
	case m.GetState() == winnowv1.ModelState_MODEL_STATE_LOADING && m.GetTotalBytes() > 0:
		state = describeDownload(m)
	case m.GetError() != "":
		state += ": " + m.GetError()
	}
	return m.GetName() + ", " + state
}
