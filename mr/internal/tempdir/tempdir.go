// Package tempdir gives a task empty, private directories. It reuses them, since making and removing a few
// takes as long as a short command does.
package tempdir

import (
	"cmp"
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/hog-grid/hog/internal/ipc"
)

const private = 0o700

// A Supply makes directories of one kind, and keeps one spare.
type Supply struct {
	Prefix string
	// Inside names the directories that each one has.
	Inside []string
	spare  atomic.Pointer[string]
}

// Take returns a directory under a new name. It must be released, even after an error.
func (s *Supply) Take() (dir string, err error) {
	dir = filepath.Join(os.TempDir(), s.Prefix+rand.Text()[:10])
	if old := s.spare.Swap(nil); old != nil && os.Rename(*old, dir) == nil {
		return dir, nil
	}
	err = os.Mkdir(dir, private)
	for _, name := range s.Inside {
		err = cmp.Or(err, os.Mkdir(filepath.Join(dir, name), private))
	}
	return dir, err
}

// Release removes what has been put in dir. What stays goes with the job. It is not used again if it has been
// changed, or if some process is left that may still write there.
func (s *Supply) Release(dir string) {
	reusable := ipc.Alone() && empty(dir, s.Inside)
	for _, name := range s.Inside {
		reusable = reusable && empty(filepath.Join(dir, name), nil)
	}
	if !reusable || !s.spare.CompareAndSwap(nil, &dir) {
		os.RemoveAll(dir)
	}
}

// empty removes all from dir but the kept names. It reports false if it could not, or if dir has another mode by
// now, or has been replaced by a link.
func empty(dir string, kept []string) bool {
	if info, err := os.Lstat(dir); err != nil || info.Mode()&^fs.ModeSetgid != fs.ModeDir|private {
		return false
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if err == nil && !slices.Contains(kept, entry.Name()) {
			err = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
	return err == nil
}
