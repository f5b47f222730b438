package git

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/builtins/git/internal/repo"
)

// A server is a repository behind git's smart HTTP protocol, in its first version, which every
// host still speaks. Nothing that it sends is trusted.
type server struct {
	*git
	url          string // without a slash at its end
	capabilities []string
}

const (
	uploadPack  = "git-upload-pack"
	receivePack = "git-receive-pack"

	flushPacket = "0000"
)

func isHTTP(address string) bool {
	return strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://")
}

// withoutUser returns an address as git prints and logs it.
func withoutUser(address string) string {
	u, err := url.Parse(address)
	if err != nil || !isHTTP(address) {
		return address
	}
	u.User = nil
	return u.String()
}

// printable keeps a server's words from controlling a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' && r != '\t' && r != '\n' || r >= 0x7f && r < 0xa0 {
			return -1
		}
		return r
	}, text)
}

// request sends a body to a service, or with none asks what the service offers. The caller closes the answer.
func (s *server) request(service string, body []byte) *packets {
	method, address, wantedType := http.MethodPost, s.url+"/"+service, "application/x-"+service+"-result"
	content := io.Reader(bytes.NewReader(body))
	if body == nil {
		method, address, wantedType = http.MethodGet, s.url+"/info/refs?service="+service, "application/x-"+service+"-advertisement"
		content = nil
	}
	request, err := http.NewRequest(method, address, content)
	if err != nil {
		s.unreachable("the address is malformed")
	}
	s.setHeaders(request, service)
	response, err := s.setup.Transport(s.Proc, request)
	if err != nil {
		s.unreachable(err.Error())
	}
	if response.StatusCode != http.StatusOK || !strings.HasPrefix(response.Header.Get("Content-Type"), wantedType) {
		_ = response.Body.Close()
		s.refused(response.StatusCode)
	}
	if moved, _, ok := strings.Cut(response.Request.URL.String(), "/info/refs?"); ok && withoutUser(moved) != withoutUser(s.url) {
		s.url = moved
		s.notef("warning: redirecting to %s/", withoutUser(moved))
	}
	return &packets{server: s, source: bufio.NewReader(response.Body), Closer: response.Body}
}

func (s *server) setHeaders(request *http.Request, service string) {
	request.Header.Set("User-Agent", "git/"+version)
	if request.Method == http.MethodPost {
		request.Header.Set("Content-Type", "application/x-"+service+"-request")
		request.Header.Set("Accept", "application/x-"+service+"-result")
	}
	for _, setting := range s.Config {
		scope, isHeader := strings.CutSuffix(setting.Key, ".extraheader")
		prefix := strings.TrimSuffix(strings.TrimPrefix(scope, "http."), "/") + "/"
		name, value, ok := strings.Cut(setting.Value, ":")
		if isHeader && ok && (scope == "http" || strings.HasPrefix(withoutUser(s.url)+"/", prefix)) {
			request.Header.Add(name, strings.TrimSpace(value))
		}
	}
}

func (s *server) unreachable(why string) {
	fatalf("unable to access '%s/': %s", withoutUser(s.url), printable(why))
}

func (s *server) refused(status int) {
	switch status {
	case http.StatusOK:
		s.unreachable("it does not speak git's smart HTTP protocol")
	case http.StatusNotFound:
		fatalf("repository '%s/' not found", withoutUser(s.url))
	case http.StatusUnauthorized:
		fatalf("Authentication failed for '%s/'; the operator can supply a token with --net-header", withoutUser(s.url))
	}
	s.unreachable("The requested URL returned error: " + strconv.Itoa(status))
}

// packets reads an answer. Each packet starts with its length, in four hexadecimal digits.
type packets struct {
	io.Closer
	server  *server
	source  *bufio.Reader
	pending string // of the data channel
}

