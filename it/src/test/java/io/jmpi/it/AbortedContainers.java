package io.jmpi.it;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;

/**
 * Surefire's reports leave out a parameterized test whose source of arguments fails an assumption. This writes a file
 * for {@link Skips} beside them, with the test's name and the reason. JUnit finds it through {@code META-INF/services}.
 */
public final class AbortedContainers implements TestExecutionListener {
    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        if (test.isContainer()
                && result.getStatus() == TestExecutionResult.Status.ABORTED
                && test.getSource().orElse(null) instanceof MethodSource method) {
            try {
                Path reports = Files.createDirectories(Path.of("target/surefire-reports"));
                Files.writeString(
                        reports.resolve(method.getClassName() + "." + method.getMethodName() + ".skipped"),
                        result.getThrowable().map(Throwable::getMessage).orElse(""));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
