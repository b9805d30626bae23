package each

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/hog-grid/hog/mr"
	"github.com/hog-grid/hog/mr/internal/program"
)

// run runs the command on one file. Without {in} the file is its standard input, and without {out} its standard
// output is the result.
func (c Command) run(t *mr.Task, file mr.File, content io.Reader) error {
	dirs, err := program.NewDirs(strings.Join(c.Shipped, "/"))
	defer dirs.Release()
	if err != nil {
		return err
	}
	in, out := file.Path, filepath.Join(dirs.Output, path.Base(file.Name))
	if !c.InPlace {
		in = filepath.Join(dirs.Input, path.Base(file.Name))
		if err := stage(in, content); err != nil {
			return err
		}
	}
	if err := c.execute(dirs, in, out); err != nil {
		return err
	}
	return keepOutputs(t, dirs.Output, file.Name)
}

// stage makes a copy, even of a local file, so that a command such as gzip cannot harm the original.
func stage(path string, content io.Reader) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(struct{ io.Writer }{file}, content, stagingBuffer())
	return cmp.Or(err, file.Close())
}

var stagingBuffer = sync.OnceValue(func() []byte { return make([]byte, 256<<10) })

func (c Command) execute(dirs program.Dirs, in, out string) error {
	var log echo
	command := exec.Cmd{Dir: dirs.Work, Env: dirs.Environment(), Stdout: os.Stdout, Stderr: &log}
	names := strings.NewReplacer(In, in, Out, out)
	for _, arg := range c.Args {
		command.Args = append(command.Args, names.Replace(arg))
	}
	if !c.uses(In) {
		stdin, err := os.Open(in)
		if err != nil {
			return err
		}
		defer stdin.Close()
		command.Stdin = stdin
	}
	if !c.uses(Out) {
		stdout, err := os.Create(out)
		if err != nil {
			return err
		}
		defer stdout.Close()
		command.Stdout = stdout
	}
	cmd, err := program.Start(command)
	if err != nil {
		return err
	}
	err = cmd.Wait()
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // mostly it has left nothing running
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return program.Explain(fmt.Errorf("%s: %w", c.Args[0], err), log.end)
}

// An echo passes a command's standard error on to the task's log, and keeps the end.
type echo struct{ end []byte }

func (e *echo) Write(p []byte) (int, error) {
	e.end = program.KeepEnd(append(e.end, p...))
	_, _ = os.Stderr.Write(p) // a log that nobody takes is no reason to fail
	return len(p), nil
}

// keepOutputs moves what the command wrote at {out}, with any suffix, to its place in the job's output.
func keepOutputs(t *mr.Task, written, name string) error {
	entries, err := os.ReadDir(written)
	if err != nil {
		return err
	}
	output, err := t.OutputDir()
	if err != nil {
		return err
	}
	output = filepath.Join(output, path.Dir(name))
	kept, err := 0, os.MkdirAll(output, 0o700)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), path.Base(name)) {
			fmt.Fprintf(os.Stderr, "hog: %s is not kept, since its name does not start with {out}\n", entry.Name())
			t.Count("hog.each.outputs.not.kept", 1)
			continue
		}
		kept, err = kept+1, cmp.Or(err, os.Rename(filepath.Join(written, entry.Name()), filepath.Join(output, entry.Name())))
	}
	if kept == 0 {
		t.Count("hog.each.inputs.without.output", 1)
	}
	return err
}
