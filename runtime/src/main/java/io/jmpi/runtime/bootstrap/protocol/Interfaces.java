package io.jmpi.runtime.bootstrap.protocol;

import io.jmpi.MpiException;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Finds the addresses by which other hosts might reach this one. The host name often resolves to 127.0.1.1. */
public final class Interfaces {
    private Interfaces() {}

    /** An address of one of this host's interfaces. */
    public record Assigned(String interfaceName, InetAddress address) {
        @Override
        public String toString() {
            return address.getHostAddress() + " (" + interfaceName + ")";
        }
    }

    /**
     * IPv4 comes first, and early interfaces before the bridges that were added later. Link-local addresses of IPv6 are
     * left out, and so are scopes, since neither means anything on another host.
     */
    public static List<Assigned> ofThisHost() {
        List<Assigned> assigned = new ArrayList<>();
        try {
            for (NetworkInterface nic : NetworkInterface.networkInterfaces()
                    .sorted(Comparator.comparingInt(NetworkInterface::getIndex))
                    .toList()) {
                // The JDK lists an interface's primary address last.
                for (InetAddress address : nic.inetAddresses().toList().reversed()) {
                    if (nic.isUp() && !(address instanceof Inet6Address && address.isLinkLocalAddress())) {
                        assigned.add(new Assigned(nic.getName(), InetAddress.getByAddress(address.getAddress())));
                    }
                }
            }
        } catch (IOException e) {
            throw new MpiException("cannot list this host's addresses: " + e.getMessage(), e);
        }
        assigned.sort(Comparator.comparing(each -> each.address() instanceof Inet6Address));
        return assigned;
    }

    /** The addresses that go into a ticket. Loopback is used only if there is no other. */
    public static List<InetAddress> addresses() {
        List<InetAddress> outward = ofThisHost().stream()
                .map(Assigned::address)
                .filter(address -> !address.isLoopbackAddress())
                .limit(JobUri.MAX_ADDRESSES)
                .toList();
        return outward.isEmpty() ? List.of(InetAddress.getLoopbackAddress()) : outward;
    }
}
