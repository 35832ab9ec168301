package io.jmpi.runtime.wireup;

import io.jmpi.MpiException;
import io.jmpi.runtime.bootstrap.client.Membership.Endpoints;
import io.jmpi.runtime.bootstrap.protocol.Interfaces;
import io.jmpi.runtime.bootstrap.protocol.Interfaces.Assigned;
import io.jmpi.runtime.settings.AddressRule;
import io.jmpi.runtime.settings.Setting;
import io.jmpi.runtime.settings.Settings;
import java.net.InetAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the IP address that a rank listens on and gives to its peers. Neither host names nor the list of interfaces
 * can tell: names often resolve to 127.0.1.1, and hosts have bridges that lead nowhere. An address that has reached the
 * coordinator from another host is known to work.
 */
public final class Addresses {
    private Addresses() {}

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

    /** One address for each interface that is up: {@code preferred} for the one that has it, or else its first. */
    public static Map<String, InetAddress> byInterface(List<Assigned> assigned, @Nullable InetAddress preferred) {
        Map<String, InetAddress> addresses = new LinkedHashMap<>();
        for (Assigned each : assigned) {
            if (each.address().equals(preferred) || !addresses.containsKey(each.interfaceName())) {
                addresses.put(each.interfaceName(), each.address());
            }
        }
        return addresses;
    }

    /**
     * Chooses for one rank.
     *
     * @param byRank how each rank reached the coordinator
     * @param oneHost whether all ranks share a loopback interface
     */
    static InetAddress choose(Settings settings, List<Endpoints> byRank, int rank, boolean oneHost) {
        // A setting that fits nothing is refused even where it is not needed, as a named transport is.
        InetAddress address = settings.get(Setting.ADDRESS).isPresent()
                ? bySetting(settings, Interfaces.ofThisHost())
                : byEndpoints(byRank, byRank.get(rank));
        return oneHost && !address.isLoopbackAddress() ? InetAddress.getLoopbackAddress() : address;
    }

    /** Any address works on the coordinator's own host, so a rank there takes one that another host has reached. */
    private static InetAddress byEndpoints(List<Endpoints> byRank, Endpoints own) {
        if (!isFromAnotherHost(own)) {
            for (Endpoints endpoints : byRank) {
                if (isFromAnotherHost(endpoints)) {
                    return endpoints.coordinator();
                }
            }
        }
        return own.own();
    }

    private static boolean isFromAnotherHost(Endpoints endpoints) {
        return !endpoints.own().equals(endpoints.coordinator())
                && !endpoints.own().isLoopbackAddress();
    }
}
