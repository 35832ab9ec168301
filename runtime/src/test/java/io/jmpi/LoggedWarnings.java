package io.jmpi;

import java.util.function.Consumer;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Passes on what jmpi logs while a test runs. */
final class LoggedWarnings extends Handler implements BeforeEachCallback, AfterEachCallback {
    private final Logger logger = Logger.getLogger("io.jmpi");
    private final Consumer<String> listener;

    LoggedWarnings(Consumer<String> listener) {
        this.listener = listener;
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        logger.addHandler(this);
    }

    @Override
    public void afterEach(ExtensionContext context) {
        logger.removeHandler(this);
    }

    @Override
    public void publish(LogRecord record) {
        listener.accept(record.getMessage());
    }

    @Override
    public void flush() {}

    @Override
    public void close() {}
}
