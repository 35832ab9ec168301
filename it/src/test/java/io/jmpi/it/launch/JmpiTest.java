package io.jmpi.it.launch;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Jmpirun;
import io.jmpi.it.Jmpirun.Result;
import java.io.File;
import java.nio.file.Path;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The command {@code jmpi}. */
class JmpiTest {
    @Test
    void infoDescribesTheHostWithoutWarnings() {
        Result result = Jmpirun.jmpi("info")
                .env("JMPI_STALL_SECONDS", "7")
                .env("JMPI_COLL_SM", "auto")
                .run()
                .assertSuccess();

        assertThat(result.stdout())
                .startsWith("jmpi ")
                .contains(Runtime.version().toString(), "libfabric")
                .contains(
                        "JMPI_STALL_SECONDS = 7 (from the variable JMPI_STALL_SECONDS)",
                        "JMPI_COLL_SM = true (default)",
                        "JMPI_TRANSPORT = sm,tcp,ofi (default on this host)",
                        "JMPI_EAGER_LIMIT = 32k, and 64k over libfabric (default)")
                .containsPattern("JMPI_LIBFABRIC = /\\S*libfabric")
                .doesNotContain("= auto");
        assertThat(result.stderr()).isEmpty();
    }

    @Test
    void theClassPathServesJavacAndJava(@TempDir Path classes) {
        String classPath =
                Jmpirun.jmpi("classpath").run().assertSuccess().stdout().strip();
        String source = Jmpirun.ROOT + "/examples/src/main/java/io/jmpi/examples/Hello.java";

        assertThat(ToolProvider.findFirst("javac")
                        .orElseThrow()
                        .run(System.out, System.err, "-cp", classPath, "-d", classes.toString(), source))
                .isZero();
        Result alone = Jmpirun.command(
                        Jmpirun.JAVA, "-cp", classes + File.pathSeparator + classPath, "io.jmpi.examples.Hello")
                .run();
        assertThat(alone.assertSuccess().stdout()).contains("rank 0 of 1");
    }

    @Test
    void benchTakesBothKindsOfOptionInAnyOrder() {
        Result result = Jmpirun.jmpi(
                        "bench --transport sm -x 3 latency -x UNUSED=1 -m 8:8 -Xmx128m -i 10 --jit-warmup 0".split(" "))
                .run();

        assertThat(result.assertSuccess().lines()).anyMatch(line -> line.matches("8 +[\\d.]+"));
        assertThat(result.stderr()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --help       | classpath
            bench --help | --message-size
            bench -h     | --transport
            """)
    void helpIsShown(String args, String expected) {
        assertThat(Jmpirun.jmpi(args.split(" ")).run().assertSuccess().stdout()).contains(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            inof               | did you mean
            bench              | NAME
            bench latenzy      | latency
            bench latency -n 1 | ranks
            """)
    void aMistakeGetsOneLine(String args, String expected) {
        assertThat(Jmpirun.jmpi(args.split(" ")).run().assertExitCode(2).stderr())
                .hasLineCount(1)
                .contains(expected);
    }
}
