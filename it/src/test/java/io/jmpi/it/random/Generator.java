package io.jmpi.it.random;

import io.jmpi.it.random.Program.CommunicatorKind;
import io.jmpi.it.random.Program.Round;
import io.jmpi.it.random.Program.Task;
import io.jmpi.it.random.Program.ThreadKind;
import java.util.List;
import java.util.stream.IntStream;

/** Makes the program that a seed stands for. Every program is valid and cannot deadlock, apart from its faults. */
final class Generator {
    private static final int ROUNDS = 8;

    private final Choices choose;
    private final int ranks;
    private final boolean faults;

    private Generator(long seed, int ranks, boolean faults) {
        this.choose = new Choices(seed);
        this.ranks = ranks;
        this.faults = faults;
    }

    /** The programs of odd seeds have faults. */
    static Program generate(long seed, int ranks) {
        Generator generator = new Generator(seed, ranks, seed % 2 != 0);
        return new Program(
                seed,
                ranks,
                IntStream.range(0, ROUNDS).mapToObj(_ -> generator.round()).toList());
    }

    private Round round() {
        int tasks = choose.oneIn(2) ? 1 : 2 + choose.below(2);
        return new Round(
                IntStream.range(0, tasks).mapToObj(index -> task(index, tasks)).toList());
    }

    private Task task(int index, int tasks) {
        boolean faulty = faults && !choose.oneIn(3);
        int what = choose.below(5);
        boolean messages = what < 2;
        // Tasks may share the world for messages, which their tags keep apart. Its collectives need one order, and a
        // fault may leave a communicator unusable.
        boolean mayUseWorld = !faulty && (messages || index == 0);
        CommunicatorKind communicator =
                choose.of(CommunicatorKind.values(), kind -> mayUseWorld || kind != CommunicatorKind.WORLD);
        List<Integer> members = communicator == CommunicatorKind.SPLIT
                ? choose.permutation(ranks).subList(0, Math.max(1, ranks - choose.below(3)))
                : IntStream.range(0, ranks).boxed().toList();
        int size = members.size();
        Step step;
        if (messages) {
            MessageGenerator generator = new MessageGenerator(choose, size, index);
            step = faulty
                    ? generator.faulty()
                    : generator.messages(communicator != CommunicatorKind.WORLD || tasks == 1);
        } else if (what < 4) {
            CollectiveGenerator generator = new CollectiveGenerator(choose, size);
            step = faulty ? generator.faulty() : generator.collectives();
        } else {
            step = new WindowGenerator(choose, size).epoch(faulty);
        }
        ThreadKind thread = choose.of(ThreadKind.values(), kind -> index == 0 || kind != ThreadKind.MAIN);
        return new Task(step, communicator, members, thread, faulty || choose.oneIn(2) ? 1 : 2);
    }
}
