package io.jmpi.launcher.placement;

import io.jmpi.launcher.hosts.Host;
import java.util.BitSet;

/**
 * Where a rank runs.
 *
 * @param binding the processors that it is bound to, or none if it may use all
 */
public record Place(Host host, BitSet binding) {
    public static Place unbound(Host host) {
        return new Place(host, new BitSet());
    }
}
