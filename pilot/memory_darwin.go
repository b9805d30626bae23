package pilot

import "golang.org/x/sys/unix"

// machineMemory returns the memory of the machine.
func machineMemory() int64 {
	bytes, _ := unix.SysctlUint64("hw.memsize") // every release has it
	return int64(bytes)
}

// releaseCode does nothing on macOS.
func releaseCode() {}
