package tool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/text/textfile"
	"github.com/vsh/vsh/policy"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// Each file tool runs as a command of the shell, named as the tool and with the path as its
// argument. So it is under every rule and limit that a script is, and in the same records.
const (
	readFileTool  = "read_file"
	writeFileTool = "write_file"
	editFileTool  = "edit_file"
)

// defineFileTools offers those that could ever succeed.
func (s *Set) defineFileTools() {
	permitted := func(name string) bool { return s.config.Policy.Check(policy.Command{Name: name, Partial: true}) == nil }
	if permitted(readFileTool) {
		define(s, Tool{Name: readFileTool, ReadOnly: true, Risk: "low",
			Description: "Read a file as bash sees it: text with numbered lines, an image, or the names in a folder."}, s.readFile)
	}
	if s.isReadOnly() {
		return
	}
	writer := Tool{Output: outputOf[editResult](), Risk: "medium", Destructive: s.config.WriteThrough}
	if permitted(writeFileTool) {
		writer.Name = writeFileTool
		writer.Description = "Make a file, and its folders, or replace all of one. A file that exists keeps its encoding and line ends."
		define(s, writer, s.writeFile)
	}
	if permitted(editFileTool) {
		writer.Name = editFileTool
		writer.Description = "Replace exact text in a file. It must be there just once, unless replace_all is set. " +
			"Write line ends as \\n; the file keeps its own, and its encoding."
		define(s, writer, s.editFile)
	}
}

func (s *Set) isReadOnly() bool { return s.config.ReadOnly || s.config.Policy.ReadOnly() }

// A fileAction does a tool's work on the file at an absolute path, and says what it did.
type fileAction func(p *proc.Proc, name string) (string, error)

type editResult struct {
	Message string       `json:"message"`
	Changes []vfs.Change `json:"changes" about:"What this call changed in the workspace."`
	Output  string       `json:"output,omitempty" about:"What vsh and background jobs printed meanwhile."`
}

// onFile runs an action as the command of a tool.
func (s *Set) onFile(ctx context.Context, tool, name string, action fileAction) Result {
	if isWindowsPath(name) {
		name = s.virtualPath("", name)
	} else if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
		name = path.Join(vfs.Home, rest)
	}
	var out editResult
	command := func(p *proc.Proc) error {
		message, err := action(p, p.FS.Abs(name))
		if err != nil {
			out.Message = fmt.Sprintf("%s: %s", p.FS.Abs(name), proc.Reason(err))
			return proc.Exit(1)
		}
		out.Message = message
		return nil
	}
	printed := newSpool()
	r, err := s.sh.RunCommand(ctx, command, []string{tool, name}, vsh.Caller(s.caller), vsh.Stdout(printed), vsh.Merged())
	if r == nil {
		return failure("%v", err)
	}
	if r.Refusal != nil {
		out.Message = ""
	}
	out.Message = s.config.Policy.Redact(out.Message)
	out.Changes, _ = firstChanges(r.Changes)
	out.Output, _, _ = s.abridge(printed, "stdout")
	out.Output = joinLines(out.Output, notices(r))
	if err != nil {
		out.Output = joinLines(out.Output, err.Error())
	}
	result := Result{Text: out.Message, Structured: out, IsError: err != nil || r.ExitCode != 0 || len(r.Conflicts) > 0}
	if out.Message != "" && out.Output != "" {
		result.Text = joinLines(out.Message, "[printed meanwhile]")
	}
	result.Text = joinLines(result.Text, out.Output)
	return result
}

// needRegular refuses what could not be read to an end, or written again as it was.
func needRegular(info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return syscall.EISDIR
	case !info.Mode().IsRegular():
		return errors.New("it is not a regular file")
	}
	return nil
}

func loadText(p *proc.Proc, name string) (textfile.File, error) {
	info, err := p.FS.Stat(name)
	if err == nil {
		err = needRegular(info)
	}
	if err != nil {
		return textfile.File{}, err
	}
	data, err := p.ReadFile(name)
	const copies = 4 // as it is decoded, searched, changed and encoded
	p.Meter.Fit(budget.Times(len(data), copies))
	return textfile.Decode(data), err
}

// saveText replaces the text of a file that exists. If the new one does not fit, the old one is put back.
func saveText(p *proc.Proc, name string, file textfile.File, text string) error {
	err := p.FS.WriteFile(name, []byte(file.Encode(text)), 0o666)
	if errors.Is(err, syscall.ENOSPC) {
		_ = p.FS.WriteFile(name, []byte(file.Encode(file.Text)), 0o666)
	}
	return err
}

type writeArgs struct {
	Path    string `json:"file_path" min:"1" about:"Absolute, or relative to bash's working folder."`
	Content string `json:"content" about:"All of the new text."`
}

func (s *Set) writeFile(ctx context.Context, args writeArgs) Result {
	return s.onFile(ctx, writeFileTool, args.Path, func(p *proc.Proc, name string) (string, error) {
		file, err := loadText(p, name)
		if errors.Is(err, fs.ErrNotExist) {
			return "Created " + name + ".", createFile(p, name, args.Content)
		}
		if file.IsBinary() {
			return "Replaced " + name + ".", p.FS.WriteFile(name, []byte(args.Content), 0o666)
		}
		if err == nil {
			err = file.Admits(args.Content)
		}
		if err != nil {
			return "", err
		}
		text := args.Content
		if file.Encode("") != "" { // it has a mark already
			text = strings.TrimPrefix(text, "\ufeff")
		}
		return "Replaced " + name + ".", saveText(p, name, file, file.Adapt(text, 0))
	})
}

