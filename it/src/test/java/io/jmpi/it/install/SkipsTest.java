package io.jmpi.it.install;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Skips;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The list of skipped tests, from reports in the forms that Surefire 3.6 writes. */
class SkipsTest {
    private static final String ACCEPTED = """
            <testsuite>
              <testcase name="passes" classname="a.OneTest"/>
              <testcase name="large(int)" classname="a.OneTest">
                <skipped message="System property [jmpi.test.full] does not match ==&gt; only with --full"/>
              </testcase>
              <testcase name="initializationError" classname="a.ContainerTest">
                <skipped type="org.opentest4j.TestAbortedException"><![CDATA[org.opentest4j.TestAbortedException: \
            Assumption failed: this host has no working container engine, with its command docker or podman
                at a.ContainerTest.open]]></skipped>
              </testcase>
            </testsuite>
            """;

    private final ByteArrayOutputStream out = new ByteArrayOutputStream();

    @TempDir
    Path checkout;

    @Test
    void aStrictRunListsTheSkipsThatItAccepts() throws Exception {
        write("TEST-a.OneTest.xml", ACCEPTED);

        assertThat(report(true)).isTrue();
        assertThat(out.toString(UTF_8)).isEqualTo("""
                Skipped: only with --full
                  a.OneTest.large
                Skipped: this host has no working container engine, with its command docker or podman
                  a.ContainerTest
                """);
    }

    @Test
    void anyOtherReasonFailsOnlyAStrictRun() throws Exception {
        write("TEST-a.OneTest.xml", ACCEPTED.replace("working container engine", "gcc"));

        assertThat(report(false)).isTrue();
        assertThat(report(true)).isFalse();
        assertThat(out.toString(UTF_8)).containsOnlyOnce("--strict does not allow: this host has no gcc");
    }

    @Test
    void aTestWhoseArgumentsWereSkippedCountsToo() throws Exception {
        write("a.OneTest.onEveryFabric.skipped", "");

        assertThat(report(true)).isFalse();
        assertThat(out.toString(UTF_8)).contains("no reason was given\n  a.OneTest.onEveryFabric\n");
    }

    private boolean report(boolean strict) throws Exception {
        return Skips.report(checkout, strict, new PrintStream(out, true, UTF_8));
    }

    private void write(String name, String text) throws IOException {
        Path reports = Files.createDirectories(checkout.resolve("module/target/surefire-reports"));
        Files.writeString(reports.resolve(name), text);
    }
}
