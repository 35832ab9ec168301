package io.jmpi.examples.bench;

import io.jmpi.Communicator;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Request;
import java.io.PrintWriter;
import java.io.Writer;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** Micro-benchmarks with the tables and options of the OSU suite. Every rank of a job runs this class. */
@Command(
        name = "jmpi bench",
        description = "Measures messaging between ranks, with the tables and options of the OSU micro-benchmarks.",
        sortOptions = false)
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
public final class Bench implements Callable<Integer> {
    /** The option that shows the progress of the warm-up on standard error. */
    public static final String SHOW_PROGRESS = "--show-progress";

    @Mixin
    private Options options;

    @Spec
    private CommandSpec spec;

    private Bench() {}

    public static void main(String[] args) {
        System.exit(commandLine().execute(args));
    }

    /** A fresh parser of the benchmarks' arguments. */
    public static CommandLine commandLine() {
        return new CommandLine(new Bench()).setCaseInsensitiveEnumValuesAllowed(true);
    }

    /**
     * Checks that the options suit each other, the benchmark and the number of ranks.
     *
     * @param parsed a {@link #commandLine()} that has parsed its arguments
     * @throws ParameterException if they do not
     */
    public static void check(CommandLine parsed, int ranks) {
        try {
            parsed.<Bench>getCommand().options.check(ranks);
        } catch (IllegalArgumentException e) {
            throw new ParameterException(parsed, e.getMessage());
        }
    }

    @Override
    public Integer call() throws InterruptedException {
        if (options.medley) {
            ProfilePollution.run();
        }
        try (Mpi mpi = Mpi.init()) {
            return run(mpi);
        }
    }

    /** Only rank 0 prints or fails, since another rank's exit code could end the job before rank 0 has said why. */
    private int run(Mpi mpi) throws InterruptedException {
        boolean prints = mpi.world().rank() == 0;
        try {
            options.check(mpi.world().size());
            options.checkHost();
        } catch (IllegalArgumentException e) {
            return prints ? fail(String.valueOf(e.getMessage()), ExitCode.USAGE) : ExitCode.OK;
        }
        PrintWriter silence = new PrintWriter(Writer.nullWriter());
        PrintWriter out = prints ? spec.commandLine().getOut() : silence;
        PrintWriter err = prints ? spec.commandLine().getErr() : silence;
        try (MessageMemory buffers = new MessageMemory(mpi, options)) {
            List<Trial> trials = options.sizes().stream()
                    .map(size -> new Trial(size, pattern(mpi.world(), buffers.slots(size))))
                    .toList();
            List<Request> pending = postPending(mpi.world());
            boolean valid = new Sweep(mpi, options, trials).run(out, err);
            pending.forEach(Request::cancel);
            return prints && !valid ? fail("Validation failed: wrong data arrived", ExitCode.SOFTWARE) : ExitCode.OK;
        }
    }

    private Pattern pattern(Communicator world, Slots slots) {
        Pattern pattern = options.benchmark.pattern(world, slots);
        return options.rewriting || options.reading ? new Touching(pattern, slots) : pattern;
    }

    /** Receives from this rank's counterpart, with tags that nobody sends. */
    private List<Request> postPending(Communicator world) {
        int peer = (world.rank() + world.size() / 2) % world.size();
        return IntStream.range(0, options.pending)
                .mapToObj(index -> world.irecv(MpiBuffer.of(new long[1]), peer, Integer.MAX_VALUE - index))
                .toList();
    }

    private int fail(String message, int code) {
        spec.commandLine().getErr().println(message);
        return code;
    }
}
