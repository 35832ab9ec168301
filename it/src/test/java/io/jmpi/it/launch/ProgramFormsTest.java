package io.jmpi.it.launch;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.OperatingSystemMXBean;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Result;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The ways to name a program, and the mistakes that can be made with them. */
class ProgramFormsTest {
    private static final String MAIN = Plain.class.getName();

    @TempDir
    static Path folder;

    @BeforeAll
    static void createPrograms() throws IOException {
        String classes = Jmpirun.ROOT.resolve("it/target/test-classes").toString();
        String plain = MAIN.replace('.', '/') + ".class";
        ToolProvider jar = ToolProvider.findFirst("jar").orElseThrow();
        jar.run(System.out, System.err, "cfe", folder + "/my app.jar", MAIN, "-C", classes, plain);
        jar.run(System.out, System.err, "cf", folder + "/library.jar", "-C", classes, plain);
        Files.writeString(folder.resolve("options"), "-cp \"my app.jar\" " + MAIN);
        Files.writeString(folder.resolve("Broken.java"), "void main() { int i = \"text\"; }");
        Files.writeString(folder.resolve("Idle.java"), "class Idle {}");

        Path java = Files.createDirectory(folder.resolve("old")).resolve("java");
        Files.writeString(java, "#!/bin/sh\nexit 99\n");
        Files.setPosixFilePermissions(java, PosixFilePermissions.fromString("rwx------"));
    }

    static Stream<List<String>> forms() {
        return Stream.of(
                List.of("-cp", "my app.jar", MAIN),
                List.of("-jar", "my app.jar"),
                List.of(Jmpirun.ROOT + "/it/src/test/java/" + MAIN.replace('.', '/') + ".java"),
                List.of("java", "-Xmx64m", "--class-path=*", MAIN),
                List.of("java", "-jar", "-Xmx64m", "my app.jar"),
                List.of("java", "@options"));
    }

    @ParameterizedTest
    @MethodSource("forms")
    void everyFormGetsItsOptionsAndArgumentsAndNoWarnings(List<String> form) {
        Result result = Jmpirun.of("-Dcolour=dark red", "-np", "2", "-ea", "-x", "SHAPE=a=b")
                .args(form.toArray(String[]::new))
                .args("describe", "@options", "-n", "", "a  b", "--help", "*", "$HOME")
                .env("PATH", folder.resolve("old") + ":" + System.getenv("PATH"))
                .directory(folder)
                .run()
                .assertSuccess();

        String rest =
                " of 2 args=[@options, -n, , a  b, --help, *, $HOME] property=dark red variable=a=b assertions=true";
        assertThat(result.lines()).containsExactlyInAnyOrder("rank 0" + rest, "rank 1" + rest);
        assertThat(result.stderr()).isEmpty();
    }

    @Test
    void aSourceFileMayBeCompactAndUseItsNeighboursAndPreviewFeatures(@TempDir Path sources) throws IOException {
        Files.writeString(sources.resolve("module-info.java"), "module app {}");
        Files.writeString(sources.resolve("Words.java"), "class Words { static long one() { return 1; } }");
        Files.writeString(sources.resolve("App.java"), "void main() { IO.println(Words.one() instanceof int); }");

        Result result =
                Jmpirun.of("-n", "1", "--enable-preview", sources + "/App.java").run();

        assertThat(result).isEqualTo(new Result(0, "true\n", ""));
        assertThat(sources.toFile().list()).hasSize(3);
    }

    @Test
    void aModuleFindsJmpiAndGetsNoWarnings(@TempDir Path sources) throws IOException {
        Path descriptor = Files.writeString(sources.resolve("module-info.java"), "module app { requires io.jmpi; }");
        Path main = Files.writeString(sources.resolve("Main.java"), """
                package app;
                import io.jmpi.*;
                class Main {
                    void main() {
                        try (Mpi mpi = Mpi.init()) {
                            IO.println(mpi.allocate(Datatype.INT, 2).segment().byteSize());
                        }
                    }
                }
                """);
        String jars = Jmpirun.jmpi("classpath").run().assertSuccess().stdout().strip();
        String modules = sources.resolve("modules").toString();
        ToolProvider javac = ToolProvider.findFirst("javac").orElseThrow();
        javac.run(System.out, System.err, "-p", jars, "-d", modules, descriptor.toString(), main.toString());

        Result result = Jmpirun.of("-n", "2", "--transport=sm,ofi", "-p", modules, "-m", "app/app.Main")
                .run();

        assertThat(result).isEqualTo(new Result(0, "8\n8\n", ""));
    }

