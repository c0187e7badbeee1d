// go_stacks MODE MILLISECONDS: spends that much CPU time below main.outer and main.inner, in one of
// the places where Go's runtime does something to a stack.
package main

import (
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

var sink int

// It has no frame, so frame pointers skip its caller.
//
//go:noinline
func leaf(count int) (sum int) {
	for i := 0; i < count; i++ {
		sum += i*i ^ sum
	}
	return sum
}

//go:noinline
func descend(depth int, work func()) int {
	var padding [512]int
	if depth == 0 {
		work()
		return 0
	}
	padding[depth%64] = descend(depth-1, work)
	return padding[1]
}

//go:noinline
func spin() { sink += leaf(500000) }

//go:noinline
func walk() {
	var callers [32]uintptr
	for i := 0; i < 2000; i++ {
		runtime.Callers(0, callers[:])
	}
}

//go:noinline
func grow() { descend(60, func() {}) }

//go:noinline
func readClock() {
	for i := 0; i < 20000; i++ {
		sink += time.Now().Nanosecond()
	}
}

//go:noinline
func raise() {
	pid, tid := os.Getpid(), syscall.Gettid()
	for i := 0; i < 500; i++ {
		syscall.Tgkill(pid, tid, syscall.SIGWINCH)
	}
}

//go:noinline
func yield() {
	for i := 0; i < 5000; i++ {
		runtime.Gosched()
	}
}

//go:noinline
func deep() { descend(80, spin) }

var modes = map[string]func(){"spin": spin, "systemstack": walk, "morestack": grow,
	"vdso": readClock, "signal": raise, "mcall": yield, "deep": deep}

//go:noinline
func inner(work func()) { work(); sink++ }

//go:noinline
func outer(work func(), done chan bool) { inner(work); done <- true }

func used() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func main() {
	milliseconds, _ := strconv.Atoi(os.Args[2])
	done := make(chan bool)
	end := used() + time.Duration(milliseconds)*time.Millisecond
	// Each goroutine starts with a small stack. A busy host makes a guest's CPU time leap.
	for round := 0; used() < end || round < milliseconds/10; round++ {
		go outer(modes[os.Args[1]], done)
		<-done
	}
}
