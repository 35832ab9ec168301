package io.jmpi.it.install;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Full;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

/** A newcomer's first hour. Needs the profile {@code dist}, which {@code bin/test} gives. */
class InstallTest {
    private static final String VERSION = System.getProperty("jmpi.test.version");

    /** A user other than root, with none of its privileges, to whom our files belong. */
    private static final String[] AS_USER = {"unshare", "--map-user=1000", "--map-group=1000"};

    @TempDir
    Path folder;

    @Test
    void theArchiveRunsReadOnlyThroughALinkFromAPathWithSpaces() throws IOException {
        Path home = Files.createDirectory(folder.resolve("home"));
        Path place = Files.createDirectory(folder.resolve("my programs"));
        Path root = place.resolve("jmpi-" + VERSION);
        run(
                "tar",
                "-xzf",
                Jmpirun.ROOT
                        .resolve("launcher/target/jmpi-" + VERSION + ".tar.gz")
                        .toString(),
                "-C",
                place.toString());
        run("chmod", "-R", "a-w", place.toString());
        Path link = Files.createSymbolicLink(home.resolve("jmpirun"), root.resolve("bin/jmpirun"));
        String hello = root.resolve("examples/src/main/java/io/jmpi/examples/Hello.java")
                .toString();

        Result first = installed(link, home, "-n", "2", "-Xlog:class+load:file=classes-%p.log", hello)
                .run();
        Result homeless =
                installed(link, place, "-n", "2", "io.jmpi.examples.Hello").run();

        assertThat(first.assertSuccess().lines()).hasSize(2);
        assertThat(first.stderr()).isEmpty();
        assertThat(run("sh", "-c", "grep -h 'io.jmpi.Mpi source' \"$0\"/classes-*.log", home.toString())
                        .lines())
                .hasSize(2)
                .allMatch(line -> line.contains("shared objects file"));
        assertThat(homeless.assertSuccess().lines()).hasSize(2);
        assertThat(homeless.stderr()).isEmpty();
        assertThat(installed(root.resolve("bin/jmpi"), home, "--version").run().stdout())
                .isEqualTo("jmpi " + VERSION + "\n");
        assertThat(run(
                                "sh",
                                "-c",
                                "for jar in \"$0\"/api/*; do \"$1/bin/jar\" -tf \"$jar\"; done",
                                root.toString(),
                                System.getProperty("java.home"))
                        .lines())
                .contains(
                        "io/jmpi/Mpi.java",
                        "io.jmpi/io/jmpi/Mpi.html",
                        "mpi/Comm.java",
                        "io.jmpi.compat/mpi/Comm.html");
        run("chmod", "-R", "u+w", place.toString());
    }

    @Test
    void theManPagesAndTheCompletionKnowEveryOption() throws IOException {
        String archive = Jmpirun.ROOT + "/launcher/target/jmpi-" + VERSION + ".tar.gz";
        run("tar", "-xzf", archive, "-C", folder.toString(), "--strip-components=2", "jmpi-" + VERSION + "/share");
        List<String> options = new CommandLine(io.jmpi.launcher.Jmpirun.class)
                .getCommandSpec().options().stream()
                        .filter(option -> !option.hidden())
                        .flatMap(option -> Stream.of(option.names()))
                        .toList();

        assertThat(manPage("jmpirun")).contains(".TH \"JMPIRUN\"").contains(options);
        assertThat(manPage("jmpi")).contains("Print jmpi", "jmpi bench latency");
        assertThat(manPage("jmpi-bench")).contains("--message-size");
        assertThat(completions("jmpirun", "-")).containsAll(options);
        assertThat(completions("jmpi", "cl")).containsExactly("classpath");
        assertThat(completions("jmpi", "bench", "--")).contains("--message-size", "--hostfile");
    }

    private String manPage(String name) throws IOException {
        return Files.readString(folder.resolve("man/man1/" + name + ".1")).replace("\\-", "-");
    }

    /** What bash offers for the last word. */
    private List<String> completions(String... words) {
        String script = """
                source "$0/bash-completion/completions/$1"
                COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE=$*
                "_complete_$1"
                printf '%s\\n' "${COMPREPLY[@]}"
                """;
        return Jmpirun.command("bash", "-c", script, folder.toString())
                .args(words)
                .run()
                .assertSuccess()
                .lines();
    }

