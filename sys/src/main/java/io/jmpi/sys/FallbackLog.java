package io.jmpi.sys;

import java.lang.System.Logger.Level;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Logs each fallback to a slower method once for all of a job's ranks in this process. Thread-safe. */
public final class FallbackLog {
    private static final Map<Long, FallbackLog> BY_JOB = new HashMap<>();

    private record Relay(long jobId, BiConsumer<String, String> receiver) {}

    /** A launcher gives each rank a process of its own, so a process has at most one. */
    private static volatile @Nullable Relay relay;

    private final long jobId;
    private final Set<Object> logged = ConcurrentHashMap.newKeySet();
    private int members;

    private FallbackLog(long jobId) {
        this.jobId = jobId;
    }

    public static FallbackLog join(long jobId) {
        synchronized (BY_JOB) {
            FallbackLog log = BY_JOB.computeIfAbsent(jobId, FallbackLog::new);
            log.members++;
            return log;
        }
    }

    /**
     * Has a job's warnings go to {@code receiver}, which must not block, and not to this process's log. It gets a topic
     * and a text, and ranks that meet the same fallback give the same topic.
     */
    public static void relayWarnings(long jobId, BiConsumer<String, String> receiver) {
        relay = new Relay(jobId, receiver);
    }

    public void leave() {
        synchronized (BY_JOB) {
            if (--members == 0) {
                BY_JOB.remove(jobId);
            }
        }
    }

    /** Warns that the host has refused a step of the work on a device. It does not block. */
    public void warnOfDevice(String topic, String message) {
        once("io.jmpi.device", topic, Level.WARNING, () -> message);
    }

    /** Logs the message unless a fallback equal to this one has been logged. */
    public void once(String loggerName, Object fallback, Level level, Supplier<String> message) {
        if (!logged.add(fallback)) {
            return;
        }
        System.Logger logger = System.getLogger(loggerName);
        Relay current = relay;
        if (level == Level.WARNING && current != null && current.jobId == jobId && logger.isLoggable(level)) {
            current.receiver.accept(fallback.toString(), message.get());
        } else {
            logger.log(level, message.get());
        }
    }
}