    @Test
    void aCompileErrorIsShownOnce() {
        Result result =
                Jmpirun.of("-n", "4", "Broken.java").directory(folder).run().assertExitCode(2);

        assertThat(result.stderr()).containsOnlyOnce("Broken.java:1: error").endsWith("does not compile\n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -n 4 -cp library.jar com.acme.Mian | no class com.acme.Mian on the class path 'library.jar'
            -n 4 -cp absent.jar Main           | absent.jar does not exist
            -n 4 -jar absent.jar               | there is no file
            -n 4 -jar library.jar              | has no Main-Class
            -n 4 library.jar                   | write -jar library.jar
            -n 4 Idle.java                     | has no class with a main method
            -n 4                               | name a program
            -n 0 Idle.java                     | ranks, not 0
            --trasport sm Idle.java            | did you mean --transport
            -Djmpi.eager.limt=1k Idle.java     | no setting "eager.limt"
            --transport= Idle.java             | --transport is empty
            --timeout 0 Idle.java              | above 0
            -x =1 Idle.java                    | -x takes NAME
            -n 1 ./options                     | is not executable; run chmod +x
            -n 1 no-such-program               | there is no program no-such-program on PATH
            -n 2 --debug 1-2 Idle.java         | --debug takes ranks from 0 to 1
            --preload-files absent true        | absent for --preload-files
            --mca rmaps_rank_file_path f true  | would change where ranks run
            """)
    void aMistakeGetsOneLine(String args, String expected) {
        Result result = Jmpirun.of(args.split(" ")).directory(folder).run().assertExitCode(2);

        assertThat(result.stderr()).hasLineCount(1).startsWith("jmpirun: ").contains(expected);
        assertThat(result.stdout()).isEmpty();
    }

    @Test
    void aDryRunOnlyPrintsThePlacement() {
        Result result = Jmpirun.of("--dry-run", "--host", "localhost:2,127.0.0.1", "Main")
                .run();

        assertThat(result).isEqualTo(new Result(0, "0 localhost\n1 localhost\n2 127.0.0.1\n", ""));
    }

    @Test
    void helpHasExamplesAndTheVersionIsTheBuilds() throws IOException {
        String version =
                Jmpirun.of("--version").run().assertSuccess().stdout().strip().replace("jmpi ", "");

        assertThat(Files.readString(Jmpirun.ROOT.resolve("pom.xml"))).contains("<version>" + version + "<");
        assertThat(Jmpirun.of("--help").run().assertSuccess().stdout()).contains("--transport", "jmpirun -n 4");
    }

    @Test
    void ranksSeeAllCoresAndTheirHeapsFitTheHost() {
        long memory =
                ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();

        List<String> lines = Jmpirun.of("-n", "6")
                .program(Plain.class, "resources")
                .run()
                .assertSuccess()
                .lines();

        assertThat(lines)
                .hasSize(6)
                .allMatch(line -> line.startsWith(Runtime.getRuntime().availableProcessors() + " "));
        assertThat(lines.stream()
                        .mapToLong(line -> Long.parseLong(line.split(" ")[1]))
                        .sum())
                .isLessThan(memory);
    }

    @Test
    void theUsersHeapSizeWins() {
        Result result = Jmpirun.of("-n", "3", "-XX:+UseG1GC", "-Xmx96m")
                .program(Plain.class, "resources")
                .run();

        assertThat(result.assertSuccess().lines()).hasSize(3).allMatch(line -> line.endsWith(" " + (96 << 20)));
    }
}
