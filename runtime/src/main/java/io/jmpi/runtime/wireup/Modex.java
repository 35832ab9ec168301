package io.jmpi.runtime.wireup;

import io.jmpi.MpiException;
import io.jmpi.runtime.bootstrap.client.Membership.Route;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.util.BitSet;

/** What ranks tell each other as a job forms. An empty address means that the rank does not have that transport. */
final class Modex {
    static final byte[] NO_ADDRESS = {};

    private Modex() {}

    /** The first round, after which each rank knows whether it needs a network. */
    @SuppressWarnings("ArrayRecordComponent") // never compared
    record Local(
            HostId host, Route route, int cores, BitSet cpus, long credit, String commonSettings, byte[] smAddress) {
        byte[] encode() {
            return write(out -> {
                out.writeUTF(host.kernel());
                out.writeUTF(host.network());
                out.writeUTF(host.processes());
                writeAddress(out, route.own());
                writeAddress(out, route.coordinator());
                out.writeInt(cores);
                writeBits(out, cpus);
                out.writeLong(credit);
                out.writeUTF(commonSettings);
                out.write(smAddress);
            });
        }

        static Local decode(byte[] card) {
            try (DataInputStream in = reader(card)) {
                return new Local(
                        new HostId(in.readUTF(), in.readUTF(), in.readUTF()),
                        new Route(readAddress(in), readAddress(in)),
                        in.readInt(),
                        readBits(in),
                        in.readLong(),
                        in.readUTF(),
                        in.readAllBytes());
            } catch (IOException e) {
                throw malformed(e);
            }
        }
    }

    /**
     * The second round, and any later one that is about the network.
     *
     * @param listens whether a neighbour is hidden from the rank, which therefore listens for descriptors
     */
    @SuppressWarnings("ArrayRecordComponent") // never compared
    record Network(String transport, boolean listens, byte[] address) {
        byte[] encode() {
            return write(out -> {
                out.writeUTF(transport);
                out.writeBoolean(listens);
                out.write(address);
            });
        }

        static Network decode(byte[] card) {
            try (DataInputStream in = reader(card)) {
                return new Network(in.readUTF(), in.readBoolean(), in.readAllBytes());
            } catch (IOException e) {
                throw malformed(e);
            }
        }
    }

    /**
     * The rounds in which {@link SmReachability} pass descriptors. Each neighbour has the bit of its place in its
     * island.
     *
     * @param advanced whether the rank has got any further in this round
     * @param visible those whose files the rank can open through {@code /proc}
     * @param passed those with which it has exchanged descriptors
     */
    record Reach(boolean advanced, BitSet visible, BitSet passed) {
        byte[] encode() {
            return write(out -> {
                out.writeBoolean(advanced);
                writeBits(out, visible);
                writeBits(out, passed);
            });
        }

        static Reach decode(byte[] card) {
            try (DataInputStream in = reader(card)) {
                return new Reach(in.readBoolean(), readBits(in), readBits(in));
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

    private static void writeBits(DataOutputStream out, BitSet bits) throws IOException {
        out.writeShort(bits.toByteArray().length);
        out.write(bits.toByteArray());
    }

    private static BitSet readBits(DataInputStream in) throws IOException {
        return BitSet.valueOf(in.readNBytes(in.readUnsignedShort()));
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
