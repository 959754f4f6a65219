// Package loopback recognizes the names and addresses that never leave this machine.
package loopback

import (
	"net"
	"net/http"
	"net/netip"
	"strings"
)

// IsHost reports whether a host, with or without a port, is localhost or a loopback
// address. It resolves no name, since anyone can point a name at 127.0.0.1.
func IsHost(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	addr, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}

// IsForeign reports whether a request may come from another site's page, which can reach
// loopback directly or by a name that it points there. A link that is followed is not.
func IsForeign(r *http.Request) bool {
	checked := http.Request{Method: r.Method, Host: r.Host, Header: r.Header, URL: r.URL}
	if r.Header.Get("Origin") != "" || r.Header.Get("Sec-Fetch-Mode") != "navigate" {
		checked.Method = http.MethodPost // the library lets every GET through
	}
	return !IsHost(r.Host) || new(http.CrossOriginProtection).Check(&checked) != nil
}
