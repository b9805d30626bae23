package namespace

import (
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hog-grid/hog/internal/api"
)

// A change that fails may have been partly made. Make it to a clone, and keep the clone only on success.

// A slot is a name in a directory.
type slot struct {
	Entry  // only its key, unless it is taken
	taken  bool
	parent Entry
}

func (t *Tree) slot(name string) (s slot, _ error) {
	names, err := split(name)
	if err != nil {
		return s, err
	}
	key := rootKey
	if len(names) > 0 {
		if s.parent, err = t.descend(names[:len(names)-1]); err != nil {
			return s, err
		}
		if s.parent.Dir == 0 {
			return s, notDir(path.Dir(name))
		}
		key = Entry{Parent: s.parent.Dir, Name: names[len(names)-1]}
	}
	if s.Entry, s.taken = t.entries.Lookup(key); !s.taken {
		s.Entry = key
	}
	return s, nil
}

// fill puts e in a slot.
func (t *Tree) fill(s slot, e Entry, now time.Time) {
	e.Parent, e.Name, s.parent.Modified = s.Parent, s.Name, now
	t.entries.Set(e)
	t.entries.Set(s.parent)
}

// unlink takes e, which is at name, out of its directory.
func (t *Tree) unlink(name string, e Entry, now time.Time) error {
	t.entries.Delete(e)
	_, err := t.Set(path.Dir(name), api.Attributes{Modified: now})
	return err
}

func exists(name string) error { return api.Errorf(api.Exists, "%s already exists", name) }
func notDir(name string) error { return api.Errorf(api.NotDir, "%s is not a directory", name) }
func isDir(name string) error  { return api.Errorf(api.IsDir, "%s is a directory", name) }

// Mkdir makes a directory. With parents it makes those that lead to it too, and accepts one that exists.
func (t *Tree) Mkdir(name string, parents bool, now time.Time) error {
	s, err := t.slot(name)
	if parents && errors.Is(err, api.NotFound) {
		if err = t.Mkdir(path.Dir(name), true, now); err == nil {
			s, err = t.slot(name)
		}
	}
	switch {
	case err != nil:
		return err
	case !s.taken:
		t.LastID++
		t.fill(s, Entry{Dir: t.LastID, Mode: dirMode, Modified: now}, now)
	case !parents:
		return exists(name)
	case s.Dir == 0:
		return notDir(name)
	}
	return nil
}

// Create makes a file, and returns the one that it replaces, which has no blocks if there was none.
func (t *Tree) Create(name string, blocks []api.Block, storage api.Storage, overwrite bool, now time.Time) (Entry, error) {
	s, err := t.slot(name)
	switch {
	case err != nil:
		return Entry{}, err
	case s.taken && !overwrite:
		return Entry{}, exists(name)
	case s.Dir != 0:
		return Entry{}, isDir(name)
	}
	t.LastID++
	t.fill(s, Entry{File: t.LastID, Mode: fileMode, Modified: now, Storage: storage, Blocks: blocks}, now)
	return s.Entry, api.CheckBlockCount(int64(len(blocks)))
}

func (t *Tree) lookupFile(name string) (Entry, error) {
	e, err := t.Lookup(name)
	if err == nil && e.Dir != 0 {
		err = isDir(name)
	}
	return e, err
}

// Append adds blocks, which are grid-only or not, to the end of a file, and returns the file.
func (t *Tree) Append(name string, blocks []api.Block, gridOnly bool, now time.Time) (Entry, error) {
	e, err := t.lookupFile(name)
	switch {
	case err != nil || len(blocks) == 0:
		return e, err
	case e.Storage.GridOnly != gridOnly:
		// Either the file would promise a home copy that is not there, or the blocks would lose theirs.
		return e, api.Errorf(api.Invalid, "of %s and the data for its end, one is grid-only and the other has a home copy", name)
	}
	e.Blocks, e.Modified = slices.Concat(e.Blocks, blocks), now
	t.entries.Set(e)
	return e, api.CheckBlockCount(int64(len(e.Blocks)))
}

