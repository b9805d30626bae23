package ipc

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// tieGroup has the kernel kill a process group when the other end of a pipe closes, until untie is called. That
// covers a program that has not yet got to [Supervise].
func tieGroup(lifeline *os.File, group int) (untie func(), _ error) {
	fd := lifeline.Fd()
	_, owner := unix.FcntlInt(fd, unix.F_SETOWN, -group)
	_, signal := unix.FcntlInt(fd, unix.F_SETSIG, int(unix.SIGKILL))
	_, async := unix.FcntlInt(fd, unix.F_SETFL, unix.O_ASYNC)
	return func() { _, _ = unix.FcntlInt(fd, unix.F_SETFL, 0) }, errors.Join(owner, signal, async)
}

// Children returns the children of a process.
func Children(pid int) (children []int) {
	dir := fmt.Sprint("/proc/", pid, "/task/")
	threads, _ := os.ReadDir(dir) // a glob would list each thread's directory too, at three times the cost
	for _, thread := range threads {
		text, _ := os.ReadFile(dir + thread.Name() + "/children") // the thread may have ended
		for field := range strings.FieldsSeq(string(text)) {
			if child, err := strconv.Atoi(field); err == nil {
				children = append(children, child)
			}
		}
	}
	return children
}

var adoptsOrphans bool

func adoptOrphans() {
	adoptsOrphans = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == nil // without it, orphans are still in the session
}

// Alone reports whether it is certain that nothing which this process has started is still there.
func Alone() bool {
	return adoptsOrphans && errors.Is(unix.Waitid(unix.P_ALL, 0, new(unix.Siginfo), unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil), unix.ECHILD)
}

func allProcesses() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}
