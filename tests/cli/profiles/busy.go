// Writes Go's own CPU profile of a short busy loop to standard output.
package main

import (
	"os"
	"runtime/pprof"
	"syscall"
	"time"
)

func cpuTime() time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		panic(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

var sink uint64

// Small enough for the compiler to inline.
func mix(value uint64) uint64 {
	return (value ^ value>>31) * 0x94d049bb133111eb
}

//go:noinline
func spin() {
	for i := uint64(0); i < 1000000; i++ {
		sink = mix(sink + i)
	}
}

func main() {
	if err := pprof.StartCPUProfile(os.Stdout); err != nil {
		panic(err)
	}
	for cpuTime() < 300*time.Millisecond {
		spin()
	}
	pprof.StopCPUProfile()
}