func createFile(p *proc.Proc, name, content string) error {
	if err := p.FS.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	err := p.FS.WriteFile(name, []byte(content), 0o666)
	if errors.Is(err, syscall.ENOSPC) {
		_ = p.FS.Unlink(name) // or a part would pass for the whole
	}
	return err
}

type editArgs struct {
	Path string `json:"file_path" min:"1" about:"Absolute, or relative to bash's working folder."`
	Old  string `json:"old_string" about:"The text to replace, with its indentation and without line numbers."`
	New  string `json:"new_string" about:"The text to put in its place."`
	All  bool   `json:"replace_all,omitempty" about:"Replace it wherever it is."`
}

func (s *Set) editFile(ctx context.Context, args editArgs) Result {
	return s.onFile(ctx, editFileTool, args.Path, func(p *proc.Proc, name string) (string, error) {
		if args.Old == "" {
			return "", errors.New("the text to replace is empty; to make a file, write it whole")
		}
		if args.Old == args.New {
			return "", errors.New("the old and the new text are the same")
		}
		file, err := loadText(p, name)
		if err == nil {
			err = file.Admits(args.New)
		}
		if err != nil {
			return "", err
		}
		places, err := placesToEdit(p, file, args)
		if err != nil {
			return "", err
		}
		message := fmt.Sprintf("Edited %s at line %s.", name, lineNumbers(file.Text, places))
		if len(places) > 1 {
			message = fmt.Sprintf("Edited %s in %d places, at lines %s.", name, len(places), lineNumbers(file.Text, places))
		}
		return message, saveText(p, name, file, replaced(p, file, places, args.New))
	})
}

// placesToEdit returns where the old text is, or tells the model how to do better.
func placesToEdit(p *proc.Proc, file textfile.File, args editArgs) (places []textfile.Span, _ error) {
	for place := range file.Find(args.Old) {
		p.Meter.Work(1 + len(args.Old)/64)
		overlaps := len(places) > 0 && place.Start < places[len(places)-1].End
		if !args.All || !overlaps {
			const spanCost = 32 // with the slice's spare room
			p.Meter.Reserve(spanCost)
			places = append(places, place)
		}
	}
	switch {
	case len(places) == 0:
		return nil, errors.New("the text to replace is not in the file. " + nearMiss(file, args))
	case len(places) > 1 && !args.All:
		return nil, fmt.Errorf("the text to replace is there %d times, at lines %s. "+
			"Nothing was changed; add neighbouring lines to make it unique", len(places), lineNumbers(file.Text, places))
	}
	return places, nil
}

// nearMiss guesses why a text was not found.
func nearMiss(file textfile.File, args editArgs) string {
	first, _, _ := strings.Cut(strings.TrimSpace(args.Old), "\n")
	first = strings.TrimSpace(first)
	if at := strings.Index(file.Text, first); at >= 0 && first != "" {
		return "Nothing was changed. Its first line is at line " + lineNumbers(file.Text, []textfile.Span{{Start: at}}) +
			"; read from there, and mind the white space"
	}
	return "Nothing was changed; read the file again, and copy the text exactly"
}

// lineNumbers lists where the first few places start.
func lineNumbers(text string, places []textfile.Span) string {
	const most = 10
	var numbers []string
	for _, place := range places[:min(len(places), most)] {
		numbers = append(numbers, fmt.Sprint(1+strings.Count(text[:place.Start], "\n")))
	}
	if len(places) > most {
		numbers = append(numbers, "...")
	}
	return strings.Join(slices.Compact(numbers), ", ")
}

func replaced(p *proc.Proc, file textfile.File, places []textfile.Span, with string) string {
	const copies = 6 // each line end may double, and the text is encoded and written
	p.Meter.Fit(budget.Times(len(places), copies*len(with)))
	var text strings.Builder
	copied := 0
	for _, place := range places {
		text.WriteString(file.Text[copied:place.Start])
		if strings.Contains(with, "\n") {
			p.Meter.Tick()
			text.WriteString(file.Adapt(with, place.Start))
		} else {
			text.WriteString(with)
		}
		copied = place.End
	}
	text.WriteString(file.Text[copied:])
	return text.String()
}

// insertLines puts text below a line, or at the top for 0.
func (s *Set) insertLines(ctx context.Context, name string, line int, text string) Result {
	return s.onFile(ctx, editFileTool, name, func(p *proc.Proc, name string) (string, error) {
		file, err := loadText(p, name)
		if err == nil {
			err = file.Admits(text)
		}
		if err != nil {
			return "", err
		}
		at, passed := 0, 0
		for content := range strings.Lines(file.Text) {
			if passed == line {
				break
			}
			at += len(content)
			passed++
		}
		if passed != line {
			return "", fmt.Errorf("insert_line must be from 0 to %d", passed)
		}
		text = strings.TrimSuffix(text, "\n") + "\n"
		if at > 0 && file.Text[at-1] != '\n' { // the last line has no end, and the new last one gets none
			text = "\n" + strings.TrimSuffix(text, "\n")
		}
		edited := replaced(p, file, []textfile.Span{{Start: at, End: at}}, text)
		return fmt.Sprintf("Edited %s below line %d.", name, line), saveText(p, name, file, edited)
	})
}
