package io.jmpi.it.launch;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Result;
import io.jmpi.sys.Cpus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Command lines as people paste them from Open MPI and MPICH. */
class OptionsTest {

    private final String jmpirun = Jmpirun.ROOT.resolve("bin/jmpirun").toString();

    @TempDir
    Path folder;

    /** A remote shell that runs the command here, after a greeting such as login scripts print. */
    @BeforeEach
    void writeRemoteShell() throws IOException {
        Files.writeString(folder.resolve("rsh"), "printf \"hello from $1\"; shift; exec \"$@\"\n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --np 3 -hostfile hosts -map-by node --allow-run-as-root Main  | a b a
            -machinefile hosts -ppn 1 -genv A 1 -bind-to none Main        | a b
            -f hosts -hosts b -n 3 -oversubscribe Main                    | b b b
            -H a:2,b:2 -n 1 Main : -n 2 Other : -host c Third             | a a b c
            -H a,b -n 1 Main : -H a,b -n 1 Other                          | a b
            -f hosts -n 2 Main : -n 2 -H a Other                          | b b a a
            -f hosts -H b,b Main                                          | b b
            -f hosts --map-by node --rank-by slot -n 3 Main               | a a b
            -f hosts --rank-by node --use-hwthread-cpus -genvall Main     | a b a b
            -f hosts --map-by ppr:1:node:PE=64 Main                       | a b
            -f hosts --map-by :OVERSUBSCRIBE --bind-to numa -n 5 Main     | a a a b b
            -f hosts --mca rmaps_base_mapping_policy node Main            | a b a b
            -f hosts --pernode Main                                       | a b
            -f hosts --rankfile ranks -n 1 Main : -n 1 Other              | b a
            -f hosts --app apps                                           | b a a
            """)
    void placesRanks(String line, String hosts) throws IOException {
        Files.writeString(folder.resolve("hosts"), "a slots=2\nb slots=2\n");
        Files.writeString(folder.resolve("ranks"), "rank 1=+n0 slot=0\r\nrank 0 = b slot = 0:1-2 # the first\r\n");
        Files.writeString(folder.resolve("apps"), "# two programs\n-H b -n 1 \\\n Main 'a # b'\n\n-n 2 Other # last\n");

        Result result =
                Jmpirun.of("-dry-run").args(line.split(" ")).directory(folder).run();

        assertThat(result.assertSuccess().lines())
                .map(text -> text.split(" ")[1])
                .containsExactly(hosts.split(" "));
        assertThat(result.stderr()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -N 2 --map-by ppr:4:node          | -N and ppr both
            -N 2 --pernode                    | --pernode and -N both
            --rankfile ranks --bind-to socket | a rank file gives
            --rankfile ranks --map-by node    | a rank file gives
            """)
    void oneOfTwoOptionsThatPlaceRanksIsNeverDropped(String line, String reason) throws IOException {
        Files.writeString(folder.resolve("ranks"), "rank 0=a slot=0\n");

        Result result = Jmpirun.of("--dry-run", "-H", "a:8")
                .args(line.split(" "))
                .args("Main")
                .directory(folder)
                .run();

        assertThat(result.assertExitCode(2).stderr()).contains(reason);
    }

    @ParameterizedTest
    @CsvSource({"--map-by, slot:PE=1", "--rankfile, ranks"})
    void aSitesVariablesYieldToTheCommandLineOrAreNamed(String option, String value) throws IOException {
        Files.writeString(folder.resolve("ranks"), "rank 0=localhost slot=0\n");

        Result result = Jmpirun.of("--dry-run", "-n", "1", "--display-map", option, value, "Main")
                .env("OMPI_MCA_hwloc_base_binding_policy", "none")
                .env("OMPI_MCA_rmaps_base_mapping_policy", "socket")
                .env("OMPI_MCA_hwloc_base_cpu_set", "1")
                .directory(folder)
                .run();

        assertThat(result.assertSuccess().stdout()).contains("rank 0 is bound to socket 0, core 0 ");
        assertThat(result.stderr()).hasLineCount(1).contains("without regard to OMPI_MCA_hwloc_base_cpu_set:");
    }

    @Test
    void mcaGetsOneWarningThatNamesOurOption() {
        Result result = Jmpirun.of("--dry-run", "--mca", "btl", "self,tcp", "-mca", "plm_rsh_agent", "rsh", "Main")
                .run();

        assertThat(result.assertSuccess().stderr()).hasLineCount(1).contains("for btl, use --transport", "use --rsh");
    }

    /** Horovod gives its port in this way. */
    @Test
    void openMpisArgumentsForSshReachIt() throws IOException {
        Path ssh = Files.writeString(folder.resolve("ssh"), "#!/bin/sh\necho \"$1 $2\"; exec sh\n");
        assertThat(ssh.toFile().setExecutable(true)).isTrue();

        Result result = Jmpirun.of("-H", "far", "-mca", "plm_rsh_args", "-p 12345", "true")
                .env("PATH", folder + ":" + System.getenv("PATH"))
                .isolated()
                .run();

        assertThat(result).isEqualTo(new Result(0, "", "far: -p 12345\n"));
    }

    @Test
    void optionsThatCannotMatterShareOneWarning() {
        Result result = Jmpirun.of("--dry-run", "--prefix", "/opt/mpi", "-v", "--mca", "pml", "ob1", "Main")
                .run();

        assertThat(result.assertSuccess().stderr()).hasLineCount(1).contains("--prefix", "--verbose", "for pml");
    }

    /** The remote shell leaves its host one processor, so the launcher's own topology would give other ranks. */
    @Test
    void ranksAreCountedAndBoundByTheirOwnHostsTopology() throws IOException {
        int last = Cpus.allowed().length() - 1;
        Files.writeString(folder.resolve("narrow"), "shift; exec taskset -c " + last + " \"$@\"\n");

        Result result = Jmpirun.of("--rsh", "sh narrow", "-H", "far", "--map-by", "ppr:1:hwthread")
                .args("--display-map", "--report-bindings", "grep", "Cpus_allowed_list", "/proc/self/status")
                .isolated()
                .directory(folder)
                .run();

        String binding = "is bound to socket 0, core 0 (processor " + last + ")\n";
        assertThat(result)
                .isEqualTo(new Result(
                        0,
                        "far:\n  rank 0 " + binding + "Cpus_allowed_list:\t" + last + "\n",
                        "jmpirun: rank 0 on far " + binding));
    }

    @Test
    void aHostThatCannotTellItsTopologyIsNamed() {
        Result result = Jmpirun.of("--rsh", "false", "-H", "far", "--bind-to", "core", "true")
                .run();

        assertThat(result.assertExitCode(2).stderr()).hasLineCount(1).contains("topology on far", "false exited");
    }

    @Test
    void ranksArePinnedOnRequestAndTheirOutputIsTaggedAndSaved() throws IOException {
        Result result = Jmpirun.of("-n", "2", "--bind-to", "core", "--tag-output", "--output-filename", "logs")
                .program(OptionsTest.class)
                .directory(folder)
                .run();

        String first = Files.readString(folder.resolve("logs/rank.0/stdout")).strip();
        String second = Files.readString(folder.resolve("logs/rank.1/stdout")).strip();
        assertThat(result.assertSuccess().lines())
                .containsExactlyInAnyOrder("[1,0]<stdout>: " + first, "[1,1]<stdout>: " + second);
        assertThat(first.equals(second)).isEqualTo(coresOfThisHost() == 1);
    }

    @Test
    void anyCommandServesAsTheRemoteShellAndASourceFileNeedsNoCopy() throws IOException {
        Files.writeString(
                folder.resolve("Where.java"), "void main() { IO.println(new java.io.File(\"\").getAbsolutePath()); }");

        Result result = Jmpirun.of("--rsh", "sh 'rsh'", "-H", "far", "--wdir", "/usr")
                .args(folder + "/Where.java")
                .isolated()
                .directory(folder)
                .run();

        assertThat(result).isEqualTo(new Result(0, "/usr\n", "far: hello from far\n"));
    }

    /** The shell makes the argument, since this JVM may be in such a locale itself. */
    @Test
    void wordsSurviveAnAsciiLocaleAndEnvIsForOneProgram() throws IOException {
        String line = """
        word=$(printf 'gr\\303\\274n')
        LC_ALL=C "$0" --rsh 'sh rsh' -H far -env SHAPE round -cp "$1" $2 describe $word \\
            : -H localhost -cp "$1" $2 describe $word
        """;

        Result result = Jmpirun.command(
                        "sh", "-c", line, jmpirun, System.getProperty("java.class.path"), Plain.class.getName())
                .isolated()
                .directory(folder)
                .run();

        assertThat(result.assertSuccess().lines())
                .containsExactlyInAnyOrder(
                        "rank 0 of 2 args=[grün] property=null variable=round assertions=false",
                        "rank 1 of 2 args=[grün] property=null variable=null assertions=false");
    }

    /** The reader waits until the flooding rank is gone, and so until the job has been judged. */
    @Test
    void aStalledReaderDoesNotHoldUpTheNewsOfAFailure() {
        String line = """
        "$0" --rsh 'sh rsh' -H far -n 1 -cp "$1" $2 flood : -n 1 -cp "$1" $3 late-exit | {
            until [ -s flooder ]; do sleep 0.1; done
            while kill -0 $(cat flooder) 2>/dev/null; do sleep 0.1; done
            cat >/dev/null
        }
        """;

        Result result = Jmpirun.command(
                        "sh",
                        "-c",
                        line,
                        jmpirun,
                        System.getProperty("java.class.path"),
                        Plain.class.getName(),
                        getClass().getName())
                .isolated()
                .directory(folder)
                .run();

        assertThat(result.stderr()).endsWith("jmpirun: rank 1 on far exited with code 7\n");
    }

    private static long coresOfThisHost() {
        return Jmpirun.command("lscpu", "--parse=core").run().assertSuccess().lines().stream()
                .filter(line -> !line.startsWith("#"))
                .distinct()
                .count();
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        if (args.length > 0) {
            Thread.sleep(2000);
            ProcessHandle flooder = ProcessHandle.current()
                    .parent()
                    .orElseThrow()
                    .children()
                    .filter(child -> child.info().command().orElse("").endsWith("/java")
                            && !child.equals(ProcessHandle.current()))
                    .findFirst()
                    .orElseThrow();
            Files.writeString(Path.of("flooder"), Long.toString(flooder.pid()));
            System.exit(7);
        }
        System.out.println(Cpus.allowed());
    }
}
