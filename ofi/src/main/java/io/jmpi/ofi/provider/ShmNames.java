package io.jmpi.ofi.provider;

import static io.jmpi.sys.NativeLibrary.LIBC;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Arrays;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;

/** The names of shm endpoints: {@code fi_ns://jmpi-JOB-ofi-PID-RANDOM}, of which the path is a file in /dev/shm. */
public final class ShmNames {
    private static final String SCHEME = "fi_ns://";
    private static final String THIS_PROCESS = "-ofi-" + LIBC.callInt("getpid") + "-";

    private ShmNames() {}

    /** Never the same twice: the provider remembers for good where each file of this process was mapped. */
    static String newFileName(long jobId) {
        HexFormat hex = HexFormat.of();
        return "jmpi-" + hex.toHexDigits(jobId) + THIS_PROCESS
                + hex.toHexDigits(ThreadLocalRandom.current().nextLong());
    }

    static String endpointName(String fileName) {
        return SCHEME + fileName;
    }

    /**
     * The name under which to insert a peer.
     *
     * <p>When libfabric 2.6 recognises a name as one of this process, it skips half of the connection's set-up, and the
     * first large reply crashes on a null pointer. An extra slash opens the same file without being recognised. An
     * endpoint must recognise itself, though, or 1.17 waits for a lock that it holds.
     */
    public static byte[] forInsertion(byte[] name, byte[] ownName) {
        String text = new String(name, ISO_8859_1);
        boolean sibling = text.contains(THIS_PROCESS) && !Arrays.equals(name, ownName);
        return sibling ? text.replace(SCHEME, SCHEME + "/").getBytes(ISO_8859_1) : name;
    }
}
