package io.jmpi.mtl;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.btl.sm.SmConfig;
import io.jmpi.mtl.MatchingModel.Entry;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tuple;
import net.jqwik.api.statistics.Statistics;

/** Holds three real engines, with little room and credit, against {@link MatchingModel}. Rank 0 receives. */
class MatchingPropertiesTest {
    private static final int MAX_INTS = 1500;

    enum Action {
        SEND,
        SYNCHRONOUS_SEND,
        RECEIVE,
        /** Lets the fast path try for a message that has been sent but not yet polled. */
        FAST_PATH,
        PROBE,
        CLAIM,
        CANCEL_RECEIVE,
        CANCEL_SEND
    }

    /** A source or tag of -1 is a wildcard in a receive, and 0 in a send. */
    record Step(Action action, int context, int source, int tag, int ints) {}

    @Provide
    Arbitrary<List<Step>> mixedScripts() {
        Arbitrary<Action> actions = Arbitraries.frequency(
                Tuple.of(5, Action.SEND),
                Tuple.of(2, Action.SYNCHRONOUS_SEND),
                Tuple.of(6, Action.RECEIVE),
                Tuple.of(2, Action.FAST_PATH),
                Tuple.of(2, Action.PROBE),
                Tuple.of(1, Action.CLAIM),
                Tuple.of(1, Action.CANCEL_RECEIVE),
                Tuple.of(1, Action.CANCEL_SEND));
        return steps(actions, 2).list().ofMinSize(20).ofMaxSize(200);
    }

    /** Long runs of one action, so that the tables of both sides grow and their buckets collide. */
    @Provide
    Arbitrary<List<Step>> lopsidedScripts() {
        return Arbitraries.of(Action.SEND, Action.RECEIVE, Action.CANCEL_RECEIVE)
                .flatMap(action -> steps(Arbitraries.just(action), 40)
                        .list()
                        .ofMinSize(150)
                        .ofMaxSize(300))
                .list()
                .ofSize(4)
                .map(runs -> runs.stream().flatMap(List::stream).toList());
    }

    @Property(seed = "20261225", tries = 400)
    void theEngineMatchesAsTheModelDoes(@ForAll("mixedScripts") List<Step> script) {
        check(script);
        Statistics.label("fast path").coverage(taken -> taken.check(true).count(count -> count > 20));
    }

    @Property(seed = "20261225", tries = 40)
    void alsoWithLongQueues(@ForAll("lopsidedScripts") List<Step> script) {
        check(script);
    }

    private static Arbitrary<Step> steps(Arbitrary<Action> actions, int maxTag) {
        return Combinators.combine(
                        actions,
                        Arbitraries.integers().between(0, 1),
                        Arbitraries.integers().between(-1, 2),
                        Arbitraries.integers().between(-1, maxTag),
                        Arbitraries.of(1, 16, 17, MAX_INTS))
                .as(Step::new);
    }

    private static void check(List<Step> script) {
        try (Cluster cluster = new Cluster(3, new SmConfig(4096, true, true), 64, 512)) {
            Run run = new Run(cluster);
            for (int id = 0; id < script.size(); id++) {
                run.apply(id, script.get(id));
                cluster.settle();
            }
            run.compare(script);
        }
    }

    private static final class Run {
        private final Cluster cluster;
        private final Engine receiver;
        private final MatchingModel model = new MatchingModel();
        private final Map<Integer, Receive> receives = new HashMap<>();
        private final Map<Integer, int[]> buffers = new HashMap<>();
        private final Map<Entry, Send> pendingSends = new HashMap<>();
        private final List<Operation> cancelled = new ArrayList<>();

        Run(Cluster cluster) {
            this.cluster = cluster;
            this.receiver = cluster.engine(0);
        }

