package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/apijson"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/frontend/owner"
	"github.com/winnow/winnow/internal/frontend/retry"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// env is what every command shares: the global flags, the server and the output.
// Results go to stdout, and everything else to stderr.
type env struct {
	Process
	stdout, stderr *output
	progress       *progress

	json             bool
	addr, ca, tenant string
	configFile       string
	settings         map[string]*string // by key

	client *client.Client
	noted  []string
}

func newEnv(p Process) *env {
	e := &env{Process: p, stdout: newOutput(p.Stdout), stderr: newOutput(p.Stderr), settings: map[string]*string{}}
	e.progress = &progress{out: e.stderr}
	return e
}

func (e *env) addGlobalFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.BoolVar(&e.json, "json", false, "print the result as JSON: the same object as the HTTP route, if there is one")
	flags.StringVar(&e.addr, "addr", "", "use the server at `host:port` or https://host:port, not the data folder's own; its key goes in WINNOW_API_KEY")
	flags.StringVar(&e.ca, "ca", "", "reach --addr over TLS, trusting the certificates in this PEM `file`")
	flags.StringVar(&e.tenant, "tenant", "", "act on the tenant of this `name` (the operator only)")
	flags.StringVar(&e.configFile, "config", "", "read settings from this TOML `file`")
	for _, s := range config.Settings {
		if s.Usage != "" && s.Key != "listen" {
			// Every command takes the server's flags, but only serve's help lists them.
			e.addSetting(flags, s).Hidden = s.Key != "data"
		}
	}
}

func (e *env) addSetting(flags *pflag.FlagSet, s config.Setting) *pflag.Flag {
	e.settings[s.Key] = cmp.Or(e.settings[s.Key], new(string))
	flags.StringVar(e.settings[s.Key], s.Flag(), "", s.Usage)
	flag := flags.Lookup(s.Flag())
	if s.IsSwitch() {
		flag.Value = switchText{flag.Value}
		flag.NoOptDefVal = "true"
	}
	return flag
}

// A switchText is shown as a boolean flag, and is empty until it is given.
type switchText struct{ pflag.Value }

func (switchText) Type() string { return "bool" }

// config returns the settings from the file, the environment and the flags.
func (e *env) config() (config.Config, error) {
	flags := map[string]string{}
	for key, value := range e.settings {
		flags[key] = *value
	}
	return config.Load(e.configFile, flags)
}

// address is the server that the user named, if any. A --data flag outranks WINNOW_ADDR.
func (e *env) address() string {
	addr := e.addr
	if *e.settings["data"] == "" {
		addr = cmp.Or(addr, os.Getenv("WINNOW_ADDR"))
	}
	return addr
}

// identity says whom the command acts as.
func (e *env) identity() []grpc.DialOption {
	return []grpc.DialOption{
		client.WithKey(strings.TrimSpace(os.Getenv("WINNOW_API_KEY"))),
		client.WithTenant(cmp.Or(e.tenant, os.Getenv("WINNOW_TENANT"))),
	}
}

// connect returns the client of the server at --addr, else of the data folder's
// owner, which it starts if need be. Run closes it.
func (e *env) connect(ctx context.Context) (*client.Client, error) {
	if e.client != nil {
		return e.client, nil
	}
	if e.address() != "" {
		return e.connectAddr(ctx)
	}
	cfg, err := e.config()
	if err != nil {
		return nil, err
	}
	e.client, err = owner.Connect(ctx, owner.Options{Config: cfg, Dial: e.identity(), Note: func(s string) { e.note(s) }})
	return e.client, err
}

func (e *env) connectAddr(ctx context.Context) (*client.Client, error) {
	opts := e.identity()
	if file := cmp.Or(e.ca, os.Getenv("WINNOW_CA")); file != "" {
		trust, err := client.WithCA(file)
		if err != nil {
			return nil, err
		}
		opts = append(opts, trust)
	}
	var err error
	if e.client, err = client.New(e.address(), append(opts, retry.Calls())...); err != nil {
		return nil, err
	}
	status, err := e.client.Status(ctx, &winnowv1.StatusRequest{})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.address(), err)
	}
	if version := owner.Version(); status.GetVersion() != version {
		e.note(fmt.Sprintf("the server at %s has version %s, not %s", e.address(), status.GetVersion(), version))
	}
	return e.client, nil
}

// run adapts a function that needs the server to a command's RunE.
func (e *env) run(f func(ctx context.Context, c *client.Client, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := e.connect(cmd.Context())
		if err != nil {
			return err
		}
		return f(cmd.Context(), c, args)
	}
}

// show prints a reply: as JSON under --json, else by calling human.
func (e *env) show(reply proto.Message, human func(out *output)) error {
	e.progress.clear()
	if !e.json {
		human(e.stdout)
		return e.stdout.err
	}
	data, err := apijson.Marshal(reply)
	if err != nil {
		return err
	}
	e.stdout.printf("%s\n", safeJSON(string(data)))
	return e.stdout.err
}

// note tells the user things that are not results, each once.
func (e *env) note(notes ...string) {
	for _, note := range notes {
		if !slices.Contains(e.noted, note) {
			e.noted = append(e.noted, note)
			e.tellf("%s %s\n", e.stderr.yellow("note:"), safeLine(note))
		}
	}
}

// tellf prints to stderr, clear of any progress that is showing.
func (e *env) tellf(format string, args ...any) {
	e.progress.printf(format, args...)
}

func (e *env) close() {
	e.progress.clear()
	if e.client != nil {
		_ = e.client.Close() // every call has had its answer
	}
}
