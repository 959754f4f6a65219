package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/winnow/winnow/client"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

type timings []time.Duration

func (t timings) at(percentile int) time.Duration {
	return slices.Sorted(slices.Values(t))[(len(t)-1)*percentile/100]
}

// meanwhile times each call again and again, a few times a second, until work returns.
func meanwhile(work func(), calls ...func()) []timings {
	times, done := make([]timings, len(calls)), make(chan struct{})
	var callers sync.WaitGroup
	for i, call := range calls {
		callers.Go(func() {
			for {
				began := time.Now()
				call()
				times[i] = append(times[i], time.Since(began))
				select {
				case <-done:
					return
				case <-time.After(time.Duration(200+30*i) * time.Millisecond):
				}
			}
		})
	}
	defer callers.Wait()
	defer close(done)
	work()
	return times
}

// BenchmarkFairness times one tenant's calls while another ingests a log of 20 MB,
// adds a line to it, and deletes it.
func BenchmarkFairness(b *testing.B) {
	for _, name := range []string{"embedded", "shared"} {
		b.Run(name, func(b *testing.B) {
			ctx, s := b.Context(), newUser(b, append(backEnds[name](b), builtInModel)...).serve()
			heavy, err := client.New("unix:"+s.socket, client.WithTenant("heavy"))
			check(b, err)
			defer heavy.Close()
			help := &winnowv1.IngestRequest{Collection: "help", Wait: true}
			for i := range 50 {
				help.Documents = append(help.Documents, &winnowv1.Document{Id: fmt.Sprint(i), Text: fmt.Sprintf("Goods of class %d are refunded within %d days.", i, i+7)})
			}
			_, err = s.Ingest(ctx, help)
			check(b, err)

			must := func(_ any, err error) {
				if err != nil {
					b.Error(err)
				}
			}
			question := func() string { return fmt.Sprintf("When is order %d refunded?", time.Now().Nanosecond()) }
			message := func() []string { return []string{`{"role":"user","content":"` + question() + `"}`} }
			calls := []func(){
				func() { must(s.Search(ctx, &winnowv1.SearchRequest{Collections: []string{"help"}, Query: question()})) },
				func() {
					must(s.Assemble(ctx, &winnowv1.AssembleRequest{Model: "gpt-4o", Collections: []string{"help"}, Messages: message()}))
				},
				func() { must(s.Append(ctx, &winnowv1.AppendRequest{User: "ada", Session: "s", Messages: message()})) },
			}
			phase := func(name string, work func()) {
				began := time.Now()
				times := meanwhile(work, calls...)
				load, _ := os.ReadFile("/proc/loadavg")
				fmt.Printf("%-10s %5.1f s  load %-5s", name, time.Since(began).Seconds(), strings.Fields(string(load))[0])
				for i, call := range []string{"search", "assemble", "append"} {
					fmt.Printf("  %s %3d %4d %5d", call, times[i].at(50).Milliseconds(), times[i].at(95).Milliseconds(), times[i].at(100).Milliseconds())
				}
				fmt.Println()
			}
			log := serverLog(20e6)
			rest := func() { time.Sleep(5 * time.Second) }
			meanwhile(func() { time.Sleep(2 * time.Second) }, calls...) // to warm up
			fmt.Println("ms: median, 95th percentile, slowest")
			phase("idle", rest)
			phase("ingest", func() { must(nil, sendFile(ctx, heavy, []byte(log))) })
			phase("embedding", rest)
			phase("add a line", func() { must(nil, sendFile(ctx, heavy, []byte(log+"the end\n"))) })
			phase("delete", func() {
				must(heavy.DeleteDocuments(ctx, &winnowv1.DeleteDocumentsRequest{Collection: "c", Ids: []string{"/logs/a.log"}}))
				time.Sleep(time.Second) // the indexes follow
			})
			phase("idle", rest)
			b.ReportMetric(s.peakMB(b), "peak-MB")
			b.ReportMetric(0, "ns/op")
		})
	}
}
