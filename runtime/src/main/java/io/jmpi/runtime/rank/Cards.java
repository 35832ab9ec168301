package io.jmpi.runtime.rank;

import io.jmpi.MpiException;
import io.jmpi.runtime.bootstrap.Membership.Route;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.util.BitSet;

/** What ranks tell each other as a job forms. An empty address means that the rank does not have that transport. */
final class Cards {
    static final byte[] NO_ADDRESS = {};

    private Cards() {}

    /** The first round, after which each rank knows whether it needs a network. */
    @SuppressWarnings("ArrayRecordComponent") // never compared
    record Local(Host host, Route route, int cores, BitSet cpus, long credit, String commonSettings, byte[] smAddress) {
        byte[] encode() {
            return write(out -> {
                out.writeUTF(host.kernel());
                out.writeUTF(host.network());
                out.writeUTF(host.processes());
                writeAddress(out, route.own());
                writeAddress(out, route.coordinator());
                out.writeInt(cores);
                out.writeShort(cpus.toByteArray().length);
                out.write(cpus.toByteArray());
                out.writeLong(credit);
                out.writeUTF(commonSettings);
                out.write(smAddress);
            });
        }

        static Local decode(byte[] card) {
            try (DataInputStream in = reader(card)) {
                return new Local(
                        new Host(in.readUTF(), in.readUTF(), in.readUTF()),
                        new Route(readAddress(in), readAddress(in)),
                        in.readInt(),
                        BitSet.valueOf(in.readNBytes(in.readUnsignedShort())),
                        in.readLong(),
                        in.readUTF(),
                        in.readAllBytes());
            } catch (IOException e) {
                throw malformed(e);
            }
        }
    }

    /** The later rounds. */
    @SuppressWarnings("ArrayRecordComponent") // never compared
    record Network(String transport, byte[] address) {
        byte[] encode() {
            return write(out -> {
                out.writeUTF(transport);
                out.write(address);
            });
        }

        static Network decode(byte[] card) {
            try (DataInputStream in = reader(card)) {
                return new Network(in.readUTF(), in.readAllBytes());
            } catch (IOException e) {
                throw malformed(e);
            }
        }
    }

    private interface Writer {
        void writeTo(DataOutputStream out) throws IOException;
    }

    private static byte[] write(Writer writer) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try {
            writer.writeTo(new DataOutputStream(bytes));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    private static void writeAddress(DataOutputStream out, InetAddress address) throws IOException {
        out.writeByte(address.getAddress().length);
        out.write(address.getAddress());
    }

    private static InetAddress readAddress(DataInputStream in) throws IOException {
        return InetAddress.getByAddress(in.readNBytes(in.readUnsignedByte()));
    }

    private static DataInputStream reader(byte[] card) {
        return new DataInputStream(new ByteArrayInputStream(card));
    }

    private static MpiException malformed(IOException cause) {
        return new MpiException("a rank sent an address that cannot be read; run the same jmpi on all ranks", cause);
    }
}
