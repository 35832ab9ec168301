package io.jmpi.runtime.rank;

import io.jmpi.mtl.Engine;
import io.jmpi.mtl.Inspection;
import io.jmpi.runtime.diagnosis.CallSite;
import io.jmpi.runtime.diagnosis.Statement;
import io.jmpi.runtime.diagnosis.Statement.Unmatched;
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

/** Knows what a rank waits for, and says so for a hang report. Short waits never come here. Thread-safe. */
public final class Witness {
    private static final int MAX_HELD_PER_SENDER = 10_000;
    private static final Duration ENGINE_PATIENCE = Duration.ofMillis(300);

    private final Engine engine;
    private final Thread firstThread = Thread.currentThread();
    private final Set<LongWait> waits = ConcurrentHashMap.newKeySet();
    private final Map<Long, Open> byContext = new ConcurrentHashMap<>();

    private volatile Consumer<BiConsumer<Integer, Integer>> lockWaits = _ -> {};

    private record Open(Scope scope, LongSupplier collectivesBegun) {}

    Witness(Engine engine) {
        this.engine = engine;
    }

    public void open(Scope scope, LongSupplier collectivesBegun) {
        byContext.put(scope.ownContext(), new Open(scope, collectivesBegun));
    }

    public void close(Scope scope) {
        byContext.remove(scope.ownContext());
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

    /** A live view. */
    Collection<LongWait> waits() {
        return waits;
    }

    /** The number of the latest, which a blocking collective always is. */
    long latestCollective(Scope scope) {
        Open open = byContext.get(scope.ownContext());
        return open == null ? -1 : open.collectivesBegun.getAsLong() - 1;
    }

    Statement statement() {
        List<LongWait> longest = waits.stream()
                .sorted(Comparator.comparingLong(wait -> wait.start))
                .limit(Statement.MAX_ENTRIES)
                .toList();
        List<String> remarks = new ArrayList<>();
        if (longest.isEmpty()
                || (firstThread.isAlive() && waits.stream().noneMatch(wait -> wait.thread.equals(firstThread)))) {
            remarks.add((longest.isEmpty() ? "not waiting in jmpi, " : "with its first thread ")
                    + CallSite.of(firstThread));
        }
        List<Inspection.Unmatched> held = new ArrayList<>();
        List<Inspection.Unmatched> posted = new ArrayList<>();
        List<Statement.Dependency> dependencies = new ArrayList<>();
        longest.forEach(wait -> dependencies.addAll(wait.dependencies()));
        if (engine.tryLock(ENGINE_PATIENCE)) {
            try {
                held.addAll(engine.inspect().held(MAX_HELD_PER_SENDER));
                posted.addAll(engine.inspect().posted());
                lockWaits.accept((waiter, holder) -> dependencies.add(new Statement.Dependency(waiter, holder, false)));
            } finally {
                engine.unlock();
            }
        } else {
            remarks.add("with a thread stuck inside jmpi, as in a reduction's function, a driver or libfabric");
        }
        // The messages of awaited peers are the likeliest to explain a hang, and must not be the ones left out.
        Set<Integer> awaited = posted.stream().map(Inspection.Unmatched::source).collect(Collectors.toSet());
        held.sort(Comparator.comparing(message -> !awaited.contains(message.source())));
        longest.forEach(wait -> posted.remove(wait.receive()));
        return new Statement(
                longest.stream().map(LongWait::describe).toList(),
                remarks,
                first(tally(held), "unreceived messages", remarks),
                first(tally(posted), "pending receives", remarks),
                dependencies.stream().limit(Statement.MAX_DEPENDENCIES).toList(),
                collectivesBegun());
    }

    private static List<Unmatched> first(List<Unmatched> all, String noun, List<String> remarks) {
        if (all.size() > Statement.MAX_ENTRIES) {
            remarks.add("with more " + noun + " than are listed");
        }
        return all.stream().limit(Statement.MAX_ENTRIES).toList();
    }

    /** Leaves out the messages of collectives and windows, which the program did not send. */
    private List<Unmatched> tally(List<Inspection.Unmatched> entries) {
        Map<Inspection.Unmatched, Long> counts = new LinkedHashMap<>();
        entries.forEach(entry -> counts.merge(entry, 1L, Long::sum));
        List<Unmatched> tallies = new ArrayList<>();
        counts.forEach((entry, count) -> {
            Open open = byContext.get(entry.context());
            if (open != null) {
                tallies.add(new Unmatched(open.scope.name(), entry.source(), entry.tag(), count));
            }
        });
        return tallies;
    }

    /** Of the oldest communicators, if there are too many. */
    private Map<String, Long> collectivesBegun() {
        Map<String, Long> begun = new HashMap<>();
        byContext.entrySet().stream()
                .sorted(Map.Entry.comparingByKey())
                .limit(Statement.MAX_COMMUNICATORS)
                .map(Map.Entry::getValue)
                .forEach(open -> begun.put(open.scope.name(), open.collectivesBegun.getAsLong()));
        return begun;
    }
}
