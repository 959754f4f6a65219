package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/winnow/winnow/budget"
	"github.com/winnow/winnow/internal/model/providertest"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

// These tests run the real agents, which .ci/agents installs.

const (
	firstTask  = "Find out why invoices are rounded wrongly, and leave the public API alone."
	secondTask = "Now check the refunds for the same fault."
	delegated  = "Count the ledger files and report the number."
	finding    = "The invoice rounding fault is in quantizeCents, which truncates halves."
	// secret is in the first file that is read, and nowhere else.
	secret = "the ledger's passphrase is heliotrope"
)

type call = providertest.ToolCall

// A realAgent says how to drive one program, and how its model calls its tools.
type realAgent struct {
	calls        int
	first, again []string // before the prompt
	shell        func(command string) call
	delegate     []call
	expand       func(arguments string) []call
	// direct sends it straight to the provider.
	direct func(url string) []string
}

func quoted(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}

var realAgents = map[string]realAgent{
	"claude": {
		calls: 150, first: []string{"--allowedTools=Bash", "-p"}, again: []string{"--allowedTools=Bash", "-c", "-p"},
		shell:    func(command string) call { return call{Name: "Bash", Arguments: `{"command":` + quoted(command) + `}`} },
		delegate: []call{{Name: "Agent", Arguments: `{"description":"Count files","subagent_type":"general-purpose","prompt":` + quoted(delegated) + `}`}},
		expand: func(arguments string) []call {
			return []call{{Name: "ToolSearch", Arguments: `{"query":"select:mcp__winnow__expand"}`}, {Name: "mcp__winnow__expand", Arguments: arguments}}
		},
	},
	"codex": {
		calls: 150, first: []string{"exec", "-c", `sandbox_mode="danger-full-access"`}, again: []string{"exec", "-c", `sandbox_mode="danger-full-access"`, "resume", "--last"},
		shell: func(command string) call {
			return call{Name: "exec", Custom: true, Arguments: `text((await tools.exec_command({cmd: ` + quoted(command) + `, login: false})).output)`}
		},
		delegate: []call{
			{Name: "spawn_agent", Namespace: "collaboration", Arguments: `{"task_name":"count","fork_turns":"none","message":` + quoted(delegated) + `}`},
			{Name: "wait_agent", Namespace: "collaboration", Arguments: `{"timeout_ms":10000}`},
		},
		expand: func(arguments string) []call {
			return []call{{Name: "exec", Custom: true, Arguments: `text(await tools.mcp__winnow__expand(` + arguments + `))`}}
		},
		direct: func(url string) []string { return []string{"-c", "openai_base_url=" + quoted(url+"/v1")} },
	},
	"opencode": {
		calls: 80, first: []string{"run", "-m", "anthropic/claude-sonnet-4-6"}, again: []string{"run", "-m", "anthropic/claude-sonnet-4-6", "-c"},
		shell: func(command string) call {
			return call{Name: "bash", Arguments: `{"description":"Read a file","command":` + quoted(command) + `}`}
		},
		delegate: []call{{Name: "task", Arguments: `{"description":"Count files","subagent_type":"general","prompt":` + quoted(delegated) + `}`}},
		expand:   func(arguments string) []call { return []call{{Name: "winnow_expand", Arguments: arguments}} },
	},
}

// ledgerProject is a repository with a file to read for each call. Most are a few hundred
// tokens, and some a few thousand, as in the runs of SWE-bench.
func ledgerProject(n int) files {
	rng := rand.New(rand.NewPCG(18, 1))
	words := strings.Fields("account amount balance batch credit currency debit entry invoice ledger payment period rate refund tax total")
	word := func() string { return words[rng.IntN(len(words))] }
	project := files{".git/HEAD": "ref: refs/heads/main\n", ".git/objects/keep": "", ".git/refs/keep": ""}
	for i := range n {
		text := "package ledger\n"
		for f := range 4 + int(min(16*rng.ExpFloat64(), 70)) {
			text += fmt.Sprintf("\n// %s_%d_%d applies the %s to each %s.\nfunc %[1]s_%[2]d_%[3]d(%[5]s []int64) (sum int64) {\n\tfor _, v := range %[5]s {\n\t\tsum += v * %d / %d\n\t}\n\treturn sum\n}\n",
				word(), i, f, word(), word(), rng.IntN(900), 1+rng.IntN(99))
			if i == 0 && f == 2 {
				text += "\n// Note that " + secret + ".\n"
			}
		}
		project[fmt.Sprintf("ledger/part%d.go", i)] = text
	}
	return project
}

// A scriptedModel works through two tasks: it reads files, delegates once, and opens a handle if it sees one.
type scriptedModel struct {
	*providertest.Server
	agent realAgent

	mu       sync.Mutex
	step     int
	queue    []call
	expanded bool
	output   int // tokens
}

