package io.jmpi.ofi.abi;

import static io.jmpi.sys.NativeLibrary.LIBC;

import io.jmpi.sys.Native;
import io.jmpi.sys.NativeMemory;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Keeps libfabric and its dependencies from changing the process-wide state that a JVM relies on. */
public final class SignalAndEnvGuard {
    /** A string literal is one object in the whole JVM, so copies of jmpi in other class loaders share this lock. */
    public static final Object LOCK = "io.jmpi.ofi.SignalAndEnvGuard.LOCK";

    private static final Map<String, String> DEFAULT_VARIABLES = Map.of(
            // The PSM libraries take SIGSEGV as they load, and the next compiled null check ends the process.
            "IPATH_NO_BACKTRACE", "1",
            "HFI_NO_BACKTRACE", "1",
            // The registration cache's monitor patches munmap and its kin in the running process.
            "FI_MR_CACHE_MONITOR", "disabled",
            // Without a monitor, EFA opens no domain unless its cache is off as well.
            "FI_EFA_MR_CACHE_ENABLE", "0",
            // EFA's inner shm endpoint would escape the care that ShmRegion and InProcessShmEndpoints take.
            "FI_EFA_ENABLE_SHM_TRANSFER", "0",
            // EFA sends up to this many bytes without a rendezvous of its own. It is 64 KiB behind jmpi's headers.
            "FI_EFA_INTER_MAX_MEDIUM_MESSAGE_SIZE", "65600",
            // By default rxm, which 1.17 needs for tcp, fills 64 MiB with receive buffers for each endpoint.
            "FI_OFI_RXM_MSG_RX_SIZE", "128",
            // Above this limit rxm fetches a message with a read, and the tcp provider of 1.17 crashes if it is closed
            // in the middle of one. The limit is 1 GiB, the most that jmpi sends at once, and only tcp heeds it.
            "FI_OFI_RXM_EAGER_LIMIT", "1073741824");

    private static final int[] SIGNALS = {
        Abi.SIGSEGV, Abi.SIGBUS, Abi.SIGILL, Abi.SIGFPE, Abi.SIGABRT, Abi.SIGINT, Abi.SIGTERM
    };

    private SignalAndEnvGuard() {}

    /** The variables that suit a host whose device files are in this folder. */
    public static Map<String, String> defaultVariables(Path devices) {
        Map<String, String> defaults = new HashMap<>(DEFAULT_VARIABLES);
        // Before Linux 5.13 EFA aborts a process that forks. The JVM's other ways to start a child are safe.
        if ("FORK".equalsIgnoreCase(System.getProperty("jdk.lang.Process.launchMechanism"))) {
            defaults.put("FI_EFA_FORK_SAFE", "1");
        }
        // Without the cache, cxi maps the buffer of each operation anew. This monitor patches nothing.
        String[] nics = devices.toFile().list((_, name) -> name.matches("cxi\\d+"));
        if (nics != null && nics.length > 0) {
            defaults.put("FI_MR_CACHE_MONITOR", "userfaultfd");
        }
        return defaults;
    }

    /** Sets the variables that the user has not. This must precede the loading of the library. */
    static void setDefaultVariables() {
        defaultVariables(Path.of("/dev")).forEach(SignalAndEnvGuard::setDefault);
    }

    /** Sets a variable unless the user has. */
    public static void setDefault(String name, String value) {
        synchronized (LOCK) {
            try (Arena arena = Arena.ofConfined()) {
                long text = Native.string(arena, value);
                if (LIBC.callInt("setenv", Native.string(arena, name), text, /* overwrite */ 0) != 0) {
                    throw new OfiException("Cannot set " + name + ": the process is out of memory");
                }
            }
        }
    }

    /** A variable as libfabric sees it. {@link System#getenv} misses what native code has set. */
    public static @Nullable String variable(String name) {
        synchronized (LOCK) {
            try (Arena arena = Arena.ofConfined()) {
                long value = LIBC.callLong("getenv", Native.string(arena, name));
                return value == 0 ? null : NativeMemory.getString(value);
            }
        }
    }

    /**
     * Runs a step that may install signal handlers, and puts ours back.
     *
     * <p>The shm provider installs its handlers once, in its first {@code fi_endpoint}, and has no switch. They unlink
     * every region of the process and pass the signal on. Regions appear only in {@code fi_enable}, and the lock holds
     * other openers back, so a thread that takes one of the JVM's routine faults meanwhile has nothing to unlink.
     */
    public static <T> T keepingSignalHandlers(Supplier<T> step) {
        synchronized (LOCK) {
            try (Arena arena = Arena.ofConfined()) {
                long[] saved = new long[SIGNALS.length];
                for (int i = 0; i < SIGNALS.length; i++) {
                    saved[i] = currentAction(SIGNALS[i], arena);
                }
                try {
                    return step.get();
                } finally {
                    for (int i = 0; i < SIGNALS.length; i++) {
                        restore(SIGNALS[i], saved[i], arena);
                    }
                }
            }
        }
    }

    private static long currentAction(int signal, Arena arena) {
        long action = Abi.struct(arena);
        LIBC.callInt("sigaction", signal, 0, action);
        return action;
    }

    private static void restore(int signal, long action, Arena arena) {
        if (Abi.SIGACTION_HANDLER.get(currentAction(signal, arena)) != Abi.SIGACTION_HANDLER.get(action)) {
            LIBC.callInt("sigaction", signal, action, 0);
        }
    }
}
