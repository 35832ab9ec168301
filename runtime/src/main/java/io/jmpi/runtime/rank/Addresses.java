package io.jmpi.runtime.rank;

import io.jmpi.MpiException;
import io.jmpi.runtime.bootstrap.Membership.Route;
import io.jmpi.runtime.settings.AddressRule;
import io.jmpi.runtime.settings.Setting;
import io.jmpi.runtime.settings.Settings;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Chooses the IP address that a rank listens on and gives to its peers. Neither host names nor the list of interfaces
 * can tell: names often resolve to 127.0.1.1, and hosts have bridges that lead nowhere. An address that has reached the
 * coordinator from another host is known to work.
 */
public final class Addresses {
    private Addresses() {}

    /** An address of one of this host's interfaces. */
    public record Assigned(String interfaceName, InetAddress address) {
        @Override
        public String toString() {
            return address.getHostAddress().replaceFirst("%.*", "") + " (" + interfaceName + ")";
        }
    }

    /** The addresses that a peer could use, IPv4 first. A link-local one of IPv6 means nothing on another host. */
    public static List<Assigned> ofThisHost() {
        try {
            List<Assigned> assigned = new ArrayList<>();
            for (NetworkInterface card : NetworkInterface.networkInterfaces().toList()) {
                // The JDK lists an interface's primary address last.
                for (InetAddress address : card.inetAddresses().toList().reversed()) {
                    if (card.isUp() && !(address instanceof Inet6Address && address.isLinkLocalAddress())) {
                        assigned.add(new Assigned(card.getName(), address));
                    }
                }
            }
            assigned.sort(Comparator.comparing(each -> each.address() instanceof Inet6Address));
            return assigned;
        } catch (SocketException e) {
            throw new MpiException("cannot list this host's addresses: " + e.getMessage(), e);
        }
    }

    /** The first address that fits the setting {@code address}, which must have been given. */
    public static InetAddress bySetting(Settings settings, List<Assigned> assigned) {
        AddressRule rule = settings.get(Setting.ADDRESS).orElseThrow();
        for (Assigned each : assigned) {
            if (rule.matches(each.interfaceName(), each.address())) {
                return each.address();
            }
        }
        throw new MpiException("the setting address is " + settings.text(Setting.ADDRESS) + ", but this host has only "
                + assigned + "; give an interface or a subnet that all hosts have");
    }

    /**
     * Chooses for one rank.
     *
     * @param routes how each rank reached the coordinator
     * @param oneHost whether all ranks share a loopback interface
     */
    static InetAddress choose(Settings settings, List<Route> routes, int rank, boolean oneHost) {
        // A setting that fits nothing is refused even where it is not needed, as a named transport is.
        InetAddress address = settings.get(Setting.ADDRESS).isPresent()
                ? bySetting(settings, ofThisHost())
                : byRoutes(routes, routes.get(rank));
        return oneHost && !address.isLoopbackAddress() ? InetAddress.getLoopbackAddress() : address;
    }

    /** On the coordinator's own host every address reaches it, so a rank there takes one that has worked from afar. */
    private static InetAddress byRoutes(List<Route> routes, Route own) {
        if (!isFromAnotherHost(own)) {
            for (Route route : routes) {
                if (isFromAnotherHost(route)) {
                    return route.coordinator();
                }
            }
        }
        return own.own();
    }

    private static boolean isFromAnotherHost(Route route) {
        return !route.own().equals(route.coordinator()) && !route.own().isLoopbackAddress();
    }
}