        void apply(int id, Step step) {
            Entry pattern = new Entry(id, step.context, step.source, step.tag);
            switch (step.action) {
                case SEND -> send(id, step, SendMode.NONBLOCKING);
                case SYNCHRONOUS_SEND -> send(id, step, SendMode.NONBLOCKING_SYNCHRONOUS);
                case RECEIVE -> {
                    buffers.put(id, new int[MAX_INTS]);
                    receives.put(
                            id,
                            receiver.receive(
                                    step.source,
                                    step.context,
                                    step.tag,
                                    Cluster.memoryOf(buffers.get(id)),
                                    0,
                                    4 * MAX_INTS,
                                    false));
                    model.post(pattern);
                }
                case FAST_PATH -> fastPath(id, step);
                case PROBE -> probe(pattern, false);
                case CLAIM -> probe(pattern, true);
                case CANCEL_RECEIVE -> {
                    if (!model.posted.isEmpty()) {
                        cancel(
                                0,
                                receives.remove(model.posted
                                        .remove(id % model.posted.size())
                                        .id()));
                    }
                }
                case CANCEL_SEND ->
                    model.probe(pattern)
                            .filter(message -> pendingSends.containsKey(message)
                                    && !pendingSends.get(message).isDone())
                            .ifPresent(message -> {
                                model.unexpected.remove(message);
                                cancel(message.source(), pendingSends.remove(message));
                            });
            }
        }

        void compare(List<Step> script) {
            receives.forEach((id, receive) -> {
                Entry message = model.messageByReceive.get(id);
                assertThat(receive.status())
                        .isEqualTo(message == null ? CompletionStatus.PENDING : CompletionStatus.DONE);
                if (message != null) {
                    int[] expected = new int[MAX_INTS];
                    Arrays.fill(expected, 0, script.get(message.id()).ints, ~message.id());
                    assertThat(new Entry((int) receive.headerData(), message.context(), receive.peer(), receive.tag()))
                            .isEqualTo(message);
                    assertThat(buffers.get(id)).isEqualTo(expected);
                }
            });
            pendingSends.forEach((message, send) -> {
                if (!model.unexpected.contains(message)) {
                    assertThat(send.status()).isEqualTo(CompletionStatus.DONE);
                } else if (send.synchronous) {
                    assertThat(send.status()).isEqualTo(CompletionStatus.PENDING);
                }
            });
            assertThat(cancelled).allMatch(operation -> operation.status() == CompletionStatus.CANCELLED);
        }

        private void send(int id, Step step, SendMode mode) {
            Entry message = new Entry(id, step.context, Math.max(step.source, 0), Math.max(step.tag, 0));
            int[] payload = new int[step.ints];
            Arrays.fill(payload, ~id);
            Send send = cluster.engine(message.source())
                    .send(0, step.context, message.tag(), id, Cluster.memoryOf(payload), 0, 4L * step.ints, mode);
            if (send != null) {
                pendingSends.put(message, send);
            }
            model.arrive(message);
        }

        private void fastPath(int id, Step step) {
            send(id, step, SendMode.NONBLOCKING);
            Entry pattern = new Entry(id, step.context, Math.max(step.source, 0), id % 3);
            int[] buffer = new int[16];
            long length = receiver.tryReceiveNext(
                    pattern.source(), step.context, pattern.tag(), id, Cluster.memoryOf(buffer), 0, 64, 0);
            if (length != Engine.NOT_RECEIVED) {
                Entry message = model.probe(pattern).orElseThrow();
                assertThat(message.id()).isEqualTo(id);
                assertThat(buffer[step.ints - 1]).isEqualTo(~id);
                model.unexpected.remove(message);
            }
            Statistics.label("fast path").collect(length != Engine.NOT_RECEIVED);
        }

        private void probe(Entry pattern, boolean claim) {
            ProbeResult found = receiver.probe(pattern.source(), pattern.context(), pattern.tag(), claim);
            assertThat(Optional.ofNullable(found).map(envelope -> (int) envelope.headerData()))
                    .isEqualTo(model.probe(pattern).map(Entry::id));
            if (claim && found != null) {
                int[] buffer = new int[MAX_INTS];
                buffers.put(pattern.id(), buffer);
                receives.put(pattern.id(), receiver.receive(found, Cluster.memoryOf(buffer), 0, 4 * MAX_INTS, false));
                model.post(pattern);
            }
        }

        private void cancel(int rank, Operation operation) {
            cluster.engine(rank).cancel(operation);
            cancelled.add(operation);
        }
    }
}
