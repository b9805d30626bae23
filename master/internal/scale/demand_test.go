package scale

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/batch"
)

func following(spec api.PilotSpec) *Keeper { return New(api.GridTarget{Max: 100, Pilots: spec}) }

func TestTheSizeGoesByWhatTasksNeed(t *testing.T) {
	spec := api.PilotSpec{Cores: 8, Memory: 16 << 30, Disk: 40 << 30}
	for need, want := range map[api.Need]int{
		{}: 5, {Cores: 3}: 20, {Memory: 4 << 30}: 10, {Disk: 30 << 30}: 40,
		{Cores: 9}: 1, {Memory: 17 << 30}: 1, {Disk: 41 << 30}: 1, // more pilots would be of no use
	} {
		require.Equal(t, want, following(spec).Plan(Pool{Work: []Work{{40, need}}}, 0).Wanted, "%+v", need)
	}
	unknownHosts := api.PilotSpec{System: api.SSH}
	pool := poolAt("A")
	pool.Work = []Work{{40, api.Need{Cores: 9}}}
	require.Equal(t, 40, following(unknownHosts).Plan(pool, 0).Wanted)
}

func TestPilotsThatAreTooSmallMakeWayForLargerOnesOnce(t *testing.T) {
	pool := poolAt("AB")
	pool.Work = []Work{{9, api.Need{Cores: 4}}}
	require.Equal(t, Orders{Wanted: 2}, holding(2).Plan(pool, 0), "their successors would be no larger")

	larger := api.GridTarget{Min: 2, Max: 2, Pilots: api.PilotSpec{Cores: 4}}
	k := New(larger)
	require.Equal(t, Orders{Wanted: 2, Submit: 2, Drain: []api.NodeID{"A0", "B1"}}, k.Plan(pool, 0))
	successors := poolAt("CD")
	successors.Work = pool.Work
	require.Equal(t, Orders{Wanted: 2}, k.Plan(successors, time.Second))

	pool.Work = append(pool.Work, Work{Tasks: 1})
	require.Equal(t, Orders{Wanted: 2}, New(larger).Plan(pool, 0), "another job can use them")
}

func TestAnIdlePoolReplacesThePilotsThatHoldGridOnlyData(t *testing.T) {
	k, pool := following(api.PilotSpec{}), poolAt("ABC")
	pool.GridOnly = 1 << 20
	require.Equal(t, Orders{Wanted: 3, ForData: 3}, k.Plan(pool, 0))
	pool.Jobs, pool.Pilots = pool.Jobs[1:], pool.Pilots[1:]
	require.Equal(t, Orders{Wanted: 3, ForData: 3, Submit: 1}, k.Plan(pool, time.Second))
	pool.Jobs = append(pool.Jobs, job("successor", batch.Idle))
	require.Equal(t, Orders{Wanted: 3, ForData: 3}, k.Plan(pool, time.Hour), "however long the successor waits for a slot")
}

func TestAnIdlePoolKeepsRoomForItsGridOnlyData(t *testing.T) {
	k, pool := following(api.PilotSpec{}), poolAt("AAABBBCCC")
	pool.GridOnly = 7 << 30 // three times, in 3 GiB of each pilot's 4
	k.Plan(pool, 0)
	require.Len(t, k.Plan(pool, time.Hour).Drain, 2)
}

func TestAWriteWaitsOnlyWhileThePoolGrows(t *testing.T) {
	var s Summons
	now := time.Duration(0)
	require.Zero(t, s.Pilots(now))
	for ; now < time.Hour; now += time.Second {
		require.True(t, s.Ask(0, now))
	}
	require.Equal(t, 1, s.Pilots(now))
	for ; now < time.Hour+growthPatience; now += time.Second {
		require.True(t, s.Ask(3, now))
	}
	require.Equal(t, 6, s.Pilots(now))
	require.False(t, s.Ask(3, now))
	require.Zero(t, s.Pilots(now+summonsLast))
}
