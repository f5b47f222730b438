// Command vsh-bench times a vsh program beside the host's bash and GNU tools, and checks that their output agrees.
//
//	go build -o bin/vsh ./cmd/vsh && go run ./cmd/vsh-bench bin/vsh [CHART.svg]
package main

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"html"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

//go:embed workloads.txt
var workloads string

type row struct {
	name  string
	ratio float64
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 || len(os.Args) > 3 {
		log.Fatal("usage: vsh-bench VSH [CHART.svg]")
	}
	rows, err := measure(os.Args[1])
	if err == nil && len(os.Args) == 3 {
		err = os.WriteFile(os.Args[2], chart(rows), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func measure(vsh string) (rows []row, err error) {
	dir, err := os.MkdirTemp("", "vsh-bench")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if vsh, err = filepath.Abs(vsh); err == nil {
		err = fill(dir)
	}
	if err == nil {
		err = addRepository(dir)
	}
	if err != nil {
		return nil, err
	}
	fmt.Println("| Workload | vsh | bash | Ratio |\n|---|--:|--:|--:|")
	logSum := 0.0
	for line := range strings.Lines(workloads) {
		name, script, _ := strings.Cut(strings.TrimSpace(line), "\t")
		best, err := race(dir, []string{vsh, "-w", dir, "-c", script}, []string{"bash", "-c", script})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		ratio := float64(best[0]) / float64(best[1])
		fmt.Printf("| %s | %.1f ms | %.1f ms | %.2f |\n", name, best[0].Seconds()*1000, best[1].Seconds()*1000, ratio)
		rows, logSum = append(rows, row{name, ratio}), logSum+math.Log(ratio)
	}
	fmt.Printf("| Geometric mean | | | %.2f |\n", math.Exp(logSum/float64(len(rows))))
	return rows, nil
}

// race runs the two commands in turn, at least three times and for a second, and returns the best time of each.
func race(dir string, commands ...[]string) (best [2]time.Duration, err error) {
	for round, begun := 0, time.Now(); round < 3 || time.Since(begun) < time.Second; round++ {
		var outputs [2][]byte
		for i, args := range commands {
			command := exec.Command(args[0], args[1:]...)
			command.Dir, command.Env = dir, environment()
			start := time.Now()
			if outputs[i], err = command.Output(); err != nil {
				return best, fmt.Errorf("%s: %w", args[0], err)
			}
			if took := time.Since(start); round == 0 || took < best[i] {
				best[i] = took
			}
		}
		if !bytes.Equal(outputs[0], outputs[1]) {
			return best, fmt.Errorf("vsh printed %q and bash %q", outputs[0], outputs[1])
		}
	}
	return best, nil
}

// fill makes the workspace: Go's own sources, and a made-up web log in two formats.
func fill(dir string) error {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return err
	}
	var plain, json []byte
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range 400_000 {
		method, status := []string{"GET", "GET", "POST", "PUT"}[rng.IntN(4)], []int{200, 200, 200, 301, 404, 500}[rng.IntN(6)]
		path, size := fmt.Sprintf("/%s/%d", []string{"users", "orders", "static"}[rng.IntN(3)], rng.IntN(5000)), rng.IntN(100_000)
		if plain = fmt.Appendf(plain, "192.0.2.%d %s %s %d %d\n", rng.IntN(256), method, path, status, size); i < 100_000 {
			json = fmt.Appendf(json, `{"method":%q,"path":%q,"status":%d,"bytes":%d}`+"\n", method, path, status, size)
		}
	}
	return errors.Join(os.CopyFS(filepath.Join(dir, "src"), os.DirFS(filepath.Join(strings.TrimSpace(string(root)), "src"))),
		os.WriteFile(filepath.Join(dir, "access.log"), plain, 0o644), os.WriteFile(filepath.Join(dir, "access.jsonl"), json, 0o644))
}

// environment keeps what vsh needs to find its tool pack.
func environment() []string {
	env := []string{"LANG=C.UTF-8", "GIT_CONFIG_GLOBAL=/dev/null"}
	for _, name := range []string{"PATH", "HOME", "VSH_TOOLS"} {
		env = append(env, name+"="+os.Getenv(name))
	}
	return env
}

// addRepository makes a packed repository of the sources, with a hundred commits and some edits.
func addRepository(dir string) error {
	const script = `cp -r src repo; cd repo; git init -q; git config gc.auto 0
		git config user.name Bench; git config user.email bench@example.com
		git add .; git commit -qm Sources
		for i in {1..100}; do
			sed -i "$((i * 19))i // note $i" go/parser/parser.go go/types/expr.go
			git commit -qm "Note $i" go/parser/parser.go go/types/expr.go
		done
		git gc -q; sed -i 1d io/*.go; sleep 1; git status`
	command := exec.Command("bash", "-ec", script)
	command.Dir, command.Env = dir, environment()
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("making the repository: %w\n%s", err, output)
	}
	return nil
}

// chart draws the ratios as bars from 1, on a logarithmic scale.
func chart(rows []row) []byte {
	const unit, perDoubling, rowHeight = 470, 45, 22
	height := rowHeight*len(rows) + 40
	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="680" height="%d" font-family="sans-serif" font-size="13">
<rect width="100%%" height="100%%" fill="white"/><text x="%d" y="18" text-anchor="middle">time as a ratio to bash (left is faster)</text>
<line x1="%[2]d" x2="%[2]d" y1="26" y2="%[1]d" stroke="black"/>`+"\n", height, unit)
	for i, r := range rows {
		y, length, color := 32+i*rowHeight, perDoubling*math.Log2(r.ratio), "#2b7a4b"
		if length > 0 {
			color = "#b5482f"
		}
		svg = fmt.Appendf(svg, `<text x="8" y="%d">%s</text><rect x="%.0f" y="%d" width="%.0f" height="16" fill="%s"/><text x="%.0f" y="%[1]d">%.2[8]f</text>`+"\n",
			y+13, html.EscapeString(r.name), unit+min(length, 0), y, math.Abs(length), color, unit+max(length, 0)+6, r.ratio)
	}
	return append(svg, "</svg>\n"...)
}
