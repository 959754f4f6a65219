//go:build unix

package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/winnow/winnow/client"
	"github.com/winnow/winnow/internal/record/pgtest"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// A qdrantNode is a real Qdrant on loopback, in a cluster.
type qdrantNode struct {
	program, dir    string
	http, grpc, p2p string // ports
	first           *qdrantNode
	cmd             *exec.Cmd
}

func unusedPort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for began := time.Now(); !done(); time.Sleep(200 * time.Millisecond) {
		if t.Failed() || time.Since(began) > 5*time.Minute {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (n *qdrantNode) start(t *testing.T) {
	n.cmd = exec.Command(n.program, "--disable-telemetry", "--uri", "http://127.0.0.1:"+n.p2p)
	if n.first != nil {
		n.cmd.Args = append(n.cmd.Args, "--bootstrap", "http://127.0.0.1:"+n.first.p2p)
	}
	log, err := os.OpenFile(filepath.Join(n.dir, "log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	check(t, err)
	defer log.Close()
	n.cmd.Dir, n.cmd.Stdout, n.cmd.Stderr = n.dir, log, log
	n.cmd.Env = []string{
		"QDRANT__SERVICE__HOST=127.0.0.1", "QDRANT__SERVICE__HTTP_PORT=" + n.http, "QDRANT__SERVICE__GRPC_PORT=" + n.grpc,
		"QDRANT__CLUSTER__ENABLED=true", "QDRANT__CLUSTER__P2P__PORT=" + n.p2p,
		"RUST_MIN_STACK=67108864", // for a build without optimisation
	}
	check(t, n.cmd.Start())
	await(t, "a node to be ready", func() bool {
		reply, err := http.Get("http://127.0.0.1:" + n.http + "/readyz")
		return err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK
	})
}

func (n *qdrantNode) kill() {
	_ = n.cmd.Process.Kill()
	_ = n.cmd.Wait() // Wait only says that it was killed
}

func startQdrantCluster(t *testing.T) (nodes []*qdrantNode, urls string) {
	program := os.Getenv("WINNOW_TEST_QDRANT_PROGRAM")
	if program == "" {
		t.Skip("WINNOW_TEST_QDRANT_PROGRAM names no build of Qdrant")
	}
	for i := range 3 {
		n := &qdrantNode{program: program, dir: t.TempDir(), http: unusedPort(t), grpc: unusedPort(t), p2p: unusedPort(t)}
		if i > 0 {
			n.first = nodes[0]
		}
		t.Cleanup(func() {
			n.kill()
			if log, _ := os.ReadFile(filepath.Join(n.dir, "log")); t.Failed() {
				t.Logf("node %d's log ends:\n%s", i+1, log[max(0, len(log)-2000):])
			}
		})
		n.start(t)
		nodes, urls = append(nodes, n), urls+",http://127.0.0.1:"+n.grpc
	}
	return nodes, urls[1:]
}

// searchWhole fails where a search would go on without its vectors.
func (a *actor) searchWhole(ctx context.Context, c *client.Client) error {
	found, err := c.Search(ctx, &winnowv1.SearchRequest{Collections: []string{sharedCollection}, Query: a.words(4)})
	if notes := strings.Join(found.GetNotes(), "; "); strings.Contains(notes, "Qdrant") {
		return fmt.Errorf("a search noted: %s", notes)
	}
	return err
}

func TestAQdrantClusterMayLoseAnyNode(t *testing.T) {
	postgres := pgtest.URL(t)
	nodes, urls := startQdrantCluster(t)
	env := []string{"WINNOW_POSTGRES=" + postgres, "WINNOW_QDRANT=" + urls, builtInModel}

	// A store begins with one copy, as Qdrant makes it by default.
	old := newUser(t, append(env, "WINNOW_QDRANT_REPLICATION_FACTOR=1")...)
	check(t, seed(t.Context(), old.serve().Client))
	old.ok("stop")
	u := newUser(t, env...)
	replicas := []*server{u.serve(), newUser(t, env...).serve()}
	contains(t, u.ok("doctor").stderr, "1 of the 2 copies", "winnow reindex")
	u.ok("reindex")
	replicas[0].checkHealthy(t)

	steps := append([]step{{"search", 10, (*actor).searchWhole}, {"find own write", 30, (*actor).findOwn}, {"ingest", 20, (*actor).ingest}}, writes...)
	actors := []*actor{newActor(0), newActor(1), newActor(2)}
	var calls, slowest atomic.Int64
	var done atomic.Bool
	var working sync.WaitGroup
	stop := func() {
		done.Store(true)
		working.Wait()
	}
	defer stop()
	for _, a := range actors {
		working.Go(func() {
			for !done.Load() {
				step, began := a.choose(steps), time.Now()
				if err := step.do(a, t.Context(), replicas[a.rng.IntN(len(replicas))].Client); err != nil {
					t.Errorf("%s: %v", step.name, err)
					return
				}
				calls.Add(1)
				slowest.Store(max(slowest.Load(), int64(time.Since(began))))
			}
		})
	}
	work := func() {
		enough := calls.Load() + 100
		await(t, "calls", func() bool { return calls.Load() >= enough })
	}
	for i, n := range nodes {
		work()
		n.kill()
		work()
		n.start(t)
		await(t, "its copies to be mended", func() bool {
			time.Sleep(time.Second)
			report, err := replicas[0].operator.Doctor(t.Context(), &winnowv1.DoctorRequest{})
			return err == nil && len(report.GetNotes()) == 0
		})
		t.Logf("node %d is back, after %d calls, of which the slowest took %v", i+1, calls.Load(), time.Duration(slowest.Load()))
	}
	stop()

	// Each copy is whole: with any node away, the others hold everything.
	for _, n := range nodes {
		n.kill()
		for _, a := range actors {
			check(t, a.verify(t.Context(), replicas[1].Client))
		}
		u.ok("doctor")
		n.start(t)
	}

	// Collections can also be made while a node is away.
	nodes[0].kill()
	u.ok("reindex")
	for _, a := range actors {
		check(t, a.verify(t.Context(), replicas[1].Client))
	}
}
