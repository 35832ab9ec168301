package io.jmpi.it.random;

import io.jmpi.it.random.Step.Access;
import io.jmpi.it.random.Step.AccessKind;
import io.jmpi.it.random.Step.Action;
import io.jmpi.it.random.Step.Blocks;
import io.jmpi.it.random.Step.Collective;
import io.jmpi.it.random.Step.Receive;
import io.jmpi.it.random.Step.Send;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Says what a step must leave in every buffer, if nothing fails. It plays all ranks on one thread, on arrays of {@code
 * long}, and uses nothing of jmpi.
 */
final class Oracle {
    private final int pass;
    private final Map<BufferSpec, long[]> contents = new HashMap<>();
    private final Map<Receive, Send> matches = new HashMap<>();

    Oracle(Step step, int pass) {
        this.pass = pass;
        switch (step) {
            case Step.Messages messages -> deliver(messages.actions());
            case Step.Collectives collectives -> collectives.calls().forEach(this::perform);
            case Step.Epoch epoch ->
                epoch.accesses()
                        .forEach(access -> perform(access, epoch.windows().get(access.target())));
            case Step.FaultyCollective faulty -> perform(faulty.call());
            case Step.FaultyMessage faulty -> {
                deliver(List.of(faulty.send(), faulty.receive()));
                copy(faulty.send().buffer(), faulty.spare());
            }
        }
    }

    /** All cells of a buffer, with its guards and gaps. */
    long[] cells(BufferSpec buffer) {
        return contents.computeIfAbsent(buffer, _ -> buffer.initial(pass));
    }

    Send matchOf(Receive receive) {
        return matches.get(receive);
    }

    /** The cells of a window that an access reaches. */
    static int[] cellsAtTarget(Access access, BufferSpec window) {
        return access.layout()
                .cells(window.lead() + access.offset(), 0, access.data().values());
    }

    private void deliver(List<Action> actions) {
        List<Send> inFlight = new ArrayList<>();
        for (Action action : actions) {
            switch (action) {
                case Send send -> inFlight.add(send);
                case Receive receive -> {
                    Send oldest = inFlight.stream()
                            .filter(send -> send.to() == receive.rank())
                            .filter(send -> receive.from() == Step.ANY || receive.from() == send.rank())
                            .filter(send -> receive.tag() == Step.ANY || receive.tag() == send.tag())
                            .findFirst()
                            .orElseThrow();
                    inFlight.remove(oldest);
                    matches.put(receive, oldest);
                    copy(oldest.buffer(), receive.buffer());
                }
            }
        }
    }

    private void perform(Collective call) {
        int ranks = call.in().size();
        int root = call.root();
        // All inputs are read first, since a rank that works in place overwrites its own.
        long[][][] in = call.in().stream().map(this::readBlocks).toArray(long[][][]::new);
        for (int rank = 0; rank < ranks; rank++) {
            int self = rank;
            List<long[]> blocks = switch (call.pattern()) {
                case BARRIER -> List.of();
                case BROADCAST -> List.of(in[root][0]);
                case GATHER -> rank == root ? fromEach(in, 0, ranks) : List.of();
                case SCATTER -> List.of(in[root][self]);
                case ALL_GATHER -> fromEach(in, 0, ranks);
                case ALL_TO_ALL -> fromEach(in, self, ranks);
                case REDUCE -> rank == root ? combine(call, fromEach(in, 0, ranks)) : List.of();
                case ALL_REDUCE -> combine(call, fromEach(in, 0, ranks));
                case REDUCE_SCATTER -> combine(call, fromEach(in, self, ranks));
                case SCAN -> combine(call, fromEach(in, 0, self + 1));
                case EXCLUSIVE_SCAN -> combine(call, fromEach(in, 0, self));
            };
            Blocks out = call.out().get(rank);
            for (int block = 0; block < blocks.size(); block++) {
                write(out.buffer(), out.cells(block), blocks.get(block));
            }
        }
    }

    /** One block of each of the first ranks. */
    private static List<long[]> fromEach(long[][][] in, int block, int ranks) {
        return IntStream.range(0, ranks).mapToObj(rank -> in[rank][block]).toList();
    }

    /** The one block that combines the operands, or no block if there are none. */
    private static List<long[]> combine(Collective call, List<long[]> operands) {
        Element element = call.in().getFirst().buffer().element();
        return operands.stream().reduce((left, right) -> combine(call.operator(), element, left, right)).stream()
                .toList();
    }

    private static long[] combine(Operator operator, Element element, long[] left, long[] right) {
        long[] result = new long[left.length];
        for (int i = 0; i < result.length; i++) {
            result[i] = operator.apply(element, left[i], right[i]);
        }
        return result;
    }

    private void perform(Access access, BufferSpec window) {
        int[] place = cellsAtTarget(access, window);
        long[] before = read(window, place);
        long[] data = read(access.data(), access.data().cells());
        write(
                window,
                place,
                switch (access.kind()) {
                    case PUT -> data;
                    case GET -> before;
                    case ACCUMULATE, GET_ACCUMULATE, FETCH_AND_OP ->
                        combine(access.operator(), window.element(), before, data);
                    case COMPARE_AND_SWAP ->
                        before[0] == read(access.expected(), access.expected().cells())[0] ? data : before;
                });
        if (access.kind() != AccessKind.PUT && access.kind() != AccessKind.ACCUMULATE) {
            write(access.result(), access.result().cells(), before);
        }
    }

    private void copy(BufferSpec from, BufferSpec to) {
        write(to, to.cells(), read(from, from.cells()));
    }

    private long[][] readBlocks(Blocks blocks) {
        return IntStream.range(0, blocks.counts().size())
                .mapToObj(block -> read(blocks.buffer(), blocks.cells(block)))
                .toArray(long[][]::new);
    }

    private long[] read(BufferSpec buffer, int[] indexes) {
        long[] cells = cells(buffer);
        long[] values = new long[indexes.length];
        for (int i = 0; i < values.length; i++) {
            values[i] = cells[indexes[i]];
        }
        return values;
    }

    /** Writes as many values as there are, or as fit. */
    private void write(BufferSpec buffer, int[] indexes, long[] values) {
        long[] cells = cells(buffer);
        for (int i = 0; i < Math.min(indexes.length, values.length); i++) {
            cells[indexes[i]] = values[i];
        }
    }
}
