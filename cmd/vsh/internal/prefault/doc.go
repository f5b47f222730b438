// Package prefault takes a twentieth off the program's start on Linux. The initialisers of the linked libraries
// fill a megabyte of heap, one fault at a time, while the other cores are idle. This has one of those map it ahead.
//
// Go initialises a package once its imports are ready, so this one must import nothing but the lowest.
package prefault
