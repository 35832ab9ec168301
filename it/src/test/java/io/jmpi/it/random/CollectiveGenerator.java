package io.jmpi.it.random;

import io.jmpi.it.random.Step.Blocks;
import io.jmpi.it.random.Step.Collective;
import io.jmpi.it.random.Step.Completion;
import io.jmpi.it.random.Step.Form;
import io.jmpi.it.random.Step.Pattern;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Makes one step of collectives. The ranks differ in their kinds of memory, their layouts and in working in place. */
final class CollectiveGenerator {
    private static final List<Pattern> ROOTED =
            List.of(Pattern.BROADCAST, Pattern.GATHER, Pattern.SCATTER, Pattern.REDUCE);
    private static final List<Pattern> WITH_V_FORM =
            List.of(Pattern.GATHER, Pattern.SCATTER, Pattern.ALL_GATHER, Pattern.ALL_TO_ALL, Pattern.REDUCE_SCATTER);
    private static final List<Fault.Kind> FAULTS = List.of(
            Fault.Kind.BAD_ARGUMENT,
            Fault.Kind.TIMEOUT,
            Fault.Kind.INTERRUPT,
            Fault.Kind.THROWING_OPERATOR,
            Fault.Kind.CLOSED_ARENA,
            Fault.Kind.SHORTENED_FILE,
            Fault.Kind.REVOCATION);

    private final Choices choose;
    private final int ranks;

    CollectiveGenerator(Choices choose, int ranks) {
        this.choose = choose;
        this.ranks = ranks;
    }

    Step collectives() {
        List<Collective> calls = IntStream.rangeClosed(0, choose.below(3))
                .mapToObj(_ -> new Call(choose.of(Pattern.values()), null).make())
                .toList();
        return new Step.Collectives(calls, choose.of(Completion.values()));
    }

    Step faulty() {
        Fault.Kind kind = choose.of(FAULTS);
        Fault fault = choose.fault(kind, choose.below(ranks), choose.oneIn(2));
        Pattern pattern = switch (kind) {
            case BAD_ARGUMENT -> choose.of(ROOTED);
            case THROWING_OPERATOR -> choose.of(Pattern.values(), Pattern::reduces);
            default -> choose.of(Pattern.values());
        };
        return new Step.FaultyCollective(new Call(pattern, fault).make(), fault);
    }

    /** The choices on which all ranks of one collective must agree. */
    private final class Call {
        private final Pattern pattern;
        private final @Nullable Fault fault;
        private final Element element = choose.of(Element.values());
        private final int size = choose.elementSize();
        private final int count = choose.count(element, size);
        private final int root = choose.below(ranks);
        private final boolean derived = choose.oneIn(3);
        private final boolean varying;
        private final Operator operator;

        /** How many elements go from one rank to another. Only {@code allToAll} uses more than the first row. */
        private final int[][] counts = new int[ranks][ranks];

        Call(Pattern pattern, @Nullable Fault fault) {
            this.pattern = pattern;
            this.fault = fault;
            this.varying = WITH_V_FORM.contains(pattern) && choose.oneIn(2);
            boolean throwing = fault != null && fault.kind() == Fault.Kind.THROWING_OPERATOR;
            this.operator = choose.of(
                    Operator.values(),
                    each -> each.accepts(element)
                            && (throwing ? each.isUsers() : each != Operator.REPLACE && each != Operator.NO_OP));
            for (int[] row : counts) {
                for (int to = 0; to < ranks; to++) {
                    row[to] = !varying ? count : choose.oneIn(5) ? 0 : choose.below(count + 2);
                }
            }
        }

        Collective make() {
            List<Blocks> ins = new ArrayList<>();
            List<Blocks> outs = new ArrayList<>();
            for (int rank = 0; rank < ranks; rank++) {
                List<Blocks> both = buffersOf(rank);
                ins.add(exposed(rank, both.getFirst(), both));
                outs.add(exposed(rank, both.getLast(), both));
            }
            return new Collective(pattern, varying, choose.of(Form.values()), operator, root, ins, outs);
        }

        /** A rank's input and output. */
        private List<Blocks> buffersOf(int rank) {
            // A function of the program's must see elements of one size at all ranks.
            Layout in = !pattern.reduces() || !operator.isUsers()
                    ? choose.layout(size)
                    : derived ? choose.derivedLayout(size) : Layout.plain(size);
            Layout out = pattern.reduces() ? in : choose.layout(size);
            boolean inPlace = choose.oneIn(3) && (rank == root || !ROOTED.contains(pattern));
            return switch (pattern) {
                case BARRIER -> Collections.nCopies(2, single(in, 0));
                case BROADCAST -> Collections.nCopies(2, single(in, count));
                case REDUCE, ALL_REDUCE, SCAN, EXCLUSIVE_SCAN -> {
                    Blocks input = single(in, count);
                    yield List.of(input, inPlace ? input : single(out, count));
                }
                case GATHER, ALL_GATHER -> {
                    Blocks all = divided(out, from -> counts[0][from]);
                    yield List.of(inPlace ? all.only(rank) : single(in, counts[0][rank]), all);
                }
                case SCATTER -> {
                    Blocks all = divided(in, to -> counts[0][to]);
                    yield List.of(all, inPlace ? all.only(rank) : single(out, counts[0][rank]));
                }
                case REDUCE_SCATTER -> {
                    Blocks all = divided(in, to -> counts[0][to]);
                    int own = counts[0][rank];
                    yield List.of(all, inPlace ? new Blocks(all.buffer(), List.of(0), List.of(own)) : single(out, own));
                }
                case ALL_TO_ALL -> {
                    Blocks all = divided(in, to -> counts[rank][to]);
                    yield List.of(all, inPlace && !varying ? all : divided(out, from -> counts[from][rank]));
                }
            };
        }

        private Blocks single(Layout layout, int elements) {
            return Blocks.whole(choose.buffer(element, layout, elements));
        }

        /** A block for each rank. Where a call takes displacements, the blocks lie in any order and with gaps. */
        private Blocks divided(Layout layout, IntUnaryOperator countOf) {
            boolean displaced = varying && pattern != Pattern.REDUCE_SCATTER;
            List<Integer> everyone = IntStream.range(0, ranks).boxed().toList();
            Integer[] offsets = new Integer[ranks];
            int end = 0;
            for (int rank : displaced ? choose.permutation(ranks) : everyone) {
                offsets[rank] = end;
                end += countOf.applyAsInt(rank) + (displaced ? choose.below(3) : 0);
            }
            return new Blocks(
                    choose.buffer(element, layout, end),
                    List.of(offsets),
                    everyone.stream().map(countOf::applyAsInt).toList());
        }

        private Blocks exposed(int rank, Blocks blocks, List<Blocks> both) {
            if (fault == null
                    || fault.rank() != rank
                    || !blocks.buffer()
                            .equals(both.get(fault.atSource() ? 0 : 1).buffer())) {
                return blocks;
            }
            return new Blocks(Choices.exposedTo(fault, blocks.buffer()), blocks.offsets(), blocks.counts());
        }
    }
}