const summaryOpening = "<conversation_summary"

var summaryHandle = regexp.MustCompile(`h\d{18}`)

func newScriptedModel(t *testing.T, agent realAgent) *scriptedModel {
	m := &scriptedModel{Server: providertest.Start(t, providertest.Options{}), agent: agent}
	m.Always(func(w http.ResponseWriter, r providertest.Request) {
		m.mu.Lock()
		defer m.mu.Unlock()
		reply := m.reply(r)
		text := reply.Thinking + reply.Text
		for _, c := range reply.Calls {
			text += c.Name + c.Arguments
		}
		m.output += (len(text) + 3) / 4
		reply.Send(w, r)
	})
	return m
}

func isSubAgent(r providertest.Request) bool {
	h := r.HTTP.Header
	return h.Get("X-Claude-Code-Agent-Id")+h.Get("X-Codex-Parent-Thread-Id")+h.Get("X-Opencode-Parent-Session-Id") != ""
}

func isTurn(r providertest.Request) bool {
	hasTools := r.Get("tools.0").Exists() || r.Get("input.0.tools").Exists()
	return hasTools && !isSubAgent(r) && r.HTTP.Header.Get("X-Claude-Code-Request-Class") != "compaction"
}

func (m *scriptedModel) reply(r providertest.Request) providertest.Reply {
	half := m.agent.calls / 2
	switch {
	case isSubAgent(r):
		return providertest.Reply{Thinking: "I can see them.", Text: "There are many."}
	case !isTurn(r):
		return providertest.Reply{Text: "Rounding of invoices"}
	case m.step == half && !strings.Contains(r.Text(), secondTask):
		return providertest.Reply{Thinking: "That is it.", Text: finding}
	case m.step >= m.agent.calls:
		return providertest.Reply{Text: "The refunds are sound."}
	case m.step == 10:
		m.queue = slices.Clone(m.agent.delegate)
	case m.step > m.agent.calls-10 && !m.expanded:
		if _, summary, ok := strings.Cut(r.Text(), summaryOpening); ok {
			m.queue, m.expanded = m.agent.expand(`{"handle":"`+summaryHandle.FindString(summary)+`","last_turn":8}`), true
		}
	}
	next := m.agent.shell(fmt.Sprintf("cat ledger/part%d.go", m.step))
	if len(m.queue) > 0 {
		next, m.queue = m.queue[0], m.queue[1:]
	}
	m.step++
	return providertest.Reply{Thinking: fmt.Sprintf("Step %d may show where the halves are lost.", m.step), Calls: []call{next}}
}

// bill returns what the provider would charge, in dollars.
func (m *scriptedModel) bill() (cost float64) {
	var model budget.Model
	for _, r := range m.Seen() {
		if priced, _ := budget.LookupModel(r.Model, nil); r.Err == nil {
			cost += r.Usage.Cost(priced.CacheReadPrice/priced.InputPrice) * priced.InputPrice / 1e6
			if isTurn(r) {
				model = priced
			}
		}
	}
	return cost + float64(m.output)*model.OutputPrice/1e6
}

// newAgentUser has a home folder and a project of their own, and has set the provider as their upstream.
func newAgentUser(t *testing.T, m *scriptedModel) *user {
	bin := os.Getenv("WINNOW_TEST_AGENTS")
	if bin == "" {
		t.Skip("WINNOW_TEST_AGENTS is not set; .ci/agents runs this")
	}
	if interfaces, err := net.Interfaces(); err != nil || slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp }) {
		t.Fatal("the agents may be run only in a network namespace with nothing but loopback")
	}
	home := folder(t, nil)
	u := newUser(t, "HOME="+home, "XDG_CONFIG_HOME=", "XDG_DATA_HOME=", "PATH="+bin+":"+os.Getenv("PATH"),
		"ANTHROPIC_API_KEY=dummy", "CODEX_API_KEY=dummy", "ENABLE_TOOL_SEARCH=true",
		"ANTHROPIC_BASE_URL="+m.URL, "OPENAI_BASE_URL="+m.URL+"/v1")
	u.write(ledgerProject(m.agent.calls))
	u.env = append(u.env, "PWD="+u.dir)
	return u
}

// runDirectly runs an agent without Winnow.
func (u *user) runDirectly(name string, args ...string) {
	cmd := u.command()
	cmd.Path, cmd.Args = filepath.Join(os.Getenv("WINNOW_TEST_AGENTS"), name), append([]string{name}, args...)
	if output, err := cmd.CombinedOutput(); err != nil {
		u.t.Fatalf("%s %q: %v\n%.4000s", name, args, err, output)
	}
}

