package io.jmpi.runtime.trace;

import io.jmpi.btl.ofi.OfiBtl;
import io.jmpi.btl.ofi.Rail;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.PeerCounters;
import io.jmpi.mtl.TransferMethod;
import io.jmpi.ofi.mr.Registrar;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Adds up one rank's time in each call, and the bytes that it has sent to each peer. Not thread-safe. */
final class Statistics {
    private final long start = System.nanoTime();
    private final Map<String, LongSummaryStatistics> nanosByCall = new TreeMap<>();

    void add(Activity call, long nanos) {
        nanosByCall
                .computeIfAbsent(call.name(), _ -> new LongSummaryStatistics())
                .accept(nanos);
    }

    /** Each line starts with the rank, since the lines of other ranks may come in between. */
    String describe(int rank, Engine engine, List<String> transports) {
        long total = System.nanoTime() - start;
        long inCalls = nanosByCall.values().stream()
                .mapToLong(LongSummaryStatistics::getSum)
                .sum();
        List<String> lines = new ArrayList<>();
        lines.add(String.format(
                Locale.ROOT,
                "%.3f s of %.3f s in communication (%.0f%%)",
                inCalls / 1e9,
                total / 1e9,
                100.0 * inCalls / total));
        nanosByCall.forEach((name, nanos) -> lines.add(String.format(
                Locale.ROOT,
                "  %s: %s in %.6f s, the longest %.6f s",
                name,
                count(nanos.getCount(), "call"),
                nanos.getSum() / 1e9,
                nanos.getMax() / 1e9)));
        try (var _ = engine.hold()) {
            for (int peer = 0; peer < transports.size(); peer++) {
                addTraffic(
                        "  to rank " + peer + " over " + transports.get(peer),
                        engine.dump().countersOf(peer),
                        lines);
            }
            List<Rail> rails = engine.dump().transports().stream()
                    .filter(OfiBtl.class::isInstance)
                    .flatMap(btl -> ((OfiBtl) btl).rails().stream())
                    .toList();
            for (Rail rail : rails) {
                lines.add("  NIC " + rail.nic() + ": " + count(rail.bytesSent(), "byte") + " sent, "
                        + count(rail.bytesReceived(), "byte") + " received");
            }
            List<Registrar> registrars = rails.stream().map(Rail::registrar).toList();
            lines.add(String.format(
                    Locale.ROOT,
                    "  registration cache: %,d hits, %,d misses",
                    registrars.stream().mapToLong(Registrar::hits).sum(),
                    registrars.stream().mapToLong(Registrar::misses).sum()));
        }
        return lines.stream()
                .map(line -> "jmpi: rank " + rank + ": " + line + "\n")
                .collect(Collectors.joining());
    }

    private static void addTraffic(String heading, PeerCounters traffic, List<String> lines) {
        for (TransferMethod method : TransferMethod.values()) {
            if (traffic.messages(method) > 0) {
                lines.add(heading + ": " + count(traffic.bytes(method), "byte") + " in "
                        + count(traffic.messages(method), "message") + ", " + method.description());
            }
        }
    }

    private static String count(long number, String noun) {
        return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
    }
}
