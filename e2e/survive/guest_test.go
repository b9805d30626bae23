//go:build long

package survive_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hog-grid/hog/e2e/internal/rig"
)

var sortSize = flag.Int("sort-bytes", 1e9, "size of the sort on small pilots; its one hot key gets two fifths of that")

// watchPeak samples a measure until the function that it returns is called, which returns the highest.
func watchPeak(measure func() int64) (stop func() int64) {
	peak, stopped := make(chan int64), make(chan struct{})
	go func() {
		for highest := int64(0); ; highest = max(highest, measure()) {
			select {
			case <-stopped:
				peak <- highest
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	}()
	return func() int64 {
		close(stopped)
		return <-peak
	}
}

// highWater adds up the most memory that a process and each of its children has ever had resident.
func highWater(pid string) (total int64) {
	status, _ := os.ReadFile("/proc/" + pid + "/status") // a child may have ended
	if _, rest, ok := strings.Cut(string(status), "VmHWM:"); ok {
		total, _ = strconv.ParseInt(strings.Fields(rest)[0], 10, 64)
		total <<= 10
	}
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			total += highWater(child)
		}
	}
	return total
}

func TestLargeSortAndHotKeyStayInsideSmallPilots(t *testing.T) {
	c := rig.NewCluster(t)
	pilots := c.AddPilots(1, rig.Sites(2), "--memory", "256MiB")
	peak := watchPeak(func() int64 {
		return max(highWater(fmt.Sprint(pilots[0].PID())), highWater(fmt.Sprint(pilots[1].PID())))
	})
	run := func(args ...string) {
		start := time.Now()
		c.OK(append([]string{"run", "--grid-only", "--replication", "1"}, args...)...)
		t.Log(args, time.Since(start))
	}
	rows := *sortSize / 100
	run("teragen", "--rows", fmt.Sprint(rows), "/rows")
	run("sort", "/rows", "/sorted")
	run("teravalidate", "/sorted", "/verdict")
	assert.Contains(t, c.Parts("/verdict"), fmt.Sprintf("rows\t%d\n", rows))
	c.OK("fs", "-rm", "-r", "/rows", "/sorted")

	rows = rows * 2 / 5 * 100 / 99
	run("teragen", "--rows", fmt.Sprint(rows), "/rows")
	run(rig.Build(t, "e2e/testdata/hotkey"), "/rows", "/hot")
	assert.Equal(t, fmt.Sprintf("hot\t%d\n", 99*rows), c.Parts("/hot"))
	used := peak()
	t.Logf("a pilot and its task took at most %d MiB", used>>20)
	assert.Less(t, used, int64(256<<20))
}

func TestPilotStaysInsideItsDisk(t *testing.T) {
	t.Parallel()
	c := rig.NewCluster(t)
	pilots := c.AddPilots(2, rig.Sites(2), "--disk", "24M")
	peak := watchPeak(func() (most int64) {
		for _, p := range pilots {
			var size int64
			for _, file := range slices.Concat(p.Blocks(), p.WorkFiles()) {
				if info, err := os.Stat(file); err == nil {
					size += info.Size()
				}
			}
			most = max(most, size)
		}
		return most
	})
	c.OK("config", "set", "block-size", "1M")
	c.OK("run", "teragen", "--rows", "600000", "--maps", "30", "/rows")
	c.OK("run", "terasort", "--reduces", "30", "/rows", "/sorted")
	c.OK("run", "teravalidate", "/sorted", "/verdict")
	assert.Contains(t, c.Parts("/verdict"), "rows\t600000\n")
	assert.LessOrEqual(t, peak(), int64(24<<20))
}

func TestPilotExitsWhenItsDirectoryGoes(t *testing.T) {
	t.Parallel()
	c := rig.NewCluster(t)
	c.AddPilots(1, rig.Sites(2))
	j := submit(c, rig.NewTrial(t, "hold-map"), 2)
	j.Await("start map", 2)
	victim := c.Pilots[0]
	require.NoError(t, os.Rename(victim.Dir, c.Path("taken")))
	result := victim.Wait()
	assert.Equal(t, 1, result.Code)
	assert.Contains(t, result.Stderr, "has been removed")
	assert.NoDirExists(t, victim.Dir)
	j.Untell("hold-map")
	assert.Zero(t, j.finish()["hog.attempts.failed"])
}

func TestPilotWithoutAMasterWaitsLongerForGridOnlyData(t *testing.T) {
	t.Parallel()
	c := rig.NewCluster(t)
	holder := c.AddPilots(1, []string{"A"}, "--patience", "2s")[0]
	c.Put("/only", "one replica\n", "--grid-only", "--replication", "1")
	empty := c.AddPilots(1, []string{"B"}, "--patience", "2s")[0]
	c.Masters[0].Kill()
	assert.Contains(t, empty.Wait().Stderr, "out of reach for 2s")
	assert.False(t, holder.Exited())
	assert.Contains(t, holder.Wait().Stderr, "out of reach for 16s")
	assert.Empty(t, glob(t, c.Dir+"/node*/*"))
}

func TestNoChildOutlivesItsJobOrAKilledPilot(t *testing.T) {
	t.Parallel()
	c := rig.NewCluster(t)
	p := c.AddPilots(1, rig.Sites(1))[0]
	for _, end := range []func(job){func(j job) { c.OK("job", "kill", j.id) }, func(job) { p.Kill() }} {
		j := submit(c, rig.NewTrial(t), 1, "-D", "do=spawn")
		rig.Until(t, rig.Patience, "the task has started a daemon", func() bool { return len(glob(t, j.Dir+"/child")) == 1 })
		child, err := strconv.Atoi(strings.TrimSpace(rig.Read(t, j.Dir+"/child")))
		require.NoError(t, err)
		require.True(t, rig.Alive(child))
		end(j)
		rig.Until(t, rig.Patience, "both have ended", func() bool { return !rig.Alive(child) && !rig.Alive(j.Events("start map")[0].Process) })
	}
}

func TestSpaceComesBackEverywhere(t *testing.T) {
	t.Parallel()
	c := rig.NewCluster(t)
	c.AddPilots(2, rig.Sites(2))
	submit(c, rig.NewTrial(t), 6).finish()
	killed := submit(c, rig.NewTrial(t, "hold-reduce-0"), 6, "--reduces", "3")
	killed.Await("end reduce", 2)
	c.OK("job", "kill", killed.id)
	c.OK("job", "rm", killed.id) // or its work is kept, for resuming
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		put, _ := interruptedPut(t, c, "/aborted", rig.Noise(1, 4<<20))
		put.Signal(signal)
		assert.NotZero(t, put.Wait().Code)
	}
	away := c.Pilots[0]
	away.Signal(syscall.SIGSTOP)
	c.OK("fs", "-rm", "-r", "/*-in", "/*-out")
	assert.Zero(t, c.Fsck("/").Files)
	away.Signal(syscall.SIGCONT)

	rig.Until(t, rig.Patience, "every disk is empty", func() bool {
		return len(c.Masters[0].Blocks()) == 0 && !slices.ContainsFunc(c.Pilots, func(p *rig.Pilot) bool { return len(p.Blocks())+len(p.WorkFiles()) > 0 })
	})
}
