package io.jmpi.launcher.hosts;

import io.jmpi.launcher.base.LaunchException;
import java.util.Objects;

/**
 * A host with its slots.
 *
 * @param explicitSlots whether the slots were stated. A host that is only named has one
 * @param origin where the user wrote it, for messages
 */
record HostEntry(Host host, int slots, boolean explicitSlots, int maxSlots, String origin) {
    static final int UNLIMITED = Integer.MAX_VALUE;

    /** Adds a later mention of the same host. */
    HostEntry plus(HostEntry later) {
        if (!Objects.equals(host.user(), later.host.user())) {
            throw new LaunchException(later.origin + ": " + later.host.login() + " is " + host.login() + " in " + origin
                    + "; give a host one user");
        }
        if (host.port() != null && later.host.port() != null && !host.port().equals(later.host.port())) {
            throw new LaunchException(later.origin + ": " + host + " has port " + host.port() + " in " + origin
                    + "; give a host one port");
        }
        return new HostEntry(
                later.host.port() == null ? host : new Host(host.name(), host.user(), later.host.port()),
                add(slots, later.slots),
                explicitSlots || later.explicitSlots,
                add(maxSlots, later.maxSlots),
                origin);
    }

    HostEntry lessOne() {
        return new HostEntry(host, add(slots, -1), explicitSlots, add(maxSlots, -1), origin);
    }

    private static int add(int one, int other) {
        return Math.clamp((long) one + other, 0, UNLIMITED);
    }
}
