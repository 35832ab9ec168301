package io.jmpi.it.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.jmpi.Mpi;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Programs that are not Java, and Java behind them. */
class AnyProgramTest {
    private static final String CLASSES =
            Jmpirun.ROOT.resolve("it/target/test-classes").toString();

    @TempDir
    Path folder;

    /** Joins the job, and prints what reached it. */
    public static final class Rank {
        private Rank() {}

        public static void main(String[] args) throws ClassNotFoundException, InterruptedException {
            Class.forName("jdk.incubator.vector.FloatVector");
            try (Mpi mpi = Mpi.init()) {
                Thread.sleep(args.length == 0 ? 0 : Long.parseLong(args[0]));
                System.out.println(mpi.world().rank() + " of " + mpi.world().size() + " "
                        + System.getProperty("colour") + " " + System.getenv("GPU") + " "
                        + System.getenv("JDK_JAVA_OPTIONS"));
            }
        }
    }

    private Jmpirun withScript(String body, String... args) throws IOException {
        Path script = Files.writeString(folder.resolve("run.sh"), "#!/bin/sh\n" + body + "\n");
        Files.setPosixFilePermissions(script, PosixFilePermissions.fromString("rwx------"));
        return Jmpirun.of(args).directory(folder).env("JAVA", Jmpirun.JAVA).env("CLASSES", CLASSES);
    }

    @Test
    void ranksGetTheirPlaceAndNoOtherLaunchersOnEveryHost() throws IOException {
        Files.writeString(folder.resolve("rsh"), "shift; SLURM_PROCID=0 exec \"$@\"\n");
        String names = "$OMPI_COMM_WORLD_RANK $OMPI_COMM_WORLD_SIZE $LOCAL_RANK $OMPI_COMM_WORLD_LOCAL_RANK"
                + " $OMPI_COMM_WORLD_LOCAL_SIZE ${SLURM_PROCID-absent}";

        Result result = Jmpirun.of("--rsh", "sh rsh", "-H", "localhost:2,far:1", "--map-by", "node")
                .args("sh", "-c", "echo " + names)
                .env("LOCAL_RANK", "7")
                .env("SLURM_PROCID", "7")
                .isolated()
                .directory(folder)
                .run();

        assertThat(result.assertSuccess().lines())
                .containsExactlyInAnyOrder("0 3 0 0 2 absent", "1 3 0 0 1 absent", "2 3 1 1 2 absent");
    }

    @Test
    void aScriptThatWindowsHasSavedGetsOneLineWithTheCure() throws IOException {
        Jmpirun command = withScript("", "-n", "2", "./run.sh");
        Files.writeString(folder.resolve("run.sh"), "#!/bin/sh\r\necho hello\r\n");

        assertThat(command.run().assertExitCode(2).stderr()).hasLineCount(1).contains("line endings of Windows");
    }

    @Test
    void theWordJavaIsLeftAloneWhereNoJavaProgramFollows() {
        assertThat(Jmpirun.of("-n", "1", "echo", "java", "is", "here").run())
                .isEqualTo(new Result(0, "java is here\n", ""));
    }

    @Test
    void javaAmongAWrappersArgumentsIsTheLaunchersOwnWithItsOptions() throws IOException {
        Result result = withScript("GPU=$LOCAL_RANK exec \"$@\"", "-n", "2", "-Dcolour=red", "./run.sh")
                .args("java", "-cp", CLASSES, Rank.class.getName())
                .run();

        assertThat(result.assertSuccess().lines()).containsExactlyInAnyOrder("0 of 2 red 0 null", "1 of 2 red 1 null");
        assertThat(result.stderr()).isEmpty();
    }

    @Test
    void javaInsideAScriptGetsTheSameAndItsChildrenDoNot() throws IOException {
        Path temporary = Files.createDirectory(folder.resolve("a \"b\" 'c'"));

        Result result = withScript(
                        "\"$JAVA\" -cp \"$CLASSES\" \"$1\"", "-n", "2", "-Dcolour=dark \"red\" #1\\", "run.sh")
                .args(Rank.class.getName())
                .env("TMPDIR", temporary.toString())
                .run();

        assertThat(result.assertSuccess().lines())
                .containsExactlyInAnyOrder("0 of 2 dark \"red\" #1\\ null null", "1 of 2 dark \"red\" #1\\ null null");
        assertThat(result.stderr()).isEmpty();
    }

    @Test
    void anExceptionEndsTheJobThoughTheScriptSwallowsTheExitCode() throws IOException {
        Result result = withScript("\"$JAVA\" -cp \"$CLASSES\" \"$1\" throw | cat", "-n", "1", "./run.sh")
                .args(Plain.class.getName())
                .run();

        assertThat(result.assertExitCode(1).stderr())
                .endsWith("rank 0 threw java.lang.IllegalStateException: planted\n");
    }

    /** There the launcher's process cannot be seen, which must not pass for its death. */
    @Test
    void aRankLivesOnInAProcessNamespaceOfItsOwn() {
        Result result = Jmpirun.of("-n", "1", "unshare", "-rpf", "--mount-proc", "java", "-cp", CLASSES)
                .args(Rank.class.getName(), "3000")
                .run();

        assertThat(result.assertSuccess().lines()).containsExactly("0 of 1 null null null");
    }

    @Test
    void anOldJavaGetsOneLineWhereverItIsNamed() throws IOException {
        String old = oldJava();
        String main = Rank.class.getName();
        String script = old + " -version 2>/dev/null && " + old + " -cp \"$CLASSES:$JARS\" \"$1\"";
        String jars = Jmpirun.jmpi("classpath").run().assertSuccess().stdout().strip();

        for (Jmpirun command : List.of(
                Jmpirun.of("-n", "2", old, "-cp", CLASSES, main),
                Jmpirun.of("-n", "2", "env", old, "-cp", CLASSES, main),
                withScript(script, "-n", "2", "./run.sh", main).env("JARS", jars))) {
            assertThat(command.run().assertExitCode(2).stderr())
                    .hasLineCount(1)
                    .containsPattern("Java \\d+.*, but jmpi needs Java 25 or later");
        }
    }

    private static String oldJava() throws IOException {
        Path installed = Path.of("/usr/lib/jvm");
        assumeTrue(Files.isDirectory(installed), "this host has no JDKs in " + installed);
        try (Stream<Path> jdks = Files.list(installed)) {
            List<Path> old = jdks.filter(jdk -> jdk.getFileName().toString().matches(".*\\b(17|21)\\b.*"))
                    .map(jdk -> jdk.resolve("bin/java"))
                    .filter(Files::isExecutable)
                    .toList();
            assumeTrue(!old.isEmpty(), "this host has no Java 17 or 21");
            return old.getFirst().toString();
        }
    }
}
