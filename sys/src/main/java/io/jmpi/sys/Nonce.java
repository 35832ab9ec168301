package io.jmpi.sys;

import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Random numbers that tell ranks apart, whatever their hosts and process ids. */
public final class Nonce {
    private Nonce() {}

    /** A number other than zero. */
    public static long next() {
        return ByteBuffer.wrap(bytes(Long.BYTES)).getLong() | Long.MIN_VALUE;
    }

    /** Reads them from the kernel, since {@code SecureRandom} is slow to start. */
    public static byte[] bytes(int count) {
        try (DataInputStream random = new DataInputStream(new FileInputStream("/dev/urandom"))) {
            byte[] bytes = new byte[count];
            random.readFully(bytes);
            return bytes;
        } catch (IOException e) {
            throw new SystemException("cannot read /dev/urandom; jmpi needs Linux with /dev mounted", e);
        }
    }
}