// next returns a packet, or false at the empty one that ends a section.
func (p *packets) next() (string, bool) {
	p.server.Meter.Work(10)
	length, err := strconv.ParseUint(string(p.take(4)), 16, 16)
	if err != nil || length > 0 && length < 4 {
		fatalf("protocol error: bad line length")
	}
	if length == 0 {
		return "", false
	}
	text := string(p.take(int(length) - 4))
	if why, failed := strings.CutPrefix(text, "ERR "); failed {
		fatalf("remote error: %s", printable(strings.TrimSpace(why)))
	}
	return text, true
}

func (p *packets) take(n int) []byte {
	data := make([]byte, n)
	_, err := io.ReadFull(p.source, data)
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		fatalf("the remote end hung up unexpectedly")
	}
	if err != nil {
		p.server.unreachable(err.Error())
	}
	return data
}

// Read returns the data channel of the rest of the answer, and prints its messages.
func (p *packets) Read(data []byte) (int, error) {
	for p.pending == "" {
		text, ok := p.next()
		switch {
		case !ok:
			return 0, io.EOF
		case strings.HasPrefix(text, "\x01"):
			p.pending = text[1:]
		case strings.HasPrefix(text, "\x02"):
			for line := range strings.Lines(printable(text)) {
				p.server.notef("remote: %s", strings.TrimSuffix(line, "\n"))
			}
		case strings.HasPrefix(text, "\x03"):
			fatalf("remote error: %s", strings.TrimSpace(printable(text)))
		case !strings.HasPrefix(text, "ACK ") && !strings.HasPrefix(text, "NAK"):
			fatalf("protocol error: bad band")
		}
	}
	n := copy(data, p.pending)
	p.pending = p.pending[n:]
	return n, nil
}

func appendPacket(body []byte, format string, args ...any) []byte {
	text := fmt.Sprintf(format, args...)
	return fmt.Appendf(body, "%04x%s", len(text)+4, text)
}

// advertise asks a service for the repository's references.
func (s *server) advertise(service string) advertisement {
	answer := s.request(service, nil)
	defer func() { _ = answer.Close() }()
	for more := true; more; { // it first names the service
		_, more = answer.next()
	}
	a := advertisement{peeled: map[repo.ID]repo.ID{}}
	for line, more := answer.next(); more; line, more = answer.next() {
		s.Meter.Reserve(128 + len(line))
		line, offers, hasOffers := strings.Cut(strings.TrimSuffix(line, "\n"), "\x00")
		if hasOffers {
			s.capabilities = strings.Fields(offers)
		}
		a.addLine(line)
	}
	for _, offer := range s.capabilities {
		if branch, ok := strings.CutPrefix(offer, "symref=HEAD:refs/heads/"); ok && repo.IsRefName(branch) {
			a.branch = branch
		}
		if format, ok := strings.CutPrefix(offer, "object-format="); ok && format != "sha1" {
			fatalf("a repository of the format %s is not supported in vsh", printable(format))
		}
	}
	return a
}

func (a *advertisement) addLine(line string) {
	digits, name, _ := strings.Cut(line, " ")
	id, ok := repo.ParseID(digits)
	switch {
	case !ok || id.IsZero():
	case name == "HEAD":
		a.head = id
	case strings.HasSuffix(name, "^{}") && len(a.refs) > 0:
		a.peeled[a.refs[len(a.refs)-1].ID] = id
	case strings.HasPrefix(name, "refs/") && repo.IsRefName(name):
		a.refs = append(a.refs, repo.Ref{Name: name, ID: id})
	}
}

// asking returns the capabilities to ask for: the first, which is needed, and those of the others that are offered.
func (s *server) asking(needed string, welcome ...string) string {
	if !slices.Contains(s.capabilities, needed) {
		s.unreachable("the server does not offer " + needed)
	}
	welcome = slices.DeleteFunc(welcome, func(name string) bool { return !slices.Contains(s.capabilities, name) })
	return strings.Join(append(welcome, needed), " ")
}

