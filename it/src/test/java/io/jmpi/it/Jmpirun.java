package io.jmpi.it;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Runs {@code bin/jmpirun} or {@code bin/jmpi} for a test:
 *
 * {@snippet :
 * Result result = Jmpirun.of("-n", "2", "--transport", "sm").program(Ring.class, "10").run().assertSuccess();
 * }
 */
public final class Jmpirun {
    /** The checkout. */
    public static final Path ROOT = Path.of(System.getProperty("jmpi.test.root"));

    public static final String JAVA =
            Path.of(System.getProperty("java.home"), "bin", "java").toString();

    private final List<String> command;
    private final ProcessBuilder builder = new ProcessBuilder();
    private byte[] stdin = new byte[0];
    private Duration deadline = Duration.ofSeconds(100);

    private Jmpirun(String executable, String... args) {
        command = new ArrayList<>(List.of(executable));
        command.addAll(List.of(args));
        // A rebuild would replace the jars under the build that runs this test.
        env("JMPI_NO_BUILD", "1");
    }

    /** {@code bin/jmpirun} with these arguments. */
    public static Jmpirun of(String... args) {
        return new Jmpirun(ROOT.resolve("bin/jmpirun").toString(), args);
    }

    /** {@code bin/jmpi} with these arguments. */
    public static Jmpirun jmpi(String... args) {
        return new Jmpirun(ROOT.resolve("bin/jmpi").toString(), args);
    }

    /** A plain JVM with native access and these arguments. */
    public static Jmpirun java(String... args) {
        return new Jmpirun(JAVA, "--enable-native-access=ALL-UNNAMED").args(args);
    }

    /** Any other command, such as a plain {@code java}. */
    public static Jmpirun command(String executable, String... args) {
        return new Jmpirun(executable, args);
    }

    /** Appends the tests' class path, a main class and its arguments. */
    public Jmpirun program(Class<?> main, String... args) {
        return args("-cp", System.getProperty("java.class.path"), main.getName())
                .args(args);
    }

    /** Appends arguments. */
    public Jmpirun args(String... args) {
        command.addAll(List.of(args));
        return this;
    }

    /** Puts a command such as {@code unshare -m} in front. */
    public Jmpirun prefix(String... words) {
        command.addAll(0, List.of(words));
        return this;
    }

    /** Runs it in a network namespace of its own, which holds only loopback. */
    public Jmpirun isolated() {
        return prefix(
                "unshare", "-rn", "sh", "-ec", "PATH=$PATH:/usr/sbin:/sbin; ip link set lo up; exec \"$@\"", "sh");
    }

    /** Sets a variable, or with a null value removes it. */
    public Jmpirun env(String name, String value) {
        builder.environment().compute(name, (_, _) -> value);
        return this;
    }

    public Jmpirun env(Map<String, String> variables) {
        builder.environment().putAll(variables);
        return this;
    }

    public Jmpirun directory(Path directory) {
        builder.directory(directory.toFile());
        return this;
    }

    public Jmpirun stdin(String text) {
        stdin = text.getBytes(UTF_8);
        return this;
    }

    /** Sets how long the command may run before it is killed and the test fails. Default: 100 s. */
    public Jmpirun deadline(Duration limit) {
        deadline = limit;
        return this;
    }

    public Result run() {
        try (Running running = start()) {
            return running.await();
        }
    }

    public Running start() {
        Prerequisite.assumeFor(command);
        Prerequisite.assumeFor(builder.environment().values());
        try {
            return new Running(builder.command(command).start(), stdin, deadline);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** How a command ended, and what it printed. */
    public record Result(int exitCode, String stdout, String stderr) {
        /** Fails the test, showing all output, unless the exit code is 0. */
        public Result assertSuccess() {
            return assertExitCode(0);
        }

        public Result assertExitCode(int expected) {
            if (exitCode != expected) {
                throw new AssertionError("expected exit code " + expected + " but got " + this);
            }
            return this;
        }

        /** The lines of stdout. */
        public List<String> lines() {
            return stdout.lines().toList();
        }

        @Override
        public String toString() {
            return "exit code " + exitCode + "\n--- stdout\n" + stdout + "\n--- stderr\n" + stderr;
        }
    }

    /** A command under way. Closing it kills it; a launcher's ranks then die too. */
    public static final class Running implements AutoCloseable {
        private static final Duration POLL = Duration.ofMillis(10);

        private final Process process;
        private final long deadlineNanos;
        private final ByteArrayOutputStream stdout = new ByteArrayOutputStream();
        private final ByteArrayOutputStream stderr = new ByteArrayOutputStream();
        private final List<Thread> readers;

        private Running(Process process, byte[] stdin, Duration deadline) {
            this.process = process;
            this.deadlineNanos = System.nanoTime() + deadline.toNanos();
            this.readers = List.of(copy(process.getInputStream(), stdout), copy(process.getErrorStream(), stderr));
            copy(new ByteArrayInputStream(stdin), process.getOutputStream());
        }

        public ProcessHandle process() {
            return process.toHandle();
        }

        /** Waits until stdout has {@code count} lines that start with {@code prefix}, and returns them. */
        public List<String> awaitLines(String prefix, int count) {
            Predicate<String> wanted = line -> line.startsWith(prefix);
            while (true) {
                boolean over = isOver();
                String text = stdout.toString(UTF_8);
                List<String> lines = text.substring(0, text.lastIndexOf('\n') + 1)
                        .lines()
                        .filter(wanted)
                        .toList();
                if (lines.size() >= count) {
                    return lines;
                }
                if (over) {
                    throw new AssertionError("expected " + count + " lines '" + prefix + "' but got " + await());
                }
                pause();
            }
        }

        /** Waits until stderr has {@code text} after its first {@code skipped} characters, and returns all of it. */
        public String awaitError(int skipped, String text) {
            while (stderr.toString(UTF_8).indexOf(text, skipped) < 0) {
                if (isOver()) {
                    throw new AssertionError("expected '" + text + "' but got " + await());
                }
                pause();
            }
            return stderr.toString(UTF_8);
        }

        /** Sends a signal such as {@code TERM}. */
        public void signal(String name) {
            command("sh", "-c", "kill -s " + name + " " + process.pid()).run().assertSuccess();
        }

        public Result await() {
            while (!isOver()) {
                pause();
            }
            return new Result(process.exitValue(), stdout.toString(UTF_8), stderr.toString(UTF_8));
        }

        @Override
        public void close() {
            process.destroyForcibly();
        }

        private boolean isOver() {
            return !process.isAlive() && readers.stream().noneMatch(Thread::isAlive);
        }

        private void pause() {
            if (System.nanoTime() - deadlineNanos > 0) {
                throw new AssertionError("past its deadline\n--- stdout\n" + stdout + "\n--- stderr\n" + stderr);
            }
            try {
                Thread.sleep(POLL);
            } catch (InterruptedException e) {
                throw new AssertionError("interrupted\n--- stdout\n" + stdout + "\n--- stderr\n" + stderr, e);
            }
        }

        private static Thread copy(InputStream from, OutputStream to) {
            return Thread.ofPlatform().daemon().start(() -> {
                try (from;
                        to) {
                    from.transferTo(to);
                } catch (IOException ignored) {
                    // The process has gone without reading, or has been killed.
                }
            });
        }
    }
}
