package curl

import (
	"fmt"
	"io"
	"mime"
	"os"
	"strings"

	"github.com/vsh/vsh/proc"
)

// writeFile writes text, and then the body if that is given, to a file or for "-" to standard output.
func (t *transfer) writeFile(name, text string, body func(io.Writer) *failure) *failure {
	t.p.Stdout.Flush()
	file, err := t.p.Descriptor(1), error(nil)
	if name != "-" && body != nil && t.offset > 0 {
		file, err = t.p.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	} else if name != "-" {
		file, err = t.p.Create(name)
	}
	if err == nil {
		defer func() { _ = file.Close() }()
		_, err = file.WriteString(text)
	}
	if err != nil {
		return failf(cannotWrite, "Failure writing output to %s: %s", name, proc.Reason(err))
	} else if body == nil {
		return nil
	}
	return body(file)
}

// remoteName is the last part of the URL's path, which cannot lead to another folder.
func (t *transfer) remoteName() string {
	escaped := t.url.EscapedPath()
	return escaped[strings.LastIndexByte(escaped, '/')+1:]
}

// suggestedName is the last part of the name in the response's Content-Disposition, or "".
func (t *transfer) suggestedName() string {
	_, parameters, _ := mime.ParseMediaType(t.response.Header.Get("Content-Disposition"))
	name := parameters["filename"]
	if name = name[strings.LastIndexAny(name, `/\`)+1:]; name == "-" || strings.Trim(name, ".") == "" {
		return ""
	}
	return name
}

func (t *transfer) exists(name string) bool {
	_, err := t.p.FS.Lstat(name)
	return err == nil
}

func (t *transfer) sizeOf(name string) int64 {
	if info, err := t.p.FS.Stat(name); err == nil && info.IsRegular() {
		return info.Size()
	}
	return 0
}

// resume asks for only what follows an offset, to be added to the file.
func (t *transfer) resume(offset int64) {
	if t.offset = offset; offset > 0 {
		t.header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
}
