package io.jmpi.it.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Result;
import io.jmpi.it.Jmpirun.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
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
    void aBarThatKeepsRedrawingShowsWhileItRunsAlsoInAPipe() {
        String bar = "while :; do printf '\\rstep' >&2; sleep 0.02; done";
        try (Running job =
                Jmpirun.of("-n", "1", "--tag-output", "sh", "-c", bar).start()) {
            assertThat(job.awaitError(0, "step\r[1,0]<stderr>: step")).doesNotContain("\n");
        }
    }

    @Test
    void linesCanBeginWithTheirTime() {
        OffsetDateTime before = OffsetDateTime.now(ZoneOffset.UTC).truncatedTo(ChronoUnit.MILLIS);

        Result result = Jmpirun.of("-n", "1", "--timestamp-output", "--tag-output", "printf", "a\\nb\\n")
                .run();

        assertThat(result.assertSuccess().lines())
                .map(line -> line.substring(line.indexOf(' ') + 1))
                .containsExactly("[1,0]<stdout>: a", "[1,0]<stdout>: b");
        assertThat(result.lines())
                .map(line -> OffsetDateTime.parse(line.substring(1, line.indexOf(']'))))
                .allSatisfy(time -> assertThat(time).isBetween(before, OffsetDateTime.now(ZoneOffset.UTC)));
    }

    /** Both lines have been typed before the job starts. The shell takes one, and the job the other once it may. */
    @Test
    void aJobReadsTheTerminalOnlyInTheForeground(@TempDir Path folder) throws IOException {
        Files.writeString(folder.resolve("session"), """
                set -m
                "$ROOT/bin/jmpirun" -n 1 sh -c 'touch up; read line; echo "$line" > rank' &
                until [ -e up ]; do sleep 0.05; done
                sleep 1
                read line
                echo "$line" > shell
                fg
                """);

        Jmpirun.command("script", "-qec", "bash session", "/dev/null")
                .env("ROOT", Jmpirun.ROOT.toString())
                .env("SHELL", "/bin/sh")
                .stdin("first\nsecond\n")
                .directory(folder)
                .run()
                .assertSuccess();

        assertThat(folder.resolve("shell")).hasContent("first");
        assertThat(folder.resolve("rank")).hasContent("second");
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