// fetchPack brings objects into g's repository, with their history or as much of it as depth says.
func (s *server) fetchPack(g *git, wanted []repo.ID, depth int) {
	if depth > 0 {
		s.asking("shallow")
	}
	ends := g.ShallowEnds()
	answer := s.request(uploadPack, s.fetchRequest(g, wanted, ends, depth))
	defer func() { _ = answer.Close() }()
	if depth > 0 {
		ends = answer.readEnds(ends)
	}
	g.ReceivePack(answer, wanted, ends)
	g.SetShallowEnds(slices.DeleteFunc(ends, func(id repo.ID) bool { return !g.HasObject(id) }))
}

// fetchRequest names the latest commits that the repository has, and asks for the pack in the same round.
func (s *server) fetchRequest(g *git, wanted, ends []repo.ID, depth int) (body []byte) {
	capabilities := " " + s.asking("side-band-64k", "multi_ack_detailed", "ofs-delta", "no-progress")
	for _, id := range wanted {
		body = appendPacket(body, "want %s%s\n", id, capabilities)
		capabilities = ""
	}
	for _, id := range ends {
		body = appendPacket(body, "shallow %s\n", id)
	}
	if depth > 0 {
		body = appendPacket(body, "deepen %d\n", depth)
	}
	body = append(body, flushPacket...)

	const mostCommits = 256
	walk := g.NewWalk()
	for _, ref := range g.Refs("refs/") {
		if tip := walk.Include(ref.ID, ""); tip != nil {
			body = appendPacket(body, "have %s\n", tip.ID)
		}
	}
	named := 0
	for commit := range walk.Commits() {
		body = appendPacket(body, "have %s\n", commit.ID)
		if named++; named == mostCommits {
			break
		}
	}
	return appendPacket(body, "done\n")
}

// readEnds applies the section that says where a shallow history now ends.
func (p *packets) readEnds(ends []repo.ID) []repo.ID {
	for line, more := p.next(); more; line, more = p.next() {
		p.server.Meter.Reserve(64)
		verb, digits, _ := strings.Cut(strings.TrimSpace(line), " ")
		id, _ := repo.ParseID(digits)
		if verb == "shallow" {
			ends = append(ends, id)
		} else {
			ends = slices.DeleteFunc(ends, func(end repo.ID) bool { return end == id })
		}
	}
	return ends
}

// sendPack asks the server to move references, and returns why it refused each one that it did.
func (s *server) sendPack(has advertisement, refs []*pushed) (refusals map[string]string) {
	var body []byte
	var wanted, others []repo.ID
	s.asking("side-band-64k")
	capabilities := "\x00" + s.asking("report-status", "side-band-64k")
	for _, id := range s.ShallowEnds() {
		body = appendPacket(body, "shallow %s\n", id)
	}
	refusals = map[string]string{}
	for _, ref := range refs {
		body = appendPacket(body, "%s %s %s%s", has.ref(ref.to), ref.id, ref.to, capabilities)
		capabilities = ""
		refusals[ref.to] = "the server did not answer"
		if !ref.id.IsZero() {
			wanted = append(wanted, ref.id)
		}
	}
	body = append(body, flushPacket...)
	for _, ref := range has.refs {
		others = append(others, ref.ID)
	}
	if wanted != nil {
		body = append(body, s.Pack(wanted, others)...)
	}

	answer := s.request(receivePack, body)
	defer func() { _ = answer.Close() }()
	report := &packets{server: s, source: bufio.NewReader(answer)}
	for line, more := report.next(); more; line, more = report.next() {
		verdict, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		name, why, _ := strings.Cut(rest, " ")
		if verdict == "ok" {
			delete(refusals, name)
		} else if verdict == "ng" && refusals[name] != "" {
			refusals[name] = cmp.Or(printable(why), "no reason given")
		}
	}
	_, _ = io.Copy(io.Discard, answer) // for the messages that come after the report
	return refusals
}
