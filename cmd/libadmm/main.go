//go:build cgo

// Libadmm is the C library over packages qp and fit. Its interface is admm.h.
//
//	go build -buildmode=c-shared -o libadmm.so ./cmd/libadmm
package main

import "log"

func main() { log.Fatal("libadmm is a C library: build it with -buildmode=c-shared") }
