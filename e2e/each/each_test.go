package each_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hog-grid/hog/e2e/internal/rig"
)

func TestOutputsLandUnderTheirInputsNames(t *testing.T) {
	everywhere(t, func(t *testing.T, p place) {
		in := map[string]string{
			"plain": "a", "-rf": "b", "two words.txt": "c", `it's "quoted" $(x);`: "d", "deep/er/plain": "e", "empty": "", "{out}": "f",
			"new\nline": "g", "caf\xe9.gz": "not gzip", "big": rig.Noise(1, 300_000),
		}
		p.write("in", in)
		p.write("in", map[string]string{".hidden": "x", "_SUCCESS": ""})
		p.OK(p.each(`test ! -L "$1" && cp "$1" "$2.copy" && mkdir "$2" && stat -c %s "$1" > "$2/size" && echo x > "${2%/*}/.stray"`, "--block-size", "64K")...)
		want := map[string]string{"_SUCCESS": ""}
		for name, content := range in {
			want[name+".copy"], want[name+"/size"] = content, fmt.Sprintln(len(content))
		}
		assert.Equal(t, want, p.tree("out"))
		rig.Until(t, rig.Patience, "the staging directory has gone", func() bool { return len(p.litter()) == 0 })
	})
}

// Each input is a script that leaves something behind, and all run in one process.
func TestNoRunSeesWhatAnotherLeft(t *testing.T) {
	t.Parallel()
	p := place{Hog: rig.New(t)}
	const look = `
		echo $(find .. -mindepth 1 ! -path '../*put/*' -printf '%P:%y%m\n' | sort)
		. /dev/stdin`
	scripts := []string{
		`touch a "$HOME/.b" "$TMPDIR/c"; mkdir -p d/e`, `touch ../beside`, `chmod 755 "$HOME"`, `rmdir "$TMPDIR"`,
		`rmdir "$HOME"; ln -s GATE "$HOME"`, `true`,
		`setsid sh -c 'exec >&- 2>&-; touch GATE/left; while :; do touch late; done' & until [ -e GATE/left ]; do :; done`, `true`,
	}
	want := map[string]string{"_SUCCESS": ""}
	p.write("gate", map[string]string{"kept": "x"})
	gate := strings.NewReplacer("GATE", p.Path("gate"))
	for i, script := range scripts {
		p.write("in", map[string]string{fmt.Sprint(i): gate.Replace(script)})
		want[fmt.Sprint(i)] = "home:d700 input:d700 output:d700 tmp:d700 work:d700\n"
	}
	p.OK("each", "--slots", "1", "in", "out", "--", "sh", "-c", gate.Replace(look))
	assert.Equal(t, want, p.tree("out"))
	assert.FileExists(t, p.Path("gate/kept"), "a link is not followed")
}

func TestFiltersAndLocalScripts(t *testing.T) {
	t.Parallel()
	p := place{Hog: rig.New(t)}
	p.write(".", map[string]string{"in/x/a": "one\n", "in/y/a": "two\n", "tools/up": "#!/bin/sh\ntr a-z A-Z\n", "tools/dos": "#!/bin/sh\r\ncat\r\n"})
	p.OK("each", "in/*/a", "up", "--", "./tools/up")
	assert.Equal(t, map[string]string{"_SUCCESS": "", "x/a": "ONE\n", "y/a": "TWO\n"}, p.tree("up"))
	p.OK("each", "in/x/a", "moved", "--", "mv", "{in}", "{out}")
	assert.Equal(t, "one\n", rig.Read(t, p.Path("in/x/a")), "a command cannot harm the original")
	p.Fails(1, []string{"CRLF"}, "each", "in", "dos", "--", "./tools/dos")
}

func TestWhatIsRefusedAtTheStart(t *testing.T) {
	t.Parallel()
	p := place{Hog: rig.New(t)}
	p.write(".", map[string]string{"a/x": "", "b/x": "", "c/x/y": "", "d/x": "", "d/x.txt": "", "e/$(true)": "", "f/.hidden": ""})
	p.Fails(1, []string{"a/x", "b/x", "both write x"}, "each", "a", "b", "out", "--", "cat")
	p.Fails(1, []string{"a/x", "c/x/y"}, "each", "a", "c", "out", "--", "cat")
	p.Fails(1, []string{"a/x", "c/x/y"}, "each", "c", "a", "out", "--", "cat")
	p.Fails(1, []string{"both write x.txt"}, "each", "d", "out", "--", "tee", "{out}", "{out}.txt")
	p.Fails(1, []string{"$(true)", "as arguments"}, "each", "e", "out", "--", "sh", "-c", "cat {in} > {out}")
	p.Fails(1, []string{"no file in f"}, "each", "f", "out", "--", "cat")
	p.Fails(1, []string{"already exists"}, "each", "a", "b", "--", "cat")
	p.Fails(1, []string{"more than this machine has"}, "each", "--cores", "4000", "a", "out", "--", "cat")
	p.Fails(2, []string{"usage"}, "each", "a", "out", "cat")
	p.Fails(2, []string{"usage"}, "each", "a", "out", "--")
	p.Fails(2, []string{"no such variable"}, "each", "--env", "NO_SUCH", "a", "out", "--", "cat")
	assert.NoDirExists(t, p.Path("out"))
	assert.Empty(t, p.litter())
	journals, _ := filepath.Glob(p.Home + "/embedded/*")
	assert.Empty(t, journals)
}

