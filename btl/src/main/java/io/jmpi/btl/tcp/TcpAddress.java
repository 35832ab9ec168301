package io.jmpi.btl.tcp;

import io.jmpi.sys.SystemException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Where a rank listens.
 *
 * @param id a random number that distinguishes the rank from any other process that listens at its address
 */
record TcpAddress(long id, int port, InetAddress address) {
    private static final int FIXED_BYTES = Long.BYTES + Character.BYTES;

    static TcpAddress decode(byte[] bytes) {
        try {
            InetAddress host = InetAddress.getByAddress(
                    Arrays.copyOfRange(bytes, Math.min(FIXED_BYTES, bytes.length), bytes.length));
            ByteBuffer in = ByteBuffer.wrap(bytes);
            return new TcpAddress(in.getLong(), in.getChar(), host);
        } catch (UnknownHostException wrongLength) {
            throw new SystemException("a tcp address cannot have " + bytes.length + " bytes", wrongLength);
        }
    }

    byte[] encode() {
        byte[] host = address.getAddress();
        return ByteBuffer.allocate(FIXED_BYTES + host.length)
                .putLong(id)
                .putChar((char) port)
                .put(host)
                .array();
    }

    @Override
    public String toString() {
        String host = address.getHostAddress();
        return (address instanceof Inet6Address ? "[" + host + "]" : host) + ":" + port;
    }
}
