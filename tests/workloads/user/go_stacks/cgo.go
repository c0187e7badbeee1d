package main

// #cgo CFLAGS: -O2 -fomit-frame-pointer
// void c_outer(int calls_back);
import "C"

//go:noinline
func callC() { C.c_outer(0) }

//go:noinline
func callBack() { C.c_outer(1) }

//export calledBack
func calledBack() { spin(); walk() }

func init() {
	modes["cgo"] = callC
	modes["callback"] = callBack
}
