package io.jmpi.it.install;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Full;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Libfabrics;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Smoke tests, with the launcher and its ranks, on the JDKs that {@code scripts/other-jdks.sh} unpacks. */
@Full
@Timeout(660)
class OtherJdksTest {
    private static final Duration DEADLINE = Duration.ofMinutes(10);

    private final Path aarch64 = Libfabrics.cache().resolve("jdk-aarch64/jdk");
    private final Path newest = Libfabrics.cache().resolve("jdk-newest/jdk");

    @ParameterizedTest
    @CsvSource({
        "--transport sm, sm",
        "--transport tcp, tcp",
        "--transport ofi --provider tcp, ofi/tcp",
    })
    void aJobRunsOnAarch64(String options, String transport) {
        assertThat(smoke(aarch64, options)).hasSize(2).containsOnly("aarch64 25 " + transport);
    }

    @ParameterizedTest
    @CsvSource({
        "--transport sm, sm",
        "--transport tcp, tcp",
        "--transport ofi --provider tcp, ofi/tcp",
    })
    void aJobRunsOnTheNewestJdk(String options, String transport) {
        assertThat(smoke(newest, options)).hasSize(2).allSatisfy(line -> {
            assertThat(Integer.parseInt(line.split(" ")[1])).isGreaterThan(25);
            assertThat(line).endsWith(" " + transport);
        });
    }

    @Test
    void structsPassByValueOnAarch64(@TempDir Path folder) {
        String library = folder.resolve("libby-value.so").toString();
        Jmpirun.command("aarch64-linux-gnu-gcc", "-Wall", "-Werror", "-shared", "-fPIC", "-nostdlib", "-o", library)
                .args(Jmpirun.ROOT + "/it/src/test/c/by-value.c")
                .run()
                .assertSuccess();

        Jmpirun calls = Jmpirun.command(aarch64 + "/bin/java", "--enable-native-access=ALL-UNNAMED")
                .program(ByValueCalls.class, library);

        assertThat(calls.deadline(DEADLINE).run().assertSuccess().lines()).containsExactly("aarch64");
    }

    private static List<String> smoke(Path jdk, String options) {
        assertThat(jdk.resolve("bin/java")).as("what bin/test --full installs").isExecutable();
        Jmpirun.Result result = Jmpirun.of("-n", "2", "-cp", Jmpirun.ROOT + "/it/target/test-classes")
                .args(options.split(" "))
                .args(Smoke.class.getName())
                .env("JAVA_HOME", jdk.toString())
                .env("JMPI_NO_ARCHIVES", "1")
                .isolated()
                .deadline(DEADLINE)
                .run();
        assertThat(result.assertSuccess().stderr()).isEmpty();
        return result.lines();
    }
}
