package io.jmpi.it.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Result;
import io.jmpi.it.Jmpirun.Running;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The ranks' standard streams. */
class StreamsTest {
    private static final int RANKS = 3;

    /** Runs the command in a pipeline or with redirections, where it is called "$@". */
    private static Result inShell(String script, Jmpirun command) {
        return command.prefix("bash", "-o", "pipefail", "-c", script, "bash").run();
    }

    /** Shortens a long line of one repeated character, so that a failure stays readable. */
    private static List<String> abridged(String text) {
        return text.lines()
                .map(line -> line.length() < 100 ? line : line.length() + " of " + distinctCharacters(line))
                .toList();
    }

    private static List<String> distinctCharacters(String line) {
        return line.chars().distinct().mapToObj(Character::toString).toList();
    }

    private static List<String> chatterOf(int rank) {
        List<String> lines = new ArrayList<>();
        for (int i = 0; i < 300; i++) {
            lines.add("rank " + rank + " line " + i);
            if (i % 100 == 0) {
                lines.add(Plain.LONG_LINE + " of [" + rank + "]");
            }
        }
        lines.add("last of " + rank);
        return lines;
    }

    private static Jmpirun chatter() {
        return Jmpirun.of("-n", Integer.toString(RANKS)).program(Plain.class, "chatter");
    }

    @Test
    void linesStayWholeAndInOrderAndOnTheirStream() {
        Result result = chatter().run();

        assertThat(result.exitCode()).isZero();
        List<String> lines = abridged(result.stdout());
        assertThat(lines).hasSize(RANKS * chatterOf(0).size());
        for (int rank = 0; rank < RANKS; rank++) {
            assertThat(lines).containsSubsequence(chatterOf(rank));
        }
        assertThat(abridged(result.stderr())).hasSize(3 * RANKS).containsOnly(Plain.LONG_LINE + " of [e]");
    }

    @Test
    void linesStayWholeInOnePipeWithASlowReader() {
        Result result = inShell("\"$@\" 2>&1 | { sleep 3; cat; }", chatter());

        assertThat(result.exitCode()).isZero();
        List<String> lines = abridged(result.stdout());
        assertThat(lines).hasSize(RANKS * (chatterOf(0).size() + 3));
        for (int rank = 0; rank < RANKS; rank++) {
            assertThat(lines).containsSubsequence(chatterOf(rank));
        }
    }

    @Test
    void binaryOutputPassesUnchanged(@TempDir Path folder) {
        inShell(
                        "\"$@\" > out",
                        Jmpirun.of("-n", "1").program(Plain.class, "binary").directory(folder))
                .assertSuccess();

        assertThat(folder.resolve("out")).hasBinaryContent(Plain.binary());
    }

    @Test
    void onlyRankZeroGetsStdin() {
        Result result = Jmpirun.of("-n", "2")
                .program(Plain.class, "stdin")
                .stdin("x".repeat(200_000))
                .run();

        assertThat(result.assertSuccess().lines()).containsExactlyInAnyOrder("0 read 200000", "1 read 0");
    }

    @Test
    void aClosedPipeEndsTheJobQuietly() {
        Result result = inShell("\"$@\" | head -1", Jmpirun.of("-n", "2").program(Plain.class, "flood"));

        assertThat(result).isEqualTo(new Result(141, "more\n", ""));
    }

    @Test
    void outputThatCannotBeWrittenFailsTheJob() {
        Result result = inShell("\"$@\" > /dev/full", Jmpirun.of("-n", "1").program(Plain.class, "describe"));

        assertThat(result.assertExitCode(1).stderr()).contains("cannot write the ranks' output");
    }

    @Test
    void aPromptShowsOnATerminal(@TempDir Path folder) throws InterruptedException {
        String command = "\"$ROOT/bin/jmpirun\" -n 1 -cp \"$ROOT/it/target/test-classes\" " + Plain.class.getName();
        Path screen = folder.resolve("screen");
        try (Running _ = Jmpirun.command("script", "-qf", "-c", command + " prompt", screen.toString())
                .env("ROOT", Jmpirun.ROOT.toString())
                .env("SHELL", "/bin/sh")
                .start()) {
            Processes.assertEventually(
                    "the prompt shows",
                    () -> Files.exists(screen) && contentOf(screen.toFile()).endsWith("Name? "));
        }
    }
}
