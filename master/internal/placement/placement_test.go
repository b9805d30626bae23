package placement_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hog-grid/hog/internal/api"
)

// pool returns a cluster with one master, and sites a, b, c... with so many pilots each.
func pool(t *testing.T, pilots ...int) *world {
	w := newWorld(t, 1, 1, largeDisk)
	for i, count := range pilots {
		w.addSite(fmt.Sprintf("%c", 'a'+i), count, largeDisk)
	}
	return w
}

func (w *world) addSite(site string, pilots int, disk int64) {
	for range pilots {
		w.add(site, "", disk)
	}
}

// put writes a block, and lets it come to rest.
func (w *world) put(storage api.Storage) *block {
	b, err := w.write(storage, blockSize)
	require.NoError(w.t, err)
	w.quiesce()
	require.False(w.t, b.awaited)
	return b
}

func (w *world) putMany(count int, storage api.Storage) {
	for range count {
		w.put(storage)
	}
}

// spread returns the live replicas at each site, least first.
func (b *block) spread() []int { return slices.Sorted(slices.Values(layoutOf(b.holders).counts)) }

func TestReplicasAreSpreadEvenlyOverUpToFiveSites(t *testing.T) {
	for name, example := range map[string]struct{ pilots, want []int }{
		"five sites":       {[]int{4, 4, 4, 4, 4}, []int{2, 2, 2, 2, 2}},
		"seven sites":      {[]int{4, 4, 4, 4, 4, 4, 4}, []int{2, 2, 2, 2, 2}},
		"three sites":      {[]int{9, 9, 9}, []int{3, 3, 4}},
		"one small site":   {[]int{1, 20}, []int{1, 9}},
		"only small sites": {[]int{1, 1, 1, 1, 1, 1, 1}, []int{1, 1, 1, 1, 1, 1, 1}},
		"too few pilots":   {[]int{2, 1}, []int{1, 2}},
		"no pilots":        {},
	} {
		t.Run(name, func(t *testing.T) {
			w := pool(t, example.pilots...)
			b := w.put(withHome)
			require.Nil(t, b.verdict)
			require.Equal(t, example.want, b.spread())
			require.False(t, w.places.UnderReplicated(b.ID))
		})
	}
}

func TestReplicasAvoidSharingAHost(t *testing.T) {
	w := pool(t)
	for range 100 {
		w.add("a", "large", largeDisk)
	}
	alone := w.add("a", "small", largeDisk)
	require.Contains(t, w.put(api.Storage{Replication: 2}).holders, alone)
}

func TestABlockLeavesHomeOnceAndCrossesIntoEachSiteOnce(t *testing.T) {
	w := pool(t, 4, 4, 4, 4, 4)
	_, err := w.write(withHome, blockSize)
	require.NoError(t, err)
	var fromHome, across, inside int
	for len(w.transfers) > 0 {
		switch next := w.transfers[0]; next.from[0].Site {
		case api.HomeSite:
			fromHome++
		case next.to.Site:
			inside++
		default:
			across++
		}
		w.finish(0, nil)
	}
	require.Equal(t, []int{1, 4, 5}, []int{fromHome, across, inside})
}

func TestAPartGoesHomeFirstButNotForLong(t *testing.T) {
	for name, end := range map[string]func(*world){
		"home has it":      func(w *world) { w.finish(0, nil) },
		"its pilot drains": func(w *world) { w.demote(w.pilots[0], api.Draining) },
		"home is slow": func(w *world) {
			for range 50 {
				w.step()
			}
		},
	} {
		w := pool(t, 1, 1, 1)
		b := w.writeOn(w.pilots[0], withHome, blockSize)
		require.Equal(t, w.masters, b.fetchers, name)
		end(w)
		require.Subset(t, b.fetchers, w.pilots[1:], name)
	}
}

func TestAMajorityOfMastersAcknowledges(t *testing.T) {
	w := newWorld(t, 1, 5, largeDisk)
	b, err := w.write(withHome, blockSize)
	require.NoError(t, err)
	w.finish(0, nil)
	require.True(t, b.awaited, "two of five")
	w.finish(0, nil)
	require.False(t, b.awaited, "three of five")
	w.quiesce()
	require.Len(t, b.holders, 5)
}

