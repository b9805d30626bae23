package scale

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/batch"
)

// A grid is a batch system in which anything may happen to a job, until it is calm.
type grid struct {
	*rand.Rand
	slots  []*slot
	serial int
	calm   bool
}

type slot struct {
	batch.Job
	pilot *Pilot
}

func (g *grid) mishap() bool { return !g.calm && g.IntN(40) == 0 }

func (g *grid) submit(count int) {
	for range count {
		g.serial++
		g.slots = append(g.slots, &slot{Job: job(fmt.Sprint(g.serial), batch.Idle)})
	}
}

func (g *grid) step() {
	g.slots = slices.DeleteFunc(g.slots, func(s *slot) bool { return s.State == batch.Leaving || g.mishap() && g.IntN(10) == 0 })
	for _, s := range g.slots {
		switch {
		case g.mishap():
			s.State, s.pilot = []batch.State{batch.Idle, batch.Held, batch.Exited}[g.IntN(3)], nil
		case g.IntN(2) == 0:
		case s.State == batch.Idle:
			s.State = batch.Running
		case s.State == batch.Running && s.pilot == nil:
			g.serial++
			s.pilot = &Pilot{ID: api.NodeID(fmt.Sprint("pilot", g.serial)), Job: s.Key, Site: fmt.Sprint(g.IntN(4)), Slots: 1}
		case s.pilot != nil && s.pilot.Draining:
			s.State, s.pilot = batch.Leaving, nil
		case s.pilot != nil:
			s.pilot.Busy, s.pilot.Draining = !g.calm && g.IntN(2) == 0, g.mishap()
		}
	}
}

// look lets the grid move on between the listing and the count of pilots, as a real one does.
func (g *grid) look() (pool Pool, staying int) {
	pool.Room, pool.Blind = api.MaxPilots, g.mishap()
	for _, s := range g.slots {
		if !pool.Blind {
			pool.Jobs = append(pool.Jobs, s.Job)
		}
	}
	g.step()
	for _, s := range g.slots {
		if s.pilot != nil {
			if pool.Pilots = append(pool.Pilots, *s.pilot); !s.pilot.Draining {
				staying++
			}
		}
	}
	return pool, staying
}

func TestThePoolComesToItsSizeWhateverHappened(t *testing.T) {
	for seed := range uint64(100) {
		g := &grid{Rand: rand.New(rand.NewPCG(seed, 0))}
		k, tasks := holding(0), 0
		for round := range 400 {
			if g.calm = round >= 200; g.mishap() {
				least := g.IntN(3) * g.IntN(10)
				k = New(api.GridTarget{Min: least, Max: least + g.IntN(2)*g.IntN(20)})
			}
			if g.mishap() {
				k, tasks = New(k.target), g.IntN(40) // a new leader
			}
			if g.mishap() {
				g.submit(g.IntN(5)) // by hand
			}
			pool, staying := g.look()
			pool.Work = []Work{{Tasks: tasks}}
			orders := k.Plan(pool, time.Duration(round)*10*time.Second)

			require.True(t, k.target.Min <= orders.Wanted && orders.Wanted <= k.target.Max, seed)
			require.LessOrEqual(t, len(orders.Drain), max(0, staying-orders.Wanted), "seed %d drains too many", seed)
			require.LessOrEqual(t, orders.Submit, max(0, orders.Wanted-staying), "seed %d submits too many", seed)
			for _, s := range g.slots {
				if slices.Contains(orders.Remove, s.ID) {
					require.Nil(t, s.pilot, "seed %d removes a pilot without a drain", seed)
					s.State = batch.Leaving
				}
				if s.pilot != nil && slices.Contains(orders.Drain, s.pilot.ID) {
					s.pilot.Draining, s.pilot.Dismissed = true, true
				}
			}
			if g.submit(orders.Submit); orders.Submit > 0 && g.mishap() {
				k.Strike(time.Duration(round) * 10 * time.Second) // the answer was lost
			}
			if round >= 380 {
				wanted := min(max(tasks, k.target.Min), k.target.Max)
				require.Equal(t, Orders{Wanted: wanted}, orders, "seed %d does not come to rest", seed)
				require.Equal(t, []int{wanted, wanted}, []int{staying, len(g.slots)}, seed)
			}
		}
	}
}
