package openssl

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"
	"math/big"
	"net/netip"
	"slices"
	"strings"
	"time"
)

// attributeTypes are the parts of a name, by the short names that openssl gives them.
func attributeTypes() map[string]asn1.ObjectIdentifier {
	return map[string]asn1.ObjectIdentifier{
		"CN": {2, 5, 4, 3}, "C": {2, 5, 4, 6}, "L": {2, 5, 4, 7}, "ST": {2, 5, 4, 8}, "O": {2, 5, 4, 10}, "OU": {2, 5, 4, 11},
		"emailAddress": {1, 2, 840, 113549, 1, 9, 1},
	}
}

// selfSign is req -x509.
func (c *call) selfSign() {
	c.parseAll("x509 new batch utf8 sha256 nodes noenc newkey= pkeyopt= key= keyout= out= days= subj= addext=")
	switch {
	case !c.has("x509"):
		c.Unsupported("req without -x509")
	case !c.has("subj"):
		c.Fatalf("req: there is no terminal to ask for the name at; give -subj /CN=NAME")
	case !c.has("key") && !c.has("nodes", "noenc"):
		c.Unsupported("an encrypted key, which req makes without -nodes,")
	}
	const serialSize, mostDays = 19, 1_000_000
	now := c.Now().UTC()
	template := &x509.Certificate{
		SerialNumber:          new(big.Int).SetBytes(c.randomBytes(serialSize)),
		RawSubject:            c.parseName(c.value("subj", "")),
		NotBefore:             now,
		NotAfter:              now.AddDate(0, 0, c.number(c.value("days", "30"), 1, mostDays)),
		BasicConstraintsValid: true,
		IsCA:                  true,
	}
	for _, o := range c.options {
		if o.name == "addext" {
			c.addExtension(template, o.value)
		}
	}
	var key crypto.Signer
	if c.has("key") {
		key = c.privateKey(c.read(c.value("key", "")))
	} else {
		key = c.newKey(c.value("newkey", "rsa"))
	}
	text := c.armour("CERTIFICATE")(x509.CreateCertificate(nil, template, template, key.Public(), key)) // with no randomness, as RFC 6979 signs
	keyFile := c.value("keyout", "privkey.pem")
	switch {
	case c.has("key"):
	case keyFile == c.value("out", ""): // one file may hold both
		c.write(keyFile, append(c.armour("PRIVATE KEY")(x509.MarshalPKCS8PrivateKey(key)), text...), secretMode)
		return
	default:
		c.writeKey(keyFile, key)
	}
	c.output(text)
}

