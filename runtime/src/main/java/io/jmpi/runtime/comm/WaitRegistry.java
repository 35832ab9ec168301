package io.jmpi.runtime.comm;

import io.jmpi.mtl.Engine;
import io.jmpi.mtl.EngineDump;
import io.jmpi.runtime.diagnosis.CallSite;
import io.jmpi.runtime.diagnosis.RankSnapshot;
import io.jmpi.runtime.diagnosis.RankSnapshot.Unmatched;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;

/** Lists a rank's long waits and open communicators, for hang reports and deadlock detection. Thread-safe. */
public final class WaitRegistry {
    private static final int MAX_UNEXPECTED_PER_SENDER = 10_000;
    private static final Duration LOCK_TIMEOUT = Duration.ofMillis(300);

    private final Engine engine;
    private final Thread firstThread = Thread.currentThread();
    private final Set<LongWait> waits = ConcurrentHashMap.newKeySet();
    private final Map<Long, Open> byContext = new ConcurrentHashMap<>();

    private volatile Consumer<BiConsumer<Integer, Integer>> lockWaits = _ -> {};

    private record Open(CommContext comm, LongSupplier collectivesBegun) {}

    WaitRegistry(Engine engine) {
        this.engine = engine;
    }

    public void open(CommContext comm, LongSupplier collectivesBegun) {
        byContext.put(comm.ownContext(), new Open(comm, collectivesBegun));
    }

    public void close(CommContext comm) {
        byContext.remove(comm.ownContext());
    }

    /**
     * Takes the source of the waits for this rank's window locks. It is called under the engine's lock, and reports
     * each waiting rank together with each rank that holds what it waits for.
     */
    public void setLockWaits(Consumer<BiConsumer<Integer, Integer>> source) {
        lockWaits = source;
    }

    void add(LongWait wait) {
        waits.add(wait);
    }

    void remove(LongWait wait) {
        waits.remove(wait);
    }

    public boolean isEmpty() {
        return waits.isEmpty();
    }

    /** A live view. */
    Collection<LongWait> waits() {
        return waits;
    }

    /** The number of the latest collective. A blocking collective that waits is always the latest. */
    long latestCollective(CommContext comm) {
        Open open = byContext.get(comm.ownContext());
        return open == null ? -1 : open.collectivesBegun.getAsLong() - 1;
    }

    public RankSnapshot snapshot() {
        List<LongWait> longest = waits.stream()
                .sorted(Comparator.comparingLong(wait -> wait.start))
                .limit(RankSnapshot.MAX_ENTRIES)
                .toList();
        List<String> remarks = new ArrayList<>();
        if (longest.isEmpty()
                || (firstThread.isAlive() && waits.stream().noneMatch(wait -> wait.thread.equals(firstThread)))) {
            remarks.add((longest.isEmpty() ? "not waiting in jmpi, " : "with its first thread ")
                    + CallSite.of(firstThread));
        }
        List<EngineDump.Unmatched> unexpected = new ArrayList<>();
        List<EngineDump.Unmatched> posted = new ArrayList<>();
        List<RankSnapshot.Dependency> dependencies = new ArrayList<>();
        longest.forEach(wait -> dependencies.addAll(wait.dependencies()));
        boolean stuck = true;
        if (engine.tryLock(LOCK_TIMEOUT)) {
            try {
                stuck = engine.dump().hasUnlockedWork();
                unexpected.addAll(engine.dump().unexpected(MAX_UNEXPECTED_PER_SENDER));
                posted.addAll(engine.dump().posted());
                lockWaits.accept(
                        (waiter, holder) -> dependencies.add(new RankSnapshot.Dependency(waiter, holder, false)));
            } finally {
                engine.unlock();
            }
        }
        if (stuck) {
            remarks.add("with a thread stuck inside jmpi, as in a reduction's function, a driver or libfabric");
        }
        // The messages of awaited peers are the likeliest to explain a hang, and must not be the ones left out.
        Set<Integer> awaited = posted.stream().map(EngineDump.Unmatched::source).collect(Collectors.toSet());
        unexpected.sort(Comparator.comparing(message -> !awaited.contains(message.source())));
        longest.forEach(wait -> posted.remove(wait.receive()));
        return new RankSnapshot(
                longest.stream().map(LongWait::describe).toList(),
                remarks,
                first(count(unexpected), "unreceived messages", remarks),
                first(count(posted), "pending receives", remarks),
                dependencies.stream().limit(RankSnapshot.MAX_DEPENDENCIES).toList(),
                collectivesBegun());
    }

    private static List<Unmatched> first(List<Unmatched> all, String noun, List<String> remarks) {
        if (all.size() > RankSnapshot.MAX_ENTRIES) {
            remarks.add("with more " + noun + " than are listed");
        }
        return all.stream().limit(RankSnapshot.MAX_ENTRIES).toList();
    }

    /** Leaves out the messages of collectives and windows, which the program did not send. */
    private List<Unmatched> count(List<EngineDump.Unmatched> entries) {
        Map<EngineDump.Unmatched, Long> counts = new LinkedHashMap<>();
        entries.forEach(entry -> counts.merge(entry, 1L, Long::sum));
        List<Unmatched> counted = new ArrayList<>();
        counts.forEach((entry, count) -> {
            Open open = byContext.get(entry.context());
            if (open != null) {
                counted.add(new Unmatched(open.comm.name(), entry.source(), entry.tag(), count));
            }
        });
        return counted;
    }

    /** How many collectives each communicator has begun. If there are too many communicators, it lists the oldest. */
    private Map<String, Long> collectivesBegun() {
        Map<String, Long> begun = new HashMap<>();
        byContext.entrySet().stream()
                .sorted(Map.Entry.comparingByKey())
                .limit(RankSnapshot.MAX_COMMUNICATORS)
                .map(Map.Entry::getValue)
                .forEach(open -> begun.put(open.comm.name(), open.collectivesBegun.getAsLong()));
        return begun;
    }
}
