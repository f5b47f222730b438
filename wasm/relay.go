package wasm

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/vsh/vsh/internal/kernel/loopback"
	"github.com/vsh/vsh/proc"
)

// No socket of a guest reaches the host. One that connects outward is joined to the shell's relay, a
// process that reads its HTTP requests and sends those that the network's rules allow.

const (
	// relayPrefix starts the addresses that stand for names. They are of a range kept for benchmarks.
	relayPrefix = "\xc6\x12"
	maxNames    = 1 << 10
	maxHostName = 256
)

// outward is what a guest has of the network outside the shell.
type outward struct {
	names  []string // by the last two bytes of their addresses, less one
	relays []*proc.Proc
	used   bool
}

// relayChild returns a child for the relay, which holds none of the guest's files.
func (g *guest) relayChild(args ...string) *proc.Proc {
	child := g.p.Child()
	child.Args = append([]string{proc.RelayName}, args...)
	for fd := range g.files {
		_ = child.SetFile(fd, nil) // the number is in range, as it has been open
	}
	return child
}

// relayAllows asks whether any request to a host, and to a port if one is given, would be allowed.
func (g *guest) relayAllows(destination ...string) bool {
	relay := g.p.Relay()
	return relay != nil && g.relayChild(append([]string{"--allows", "--"}, destination...)...).Run(relay) == 0
}

func (g *guest) reportRefusal(destination string) {
	const reason = "not allowed in this sandbox; its operator can allow it with --allow-net"
	g.p.ReportRequest(proc.Request{Method: "CONNECT", URL: destination, Error: reason})
	g.p.ReportUnsupported("network access to " + destination)
}

// sysResolve takes a name, and stores the IPv4 address that stands for it.
func (g *guest) sysResolve(a arguments) int {
	name := strings.ToLower(g.cString(a.u32(0), maxHostName, errNoEntry))
	index := slices.Index(g.names, name)
	if index < 0 {
		if len(g.names) == maxNames || !g.relayAllows(name) {
			g.reportRefusal(name)
			panic(errNoEntry)
		}
		index = len(g.names)
		g.names = append(g.names, name)
	}
	g.outward.used = true
	copy(g.bytes(a.u32(1), 4), binary.BigEndian.AppendUint16([]byte(relayPrefix), uint16(index+1)))
	return 0
}

// hostsAt returns what the guest may have meant by an address.
func (g *guest) hostsAt(address loopback.Address) []string {
	host := loopback.Unmapped(address.Host)
	if len(host) == len(loopback.Localhost) && strings.HasPrefix(host, relayPrefix) {
		if index := int(binary.BigEndian.Uint16([]byte(host[2:]))) - 1; index >= 0 && index < len(g.names) {
			return g.names[index : index+1]
		}
	}
	ip, _ := netip.AddrFromSlice([]byte(host))
	if ip.IsLoopback() {
		return []string{ip.String(), "localhost"}
	}
	return []string{ip.String()}
}

// connectOutward joins a socket to a relay, and reports false if its destination is not allowed.
func (g *guest) connectOutward(socket *proc.Socket, address loopback.Address) bool {
	port := strconv.Itoa(address.Port)
	hosts := g.hostsAt(address)
	i := slices.IndexFunc(hosts, func(host string) bool { return g.relayAllows(host, port) })
	if i < 0 {
		if !loopback.IsLocal(address.Host) {
			g.reportRefusal(hosts[0] + ":" + port)
		}
		return false
	}
	far := g.p.OpenSocket(must(socket.Pair(address)))
	child := g.relayChild("--", hosts[i], port)
	g.p.Give(child, 0, far)
	child.Spawn(g.p.Relay())
	g.relays = append(slices.DeleteFunc(g.relays, (*proc.Proc).Done), child)
	g.outward.used = true
	return true
}

// stopRelays ends the requests that a guest has left unanswered.
func (g *guest) stopRelays() {
	for _, relay := range g.relays {
		g.p.Signal(relay, proc.SIGKILL)
	}
}

// sysRelayCertificate stores the certificate, as PEM, by which the relay passes for a server, and returns its length.
// That is 0 until the guest has looked outward.
func (g *guest) sysRelayCertificate(a arguments) int {
	if !g.outward.used {
		return 0
	}
	certificate, _ := g.relayChild("--certificate").Capture(g.p.Relay())
	if len(certificate) > a.int(1) {
		panic(errRange)
	}
	return copy(g.bytes(a.u32(0), a.u32(1)), certificate)
}
