package io.jmpi.runtime.bootstrap;

import io.jmpi.MpiException;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Finds the addresses by which other hosts might reach this one. Its name cannot tell: that often means 127.0.1.1. */
final class Interfaces {
    private Interfaces() {}

    /** IPv4 comes first, and early interfaces before the bridges that were added later. Loopback if there is none. */
    static List<InetAddress> addresses() {
        List<InetAddress> found = new ArrayList<>();
        try {
            for (NetworkInterface each : NetworkInterface.networkInterfaces()
                    .sorted(Comparator.comparingInt(NetworkInterface::getIndex))
                    .toList()) {
                for (InetAddress address : each.inetAddresses().toList().reversed()) {
                    if (each.isUp() && !address.isLoopbackAddress() && !address.isLinkLocalAddress()) {
                        // Without the scope, which names an interface that other hosts lack.
                        found.add(InetAddress.getByAddress(address.getAddress()));
                    }
                }
            }
        } catch (IOException e) {
            throw new MpiException("cannot list this host's network interfaces: " + e.getMessage(), e);
        }
        found.sort(Comparator.comparing(address -> !(address instanceof Inet4Address)));
        return found.isEmpty()
                ? List.of(InetAddress.getLoopbackAddress())
                : found.stream().limit(Ticket.MAX_ADDRESSES).toList();
    }
}
