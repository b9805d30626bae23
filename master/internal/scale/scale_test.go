package scale

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/batch"
)

func holding(size int) *Keeper { return New(api.GridTarget{Min: size, Max: size}) }

func job(id string, state batch.State) batch.Job { return batch.Job{ID: id, Key: id, State: state} }

// poolAt has a pilot, with its job, for each letter. The letter is its site.
func poolAt(sites string) Pool {
	pool := Pool{Room: api.MaxPilots}
	for i, site := range sites {
		id := fmt.Sprintf("%c%d", site, i)
		pool.Jobs = append(pool.Jobs, job(id, batch.Running))
		pool.Pilots = append(pool.Pilots, Pilot{ID: api.NodeID(id), Job: id, Site: string(site), Slots: 1, Memory: 2 << 30, Disk: 4 << 30})
	}
	return pool
}

func sitesOf(pilots []api.NodeID) (sites []string) {
	for _, id := range pilots {
		sites = append(sites, string(id[:1]))
	}
	return sites
}

func TestShrinkingTakesFromTheFullestSites(t *testing.T) {
	require.ElementsMatch(t, []string{"A", "A", "A", "A", "B"}, sitesOf(holding(3).Plan(poolAt("AAAAABBC"), 0).Drain))
}

func TestShrinkingSparesWorkAndMachinesThatWereLent(t *testing.T) {
	pool := poolAt("AAA")
	pool.Pilots[0].Job, pool.Pilots[2].Busy, pool.Jobs = "", true, pool.Jobs[1:]
	require.Equal(t, []api.NodeID{"A1"}, holding(2).Plan(pool, 0).Drain)
	require.Equal(t, []api.NodeID{"A1", "A2"}, holding(1).Plan(pool, 0).Drain)
	require.Len(t, holding(0).Plan(pool, 0).Drain, 3)
	pool.Homing = true
	require.Empty(t, holding(0).Plan(pool, 0).Drain)
}

func TestAJobWhosePilotHasJustGoneCostsNoOtherPilotItsPlace(t *testing.T) {
	pool := poolAt("AB")
	pool.Jobs = append(pool.Jobs, job("late", batch.Running), job("idle", batch.Idle))
	require.Equal(t, Orders{Wanted: 2, Remove: []string{"idle", "late"}}, holding(2).Plan(pool, 0))
	require.Equal(t, Orders{Wanted: 3, Remove: []string{"idle"}}, holding(3).Plan(pool, 0))
}

func TestASilentJobIsReplacedButKeptWhileItMayHaveALastCopy(t *testing.T) {
	k, pool := holding(1), Pool{Room: 9, Jobs: []batch.Job{job("frozen", batch.Running)}, Stranded: true}
	require.Equal(t, Orders{Wanted: 1}, k.Plan(pool, 0))
	require.Equal(t, Orders{Wanted: 1, Submit: 1}, k.Plan(pool, joinPatience))
	require.Empty(t, holding(0).Plan(pool, 0).Remove)
	pool.Stranded = false
	require.Equal(t, []string{"frozen"}, k.Plan(pool, joinPatience).Remove)
}

func TestNothingIsSubmittedWithoutAListing(t *testing.T) {
	require.Equal(t, Orders{Wanted: 5}, holding(5).Plan(Pool{Blind: true, Room: 9}, 0))
}

func TestTheSizeFollowsTheWork(t *testing.T) {
	k := New(api.GridTarget{Min: 1, Max: 6, Linger: time.Minute, Pilots: api.PilotSpec{Cores: 4}})
	require.Equal(t, 3, k.Plan(Pool{Room: 9, Work: []Work{{Tasks: 9}}}, 0).Submit)
	pool := poolAt("AABBCC")
	pool.Work = []Work{{Tasks: 100}}
	require.Equal(t, Orders{Wanted: 6}, k.Plan(pool, time.Second))
	pool.Work, pool.GridOnly = nil, 1
	require.Equal(t, Orders{Wanted: 6, ForData: 3}, k.Plan(pool, time.Minute), "slots linger")
	require.ElementsMatch(t, []string{"A", "B", "C"}, sitesOf(k.Plan(pool, 2*time.Minute).Drain), "three stay for grid-only data")
	pool.Work, pool.GridOnly, pool.Pilots[0].Busy, pool.Pilots[1].Busy = []Work{{Tasks: 1}}, 0, true, true
	require.ElementsMatch(t, []string{"B", "B", "C", "C"}, sitesOf(k.Plan(pool, 4*time.Minute).Drain), "only idle pilots go")
}

func TestPilotsThatKeepFailingAreSubmittedEverMoreRarely(t *testing.T) {
	k, pool, submissions := holding(50), Pool{Room: 99}, 0
	for now := time.Duration(0); now < 2*time.Hour; now += time.Second {
		orders := k.Plan(pool, now)
		pool.Jobs = nil
		for i := range orders.Submit {
			pool.Jobs = append(pool.Jobs, job(fmt.Sprint(now, i), batch.Exited))
		}
		submissions += min(1, orders.Submit)
	}
	require.Equal(t, 19, submissions) // two at once, seven more within 635 s, and then one in ten minutes
	require.Len(t, k.Failures(2*time.Hour), failuresKept)
	k.Plan(poolAt("A"), 2*time.Hour)
	require.Equal(t, 49, k.Plan(poolAt("A"), 2*time.Hour+proven).Submit, "one that works ends the pause")
}
