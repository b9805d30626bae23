package master

import (
	"errors"
	"slices"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/units"
	"github.com/hog-grid/hog/master/internal/namespace"
	"github.com/hog-grid/hog/master/internal/state"
)

// editsAtOnce keeps a log entry small.
const editsAtOnce = 500

// checkHomeRoom fails unless all grid-only data would fit at home.
func (l *leader) checkHomeRoom() error {
	return l.view(func() error {
		if !l.settled {
			return errRollCall
		}
		size := l.places.Homeless()
		if size == 0 {
			return nil
		}
		err := l.places.CheckRoom(size, false)
		if errors.Is(err, api.NoSpace) {
			return api.Errorf(api.NoSpace, "the pilots hold %s of grid-only data, for which the head node has no room, so they all stay: "+
				"remove some files, or copy them out with `hog fs -get`", units.Size(size))
		}
		return err
	})
}

// bringHome has all grid-only data copied home, and returns how much of files is still to come. A file stops being
// grid-only once home has all of it. A job's blocks get their copies, and its records stay as they are.
func (l *leader) bringHome() (left int64, err error) {
	if err := l.checkHomeRoom(); err != nil { // running jobs have written more, and must not fail for it
		return 0, err
	}
	files := map[string]namespace.Entry{}
	tree := l.state.Tree()
	root, err := tree.Lookup("/")
	if err != nil {
		return 0, err
	}
	tree.Walk("/", root, func(name string, e namespace.Entry) {
		if e.Storage.GridOnly {
			files[name] = e
		}
	})
	var edits state.Edits
	l.locked(func() {
		l.places.SendHome()
		for name, file := range files {
			away := slices.DeleteFunc(slices.Clone(file.Blocks), func(b api.Block) bool { return l.places.AtHome(b.ID) })
			if len(away) == 0 {
				edits = append(edits, api.Edit{Home: &api.HomeRequest{Path: name, ID: file.File, Blocks: len(file.Blocks)}})
			}
			left += api.TotalSize(slices.DeleteFunc(away, func(b api.Block) bool { return l.places.Gone(b.ID) }))
		}
	})
	for some := range slices.Chunk(edits, editsAtOnce) {
		if _, err := l.propose("", state.Command{Edits: some}); err != nil {
			return left, err
		}
	}
	return left, nil
}

// callOffHoming leaves on the grid what bringHome has not yet copied.
func (l *leader) callOffHoming() {
	l.locked(func() {
		for _, b := range l.state.Blocks() {
			if b.Storage.GridOnly {
				l.reconcile(b.ID)
			}
		}
	})
}

// stranded reports whether some grid-only block is out of reach.
func (l *leader) stranded() bool {
	gridOnly := slices.DeleteFunc(l.state.Blocks(), func(b state.Block) bool { return !b.Storage.GridOnly })
	return l.view(func() bool {
		return slices.ContainsFunc(gridOnly, func(b state.Block) bool { return l.places.Kept(b.ID) && len(l.places.Replicas(b.ID)) == 0 })
	})
}
