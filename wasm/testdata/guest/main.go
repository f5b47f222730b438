// Command guest does what its arguments say, for tests of the WASI runtime.
package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"
)

func main() {
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		fmt.Println(errors.Unwrap(err))
		os.Exit(1)
	}
}

func run(verb string, args []string) error {
	switch verb {
	case "read":
		data, err := os.ReadFile(args[0])
		os.Stdout.Write(data)
		return err
	case "write":
		return os.WriteFile(args[0], []byte(args[1]+"\n"), 0o666)
	case "append":
		file, err := os.OpenFile(args[0], os.O_WRONLY|os.O_APPEND, 0)
		if err == nil {
			_, err = file.WriteString(args[1] + "\n")
		}
		return err
	case "list":
		entries, err := os.ReadDir(args[0])
		for _, entry := range entries {
			fmt.Println(entry)
		}
		return err
	case "remove":
		return os.Remove(args[0])
	case "rename":
		return os.Rename(args[0], args[1])
	case "link":
		return os.Link(args[0], args[1])
	case "symlink":
		return os.Symlink(args[0], args[1])
	case "truncate":
		return os.Truncate(args[0], 1)
	case "mkdir":
		return os.Mkdir(args[0], 0o777)
	case "touch":
		return os.Chtimes(args[0], time.Unix(1e9, 0), time.Unix(1e9, 0))
	case "describe":
		dir, err := os.Getwd()
		fmt.Printf("%q %s %s\n", args, os.Getenv("GREETING"), dir)
		return err
	case "copy":
		_, err := io.Copy(os.Stdout, os.Stdin)
		return err
	case "yes":
		for {
			fmt.Println("y")
		}
	case "sleep":
		d, _ := time.ParseDuration(args[0])
		start := time.Now()
		time.Sleep(d)
		fmt.Println(time.Since(start).Truncate(d))
	case "chance":
		fmt.Println(time.Now().UnixNano(), rand.Text())
	case "exit":
		status, _ := strconv.Atoi(args[0])
		os.Exit(status)
	}
	return nil
}
