// Scale measures how Winnow grows, on synthetic text and vectors. It runs a real
// server in a scratch folder, and needs Linux to read that server's memory.
//
//	go run ./benchmarks/scale chunks 100000 1000000
//	go run ./benchmarks/scale users 1 2000
//	go run ./benchmarks/scale memory 2000 20000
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
	"path/filepath"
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

// A step is a call to be timed.
type step struct {
	name  string
	calls int
	call  func() error
}

// A suite fills an empty store and leaves its server running. It returns what it
// measured on the way, and the steps to time.
type suite func(ctx context.Context, s *server, size int) ([]figure, []step, error)

var suites = map[string]suite{"chunks": prepareChunks, "users": prepareUsers, "memory": prepareMemory}

func main() {
	program := flag.String("winnow", "winnow", "the `program` to measure")
	keep := flag.String("keep", "", "keep the stores of chunks in this `folder`, and use those that are there")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Stdout, *program, *keep, flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "scale:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, program, keep string, args []string) error {
	if len(args) < 2 || suites[args[0]] == nil {
		return errors.New("usage: scale [-winnow PROGRAM] [-keep FOLDER] chunks|users|memory SIZE [SIZE]")
	}
	if keep != "" && args[0] != "chunks" {
		return errors.New("-keep is only for chunks")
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
	columns, err := measure(ctx, program, keep, suites[args[0]], sizes)
	if err != nil {
		return err
	}

	// A store that was kept has no figures of its ingest, which come first.
	rows := len(slices.MinFunc(columns, func(a, b []figure) int { return len(a) - len(b) }))
	for i, column := range columns {
		columns[i] = column[len(column)-rows:]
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

// measure returns the figures of each size.
func measure(ctx context.Context, program, keep string, prepare suite, sizes []int) (columns [][]figure, err error) {
	dir, err := os.MkdirTemp("", "winnow-scale-")
	if err != nil {
		return nil, err
	}
	servers := make([]server, len(sizes))
	steps := make([][]step, len(sizes))
	defer func() {
		for i := range servers {
			err = errors.Join(err, servers[i].stop())
		}
		err = errors.Join(err, os.RemoveAll(dir))
	}()
	columns = make([][]figure, len(sizes))
	for i, size := range sizes {
		servers[i] = server{program: program, data: filepath.Join(dir, strconv.Itoa(i))}
		if keep != "" {
			servers[i].data = filepath.Join(keep, strconv.Itoa(size))
		}
		if columns[i], steps[i], err = prepare(ctx, &servers[i], size); err != nil {
			return nil, err
		}
	}

	// The sizes take turns call by call, so whatever else the machine does falls on all alike.
	for n, step := range steps[0] {
		times := make([][]float64, len(sizes))
		for call := range step.calls * len(sizes) {
			i := call % len(sizes)
			began := time.Now()
			if err := steps[i][n].call(); err != nil {
				return nil, fmt.Errorf("%s: %w", step.name, err)
			}
			times[i] = append(times[i], 1000*time.Since(began).Seconds())
		}
		for i, ms := range times {
			slices.Sort(ms)
			columns[i] = append(columns[i], figure{step.name + ", median ms", ms[len(ms)/2]}, figure{step.name + ", p95 ms", ms[len(ms)*95/100]})
		}
	}
	for i := range servers {
		peak, err := servers[i].peak("serving")
		if err != nil {
			return nil, err
		}
		columns[i] = append(columns[i], peak)
	}
	return columns, nil
}
