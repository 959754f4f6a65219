// Scale measures how Winnow grows, on synthetic text and vectors. It runs a real
// server in a scratch folder, and needs Linux to read that server's memory.
//
//	go run ./benchmarks/scale chunks 100000 1000000
//	go run ./benchmarks/scale users 1 2000
//
// Each size gets a column, and the largest is compared with the smallest.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"text/tabwriter"
	"time"
)

// A figure is one measurement at one size.
type figure struct {
	name  string
	value float64
}

// A suite measures a server that starts with an empty store.
type suite func(ctx context.Context, s *server, size int) ([]figure, error)

var suites = map[string]suite{"chunks": measureChunks, "users": measureUsers}

func main() {
	program := flag.String("winnow", "winnow", "the `program` to measure")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Stdout, *program, flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "scale:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, program string, args []string) error {
	if len(args) < 2 || suites[args[0]] == nil {
		return errors.New("usage: scale [-winnow PROGRAM] chunks|users SIZE [SIZE]")
	}
	var sizes []int
	for _, arg := range args[1:] {
		size, err := strconv.Atoi(arg)
		if err != nil || size < 1 {
			return fmt.Errorf("the size %q is not a whole number above zero", arg)
		}
		sizes = append(sizes, size)
	}
	slices.Sort(sizes)
	columns := make([][]figure, len(sizes))
	// The largest goes first, so that its searches and the next size's are close in time.
	for i, size := range slices.Backward(sizes) {
		dir, err := os.MkdirTemp("", "winnow-scale-")
		if err != nil {
			return err
		}
		s := &server{program: program, data: dir}
		columns[i], err = suites[args[0]](ctx, s, size)
		if err = errors.Join(err, s.stop(), os.RemoveAll(dir)); err != nil {
			return err
		}
	}

	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "synthetic %s", args[0])
	for _, size := range sizes {
		fmt.Fprintf(table, "\t%d", size)
	}
	fmt.Fprintln(table, "\tratio")
	for row, first := range columns[0] {
		fmt.Fprint(table, first.name)
		for _, column := range columns {
			fmt.Fprintf(table, "\t%.2f", column[row].value)
		}
		fmt.Fprintf(table, "\t%.2f\n", columns[len(columns)-1][row].value/first.value)
	}
	return table.Flush()
}

// latency times n calls, and returns their median and 95th percentile.
func latency(name string, n int, call func() error) ([]figure, error) {
	times := make([]float64, n)
	for i := range times {
		began := time.Now()
		if err := call(); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		times[i] = 1000 * time.Since(began).Seconds()
	}
	slices.Sort(times)
	return []figure{{name + ", median ms", times[n/2]}, {name + ", p95 ms", times[n*95/100]}}, nil
}
