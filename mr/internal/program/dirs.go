// Package program starts a user's command in a task, for streaming and for `hog each`.
package program

import (
	"cmp"
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/hog-grid/hog/internal/ipc"
)

// maxCopied is the size up to which a shipped file is copied into a command's directory, and not linked.
// Python looks for a script's modules beside the file that a link leads to.
const maxCopied = 1 << 20

const private = 0o700

// Dirs are the private directories of one run of a command.
type Dirs struct{ root, Work, Home, Temp, Input, Output string }

// spare has been emptied for the next run. Making and removing directories takes as long as a short command does.
var spare atomic.Pointer[Dirs]

func (d Dirs) all() []string { return []string{d.Work, d.Home, d.Temp, d.Input, d.Output} }

// NewDirs returns empty directories under a new name, but for the job's files in Work. shipped has their names with
// slashes between them. The files are in the directory of this process.
func NewDirs(shipped string) (d Dirs, err error) {
	root := filepath.Join(os.TempDir(), "attempt-"+rand.Text()[:10])
	d = Dirs{root, root + "/work", root + "/home", root + "/tmp", root + "/input", root + "/output"}
	if old := spare.Swap(nil); old == nil || os.Rename(old.root, root) != nil {
		err = os.Mkdir(root, private)
		for _, dir := range d.all() {
			err = cmp.Or(err, os.Mkdir(dir, private))
		}
	}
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
	return cmp.Or(err, os.WriteFile(target, content, private))
}

// Environment returns the task's variables, with these directories in place of its own.
func (d Dirs) Environment() []string {
	return append(os.Environ(), "PWD="+d.Work, "HOME="+d.Home, "TMPDIR="+d.Temp)
}

// Release removes what is in the directories. What stays goes with the job. They serve the next run too, unless
// the command has changed them, or has left a process that may still write there.
func (d Dirs) Release() {
	if !ipc.Alone() || !d.empty() || !spare.CompareAndSwap(nil, &d) {
		os.RemoveAll(d.root)
	}
}

// empty reports whether it has left the directories as they were made.
func (d Dirs) empty() bool {
	if names, ok := listPrivate(d.root); !ok || len(names) != len(d.all()) {
		return false
	}
	for _, dir := range d.all() {
		names, ok := listPrivate(dir)
		for _, name := range names {
			ok = ok && os.RemoveAll(filepath.Join(dir, name)) == nil
		}
		if !ok {
			return false
		}
	}
	return true
}

// listPrivate lists a directory, unless it has another mode by now, or has been replaced by a link.
func listPrivate(dir string) (names []string, ok bool) {
	if info, err := os.Lstat(dir); err != nil || info.Mode()&^fs.ModeSetgid != fs.ModeDir|private {
		return nil, false
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err == nil
}
