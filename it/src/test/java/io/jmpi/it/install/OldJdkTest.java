package io.jmpi.it.install;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Jmpirun;
import org.junit.jupiter.api.Test;

/** Maven on the default Java of Debian 12. */
class OldJdkTest {
    @Test
    void theFirstStepOfTheBuildNamesTheJdkThatItNeeds() {
        String home =
                "/usr/lib/jvm/java-17-openjdk-" + System.getProperty("os.arch").replace("aarch64", "arm64");

        Jmpirun.Result result = Jmpirun.command("mvn", "-B", "--offline", "-Plint", "-pl", "runtime", "validate")
                .args("-Dmaven.repo.local=" + System.getProperty("localRepository"))
                .env("JAVA_HOME", home)
                .directory(Jmpirun.ROOT)
                .run();

        assertThat(result.assertExitCode(1).stdout())
                .contains("jmpi needs JDK 25 or later, but Maven runs on Java 17", home, "Set JAVA_HOME")
                .containsOnlyOnce("[INFO] --- ");
    }
}
