package io.jmpi.ofi.mr;

import java.lang.System.Logger.Level;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** Logs each registration fallback once for all of a job's endpoints in this process. Thread-safe. */
public final class FallbackLog {
    private static final Map<Long, FallbackLog> BY_JOB = new HashMap<>();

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

    void leave() {
        synchronized (BY_JOB) {
            if (--members == 0) {
                BY_JOB.remove(jobId);
            }
        }
    }

    /** Logs the message unless a fallback equal to this one has been logged. */
    void once(Object fallback, Level level, Supplier<String> message) {
        if (logged.add(fallback)) {
            System.getLogger("io.jmpi.ofi").log(level, message.get());
        }
    }
}
