package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/hog-grid/hog/internal/client"
)

// patience bounds a wait for a server, to turn a hang into an error.
const patience = 10 * time.Minute

// A bench is a directory with the hog binary and the inputs, and the processes that are running there.
type bench struct {
	options
	ctx       context.Context
	dir       string
	processes []*process
	failed    []string
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

// attempt measures one thing, and notes a failure.
func (b *bench) attempt(name string, measure func() error) {
	if b.ctx.Err() != nil {
		return
	}
	progress("measuring %s", name)
	if err := measure(); err != nil {
		progress("%s FAILED: %v", name, err)
		b.failed = append(b.failed, name)
	}
}

func progress(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "%s %s\n", time.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
}

// command returns a bash script that runs in the bench's directory, with its hog and that hog's cluster.
func (b *bench) command(script string) *exec.Cmd {
	cmd := exec.CommandContext(b.ctx, "bash", "-eo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = b.dir, append(os.Environ(), "LC_ALL=C", "HOG_HOME="+b.path("home"), "TMPDIR="+b.dir, "PATH="+b.dir+":"+os.Getenv("PATH"), "no_proxy=*")
	return cmd
}

// output runs a script, and returns what it prints, without the last newline.
func (b *bench) output(script string) (string, error) {
	var stderr bytes.Buffer
	cmd := b.command(script)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", script, err, tail(stderr.Bytes()))
	}
	return strings.TrimSpace(string(stdout)), err
}

func (b *bench) shell(script string) error {
	_, err := b.output(script)
	return err
}

func tail(log []byte) []byte { return log[max(0, len(log)-3000):] }

// A process is a server, with its children in a session of their own.
type process struct {
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

// start starts a script whose last command is a server. What it prints goes to a file.
func (b *bench) start(script string) (*process, error) { return b.startCommand(b.command(script)) }

func (b *bench) startCommand(cmd *exec.Cmd) (*process, error) {
	log, err := os.CreateTemp(b.dir, "log-")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	if cmd.Stdout == nil {
		cmd.Stdout = log
	}
	// Linux shares the cores among sessions first. Each task has its own, so 200 that start at once would leave
	// nothing to servers that shared one.
	cmd.Stderr, cmd.SysProcAttr = log, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd, log.Name(), make(chan struct{})}
	go func() {
		_ = cmd.Wait() // its log says why
		close(p.exited)
	}()
	b.processes = append(b.processes, p)
	return p, nil
}

func (p *process) pid() int { return p.cmd.Process.Pid }

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

func (p *process) said() []byte {
	log, _ := os.ReadFile(p.log) // it was made before the process
	return log
}

// kill ends the process's whole group, and does not wait.
func (p *process) kill() {
	if p.running() {
		_ = syscall.Kill(-p.pid(), syscall.SIGKILL) // it may just have ended
	}
}

// stopFrom kills all processes but the first so many.
func (b *bench) stopFrom(first int) {
	for _, p := range b.processes[first:] {
		p.kill()
	}
	for _, p := range b.processes[first:] {
		<-p.exited
	}
	b.processes = b.processes[:first]
}

// until asks every so often whether something has happened. It gives up when one of watched ends.
func (b *bench) until(what string, every time.Duration, happened func() bool, watched ...*process) error {
	for start := time.Now(); !happened(); {
		if i := slices.IndexFunc(watched, func(p *process) bool { return !p.running() }); i >= 0 {
			return fmt.Errorf("while waiting until %s, this ended: %s\n%s", what, watched[i].cmd, tail(watched[i].said()))
		}
		if time.Since(start) > patience {
			return fmt.Errorf("not within %v: %s", patience, what)
		}
		if err := client.Sleep(b.ctx, every); err != nil {
			return err
		}
	}
	return nil
}

// heading starts a Markdown table. Its rows are printed as they are measured.
func heading(title string, columns ...string) {
	fmt.Printf("\n%s\n\n", title)
	row(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

func row(cells ...string) { fmt.Printf("| %s |\n", strings.Join(cells, " | ")) }

// duration writes three digits.
func duration(d time.Duration) string {
	if d < 999*time.Millisecond {
		return fmt.Sprintf("%.3g ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.3g s", d.Seconds())
}

func megabytes(size int64) string { return fmt.Sprintf("%.1f MB", float64(size)/1e6) }

// verdict writes a target, and whether it was met.
func verdict(target string, met bool) string {
	if met {
		return target + ": met"
	}
	return target + ": MISSED"
}
