package io.jmpi.runtime.comm;

import io.jmpi.MpiException;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.EngineDump;
import io.jmpi.runtime.bootstrap.client.Membership;
import io.jmpi.runtime.bootstrap.protocol.ClientMessage;
import io.jmpi.runtime.comm.ContextIdAllocator.Open;
import io.jmpi.runtime.diagnosis.CallSite;
import io.jmpi.runtime.diagnosis.HangReport;
import io.jmpi.runtime.diagnosis.JvmThreads;
import io.jmpi.runtime.diagnosis.RankSnapshot;
import io.jmpi.runtime.diagnosis.RankSnapshot.Unmatched;
import io.jmpi.runtime.diagnosis.ThreadStack;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.Collectors;

/**
 * A rank's side of hang reports. It asks the coordinator for them, logs those that come unasked, and takes this rank's
 * snapshot for each. Thread-safe.
 */
public final class HangReportClient {
    private static final int MAX_UNEXPECTED_PER_SENDER = 10_000;
    private static final Duration LOCK_TIMEOUT = Duration.ofMillis(300);

    private final Thread firstThread = Thread.currentThread();
    private final Membership membership;
    private final Engine engine;
    private final ContextIdAllocator contexts;
    private final IdleDetector idleDetector;
    private final boolean includesStacks;
    private final AtomicInteger numbers = new AtomicInteger(HangReport.DEADLOCK_NUMBER);
    private final Map<Integer, CompletableFuture<String>> awaited = new ConcurrentHashMap<>();
    private volatile Consumer<BiConsumer<Integer, Integer>> lockWaits = _ -> {};
    private volatile boolean closed;

    HangReportClient(
            Membership membership,
            Engine engine,
            ContextIdAllocator contexts,
            IdleDetector idleDetector,
            boolean includesStacks) {
        this.membership = membership;
        this.engine = engine;
        this.contexts = contexts;
        this.idleDetector = idleDetector;
        this.includesStacks = includesStacks;
    }

    public String awaitReport() {
        return HangReport.await(ask(number -> new ClientMessage.ReportRequest(number, Duration.ZERO)));
    }

    /** Asks for a report before a signal or an interrupt ends the job. It is empty unless ranks are waiting. */
    public CompletableFuture<String> askAfterSignal() {
        return ask(ClientMessage.SignalReportRequest::new);
    }

    /**
     * Takes the source of the waits for this rank's window locks. It is called under the engine's lock, and reports
     * each waiting rank together with each rank that holds what it waits for.
     */
    public void setLockWaits(Consumer<BiConsumer<Integer, Integer>> source) {
        lockWaits = source;
    }

    /** Whether this rank can still get answers. */
    public boolean isOpen() {
        return !closed;
    }

    /** Logs a report, unless another rank's wait has just had one made. Does not wait for it. */
    void reportStall(String call, Duration waited) {
        var _ = ask(number -> new ClientMessage.ReportRequest(number, waited.dividedBy(4)))
                .thenAccept(report -> {
                    if (!report.isEmpty()) {
                        warn("Rank " + membership.rank() + " has waited " + waited.toSeconds() + " s in " + call
                                + ", and goes on waiting. The setting stall.seconds governs this warning.\n" + report);
                    }
                });
    }

    void onReport(int number, String report) {
        if (number == HangReport.DEADLOCK_NUMBER) {
            warn("Every rank is waiting and no message is in flight, so the job seems to be deadlocked."
                    + " It goes on waiting.\n" + report);
            return;
        }
        CompletableFuture<String> asker = awaited.remove(number);
        if (asker != null) {
            asker.complete(report);
        }
    }

    /** Releases the threads that wait for a report, since none will come. */
    public void close() {
        closed = true;
        awaited.values()
                .forEach(report -> report.completeExceptionally(new MpiException("this rank is no longer in its job")));
    }

    /** This rank's part of a report. */
    RankSnapshot snapshot() {
        Set<LongWait> waits = idleDetector.waits;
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
                collectivesBegun(),
                includesStacks ? ThreadStack.of(threadsToShow(longest, stuck)) : List.of());
    }

    /** The likeliest to matter come first. The other ranks of this JVM show their own first threads. */
    private Set<Thread> threadsToShow(List<LongWait> waits, boolean stuck) {
        Set<Thread> threads = new LinkedHashSet<>(List.of(firstThread));
        waits.forEach(wait -> threads.add(wait.thread));
        for (Thread thread : JvmThreads.all()) {
            if ((stuck && thread.getName().equals("jmpi-progress-" + membership.rank()))
                    || (JvmThreads.isProgram(thread)
                            && !thread.getName().startsWith("jmpi-rank-")
                            && !JvmThreads.isBetweenTasks(thread))) {
                threads.add(thread);
            }
        }
        return threads;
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
            Open open = contexts.openOn(entry.context());
            if (open != null) {
                counted.add(new Unmatched(open.comm().name(), entry.source(), entry.tag(), count));
            }
        });
        return counted;
    }

    /** How many collectives each communicator has begun. If there are too many communicators, it lists the oldest. */
    private Map<String, Long> collectivesBegun() {
        Map<String, Long> begun = new HashMap<>();
        contexts.inUse.keySet().stream()
                .sorted()
                .map(contexts::openOn)
                .filter(Objects::nonNull)
                .limit(RankSnapshot.MAX_COMMUNICATORS)
                .forEach(open ->
                        begun.put(open.comm().name(), open.collectivesBegun().getAsLong()));
        return begun;
    }

    private CompletableFuture<String> ask(IntFunction<ClientMessage> request) {
        int number = numbers.incrementAndGet();
        CompletableFuture<String> report = new CompletableFuture<>();
        awaited.put(number, report);
        if (closed) {
            close();
        } else {
            membership.send(request.apply(number));
        }
        return report;
    }

    private static void warn(String text) {
        System.getLogger("io.jmpi").log(System.Logger.Level.WARNING, text);
    }
}
