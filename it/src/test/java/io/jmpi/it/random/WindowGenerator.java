package io.jmpi.it.random;

import io.jmpi.it.random.BufferSpec.Kind;
import io.jmpi.it.random.Step.Access;
import io.jmpi.it.random.Step.AccessKind;
import io.jmpi.it.random.Step.Flavor;
import io.jmpi.it.random.Step.Sync;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Makes one step on a window. Accesses share a part of the window only where the result is still certain: one rank's
 * updates take effect in order, and several ranks' updates with one commutative operator may come in any order.
 */
final class WindowGenerator {
    /** At the target each run of a layout is an access of its own. */
    private static final int MOST_RUNS = 100;

    private static final List<Fault.Kind> FAULTS = List.of(
            Fault.Kind.BAD_ARGUMENT,
            Fault.Kind.TIMEOUT,
            Fault.Kind.INTERRUPT,
            Fault.Kind.CLOSED_ARENA,
            Fault.Kind.SHORTENED_FILE,
            Fault.Kind.SHORTENED_WINDOW);

    private final Choices choose;
    private final int ranks;
    private final Element element;
    private final List<Access> accesses = new ArrayList<>();

    /** How many cells of each rank's window are in use. */
    private final int[] used;

    /** A part of a window. */
    private record Place(int target, int offset, Layout layout, int count) {}

    WindowGenerator(Choices choose, int ranks) {
        this.choose = choose;
        this.ranks = ranks;
        this.element = choose.of(Element.values());
        this.used = new int[ranks];
    }

    Step epoch(boolean faulty) {
        Fault fault = faulty ? addFaultyAccess() : null;
        boolean lost = fault != null && fault.kind() == Fault.Kind.SHORTENED_WINDOW;
        for (int left = lost ? 0 : 1 + choose.below(6); left > 0; left--) {
            switch (choose.below(5)) {
                case 0 -> addUpdatesOfOneRank();
                case 1 -> addUpdatesOfManyRanks();
                case 2 -> addAtomics();
                default ->
                    add(
                            choose.below(ranks),
                            place(0),
                            choose.oneIn(2) ? AccessKind.PUT : AccessKind.GET,
                            Operator.REPLACE);
            }
        }
        List<BufferSpec> windows = IntStream.of(used)
                .mapToObj(cells -> choose.buffer(element, Layout.SINGLE, cells))
                .map(window -> window.kind() == Kind.CONFINED ? window.in(Kind.SHARED) : window)
                .map(window -> lost ? window.in(Kind.MAPPED_FILE) : window)
                .toList();
        Flavor flavor = choose.of(Flavor.values(), each -> !lost || each != Flavor.ALLOCATE);
        return new Step.Epoch(flavor, choose.of(Sync.values()), windows, List.copyOf(accesses), fault);
    }

    private Fault addFaultyAccess() {
        AccessKind kind =
                choose.of(List.of(AccessKind.PUT, AccessKind.GET, AccessKind.ACCUMULATE, AccessKind.GET_ACCUMULATE));
        boolean atSource = kind == AccessKind.GET_ACCUMULATE ? choose.oneIn(2) : kind != AccessKind.GET;
        int origin = choose.below(ranks);
        Place place = place(1);
        Fault.Kind what = choose.of(FAULTS);
        Fault fault = choose.fault(what, what == Fault.Kind.SHORTENED_WINDOW ? place.target() : origin, atSource);
        accesses.add(access(origin, place, kind, Operator.SUM, null, fault));
        return fault;
    }

    private void addUpdatesOfOneRank() {
        int rank = choose.below(ranks);
        Place place = place(0);
        for (int left = 1 + choose.below(3); left > 0; left--) {
            Operator operator = operator();
            boolean fetches = operator == Operator.NO_OP || choose.oneIn(2);
            add(rank, place, fetches ? AccessKind.GET_ACCUMULATE : AccessKind.ACCUMULATE, operator);
        }
    }

    private void addUpdatesOfManyRanks() {
        Place place = place(0);
        Operator operator =
                choose.of(Operator.values(), each -> each.accepts(element) && each.compareTo(Operator.REPLACE) < 0);
        for (int left = 2 + choose.below(3); left > 0; left--) {
            add(choose.below(ranks), place, AccessKind.ACCUMULATE, operator);
        }
    }

    /** Sets one value, swaps it if the program expects that value, and then updates it. */
    private void addAtomics() {
        int rank = choose.below(ranks);
        Place place = reserve(Layout.SINGLE, 1);
        add(rank, place, AccessKind.FETCH_AND_OP, Operator.REPLACE);
        BufferSpec current = choose.oneIn(3) ? null : accesses.getLast().data();
        if (element.isInteger()) {
            accesses.add(access(rank, place, AccessKind.COMPARE_AND_SWAP, Operator.REPLACE, current, null));
        }
        add(rank, place, AccessKind.FETCH_AND_OP, operator());
    }

    private Operator operator() {
        return choose.of(Operator.values(), each -> each.accepts(element) && !each.isUsers());
    }

    private Place place(int leastCount) {
        int size = choose.elementSize();
        Layout layout = choose.layout(size);
        int count = Math.max(leastCount, choose.count(element, size));
        return reserve(
                layout, layout.shape() == Layout.Shape.PLAIN ? count : Math.min(count, MOST_RUNS / layout.runs()));
    }

    private Place reserve(Layout layout, int count) {
        int target = choose.below(ranks);
        Place place = new Place(target, used[target], layout, count);
        used[target] += count * layout.extent() + choose.below(3);
        return place;
    }

    private void add(int rank, Place place, AccessKind kind, Operator operator) {
        accesses.add(access(rank, place, kind, operator, null, null));
    }

    private Access access(
            int rank,
            Place place,
            AccessKind kind,
            Operator operator,
            @Nullable BufferSpec expect,
            @Nullable Fault fault) {
        boolean single = kind == AccessKind.FETCH_AND_OP || kind == AccessKind.COMPARE_AND_SWAP;
        BufferSpec data = local(place, single);
        BufferSpec result = local(place, single);
        BufferSpec expected = choose.buffer(element, Layout.SINGLE, 1);
        return new Access(
                rank,
                place.target(),
                kind,
                operator,
                !single && choose.oneIn(3),
                place.offset(),
                place.layout(),
                fault != null && fault.atSource() ? Choices.exposedTo(fault, data) : data,
                expect == null ? expected : expected.withValuesOf(expect),
                fault != null && !fault.atSource() ? Choices.exposedTo(fault, result) : result);
    }

    private BufferSpec local(Place place, boolean single) {
        return choose.buffer(
                element, single ? Layout.SINGLE : choose.layout(place.layout().size()), place.count());
    }
}