// Concat moves the blocks of files to the end of the one at name, and removes them. It returns the blocks,
// and how they are stored from now on.
func (t *Tree) Concat(name string, sources []string, now time.Time) (moved []api.Block, _ api.Storage, _ error) {
	target, err := t.lookupFile(name)
	if err != nil {
		return nil, target.Storage, err
	}
	for _, source := range sources {
		e, err := t.lookupFile(source)
		switch {
		case err != nil:
		case source == name:
			err = api.Errorf(api.Invalid, "%s cannot be joined to itself", name)
		case e.Storage.GridOnly != target.Storage.GridOnly:
			err = api.Errorf(api.Invalid, "of %s and %s, one is grid-only and the other has a home copy", name, source)
		default:
			moved, err = append(moved, e.Blocks...), t.unlink(source, e, now)
		}
		if err != nil {
			return nil, target.Storage, err
		}
	}
	_, err = t.Append(name, moved, target.Storage.GridOnly, now)
	return moved, target.Storage, err
}

// Set changes the attributes of a file or a directory, and returns it.
func (t *Tree) Set(name string, to api.Attributes) (Entry, error) {
	e, err := t.Lookup(name)
	if err != nil {
		return e, err
	}
	if to.Replication != 0 {
		if e.Dir != 0 {
			return e, isDir(name)
		}
		e.Storage.Replication, err = to.Replication, api.CheckReplication(to.Replication)
	}
	if to.Mode != nil {
		e.Mode = *to.Mode & api.ModeBits
	}
	if !to.Modified.IsZero() {
		e.Modified = to.Modified
	}
	t.entries.Set(e)
	return e, err
}

// Home gives a grid-only file a home copy, and returns it. It returns nothing if the file has changed or gone.
func (t *Tree) Home(file api.HomeRequest) Entry {
	e, err := t.lookupFile(file.Path)
	if err != nil || e.File != file.ID || len(e.Blocks) != file.Blocks {
		return Entry{}
	}
	e.Storage.GridOnly = false
	t.entries.Set(e)
	return e
}

// Within reports whether name is dir or lies below it.
func Within(name, dir string) bool {
	return name == dir || strings.HasPrefix(name, strings.TrimSuffix(dir, "/")+"/")
}

// Rename moves a file or a directory, and returns what it replaces, which has no blocks if the name was free.
func (t *Tree) Rename(from, to string, overwrite bool, now time.Time) (Entry, error) {
	e, err := t.Lookup(from)
	if err != nil {
		return Entry{}, err
	}
	target, err := t.slot(to)
	switch {
	case err != nil:
	case target.taken && (!overwrite || from == to):
		err = exists(to)
	case Within(to, from):
		err = api.Errorf(api.Invalid, "%s is a subdirectory of %s", to, from)
	case target.Dir != 0 && e.Dir == 0:
		err = isDir(to)
	case target.File != 0 && e.Dir != 0:
		err = notDir(to)
	default:
		err = t.checkEmpty(to, target.Entry)
	}
	if err != nil {
		return Entry{}, err
	}
	t.fill(target, e, now)
	return target.Entry, t.unlink(from, e, now)
}

func (t *Tree) checkEmpty(name string, e Entry) error {
	for range t.Children(e, "") {
		return api.Errorf(api.NotEmpty, "%s is not empty", name)
	}
	return nil
}

// Remove removes name, and returns all the entries that went. If it fails, it has changed nothing.
func (t *Tree) Remove(name string, recursive bool, now time.Time) (removed []Entry, _ error) {
	e, err := t.Lookup(name)
	if e.Dir == rootDir && err == nil {
		err = api.Errorf(api.Invalid, "the root directory cannot be removed")
	}
	if !recursive && err == nil {
		err = t.checkEmpty(name, e)
	}
	if err != nil {
		return nil, err
	}
	t.Walk(name, e, func(_ string, e Entry) { removed = append(removed, e) })
	for _, below := range removed[1:] {
		t.entries.Delete(below)
	}
	return removed, t.unlink(name, e, now)
}
