package io.jmpi.launcher.hosts;

import io.jmpi.launcher.base.LaunchException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The hosts that ranks may be put on, each once, in the order of their first mention. */
public final class HostPool {
    static final int MAX_HOSTS = 16_384;

    private static final int MAX_HOSTS_DESCRIBED = 4;

    private final String source;
    private final Map<String, HostEntry> entries = new LinkedHashMap<>();

    HostPool(String source) {
        this.source = source;
    }

    /** This host, for any number of ranks. */
    public static HostPool local() {
        HostPool pool = new HostPool("this host");
        pool.add(new HostEntry(Host.LOCALHOST, 1, false, HostEntry.UNLIMITED, "without --host or --hostfile"));
        return pool;
    }

    /** Reads lists such as {@code a:4,b:4}. */
    public static HostPool ofLists(List<String> lists) {
        return ofList(String.join(",", lists), "--host");
    }

    static HostPool ofList(String list, String source) {
        HostPool pool = new HostPool(source);
        for (String entry : list.split(",", -1)) {
            pool.add(HostLine.parse(entry, source));
        }
        return pool;
    }

    /** The hosts of {@code choice}, with the slots, users and ports that they have here unless it states others. */
    public HostPool narrowTo(HostPool choice) {
        HostPool narrowed = new HostPool(source + " and " + choice.source);
        for (HostEntry chosen : choice.entries()) {
            HostEntry known = entries.get(chosen.host().key());
            if (known == null) {
                throw new LaunchException(choice.source + " picks from " + source + ", which lacks " + chosen.host()
                        + "; add it there, or give only one of the two");
            }
            Host host = new Host(
                    known.host().name(),
                    (chosen.host().user() == null ? known : chosen).host().user(),
                    (chosen.host().port() == null ? known : chosen).host().port());
            HostEntry slots = chosen.explicitSlots() || chosen.slots() > 1 ? chosen : known;
            narrowed.add(new HostEntry(host, slots.slots(), slots.explicitSlots(), known.maxSlots(), slots.origin()));
        }
        return narrowed;
    }

    /** What is left once a rank has been put on each of {@code taken}. */
    public HostPool without(List<Host> taken) {
        HostPool left = new HostPool(source);
        left.entries.putAll(entries);
        taken.forEach(host -> left.entries.computeIfPresent(host.key(), (_, entry) -> entry.lessOne()));
        return left;
    }

    /** The same hosts, where each mention that had no count has {@code slots}. */
    HostPool withStatedSlots(int slots, String variable) {
        HostPool stated = new HostPool("$" + variable);
        for (HostEntry entry : entries.values()) {
            int count = entry.explicitSlots()
                    ? entry.slots()
                    : Math.clamp((long) slots * entry.slots(), 1, Mapper.MAX_RANKS);
            stated.add(new HostEntry(entry.host(), count, true, entry.maxSlots(), entry.origin()));
        }
        return stated;
    }

    boolean hasSameSlotsAs(HostPool other) {
        return slotsByHost().equals(other.slotsByHost());
    }

    private Map<String, Integer> slotsByHost() {
        return entries.values().stream()
                .collect(Collectors.toMap(entry -> entry.host().key(), HostEntry::slots));
    }

    void add(HostEntry entry) {
        entries.merge(entry.host().key(), entry, HostEntry::plus);
        if (entries.size() > MAX_HOSTS) {
            throw new LaunchException(entry.origin() + ": a job has at most " + MAX_HOSTS + " hosts; name fewer");
        }
    }

    List<HostEntry> entries() {
        return new ArrayList<>(entries.values());
    }

    /** If no host's slots were stated, the hosts take any number of ranks. */
    boolean countsSlots() {
        return entries.values().stream().anyMatch(HostEntry::explicitSlots);
    }

    String describe() {
        return entries.values().stream()
                .limit(MAX_HOSTS_DESCRIBED)
                .map(entry -> entry.host() + ":" + entry.slots()
                        + (entry.origin().startsWith(source + ":") ? " at " + entry.origin() : ""))
                .collect(
                        Collectors.joining(", ", source + " (", entries.size() > MAX_HOSTS_DESCRIBED ? ", ...)" : ")"));
    }
}
