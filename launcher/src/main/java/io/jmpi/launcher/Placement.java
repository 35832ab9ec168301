package io.jmpi.launcher;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Decides how many ranks there are, and on which host each runs. */
final class Placement {
    /** Each rank is a JVM, so a count beyond this is a slip that would bring the host down. */
    static final int MAX_RANKS = 1024;

    private static final String LOCALHOST = "localhost";

    private Placement() {}

    /**
     * Returns each rank's host.
     *
     * @param hosts a list such as {@code a:4,b:4}. If no entry gives its slots, the hosts take any number of ranks
     * @param ranks the number asked for; without it, one per slot, or else {@code defaultRanks}
     */
    static List<String> of(@Nullable String hosts, @Nullable Integer ranks, int defaultRanks) {
        List<String> slots = hosts == null ? List.of(LOCALHOST) : slots(hosts);
        if (hosts == null || !hosts.contains(":")) {
            int fallback = hosts == null ? Math.min(defaultRanks, MAX_RANKS) : slots.size();
            return Collections.nCopies(checkCount(ranks == null ? fallback : ranks), slots.getFirst());
        }
        int count = checkCount(ranks == null ? slots.size() : ranks);
        if (count > slots.size()) {
            throw new LaunchException(count + " ranks need more than the " + slots.size() + " slots of --host " + hosts
                    + "; add slots or lower -n");
        }
        return slots.subList(0, count);
    }

    private static int checkCount(int ranks) {
        if (ranks < 1 || ranks > MAX_RANKS) {
            throw new LaunchException("a job on one host has 1 to " + MAX_RANKS + " ranks, not " + ranks);
        }
        return ranks;
    }

    private static List<String> slots(String hosts) {
        Pattern form = Pattern.compile("([^:\\s]+)(?::([1-9]\\d{0,3}))?");
        List<String> slots = new ArrayList<>();
        for (String entry : hosts.split(",", -1)) {
            Matcher parts = form.matcher(entry.strip());
            if (!parts.matches()) {
                throw new LaunchException("--host takes HOST or HOST:SLOTS with 1 to 9999 slots, not '" + entry + "'");
            }
            String host = parts.group(1);
            if (!isThisHost(host)) {
                throw new LaunchException("jmpirun starts ranks on this host only, and --host names " + host
                        + "; name localhost, or join hosts with Rendezvous and Mpi.join");
            }
            slots.addAll(Collections.nCopies(parts.group(2) == null ? 1 : Integer.parseInt(parts.group(2)), host));
        }
        return slots;
    }

    /** Compares names and asks no name server, which could stall the launch. */
    private static boolean isThisHost(String host) {
        if (host.equalsIgnoreCase(LOCALHOST) || host.equals("127.0.0.1")) {
            return true;
        }
        try {
            String own = Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
            return host.equalsIgnoreCase(own) || host.equalsIgnoreCase(own.replaceFirst("\\..*", ""));
        } catch (IOException e) {
            throw new LaunchException("cannot read this host's name (" + e + "); name it localhost", e);
        }
    }
}
