package policy

import (
	"bytes"
	"slices"
)

// A sieve tells in one pass that none of several patterns occurs in a text, as is usual for secrets.
type sieve struct {
	starts [1 << 13]bool // by the hash of a lead's first three bytes
	leads  [][]byte
}

// newSieve returns nil if a match of some secret could start with anything.
func newSieve(secrets []*secret) *sieve {
	if len(secrets) == 0 {
		return nil
	}
	s := &sieve{}
	for _, secret := range secrets {
		if secret.leads == nil || slices.ContainsFunc(secret.leads, func(lead string) bool { return len(lead) < 3 }) {
			return nil
		}
		for _, lead := range secret.leads {
			s.starts[slot(uint32(lead[0])<<16|uint32(lead[1])<<8|uint32(lead[2]))] = true
			s.leads = append(s.leads, []byte(lead))
		}
	}
	return s
}

// slot hashes the low three bytes of window, whatever their letter case.
func slot(window uint32) uint32 { return (window<<8 | 0x20202000) * 0x9e3779b1 >> 19 }

// clears reports whether text surely has no secret, nor the start of one.
func (s *sieve) clears(text []byte) bool {
	if s == nil || bytes.Contains(text, []byte("\u212a")) || bytes.Contains(text, []byte("\u017f")) { // these fold to k and s
		return false
	}
	var window uint32
	for i, c := range text {
		if window = window<<8 | uint32(c); s.starts[slot(window)] && i >= 2 && s.startsWithLead(text[i-2:]) {
			return false
		}
	}
	return true
}

func (s *sieve) startsWithLead(text []byte) bool {
	return slices.ContainsFunc(s.leads, func(lead []byte) bool {
		return len(text) >= len(lead) && text[0]|0x20 == lead[0]|0x20 && bytes.EqualFold(text[:len(lead)], lead)
	})
}
