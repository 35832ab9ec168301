package io.jmpi.runtime.coll.plan;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongBinaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs the schedules of all ranks on one thread, as unkindly as a transport may. No send ends before its receive has
 * started, and no payload arrives before it is awaited. A buffer has a {@code long} for each byte, and an element lies
 * in the first of its own.
 */
final class ScheduleModel {
    static final long GARBAGE = 0x0BAD_0BAD_0BAD_0BADL;

    private final List<Rank> ranks = new ArrayList<>();
    private final LongBinaryOperator op;

    /** The ends of messages that have no partner yet, by sender, receiver, and whether they send. */
    private final Map<List<?>, ArrayDeque<End>> unmatched = new HashMap<>();

    private static final class End {
        final Step step;
        final long[] payload;

        @Nullable
        End partner;

        End(Step step, long[] payload) {
            this.step = step;
            this.payload = payload;
        }

        long width() {
            return (step.action() == Step.Action.SEND ? step.left() : step.landing()).width();
        }
    }

    ScheduleModel(LongBinaryOperator op) {
        this.op = op;
    }

    /** Adds the next rank. */
    void add(Schedule schedule, long[]... buffers) {
        ranks.add(new Rank(ranks.size(), schedule, buffers));
    }

    void run() {
        for (boolean moved = true; moved; ) {
            moved = false;
            for (Rank rank : ranks) {
                moved |= rank.advance();
            }
        }
        for (Rank rank : ranks) {
            assertThat(rank.next).as("the step at which rank %d stops", rank.id).isEqualTo(rank.steps.length);
            assertThat(rank.inFlight).as("what rank %d never awaits", rank.id).isEmpty();
        }
    }

    private final class Rank {
        final int id;
        final Step[] steps;
        final long[][] buffers;
        final long[] scratch;
        final List<End> inFlight = new ArrayList<>();
        int next;

        Rank(int id, Schedule schedule, long[][] buffers) {
            this.id = id;
            this.steps = schedule.steps();
            this.buffers = buffers;
            this.scratch = new long[(int) schedule.scratchBytes()];
            Arrays.fill(scratch, GARBAGE);
        }

        boolean advance() {
            int before = next;
            for (; next < steps.length; next++) {
                Step step = steps[next];
                switch (step.action()) {
                    case SEND -> start(new End(step, read(step.left(), step.count())), id, step.peer(), true);
                    case RECEIVE, RECEIVE_LEFT, RECEIVE_RIGHT -> {
                        long[] garbage = new long[(int) step.count()];
                        Arrays.fill(garbage, GARBAGE);
                        write(step.landing(), garbage);
                        start(new End(step, garbage), step.peer(), id, false);
                    }
                    case COPY -> write(step.result(), read(step.left(), step.count()));
                    case COMBINE -> combine(step);
                    case AWAIT -> {
                        if (!await(step.strand())) {
                            return next > before;
                        }
                    }
                }
            }
            return next > before;
        }

        private void start(End end, int sender, int receiver, boolean sends) {
            inFlight.add(end);
            End partner = waiting(sender, receiver, !sends).poll();
            if (partner == null) {
                waiting(sender, receiver, sends).add(end);
                return;
            }
            if (end.payload.length != partner.payload.length || end.width() != partner.width()) {
                throw new AssertionError("rank " + id + " matches " + end.step + " with " + partner.step);
            }
            end.partner = partner;
            partner.partner = end;
        }

        private ArrayDeque<End> waiting(int sender, int receiver, boolean sends) {
            return unmatched.computeIfAbsent(List.of(sender, receiver, sends), _ -> new ArrayDeque<>());
        }

        private boolean await(int strand) {
            for (End end : List.copyOf(inFlight)) {
                if (end.step.strand() != strand) {
                    continue;
                }
                if (end.partner == null) {
                    return false;
                }
                boolean sends = end.step.action() == Step.Action.SEND;
                if (!Arrays.equals(end.payload, read(sends ? end.step.left() : end.step.landing(), end.step.count()))) {
                    throw new AssertionError("rank " + id + " writes to a message in flight: " + end.step);
                }
                if (!sends) {
                    write(end.step.landing(), end.partner.payload);
                }
                if (end.step.combines()) {
                    combine(end.step);
                }
                inFlight.remove(end);
            }
            return true;
        }

        private void combine(Step step) {
            long[] left = read(step.left(), step.count());
            long[] right = read(step.right(), step.count());
            Arrays.setAll(left, i -> op.applyAsLong(left[i], right[i]));
            write(step.result(), left);
        }

        private long[] read(BufferOffset at, long count) {
            return IntStream.range(0, (int) count)
                    .mapToLong(i -> memory(at)[(int) at.plus(i).offset()])
                    .toArray();
        }

        private void write(BufferOffset at, long[] values) {
            for (int i = 0; i < values.length; i++) {
                int offset = (int) at.plus(i).offset();
                Arrays.fill(memory(at), offset, offset + (int) at.width(), GARBAGE);
                memory(at)[offset] = values[i];
            }
        }

        private long[] memory(BufferOffset at) {
            return at.buffer() == BufferOffset.SCRATCH ? scratch : buffers[at.buffer()];
        }
    }
}
