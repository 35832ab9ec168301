package io.jmpi.it.bench;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * One library, set up in one way, ready to run one case.
 *
 * @param setting what tells this set-up from the library's others
 */
record Contender(String library, String setting, List<String> command, Map<String, String> environment) {
    private static final int DEADLINE_SECONDS = 180;

    /** The caller's variables with these prefixes are dropped. A conda environment, for one, sets FI_PROVIDER. */
    private static final List<String> TUNING = List.of("FI_", "OMPI_", "PRTE_", "MPIR_", "UCX_");

    /** Runs the case once, and returns the microseconds that one message took. */
    double run() throws IOException, InterruptedException {
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().keySet().removeIf(name -> TUNING.stream().anyMatch(name::startsWith));
        builder.environment().put("FI_TCP_IFACE", "lo");
        builder.environment().putAll(environment);
        Path log = Files.createTempFile("jmpi-compare", ".log");
        try {
            Process job = builder.redirectErrorStream(true)
                    .redirectOutput(log.toFile())
                    .start();
            job.getOutputStream().close();
            boolean ended = job.waitFor(DEADLINE_SECONDS, TimeUnit.SECONDS);
            if (!ended) {
                Stream.concat(job.descendants(), Stream.of(job.toHandle()))
                        .toList()
                        .forEach(ProcessHandle::destroyForcibly);
            }
            String output = new String(Files.readAllBytes(log), StandardCharsets.UTF_8);
            if (!ended || job.exitValue() != 0) {
                throw new IOException(
                        this + (ended ? " failed: " : " hung: ") + String.join(" ", command) + "\n" + output);
            }
            output.lines().filter(line -> line.startsWith("Warning:")).forEach(System.err::println);
            return microseconds(output);
        } finally {
            Files.delete(log);
        }
    }

    /** Reads the one row of CSV in {@code output}, whose last column is a latency or a message rate. */
    static double microseconds(String output) throws IOException {
        List<String> csv =
                output.lines().dropWhile(line -> !line.startsWith("benchmark,")).toList();
        if (csv.size() < 2) {
            throw new IOException("there is no result in:\n" + output);
        }
        double figure = Double.parseDouble(csv.get(1).substring(csv.get(1).lastIndexOf(',') + 1));
        return csv.getFirst().endsWith(",messages_per_s") ? 1e6 / figure : figure;
    }

    @Override
    public String toString() {
        return library + " (" + setting + ")";
    }
}
