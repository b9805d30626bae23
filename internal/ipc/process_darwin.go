package ipc

import (
	"os"

	"golang.org/x/sys/unix"
)

// tieGroup can do nothing: macOS has no way to choose the signal that a pipe sends.
func tieGroup(*os.File, int) (untie func(), _ error) { return func() {}, nil }

// adoptOrphans can do nothing either. Orphans go to launchd, and are found by their session.
func adoptOrphans() {}

// Alone is never certain, since orphans are not adopted.
func Alone() bool { return false }

// Children returns the children of a process.
func Children(pid int) (children []int) {
	table, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Geteuid())
	for i := range table {
		if int(table[i].Eproc.Ppid) == pid {
			children = append(children, int(table[i].Proc.P_pid))
		}
	}
	return children
}

func allProcesses() (pids []int) {
	table, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Geteuid())
	for i := range table {
		pids = append(pids, int(table[i].Proc.P_pid))
	}
	return pids
}
