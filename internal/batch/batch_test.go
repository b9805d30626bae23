package batch

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func write(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Like ssh, the second shell has a command read twice.
var shells = []Shell{nil, {"/bin/sh", "-c"}}

func TestWordsReachACommandAsTheyAre(t *testing.T) {
	words := []string{"", "a b", `'`, `"`, "#x", "~", "$HOME", "`id`", `\`, "*", "a;b", "é", "{a,b}", "!"}
	for _, shell := range shells {
		output, err := shell.Run(t.Context(), `printf '%s\n' `+Quote(words...), nil)
		require.NoError(t, err)
		require.Equal(t, strings.Join(words, "\n")+"\n", output)
	}
}

func TestBatchCommandsDoNotSeeTheKeysToS3(t *testing.T) {
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	output, err := Shell{}.Run(t.Context(), `echo "$AWS_SECRET_ACCESS_KEY"`, nil)
	require.NoError(t, err)
	require.Equal(t, "\n", output)
}

func TestACommandThatFailsOrHangsIsAnError(t *testing.T) {
	_, err := Shell{}.Run(t.Context(), `printf 'it \033broke\n\n' >&2; false`, nil)
	require.EqualError(t, err, "it broke")
	_, err = Shell{"true"}.Run(t.Context(), "true", nil)
	require.ErrorContains(t, err, "did not run")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = Shell{}.Run(ctx, "sleep 1000 | cat", nil)
	require.ErrorContains(t, err, "no answer")
}

func TestAKitIsDeliveredPrivatelyAndItsProgramOnce(t *testing.T) {
	for _, shell := range shells {
		p := Pilots{Cluster: "hog-1", Dir: t.TempDir() + "/it's $here"}
		kit := Kit{Program: []byte("hello\n"), Ticket: []byte("secret"), digest: "5891b5b522d5df086d0ff0b110fbd9d21bb4fc7163af34d08286a2e846f6be03"}
		require.NoError(t, p.Deliver(t.Context(), shell, kit, "cp script ran", Script("script", "text")))
		kit.Program = []byte("not sent")
		require.NoError(t, p.Deliver(t.Context(), shell, kit, "true"))
		require.NoError(t, p.Rehearse(t.Context(), shell, "grep -q other script && test -x hog", Script("script", "other")))
		require.ErrorIs(t, p.Rehearse(t.Context(), shell, "no-such-command", Script("script", "other")), exec.ErrNotFound)
		found, err := shell.Run(t.Context(), p.enter()+"ls -A; stat -c %a . hog.ticket; cat hog hog.ticket ran", nil)
		require.NoError(t, err)
		require.Equal(t, "hog hog.ticket logs ran script 700 600 hello secrettext", oneLine(found))
	}
}

func TestLastWordsBecomeReasons(t *testing.T) {
	jobs := []Job{
		{Log: write(t, "earlier\nhog: the ticket has expired\n")},
		{Log: write(t, `time=1 level=WARN msg="cannot reach \"it\"" error=EOF`)},
		{Log: write(t, "time=1 level=INFO msg=joined\n"), Reason: "held"},
		{Log: "/no/such/log"},
		{Log: write(t, "fine now\n"), Key: "joined"},
	}
	Shell{}.Explain(t.Context(), jobs, map[string]bool{"joined": true})
	for i, want := range []string{"the ticket has expired", `cannot reach "it" error=EOF`, "held", "", ""} {
		require.Equal(t, want, jobs[i].Reason)
	}
}

func TestAListOfHostsIsReadHoweverItWasSaved(t *testing.T) {
	hosts, err := ReadHosts(write(t, "\ufeffa\r\n\r\n # b\r\n\tme@c.example.org # fast\ra\r\nssh://d:2222"))
	require.NoError(t, err)
	require.Equal(t, []string{"a", "me@c.example.org", "a", "ssh://d:2222"}, hosts)
	for _, bad := range []string{"a b", "-v", "a;b", "\xff\xfea\x00", strings.Repeat("a\n", maxHostsFile)} {
		_, err := ReadHosts(write(t, bad))
		require.Error(t, err)
	}
}

func TestABinaryForAnotherSystemIsRefused(t *testing.T) {
	require.ErrorContains(t, arches[1].Check(write(t, "\xcf\xfa\xed\xfe, as on macOS")), "CGO_ENABLED=0 GOOS=linux GOARCH=arm64 go build")
	require.ErrorIs(t, arches[0].Check("/no/such/binary"), os.ErrNotExist)
}

func TestTheEnvironmentOfASlurmJob(t *testing.T) {
	env := map[string]string{
		"SLURM_JOB_ID": "17", "SLURM_ARRAY_JOB_ID": "15", "SLURM_ARRAY_TASK_ID": "2", "SLURM_CPUS_ON_NODE": "4", "SLURM_MEM_PER_CPU": "100",
		"SLURM_TMPDIR": "/local", "SLURM_CLUSTER_NAME": "hpc", "SLURMD_NODENAME": "n1", "SLURM_JOB_END_TIME": "1800000000",
	}
	require.Equal(t, Slot{Job: "15_2", Dir: "/local", Host: "n1", Site: "hpc", Cores: 4, Memory: 400 << 20, Ends: time.Unix(1800000000, 0)},
		ReadSlot(func(name string) string { return env[name] }))
	for text, want := range map[string]time.Duration{"0:59": 59 * time.Second, "1:02:03": 3723 * time.Second, "2-01:00:00": 49 * time.Hour, "UNLIMITED": 0, "": 0} {
		require.Equal(t, want, parseSlurmTime(text), text)
	}
}
