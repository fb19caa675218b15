package leaf

import (
	"fmt"
	"net/netip"
	"slices"
)

// cidr is stored with its host bits cleared, as EC2 stores it.
func cidr(check func(netip.Prefix) error) Kind {
	return Word(func(s string) (string, error) {
		if addr, err := netip.ParseAddr(s); err == nil {
			return s, fmt.Errorf("%q is an address, not a CIDR: write %s/%d", s, s, addr.BitLen())
		}
		prefix, err := netip.ParsePrefix(s)
		if err != nil {
			return s, fmt.Errorf("%q is not a CIDR such as 10.0.0.0/16", s)
		}
		return prefix.Masked().String(), check(prefix.Masked())
	}, nil)
}

var PrivateRanges = []string{"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"}

func Within(cidr string, ranges []string) bool {
	inner, err := netip.ParsePrefix(cidr)
	return err == nil && slices.ContainsFunc(ranges, func(r string) bool {
		outer, err := netip.ParsePrefix(r)
		return err == nil && outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())
	})
}

var AnyCIDR = cidr(func(netip.Prefix) error { return nil })

// The other ranges that IANA sets aside: for documentation, carriers, loopback, multicast and the like.
var reservedRanges = []string{
	"0.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24",
	"198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "224.0.0.0/4", "240.0.0.0/4",
	"::/127", "2001:db8::/32", "fc00::/7", "fe80::/10", "ff00::/8",
}

// PublicCIDR is one that EKS takes in publicAccessCidrs.
var PublicCIDR = cidr(func(p netip.Prefix) error {
	switch {
	case Within(p.String(), PrivateRanges):
		return fmt.Errorf("%s is a private range, which EKS refuses here: put it in PrivateAccessCidrs", p)
	case Within(p.String(), reservedRanges):
		return fmt.Errorf("%s is a reserved range, which EKS refuses: give the public addresses that people connect from", p)
	}
	return nil
})

var ServiceCIDR = cidr(func(p netip.Prefix) error {
	if !Within(p.String(), PrivateRanges) || p.Bits() < 12 || p.Bits() > 24 {
		return fmt.Errorf("%s must be a /12 to /24 inside %s", p, Join(PrivateRanges))
	}
	return nil
})

var RemoteCIDR = cidr(func(p netip.Prefix) error {
	if !p.Addr().Is4() || p.Bits() < 8 {
		return fmt.Errorf("%s must be an IPv4 range from /8 to /32", p)
	}
	return nil
})
