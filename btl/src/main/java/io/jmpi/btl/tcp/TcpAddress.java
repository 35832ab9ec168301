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
 * @param id a random number that tells the rank from whoever else may answer at its address
 */
record TcpAddress(long id, int port, InetAddress address) {
    private static final int FIXED_BYTES = Long.BYTES + Character.BYTES;

    static TcpAddress decode(byte[] card) {
        try {
            InetAddress host =
                    InetAddress.getByAddress(Arrays.copyOfRange(card, Math.min(FIXED_BYTES, card.length), card.length));
            ByteBuffer in = ByteBuffer.wrap(card);
            return new TcpAddress(in.getLong(), in.getChar(), host);
        } catch (UnknownHostException wrongLength) {
            throw new SystemException("a tcp address cannot have " + card.length + " bytes", wrongLength);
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
