// Package cli is the winnow command. It is a client of the gRPC API, and has no
// other way in.
//
// Each command lives in a file of its own and adds itself with register. It is
// handed an env, which connects to the server and prints.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/frontend/owner"
)

// Exit codes, which are the same for every command.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitPartial     = 3   // some files could not be read; the rest were stored
	exitInterrupted = 130 // as a shell reports SIGINT
)

// Groups of commands in the help.
const (
	groupUse    = "use"
	groupStore  = "store"
	groupServer = "server"
)

const (
	defaultCollection = "default"
	defaultModel      = "gpt-4o"
)

var commands []func(*env) *cobra.Command

// register adds top-level commands. Call it from init.
func register(builders ...func(*env) *cobra.Command) {
	commands = append(commands, builders...)
}

// Process is what a command is given of the process that runs it.
type Process struct {
	// Args does not include the program's name.
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Open opens the service, for the commands that own a data folder.
	Open owner.OpenFunc
	// Restore fills an empty store from a backup, which no server may be running on.
	Restore func(context.Context, config.Config, io.Reader) error
}

// Run runs one command line, and returns its exit code.
func Run(ctx context.Context, p Process) int {
	e := newEnv(p)
	root := newRoot(e)
	// Whatever cobra refuses before a command starts is a mistake in its use.
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		if i := slices.IndexFunc(p.Args, func(arg string) bool { return !utf8.ValidString(arg) }); i >= 0 {
			err = fmt.Errorf("%q is not valid UTF-8", p.Args[i]) // the API could not carry it
		}
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	e.close()

	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	exit, hasCode := errors.AsType[*exitError](err)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		return exitInterrupted
	case !hasCode && !started:
		exit = &exitError{exitUsage, err}
	case !hasCode:
		exit = &exitError{exitFailure, err}
	}
	e.stderr.printf("%s %s\n", e.stderr.red("winnow:"), safeText(strings.TrimSpace(plain(exit.err))))
	if exit.code == exitUsage {
		e.stderr.printf("Try \"%s --help\".\n", cmd.CommandPath())
	}
	return exit.code
}

func newRoot(e *env) *cobra.Command {
	root := &cobra.Command{
		Use:   "winnow",
		Short: "Winnow decides what a language model gets to see",
		Long: `Winnow decides what a language model gets to see. It holds documents, conversations
and memories, and for each model call returns the most useful prompt that fits a
token budget.`,
		Example: `  winnow assemble "how is Markdown split into chunks?" --from . --budget 2000
  winnow ingest ~/notes --collection notes
  winnow search "quarterly goals" --collection notes`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetArgs(append([]string{}, e.Args...)) // given nil, cobra reads os.Args
	root.SetIn(e.Stdin)
	root.SetOut(e.Stdout)
	root.SetErr(e.Stderr)
	root.SetVersionTemplate("winnow {{.Version}}\n")
	root.AddGroup(
		&cobra.Group{ID: groupUse, Title: "Use it:"},
		&cobra.Group{ID: groupStore, Title: "Look after what is stored:"},
		&cobra.Group{ID: groupServer, Title: "Run the server:"},
	)
	e.addGlobalFlags(root)
	for _, build := range commands {
		root.AddCommand(build(e))
	}
	root.PersistentFlags().Bool("version", false, "print Winnow's version")
	root.InitDefaultCompletionCmd()
	applyRootDefaults(root, owner.Version())
	return root
}

// applyRootDefaults gives a command and those below it what cobra gives only the root: a
// version, and an error for a subcommand that does not exist.
func applyRootDefaults(cmd *cobra.Command, version string) {
	cmd.Version = version
	if cmd.HasParent() && !cmd.Runnable() {
		cmd.Args = cobra.NoArgs
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	for _, sub := range cmd.Commands() {
		applyRootDefaults(sub, version)
	}
}

// exitError is an error with an exit code of its own.
type exitError struct {
	code int
	err  error
}

func (e *exitError) Error() string { return e.err.Error() }
func (e *exitError) Unwrap() error { return e.err }

// exitCode ends the command with another program's code, which has said what there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit status ", int(c)) }

// usageErrorf reports a mistake in the command line.
func usageErrorf(format string, args ...any) error {
	return &exitError{exitUsage, fmt.Errorf(format, args...)}
}

// needs accepts one or more arguments, and otherwise says what is missing.
func needs(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 || slices.Contains(args, "") {
			return fmt.Errorf("%s needs %s", cmd.Name(), what)
		}
		return nil
	}
}

// plain is an error's text, without gRPC's wrapping.
func plain(err error) string {
	var rpc interface {
		error
		GRPCStatus() *status.Status
	}
	if !errors.As(err, &rpc) {
		return err.Error()
	}
	message := rpc.GRPCStatus().Message()
	if rpc.GRPCStatus().Code() == codes.Unavailable {
		message = plainTransport(message)
	}
	return strings.Replace(err.Error(), rpc.Error(), message, 1)
}

// plainTransport rewords grpc-go's reports of a connection, which only their
// text tells from a server's own UNAVAILABLE.
func plainTransport(message string) string {
	if _, cause, ok := strings.Cut(message, "Error while dialing: "); ok {
		return "cannot reach the server: " + strings.TrimSuffix(cause, `"`)
	}
	if _, cause, ok := strings.Cut(message, "handshake failed: "); ok {
		return "cannot reach the server over TLS: " + strings.TrimSuffix(cause, `"`)
	}
	if strings.Contains(message, "server preface") {
		return "cannot reach the server: what answered does not speak gRPC, or needs https:// before its address"
	}
	for _, sign := range []string{"error reading from server", "connection error", "transport is closing", "closing transport", "is draining"} {
		if strings.Contains(message, sign) {
			return "the server went away before it answered; what it had acknowledged is stored"
		}
	}
	return message
}