func TestGridOnlyIsAcknowledgedAtThreeSitesOrAsManyAsThereAre(t *testing.T) {
	for _, example := range []struct{ sites, replication, want int }{{5, 10, 3}, {2, 10, 2}, {1, 10, 1}, {5, 2, 2}, {5, 1, 1}} {
		w := pool(t, slices.Repeat([]int{1}, example.sites)...)
		b, err := w.write(api.Storage{Replication: example.replication, GridOnly: true}, blockSize)
		require.NoError(t, err)
		for b.awaited {
			w.finish(0, nil)
		}
		require.Nil(t, b.verdict)
		require.Len(t, b.spread(), example.want, "%+v", example)
	}
}

func TestAWriteThatCannotFitFailsBeforeItStarts(t *testing.T) {
	w := pool(t)
	require.NoError(t, w.places.CheckRoom(largeDisk, false))
	require.ErrorContains(t, w.places.CheckRoom(largeDisk+1, false), "the home disk")
	_, err := w.write(gridOnly, blockSize)
	require.ErrorContains(t, err, "no pilots")
	w.addSite("a", 1, blockSize)
	_, err = w.write(gridOnly, blockSize)
	require.ErrorIs(t, err, api.NoSpace)
}

func TestAPartThatDoesNotFitAtHomeFails(t *testing.T) {
	w := newWorld(t, 1, 1, blockSize-1)
	require.ErrorIs(t, w.writeOn(w.add("a", "", largeDisk), withHome, blockSize).verdict.Err(), api.NoSpace)
}

func TestANewBlockIsLostWithItsOnlyHolderButNotWithItsSession(t *testing.T) {
	w := pool(t, 1, 1)
	b := w.writeOn(w.pilots[0], gridOnly, blockSize)
	w.join(w.pilots[0])
	require.True(t, b.awaited)
	w.kill(w.pilots[0])
	require.ErrorIs(t, b.verdict.Err(), api.Lost)
}

func TestANewLeaderDoesNotTakeTheFirstSiteThatReportsForTheWholePool(t *testing.T) {
	w := pool(t, 1, 1, 1)
	w.changeLeader()
	w.join(w.pilots[0])
	b := w.writeOn(w.pilots[0], gridOnly, blockSize)
	require.True(t, b.awaited)
	w.join(w.pilots[1])
	w.join(w.pilots[2])
	w.quiesce()
	require.False(t, b.awaited)
}

func TestReadersGetTheNearestReplicaFirstAndHomeLast(t *testing.T) {
	w := pool(t, 2, 2, 2)
	b, reader := w.put(withHome), w.sites["b"][0]
	nearest := w.places.Nearest(b.ID, reader.Node)
	require.Equal(t, []api.Node{reader.Node, w.sites["b"][1].Node}, nearest[:2])
	require.Equal(t, w.masters[0].Node, nearest[len(nearest)-1])
}

func TestOnlyBlocksThatWereNeverKeptAreDiscarded(t *testing.T) {
	w := pool(t, 1)
	kept, loser := w.put(withHome), api.BlockID{Lease: 2}
	w.places.Stored(w.pilots[0].ID, api.Held{ID: loser, Size: blockSize})
	require.Empty(t, w.places.Plan().Orders, "only winning attempts go home")
	w.places.Discard(kept.ID)
	w.places.Discard(loser)
	orders := w.places.Plan().Orders
	require.Len(t, orders, 1)
	require.Equal(t, []api.BlockID{loser}, orders[0].Drops)
}

func TestSmallBlocksOfABatchStayTogetherAndAreDroppedTogether(t *testing.T) {
	w := pool(t, 20, 20, 20, 20, 20, 20, 20)
	for range 500 {
		w.writeOn(w.masters[0], withHome, 1000)
	}
	require.Len(t, w.transfers, 500, "they do not wait for the window of large blocks")
	for len(w.transfers) > 0 {
		next := w.transfers[0]
		w.finish(0, nil)
		for i, v := range slices.Backward(w.transfers) {
			if i < len(w.transfers) && v.to == next.to {
				w.finish(i, nil)
			}
		}
	}
	for _, b := range w.blocks {
		require.ElementsMatch(t, w.blocks[0].holders, b.holders)
		w.places.Forget(b.ID)
	}
	require.Len(t, w.places.Plan().Orders, 11)
}
