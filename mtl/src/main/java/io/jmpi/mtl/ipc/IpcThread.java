package io.jmpi.mtl.ipc;

import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** The thread that closes handles and looks for freed memory, for all ranks of a process. It ends when it is idle. */
final class IpcThread {
    private static final long IDLE_MILLIS = 250;
    private static final ScheduledThreadPoolExecutor EXECUTOR = new ScheduledThreadPoolExecutor(
            1,
            Thread.ofPlatform()
                    .name("jmpi-ipc")
                    .daemon()
                    .inheritInheritableThreadLocals(false)
                    .factory());

    static {
        EXECUTOR.setKeepAliveTime(IDLE_MILLIS, TimeUnit.MILLISECONDS);
        EXECUTOR.allowCoreThreadTimeOut(true);
        EXECUTOR.setRemoveOnCancelPolicy(true);
    }

    private IpcThread() {}

    static void run(Runnable task) {
        EXECUTOR.execute(task);
    }

    static Future<?> runAfter(long millis, Runnable task) {
        return EXECUTOR.schedule(task, millis, TimeUnit.MILLISECONDS);
    }
}
