package io.jmpi.btl;

import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.IOException;

/** Random numbers that tell ranks apart, whatever their hosts and process ids. */
public final class Nonce {
    private Nonce() {}

    /** A number other than zero, straight from the kernel: {@code SecureRandom} is slow to start. */
    public static long next() {
        try (DataInputStream random = new DataInputStream(new FileInputStream("/dev/urandom"))) {
            return random.readLong() | Long.MIN_VALUE;
        } catch (IOException e) {
            throw new TransportException("cannot read /dev/urandom; jmpi needs Linux with /dev mounted", e);
        }
    }
}
