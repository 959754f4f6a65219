package compact

import "testing"

func TestAProgramIsReadAsTheCommandsThatItRuns(t *testing.T) {
	const patch = "*** Begin Patch\n*** Update File: a.go\n+tools.Run(\"x\")\n*** End Patch"
	for program, want := range map[string]string{
		`text((await tools.exec_command({cmd: "cat a.go", workdir: "/repo"})).output)`:            "cat a.go",
		`const r = await tools.run({"workdir": "/repo", "cmd": "grep \"a\\|b\" ."}); text(r)`:     `grep "a\|b" .`,
		`await Promise.all([tools.run({cmd: 'ls'}), tools.run({command: ` + "`cat a.go`" + `})])`: "ls; cat a.go",
		"const patch = `" + patch + "`;\ntext(await tools.apply_patch(patch))":                    patch,

		"for (const f of files) await tools.run({cmd: `cat ${f}`})": "",
		`await tools.run({cmd: "ls"}); await tools.deploy({id: 7})`: "",
		`echo "tools.run({cmd: 'ls'})"`:                             "",
	} {
		if got, ok := scriptIn(program); ok != (want != "") || ok && got != want {
			t.Errorf("%s gave %q, %t", program, got, ok)
		}
	}
}