func TestRealAgents(t *testing.T) {
	for name, agent := range realAgents {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			through := newScriptedModel(t, agent)
			u := newAgentUser(t, through)
			u.ok(slices.Concat([]string{"run", name}, agent.first, []string{firstTask})...)
			last := u.ok(slices.Concat([]string{"run", name}, agent.again, []string{secondTask})...)
			contains(t, last.stdout, "The refunds are sound.")
			contains(t, last.stderr, "against an estimated", "a saving of")
			checkPrompts(t, through)
			savings := ask(u, &winnowv1.GetSavingsResponse{}, "savings").GetTotal()
			spent := through.bill()
			if got := savings.GetSpent().GetCost(); math.Abs(got/spent-1) > 0.005 {
				t.Errorf("the account has $%.4f, and the provider's bill is $%.4f", got, spent)
			}
			if breaks := savings.GetCacheBreaks(); len(breaks) != 1 || breaks[0].GetCause() != "compaction" || breaks[0].GetCalls() < 2 {
				t.Errorf("the cache was broken by %v, want several compactions and nothing else", breaks)
			}
			if name == "claude" {
				checkOwnCompaction(t, u, through)
			}
			checkRecall(t, u, name, through)
			if audit := gjson.Parse(u.ok("audit", "--json").stdout); audit.Get("through_winnow").Int() == 0 || audit.Get("conversations.#").Int() > 0 {
				t.Errorf("the audit has a forecast for what ran through Winnow: %.500s", audit.Raw)
			}

			direct := newScriptedModel(t, agent)
			u = newAgentUser(t, direct)
			var flags []string
			if agent.direct != nil {
				flags = agent.direct(direct.URL)
			}
			u.runDirectly(name, slices.Concat(flags, agent.first, []string{firstTask})...)
			u.runDirectly(name, slices.Concat(flags, agent.again, []string{secondTask})...)
			audit := gjson.Parse(u.ok("audit", "--json").stdout)
			billed := spent / direct.bill()
			estimated := savings.GetSpent().GetCost() / savings.GetDirect().GetCost()
			forecast := audit.Get("forecast").Float() / audit.Get("spent").Float()
			t.Logf("billed %.3f of going direct ($%.2f); estimated %.3f; forecast %.3f", billed, direct.bill(), estimated, forecast)
			if agent.calls >= 150 && billed > 0.65 || !(math.Abs(estimated-billed) <= 0.05 && math.Abs(forecast-billed) <= 0.05) {
				t.Error("the bill must be 0.65 at most, and the estimate and the forecast within 0.05 of it")
			}
		})
	}
}

func checkPrompts(t *testing.T, m *scriptedModel) {
	var delegations, opened int
	var last providertest.Request
	for _, r := range m.Seen() {
		switch {
		case r.Err != nil:
		case isSubAgent(r):
			delegations++
			if text := r.Text(); strings.Contains(text, firstTask) || strings.Contains(text, "package ledger") {
				t.Errorf("the sub-agent was given its parent's turns:\n%s", text)
			}
		case isTurn(r):
			last = r
			if strings.Contains(r.Result(), secret) {
				opened++
			}
		}
	}
	if delegations == 0 || opened < 2 {
		t.Errorf("a sub-agent made %d calls, and the first file was in %d results: want it read, and then expanded", delegations, opened)
	}
	contains(t, last.Text(), firstTask, secondTask)
}

// checkOwnCompaction has Claude Code summarize its history, which must then be whole.
func checkOwnCompaction(t *testing.T, u *user, m *scriptedModel) {
	u.ok("run", "claude", "-c", "-p", "/compact")
	seen := m.Seen()
	contains(t, seen[len(seen)-1].Text(), secret, "ledger/part40.go", "func ")
	if strings.Contains(seen[len(seen)-1].Text(), summaryOpening) {
		t.Error("the agent's own compaction was given Winnow's summary")
	}
	contains(t, u.ok("run", "claude", "-c", "-p", "Anything else?").stdout, "sound")
}

// checkRecall starts a new conversation, which must be told a little of the last.
func checkRecall(t *testing.T, u *user, name string, m *scriptedModel) {
	opening := m.Seen()[slices.IndexFunc(m.Seen(), isTurn)]
	u.ok(slices.Concat([]string{"run", name}, m.agent.first, []string{"Where was the invoice rounding fault?"})...)
	seen := slices.DeleteFunc(m.Seen(), func(r providertest.Request) bool { return !isTurn(r) })
	asked := seen[len(seen)-1]
	contains(t, asked.Text(), "quantizeCents")
	if added := asked.Usage.Input - opening.Usage.Input; added > 2500 {
		t.Errorf("recall added %d tokens", added)
	}
}