func TestTheEnvironmentIsDefined(t *testing.T) {
	t.Parallel()
	c := rig.NewCluster(t)
	c.Env = append(c.Env, "SECRET=x", "PASSED=mine")
	c.AddPilots(1, rig.Sites(1), "--slots", "3")
	p := place{c.Hog, "file://"}
	p.write("in", map[string]string{"a": "", "b": ""})
	p.OK(p.each(`test -z "$(ls -A "$HOME")$(ls -A "$TMPDIR")" && touch "$HOME/x" "$TMPDIR/x" && env > "$2"`, "--cores", "2", "--env", "PASSED", "--env", "GIVEN=a=b c")...)
	env := map[string]string{}
	for line := range strings.Lines(p.tree("out")["b"]) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		env[name] = value
	}
	assert.Subset(t, env, map[string]string{"PATH": "/usr/local/bin:/usr/bin:/bin", "OMP_NUM_THREADS": "2", "PASSED": "mine", "GIVEN": "a=b c"})
	assert.Contains(t, env["HOME"], c.Pilots[0].Dir)
	documented := rig.Read(t, filepath.Join(rig.Root(), "docs/each.md"))
	for name := range env {
		if name != "PASSED" && name != "GIVEN" && name != "_" && name != "SHLVL" { // the last two are the shell's
			assert.Contains(t, documented, "`"+name+"`")
		}
	}
}

func TestTasksWaitForAPilotThatHasWhatTheyNeed(t *testing.T) {
	t.Parallel()
	c := rig.NewCluster(t)
	c.AddPilots(1, rig.Sites(1), "--memory", "200M", "--disk", "100M")
	c.AwaitLive(c.StartPilot("brief", fmt.Sprint("GLIDEIN_ToDie = ", time.Now().Add(time.Hour).Unix()), "--slots", "4", "--memory", "2G", "--disk", "2G"))
	c.OK("fs", "-mkdir", "/in")
	c.Put("/in/a", "a")
	jobs := map[string]string{}
	for says, flags := range map[string][]string{
		"no pilot has 8 cores": {"--cores", "8"}, "3.0 GiB of memory": {"--memory", "3G"}, "3.0 GiB of disk": {"--disk", "3G"},
		"takes about 2h0m0s": {"--cores", "2", "--time", "2h"},
	} {
		jobs[says] = strings.TrimSpace(c.OK(slices.Concat([]string{"each", "--detach", "/in", fmt.Sprint("/out-", len(jobs))}, flags, script(`echo "$PWD" > "$2"`))...))
		rig.Until(t, rig.Patience, says, func() bool { return strings.Contains(c.Job(jobs[says]).Waiting, says) })
	}
	large := c.AddPilots(1, []string{"large"}, "--slots", "8", "--memory", "4G", "--disk", "4G")[0]
	for _, id := range jobs {
		c.OK("job", "wait", id)
		assert.Contains(t, c.OK("fs", "-cat", c.Job(id).Output+"/a"), large.Dir)
	}
}

func TestAHostThatLacksSomethingIsPassedOver(t *testing.T) {
	t.Parallel()
	c := rig.NewCluster(t)
	c.AddPilots(1, rig.Sites(5))
	p := place{c.Hog, "file://"}
	p.write("in", map[string]string{"a": "a", "b": "b", "c": "c", "d": "d", "e": "e", "f": "f"})
	p.write(".", map[string]string{"tool.py": "#!/no/such/python\n"})
	p.Fails(1, []string{"every host lacks", "5 tried", "no program no-such-tool", "--archive"}, "each", p.at("in"), "/none", "--", "no-such-tool")
	p.Fails(1, []string{"every host lacks", "/no/such/python", "--archive"}, "each", p.at("in"), "/none", "--", "./tool.py")
	p.Fails(1, []string{"every host lacks", "no-such-tool", "-archives"}, "streaming", "-input", p.at("in"), "-output", "/none", "-mapper", "cat", "-reducer", "sh -c no-such-tool")

	// Four hosts of the five would use up a task's attempts, if they counted.
	only := fmt.Sprintf(`case "$PWD" in '%s'*) cp "$1" "$2";; *) echo "ModuleNotFoundError: No module named 'Bio'" >&2; exit 1;; esac`, c.Pilots[4].Dir)
	id := strings.TrimSpace(p.OK(slices.Concat([]string{"each", "--detach", p.at("in"), "/out"}, script(only))...))
	p.OK("job", "wait", id)
	assert.Equal(t, "abcdef", p.OK("fs", "-cat", "/out/?"))
	assert.Zero(t, p.Job(id).Counters["hog.attempts.failed"])
	assert.LessOrEqual(t, p.Job(id).Counters["hog.attempts.passed.over"], int64(4))
}
