package pilot

import (
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/sys/unix"
)

// machineMemory returns the memory of the machine, or of this process's control group if that has less.
func machineMemory() int64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // it fails only for a bad pointer
	limit, err := memlimit.FromCgroup()
	if err != nil {
		limit = math.MaxUint64
	}
	return int64(min(info.Totalram*uint64(info.Unit), limit))
}

// releaseCode takes the program's code off this process's resident memory, by which some batch systems judge a slot.
// Half of it was needed only to start. The rest comes back from the page cache as it is used.
func releaseCode() {
	maps, _ := os.ReadFile("/proc/self/maps")
	for line := range strings.Lines(string(maps)) {
		var start, end uintptr
		if _, err := fmt.Sscanf(line, "%x-%x r-xp", &start, &end); err == nil {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED) // or it stays
			return
		}
	}
}
