package io.jmpi.it.bench;

import java.io.BufferedReader;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A contender's processes, which are killed if they keep the comparison waiting. */
final class Job {
    private static final int DEADLINE_SECONDS = 120;
    private static final String COLD_RESULT = "microseconds per step: ";

    private final Contender contender;
    private final Process process;
    private final BufferedReader lines;
    private final StringBuilder output = new StringBuilder();

    Job(Contender contender, String... options) throws IOException {
        this.contender = contender;
        this.process = contender.builder(options).start();
        this.lines = process.inputReader();
        process.getOutputStream().close();
    }

    /** A runner whose every turn is a whole job, from its command to its exit. */
    static Runner launches(Contender contender) {
        return _ -> {
            long start = System.nanoTime();
            new Job(contender).awaitSuccess();
            return (System.nanoTime() - start) / 1e3;
        };
    }

    /** A runner whose every turn is a whole job that times its own steps. */
    static Runner coldRuns(Contender contender) {
        return _ -> {
            Job job = new Job(contender);
            String line = job.awaitLine(COLD_RESULT);
            job.awaitSuccess();
            return Double.parseDouble(line.substring(COLD_RESULT.length()));
        };
    }

    /** A runner whose every turn is a whole benchmark of one size. */
    static Runner busyRuns(Contender contender) {
        return size -> {
            Job job = new Job(contender);
            String header = job.awaitLine("benchmark,");
            String row = job.awaitLine("");
            job.awaitSuccess();
            return Resident.microseconds(header, row, size);
        };
    }

    String awaitLine(String prefix) throws IOException {
        String line = readUntil(candidate -> candidate.startsWith(prefix));
        if (line == null) {
            throw failure();
        }
        return line;
    }

    void awaitSuccess() throws IOException {
        readUntil(_ -> false);
        if (process.onExit().join().exitValue() != 0) {
            throw failure();
        }
    }

    /** Returns null at the end of the output. */
    private String readUntil(Predicate<String> wanted) throws IOException {
        CompletableFuture<Void> watchdog = new CompletableFuture<>();
        var _ = watchdog.orTimeout(DEADLINE_SECONDS, TimeUnit.SECONDS).exceptionally(_ -> kill());
        try {
            String line;
            while ((line = lines.readLine()) != null && !wanted.test(line)) {
                output.append(line).append('\n');
                if (line.startsWith("Warning:")) {
                    System.err.println(line);
                }
            }
            return line;
        } finally {
            watchdog.complete(null);
        }
    }

    private Void kill() {
        Stream.concat(process.descendants(), Stream.of(process.toHandle()))
                .toList()
                .forEach(ProcessHandle::destroyForcibly);
        return null;
    }

    private IOException failure() {
        return new IOException(contender + " failed or hung: " + String.join(" ", contender.command()) + "\n" + output);
    }
}
