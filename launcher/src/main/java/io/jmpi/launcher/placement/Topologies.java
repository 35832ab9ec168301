package io.jmpi.launcher.placement;

import io.jmpi.launcher.hosts.Host;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;

/** The topologies of a job's hosts. Each is read when it is first needed, so most jobs read none. */
public final class Topologies {
    private final Function<List<Host>, Map<Host, CpuTopology>> reader;
    private final Map<Host, CpuTopology> known = new HashMap<>();

    /** {@code reader} gets several hosts in one call, so that it can ask them all at once. */
    public Topologies(Function<List<Host>, Map<Host, CpuTopology>> reader) {
        this.reader = reader;
    }

    /** In the order of {@code hosts}. */
    public List<CpuTopology> of(List<Host> hosts) {
        List<Host> unknown = hosts.stream()
                .distinct()
                .filter(host -> !known.containsKey(host))
                .toList();
        if (!unknown.isEmpty()) {
            known.putAll(reader.apply(unknown));
        }
        return hosts.stream()
                .map(host -> Objects.requireNonNull(known.get(host)))
                .toList();
    }

    public CpuTopology of(Host host) {
        return of(List.of(host)).getFirst();
    }
}
