package proc

// A Request is the record of one request to the network, sent or refused.
type Request struct {
	Method string `json:"method"`
	URL    string `json:"url"` // without a password or a query
	Status int    `json:"status,omitempty"`
	Error  string `json:"error,omitempty"`
}

// ReportRequest puts a request in the run's journal, if there is one.
func (p *Proc) ReportRequest(r Request) {
	if p.machine.OnRequest != nil {
		p.machine.OnRequest(r)
	}
}
