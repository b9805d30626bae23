package master

import (
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/master/internal/namespace"
	"github.com/hog-grid/hog/master/internal/state"
)

// maxListed bounds the blocks and replicas in the answer to a check, which is one message.
const maxListed = 1_000_000

// check lists all the blocks under a path, or only those that are missing.
func (l *leader) check(top string, all bool) (api.Health, error) {
	health := api.Health{Blocks: []api.BlockHealth{}}
	if err := l.view(l.checkReported); err != nil {
		return health, err
	}
	tree := l.state.Tree()
	root, err := tree.Lookup(top)
	if err != nil {
		return health, err
	}
	listed := 0
	tree.Walk(top, root, func(path string, e namespace.Entry) {
		if e.Dir == 0 {
			health.Files++
		}
		for i, b := range e.Blocks {
			holders, counted := l.checkBlock(&health, b)
			if !counted || !all && len(holders) > 0 {
				continue
			}
			if listed += 1 + len(holders); listed <= maxListed {
				health.Blocks = append(health.Blocks, api.BlockHealth{Path: path, Index: i, ID: b.ID.String(), Size: b.Size, Replicas: asReplicas(holders)})
			}
		}
	})
	if all && listed > maxListed {
		return api.Health{}, api.Errorf(api.Invalid, "%s has %d blocks and replicas, and a list may have %d: name a directory below it", top, listed, maxListed)
	}
	return health, nil
}

// checkBlock takes the lock for one block at a time, so that a long check holds nothing else up.
func (l *leader) checkBlock(health *api.Health, b api.Block) (holders []api.Node, counted bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, standing := l.state.Block(b.ID); standing != state.Referenced {
		return nil, false // its file has been removed meanwhile
	}
	if holders = l.places.Replicas(b.ID); len(holders) == 0 {
		health.Missing++
	} else if l.places.UnderReplicated(b.ID) {
		health.UnderReplicated++
	}
	health.BlockCount, health.Bytes = health.BlockCount+1, health.Bytes+b.Size
	return holders, true
}

func asReplicas(holders []api.Node) []api.Replica {
	replicas := make([]api.Replica, len(holders))
	for i, n := range holders {
		replicas[i] = api.Replica{Node: n.ID, Site: n.Site}
	}
	return replicas
}
