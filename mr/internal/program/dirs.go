// Package program starts a user's command in a task, for streaming and for `hog each`.
package program

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/hog-grid/hog/mr/internal/tempdir"
)

// maxCopied is the size up to which a shipped file is copied into a command's directory, and not linked.
// Python looks for a script's modules beside the file that a link leads to.
const maxCopied = 1 << 20

// Dirs are the private directories of one run of a command.
type Dirs struct{ root, Work, Home, Temp, Input, Output string }

var supply = tempdir.Supply{Prefix: "attempt-", Inside: []string{"work", "home", "tmp", "input", "output"}}

// NewDirs returns fresh directories, with the job's files in Work. shipped has their names with slashes between them.
// The files are in the directory of this process.
func NewDirs(shipped string) (Dirs, error) {
	root, err := supply.Take()
	d := Dirs{root, root + "/work", root + "/home", root + "/tmp", root + "/input", root + "/output"}
	for name := range strings.SplitSeq(shipped, "/") {
		if err == nil && name != "" {
			err = place(name, filepath.Join(d.Work, name))
		}
	}
	return d, err
}

func place(name, target string) error {
	source, err := filepath.Abs(name)
	if err != nil {
		return err
	}
	if info, err := os.Stat(source); err != nil || info.IsDir() || info.Size() > maxCopied {
		return cmp.Or(err, os.Symlink(source, target))
	}
	content, err := os.ReadFile(source)
	return cmp.Or(err, os.WriteFile(target, content, 0o700))
}

// Environment returns the task's variables, with these directories in place of its own.
func (d Dirs) Environment() []string {
	return append(os.Environ(), "PWD="+d.Work, "HOME="+d.Home, "TMPDIR="+d.Temp)
}

// Release ends the run, and removes its files.
func (d Dirs) Release() { supply.Release(d.root) }