    @Test
    void theManualsMavenProjectBuildsAndRunsWithTheBom() throws IOException {
        Path project = folder.resolve("ring");
        Files.writeString(
                Files.createDirectories(project.resolve("src/main/java")).resolve("Ring.java"),
                Manual.blocks("docs/guide.md", "java").getFirst());
        Files.writeString(
                project.resolve("pom.xml"),
                Manual.blocks("docs/installing.md", "xml").getFirst());

        Jmpirun.command(
                        "mvn",
                        "-B",
                        "-q",
                        "--offline",
                        "-Dmaven.repo.local=" + Published.repositoryWithJmpi(folder.resolve("repository")),
                        "compiler:compile",
                        "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath",
                        "-Dmdep.outputFile=jars")
                .directory(project)
                .run()
                .assertSuccess();

        assertThat(Jmpirun.of("-n", "3", "-cp", "target/classes", "Ring")
                        .directory(project)
                        .run()
                        .assertSuccess()
                        .lines())
                .containsExactlyInAnyOrder("Rank 0 got 2", "Rank 1 got 0", "Rank 2 got 1");
        assertThat(Jmpirun.java("-cp", "target/classes:" + Files.readString(project.resolve("jars")), "Ring")
                        .directory(project)
                        .run()
                        .assertSuccess()
                        .lines())
                .containsExactly("Rank 0 got 0");
    }

    @Test
    void theManualsJavacCommandCompilesAProgramThatRuns() throws IOException {
        Files.writeString(
                folder.resolve("Ring.java"),
                Manual.blocks("docs/guide.md", "java").getFirst());
        String commands = Manual.blocks("docs/installing.md", "sh").stream()
                .filter(block -> block.startsWith("javac "))
                .findFirst()
                .orElseThrow();

        Result result = Jmpirun.command("sh", "-ec", commands)
                .env("PATH", Path.of(Jmpirun.JAVA).getParent() + ":" + Jmpirun.ROOT + "/bin:" + System.getenv("PATH"))
                .directory(folder)
                .run();

        assertThat(result.assertSuccess().lines()).hasSize(4).contains("Rank 0 got 3");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --trnsport sm io.jmpi.examples.Hello   | did you mean --transport
            io.jmpi.examples.Helo                  | there is no class io.jmpi.examples.Helo
            --provider tpc io.jmpi.examples.Hello  | tcp
            """)
    void aTypingMistakeGetsOneLineWithTheCure(String arguments, String cure) {
        assertThat(Jmpirun.of(arguments.split(" ")).run().assertExitCode(2).stderr())
                .hasLineCount(1)
                .contains(cure);
    }

    @Full
    @ParameterizedTest
    @CsvSource({"true", "false"})
    @Timeout(600)
    void aCloneRunsTheReadmesFirstCommand(boolean asRoot) {
        Path clone = folder.resolve("jmpi");
        run("git", "clone", "--quiet", Jmpirun.ROOT.toUri().toString(), clone.toString());

        Result result = Jmpirun.command(
                        "sh", "-ec", Manual.blocks("README.md", "sh").getFirst())
                .prefix(asRoot ? new String[] {"unshare", "--map-root-user"} : AS_USER)
                .env("JMPI_NO_BUILD", null)
                .env("MAVEN_OPTS", "-Dmaven.repo.local=" + System.getProperty("localRepository"))
                .directory(clone)
                .deadline(Duration.ofMinutes(9))
                .run();

        assertThat(result.assertSuccess().lines()).hasSize(4).allMatch(line -> line.startsWith("Hello from rank"));
    }

    private static Jmpirun installed(Path command, Path home, String... arguments) {
        return Jmpirun.command(command.toString(), arguments)
                .prefix(AS_USER)
                .env("HOME", home.toString())
                .env("XDG_CACHE_HOME", null)
                .env("JMPI_NO_BUILD", null)
                .directory(home);
    }

    private static Result run(String executable, String... arguments) {
        return Jmpirun.command(executable, arguments).run().assertSuccess();
    }
}
