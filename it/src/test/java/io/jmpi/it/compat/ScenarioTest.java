package io.jmpi.it.compat;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Full;
import io.jmpi.it.Jmpirun;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

class ScenarioTest {
    @TestFactory
    Stream<DynamicTest> overSharedMemory(@TempDir Path folder) {
        return run(folder, "--transport", "sm");
    }

    @Full
    @TestFactory
    Stream<DynamicTest> overLibfabric(@TempDir Path folder) {
        return run(folder, "--transport", "ofi", "--provider", "tcp");
    }

    @Full
    @TestFactory
    Stream<DynamicTest> overSockets(@TempDir Path folder) {
        return run(folder, "--transport", "tcp");
    }

    private static Stream<DynamicTest> run(Path folder, String... transport) {
        Jmpirun.Result result = Jmpirun.of("-n", Integer.toString(Scenarios.SIZE))
                .args(transport)
                .program(Scenarios.class)
                .directory(folder)
                .run();
        return Stream.concat(
                Scenarios.all().stream()
                        .map(Method::getName)
                        .map(name -> DynamicTest.dynamicTest(
                                name,
                                () -> assertThat(result.lines())
                                        .as("%s", result)
                                        .contains("passed " + name))),
                Stream.of(DynamicTest.dynamicTest("finalizes", result::assertSuccess)));
    }
}
