// Package namespace is the tree of files and directories. It is pure.
package namespace

import (
	"io/fs"
	"iter"
	"path"
	"strings"
	"time"

	"github.com/tidwall/btree/v2"

	"github.com/hog-grid/hog/internal/api"
)

// Limits on names, in bytes.
const (
	MaxName = 255
	MaxPath = 4096
)

const (
	rootDir = 1

	fileMode fs.FileMode = 0o644
	dirMode  fs.FileMode = 0o755
)

var rootKey = Entry{Name: "/"}

// An Entry is a file or a directory. It is stored in snapshots, and is never changed in place.
type Entry struct {
	Parent   uint64
	Name     string
	Dir      uint64 `cbor:",omitempty"` // what the entries inside have as their Parent; zero for a file
	File     uint64 `cbor:",omitempty"` // the file's ID; zero for a directory
	Mode     fs.FileMode
	Modified time.Time
	Storage  api.Storage `cbor:",omitempty"`
	Blocks   []api.Block `cbor:",omitempty"`
}

// Info describes the entry.
func (e Entry) Info() api.FileInfo {
	return api.FileInfo{
		Name: e.Name, ID: max(e.Dir, e.File), Dir: e.Dir != 0, Size: api.TotalSize(e.Blocks), Mode: e.Mode, Modified: e.Modified, Storage: e.Storage,
	}
}

// A Tree is a namespace. Entries are keyed by directory and name, so a rename touches one of them however much
// lies below it.
type Tree struct {
	entries *btree.Table[Entry]
	// LastID is the highest number that a file or a directory has been given.
	LastID uint64
}

// New returns a tree with only its root.
func New() *Tree {
	less := func(a, b Entry) bool { return a.Parent < b.Parent || a.Parent == b.Parent && a.Name < b.Name }
	t := &Tree{entries: btree.NewTableOptions(btree.TableOptions[Entry]{Less: less}), LastID: rootDir}
	t.entries.Set(Entry{Name: rootKey.Name, Dir: rootDir, Mode: dirMode})
	return t
}

// Clone returns an independent copy in constant time. It counts as a write to t.
func (t *Tree) Clone() *Tree { return &Tree{entries: t.entries.Clone(), LastID: t.LastID} }

// All yields every entry, for a snapshot.
func (t *Tree) All() iter.Seq[Entry] { return t.entries.All() }

// Load adds an entry from a snapshot.
func (t *Tree) Load(e Entry) { t.entries.Set(e) }

func split(name string) ([]string, error) {
	switch {
	case len(name) > MaxPath:
		return nil, api.Errorf(api.Invalid, "%.60s...: a path may have %d bytes", name, MaxPath)
	case !path.IsAbs(name) || path.Clean(name) != name || strings.Contains(name, "\x00"):
		return nil, api.Errorf(api.Invalid, "%q is not a clean, absolute path", name)
	case name == "/":
		return nil, nil
	}
	names := strings.Split(name[1:], "/")
	for _, n := range names {
		if len(n) > MaxName {
			return nil, api.Errorf(api.Invalid, "%.60s...: a name may have %d bytes", n, MaxName)
		}
	}
	return names, nil
}

func (t *Tree) descend(names []string) (Entry, error) {
	e := t.entries.Get(rootKey)
	for i, name := range names {
		if e.Dir == 0 {
			return e, notDir("/" + path.Join(names[:i]...))
		}
		var found bool
		if e, found = t.entries.Lookup(Entry{Parent: e.Dir, Name: name}); !found {
			return e, api.Errorf(api.NotFound, "/%s does not exist", path.Join(names[:i+1]...))
		}
	}
	return e, nil
}

// Lookup returns the entry at name.
func (t *Tree) Lookup(name string) (Entry, error) {
	names, err := split(name)
	if err != nil {
		return Entry{}, err
	}
	return t.descend(names)
}

// Children yields the entries of dir whose names sort after the given one.
func (t *Tree) Children(dir Entry, after string) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		if dir.Dir == 0 {
			return
		}
		for e := range t.entries.Ascend(Entry{Parent: dir.Dir, Name: after + "\x00"}) {
			if e.Parent != dir.Dir || !yield(e) {
				return
			}
		}
	}
}

// Walk visits e, which is at name, and all that is below it.
func (t *Tree) Walk(name string, e Entry, visit func(name string, e Entry)) {
	visit(name, e)
	for child := range t.Children(e, "") {
		t.Walk(path.Join(name, child.Name), child, visit)
	}
}