// parseName encodes /CN=a/O=b, in that order.
func (c *call) parseName(text string) []byte {
	if !strings.HasPrefix(text, "/") {
		c.Fatalf("req: subject name is expected to be in the format /type0=value0/type1=value1/...")
	}
	if strings.Contains(strings.ReplaceAll(text, `\+`, ""), "+") {
		c.Unsupported("a name with several values joined by +")
	}
	var name pkix.RDNSequence
	for part := range strings.SplitSeq(strings.ReplaceAll(text[1:], `\/`, "\x00"), "/") {
		kind, value, _ := strings.Cut(strings.NewReplacer("\x00", "/", `\\`, `\`, `\`, "").Replace(part), "=")
		id := attributeTypes()[kind]
		if id == nil && part != "" {
			c.Unsupported("the attribute '" + kind + "' in a name")
		}
		if value == "" {
			continue
		}
		tag := cmp.Or(map[string]int{"C": asn1.TagPrintableString, "emailAddress": asn1.TagIA5String}[kind], asn1.TagUTF8String)
		name = append(name, pkix.RelativeDistinguishedNameSET{{Type: id, Value: asn1.RawValue{Tag: tag, Bytes: []byte(value)}}})
	}
	der, err := asn1.Marshal(name)
	c.check(err)
	return der
}

func (c *call) addExtension(template *x509.Certificate, text string) {
	extension, list, _ := strings.Cut(text, "=")
	extension = strings.TrimSpace(extension)
	for item := range strings.SplitSeq(list, ",") {
		kind, value, _ := strings.Cut(strings.TrimSpace(item), ":")
		switch extension + " " + kind {
		case "subjectAltName DNS":
			template.DNSNames = append(template.DNSNames, value)
		case "subjectAltName email":
			template.EmailAddresses = append(template.EmailAddresses, value)
		case "subjectAltName IP":
			address, err := netip.ParseAddr(value)
			c.check(err)
			template.IPAddresses = append(template.IPAddresses, address.AsSlice())
		case "basicConstraints CA":
			template.IsCA = strings.EqualFold(value, "true")
		case "basicConstraints critical": // it always is
		case "extendedKeyUsage serverAuth":
			template.ExtKeyUsage = append(template.ExtKeyUsage, x509.ExtKeyUsageServerAuth)
		case "extendedKeyUsage clientAuth":
			template.ExtKeyUsage = append(template.ExtKeyUsage, x509.ExtKeyUsageClientAuth)
		default:
			c.Unsupported("-addext " + extension + "=" + kind)
		}
	}
}

func (c *call) certificates(name string) (all []*x509.Certificate) {
	for _, der := range c.blocks(c.read(name), "CERTIFICATE") {
		c.Meter.Reserve(8 * len(der))
		certificate, err := x509.ParseCertificate(der)
		c.check(err)
		c.checkSize(certificate.PublicKey)
		all = append(all, certificate)
	}
	if all == nil {
		c.Fatalf("Could not read certificate from %s", name)
	}
	return all
}

// showCertificate prints what the options ask for, in their order.
func (c *call) showCertificate() {
	c.parseAll(hashNames + " in= out= noout subject issuer startdate enddate dates serial fingerprint pubkey nameopt= ext= checkend=")
	certificate := c.certificates(c.value("in", "-"))[0]
	var text []byte
	for _, o := range c.options {
		text = append(text, c.describe(certificate, o)...)
	}
	switch {
	case !c.has("checkend"):
		if !c.has("noout") {
			text = append(text, c.armour("CERTIFICATE")(certificate.Raw, nil)...)
		}
	case certificate.NotAfter.Unix() > c.Now().Unix()+int64(c.number(c.value("checkend", ""), 0, 1<<31-1)):
		text = append(text, "Certificate will not expire\n"...)
	default:
		text = append(text, "Certificate will expire\n"...)
		c.Status = 1
	}
	c.output(text)
}

func (c *call) describe(certificate *x509.Certificate, o option) string {
	date := func(label string, t time.Time) string { return label + t.UTC().Format("=Jan _2 15:04:05 2006 GMT\n") }
	switch o.name {
	case "subject":
		return "subject=" + c.formatName(certificate.RawSubject) + "\n"
	case "issuer":
		return "issuer=" + c.formatName(certificate.RawIssuer) + "\n"
	case "startdate":
		return date("notBefore", certificate.NotBefore)
	case "enddate":
		return date("notAfter", certificate.NotAfter)
	case "dates":
		return date("notBefore", certificate.NotBefore) + date("notAfter", certificate.NotAfter)
	case "serial":
		return "serial=" + cmp.Or(fmt.Sprintf("%X", certificate.SerialNumber.Bytes()), "00") + "\n"
	case "fingerprint":
		state := c.chosenHash(crypto.SHA1).New()
		state.Write(certificate.Raw)
		return cmp.Or(c.last(strings.Fields(hashNames)...).name, "SHA1") + " Fingerprint=" + hexPairs(state.Sum(nil)) + "\n"
	case "pubkey":
		return string(c.armour("PUBLIC KEY")(certificate.RawSubjectPublicKeyInfo, nil))
	case "ext":
		if o.value != "subjectAltName" {
			c.Unsupported("x509 -ext " + o.value)
		}
		return c.alternativeNames(certificate)
	}
	return ""
}

// alternativeNames reads the extension itself, as Go's fields lose the order.
func (c *call) alternativeNames(certificate *x509.Certificate) string {
	i := slices.IndexFunc(certificate.Extensions, func(e pkix.Extension) bool { return e.Id.Equal(asn1.ObjectIdentifier{2, 5, 29, 17}) })
	if i < 0 {
		_, _ = c.Stderr.WriteString("No extensions in certificate\n")
		return ""
	}
	var names []asn1.RawValue
	_, err := asn1.Unmarshal(certificate.Extensions[i].Value, &names)
	c.check(err)
	var shown []string
	for _, name := range names {
		const tagIP = 7
		label := map[int]string{1: "email:", 2: "DNS:", 6: "URI:"}[name.Tag]
		switch {
		case label != "":
			shown = append(shown, label+string(name.Bytes))
		case name.Tag == tagIP:
			shown = append(shown, "IP Address:"+formatAddress(name.Bytes))
		default:
			c.Unsupported("showing such an alternative name")
		}
	}
	critical := map[bool]string{true: "critical"}[certificate.Extensions[i].Critical]
	return "X509v3 Subject Alternative Name: " + critical + "\n    " + strings.Join(shown, ", ") + "\n"
}

func formatAddress(data []byte) string {
	if address, _ := netip.AddrFromSlice(data); address.Is4() {
		return address.String()
	}
	var groups []string
	for pair := range slices.Chunk(data, 2) {
		groups = append(groups, fmt.Sprintf("%X", new(big.Int).SetBytes(pair)))
	}
	return strings.Join(groups, ":")
}

// formatName writes a name on one line, or as RFC 2253 does: from the end, and without spaces.
func (c *call) formatName(der []byte) string {
	style := c.value("nameopt", "oneline")
	if style != "oneline" && style != "RFC2253" {
		c.Unsupported("-nameopt " + style)
	}
	var name pkix.RDNSequence
	_, err := asn1.Unmarshal(der, &name)
	c.check(err)
	var parts []string
	for _, attribute := range slices.Concat(name...) {
		kind := attribute.Type.String()
		for short, id := range attributeTypes() {
			if id.Equal(attribute.Type) {
				kind = short
			}
		}
		parts = append(parts, formatAttribute(kind, fmt.Sprint(attribute.Value), style == "oneline"))
	}
	if style == "oneline" {
		return strings.Join(parts, ", ")
	}
	slices.Reverse(parts)
	return strings.Join(parts, ",")
}

func formatAttribute(kind, value string, oneLine bool) string {
	const special = ",+<>;"
	var text []byte
	for _, char := range []byte(value) {
		switch {
		case char < ' ' || char > '~':
			text = fmt.Appendf(text, `\%02X`, char)
		case char == '"' || char == '\\' || !oneLine && strings.IndexByte(special, char) >= 0:
			text = append(text, '\\', char)
		default:
			text = append(text, char)
		}
	}
	switch {
	case !oneLine:
		return kind + "=" + string(text)
	case strings.ContainsAny(value, special):
		return kind + ` = "` + string(text) + `"`
	}
	return kind + " = " + string(text)
}

func (c *call) verify() {
	c.parse("CAfile= untrusted=")
	pool := func(option string) *x509.CertPool {
		pool := x509.NewCertPool() // never nil, which would mean the host's own
		if c.has(option) {
			for _, certificate := range c.certificates(c.value(option, "")) {
				pool.AddCert(certificate)
			}
		}
		return pool
	}
	options := x509.VerifyOptions{Roots: pool("CAfile"), Intermediates: pool("untrusted"), CurrentTime: c.Now(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny}}
	if len(c.operands) == 0 {
		c.operands = []string{"-"}
	}
	for _, name := range c.operands {
		certificate := c.certificates(name)[0]
		if name == "-" {
			name = "stdin"
		}
		err := checkChain(certificate, options)
		if err == nil {
			c.Stdout.Println(name, ": OK")
			continue
		}
		_, _ = fmt.Fprintf(c.Stderr, "%s\n%v\nerror %s: verification failed\n", c.formatName(certificate.RawSubject), err, name)
		c.Status = 2
	}
}

// checkChain wants a chain that ends in a self-signed certificate, where Go is content with any trusted one.
func checkChain(certificate *x509.Certificate, options x509.VerifyOptions) error {
	chains, err := certificate.Verify(options)
	endsInRoot := func(chain []*x509.Certificate) bool {
		last := chain[len(chain)-1]
		return bytes.Equal(last.RawSubject, last.RawIssuer) || issuerIsTrusted(last, options)
	}
	if err == nil && !slices.ContainsFunc(chains, endsInRoot) {
		return errors.New("unable to get issuer certificate")
	}
	return err
}

// issuerIsTrusted tells whether the trusted file also has the issuer of one of its certificates.
func issuerIsTrusted(certificate *x509.Certificate, options x509.VerifyOptions) bool {
	return slices.ContainsFunc(options.Roots.Subjects(), func(subject []byte) bool { //nolint:staticcheck // the pool is not the system's
		return bytes.Equal(subject, certificate.RawIssuer)
	})
}
