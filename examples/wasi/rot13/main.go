// Command rot13 writes the file IN to the file OUT with its letters rotated. It knows nothing of vsh.
package main

import (
	"bytes"
	"log"
	"os"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: rot13 IN OUT")
	}
	text, err := os.ReadFile(os.Args[1])
	if err == nil {
		err = os.WriteFile(os.Args[2], bytes.Map(rotate, text), 0o666)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func rotate(r rune) rune {
	for _, a := range "aA" {
		if r >= a && r < a+26 {
			return a + (r-a+13)%26
		}
	}
	return r
}
