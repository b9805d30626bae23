package master

import (
	"errors"
	"path/filepath"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/master/internal/namespace"
	"github.com/hog-grid/hog/master/internal/state"
)

const listingPage = 10_000

func (s *server) routeFiles() {
	s.route(api.Stat, func(l *leader, _ call, request api.PathRequest) (api.FileInfo, error) {
		e, err := l.lookup(request.Path)
		return e.Info(), err
	})
	s.route(api.List, (*leader).list)
	s.route(api.Open, (*leader).open)
	s.route(api.OpenSmall, (*leader).openSmall)
	s.route(api.Summarize, (*leader).summarize)
	s.route(api.Locate, (*leader).locate)
	s.route(api.Bring, (*leader).bring)
	s.route(api.Check, func(l *leader, _ call, request api.PathRequest) (api.Health, error) {
		return l.check(request.Path, true)
	})
	s.route(api.CheckBriefly, func(l *leader, _ call, request api.PathRequest) (api.Health, error) {
		return l.check(request.Path, false)
	})
	s.route(api.Balance, func(l *leader, _ call, _ api.None) (_ api.None, err error) {
		l.locked(func() {
			if l.places.Balance() {
				err = api.Errorf(api.Pending, "moving replicas")
			}
		})
		return api.None{}, err
	})
	s.route(api.EditFiles, (*leader).editFiles)
}

func (l *leader) editFiles(c call, edits []api.Edit) (api.Edited, error) {
	reply, err := l.propose(c.RequestID, state.Command{Edits: edits})
	if reply.Error != nil && !errors.Is(err, api.Unavailable) {
		err = nil // it is an edit that failed, and the caller must learn which
	}
	return api.Edited{Done: reply.Done, Error: reply.Error}, err
}

func (l *leader) summarize(_ call, request api.PathRequest) (summary api.Summary, _ error) {
	tree := l.state.Tree()
	root, err := tree.Lookup(request.Path)
	if err == nil {
		tree.Walk(request.Path, root, func(_ string, e namespace.Entry) { summary.Add(e.Info()) })
	}
	return summary, err
}

func (l *leader) lookup(path string) (e namespace.Entry, err error) {
	err = l.state.Read(func(tree *namespace.Tree) error {
		e, err = tree.Lookup(path)
		return err
	})
	return e, err
}

func (l *leader) list(_ call, request api.ListRequest) (listing api.Listing, err error) {
	err = l.state.Read(func(tree *namespace.Tree) error {
		dir, err := tree.Lookup(request.Path)
		if err == nil && dir.Dir == 0 {
			return api.Errorf(api.NotDir, "%s is not a directory", request.Path)
		}
		for e := range tree.Children(dir, request.After) {
			if listing.More = listing.Count == listingPage; listing.More {
				break
			}
			listing.Add(e.Info())
		}
		return err
	})
	return listing, err
}

// asReader returns a caller with its site, if it has one.
func (l *leader) asReader(id api.NodeID) api.Node {
	if m := l.members[id]; m != nil {
		return m.Node
	}
	return api.Node{ID: id}
}

func (l *leader) open(c call, request api.PathRequest) (api.OpenFile, error) {
	e, err := l.lookup(request.Path)
	if err != nil {
		return api.OpenFile{}, err
	}
	return l.view(func() api.OpenFile { return l.opened(e, c) }), nil
}

func (l *leader) openSmall(c call, paths []string) ([]api.OpenFile, error) {
	entries := make([]namespace.Entry, len(paths))
	for i, path := range paths {
		entries[i], _ = l.lookup(path) // the caller opens it alone, and hears why then
	}
	return l.view(func() []api.OpenFile {
		files := make([]api.OpenFile, len(paths))
		for i, e := range entries {
			if len(e.Blocks) == 1 {
				files[i] = l.opened(e, c)
			}
		}
		return files
	}), nil
}

func (l *leader) opened(e namespace.Entry, c call) api.OpenFile {
	reader := l.readsAs(c)
	file := api.OpenFile{Info: e.Info(), Blocks: l.located(e.Blocks, 0, reader)}
	if reader == l.mesh.Self().ID && !api.IsSmall(file.Info.Size) {
		file.Home = filepath.Join(l.dir, blocksDir)
	}
	return file
}

// readsAs has a user on this master's machine read as the master would, since home is nearest there.
func (l *leader) readsAs(c call) api.NodeID {
	if c.Local && c.Role == api.User {
		return l.mesh.Self().ID
	}
	return c.ID
}

// located adds replicas to consecutive blocks, of which the first is at offset.
func (l *leader) located(blocks []api.Block, offset int64, reader api.NodeID) []api.Located {
	located := make([]api.Located, len(blocks))
	for i, b := range blocks {
		located[i] = api.Located{Block: b, Offset: offset, Replicas: l.places.Nearest(b.ID, l.asReader(reader))}
		offset += b.Size
	}
	return located
}

func (l *leader) locate(c call, id api.BlockID) (replicas []api.Node, err error) {
	err = l.view(func() error {
		if replicas = l.places.Nearest(id, l.asReader(l.readsAs(c))); len(replicas) > 0 {
			return nil
		}
		if _, standing := l.state.Block(id); standing == state.Garbage {
			return api.Errorf(api.Lost, "the file was removed while it was being read")
		}
		if l.lost(id) {
			return api.Errorf(api.Lost, "block %v has no replica left; `hog fsck` lists what is missing", id)
		}
		return api.Errorf(api.Pending, "waiting for a holder of block %v to come back", id)
	})
	return replicas, err
}

// lost reports whether there is no hope of reading a block.
func (l *leader) lost(id api.BlockID) bool {
	if _, standing := l.state.Block(id); standing == state.Garbage {
		return true
	}
	return l.places.Gone(id) && (l.now-l.called >= repairGrace || id.Lease > l.inherited)
}

// bring is locate for a block that is to cross into the caller's site only once.
func (l *leader) bring(c call, id api.BlockID) ([]api.Node, error) {
	var coming bool
	if l.locked(func() { coming = l.places.Bring(id, c.ID) }); coming {
		return nil, api.Errorf(api.Pending, "waiting for a job's files to reach this site")
	}
	return l.locate(c, id)
}
