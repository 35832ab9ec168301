package io.jmpi.runtime.diagnosis;

import io.jmpi.runtime.diagnosis.RankSnapshot.Dependency;
import io.jmpi.runtime.diagnosis.RankSnapshot.Kind;
import io.jmpi.runtime.diagnosis.RankSnapshot.Unmatched;
import io.jmpi.runtime.diagnosis.RankSnapshot.Wait;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The bytes of a {@link RankSnapshot}, which are fewer than 48 KiB. */
@SuppressWarnings("EnumOrdinal") // Both ends run one version.
public final class SnapshotCodec {
    private static final int MAX_TEXT_CHARS = 300;

    private SnapshotCodec() {}

    public static void write(RankSnapshot statement, DataOutput out) throws IOException {
        out.writeInt(statement.waits().size());
        for (Wait wait : statement.waits()) {
            write(wait, out);
        }
        out.writeInt(statement.remarks().size());
        for (String remark : statement.remarks()) {
            write(remark, out);
        }
        write(statement.held(), out);
        write(statement.posted(), out);
        out.writeInt(statement.dependencies().size());
        for (Dependency dependency : statement.dependencies()) {
            out.writeInt(dependency.waiter());
            out.writeInt(dependency.awaited());
            out.writeBoolean(dependency.alternative());
        }
        out.writeInt(statement.collectivesBegun().size());
        for (Map.Entry<String, Long> begun : statement.collectivesBegun().entrySet()) {
            write(begun.getKey(), out);
            out.writeLong(begun.getValue());
        }
    }

    public static RankSnapshot read(DataInput in, int jobSize) throws IOException {
        List<Wait> waits = new ArrayList<>();
        for (int left = readIn(0, RankSnapshot.MAX_ENTRIES, in); left > 0; left--) {
            Kind kind = Kind.values()[readIn(0, Kind.values().length - 1, in)];
            waits.add(new Wait(
                    kind,
                    in.readUTF(),
                    in.readUTF(),
                    readPeer(in, jobSize),
                    in.readInt(),
                    in.readLong(),
                    in.readLong(),
                    in.readUTF()));
        }
        List<String> remarks = new ArrayList<>();
        for (int left = readIn(0, RankSnapshot.MAX_ENTRIES, in); left > 0; left--) {
            remarks.add(in.readUTF());
        }
        List<Unmatched> held = readUnmatched(in, jobSize);
        List<Unmatched> posted = readUnmatched(in, jobSize);
        List<Dependency> dependencies = new ArrayList<>();
        for (int left = readIn(0, RankSnapshot.MAX_DEPENDENCIES, in); left > 0; left--) {
            dependencies.add(new Dependency(readIn(0, jobSize - 1, in), readIn(0, jobSize - 1, in), in.readBoolean()));
        }
        Map<String, Long> begun = new HashMap<>();
        for (int left = readIn(0, RankSnapshot.MAX_COMMUNICATORS, in); left > 0; left--) {
            begun.put(in.readUTF(), in.readLong());
        }
        return new RankSnapshot(waits, remarks, held, posted, dependencies, begun);
    }

    private static void write(Wait wait, DataOutput out) throws IOException {
        out.writeInt(wait.kind().ordinal());
        write(wait.call(), out);
        write(wait.communicator(), out);
        out.writeInt(wait.peer());
        out.writeInt(wait.tag());
        out.writeLong(wait.number());
        out.writeLong(wait.millis());
        write(wait.line(), out);
    }

    private static void write(List<Unmatched> entries, DataOutput out) throws IOException {
        out.writeInt(entries.size());
        for (Unmatched entry : entries) {
            write(entry.communicator(), out);
            out.writeInt(entry.source());
            out.writeInt(entry.tag());
            out.writeLong(entry.count());
        }
    }

    private static void write(String text, DataOutput out) throws IOException {
        out.writeUTF(text.length() <= MAX_TEXT_CHARS ? text : text.substring(0, MAX_TEXT_CHARS) + "...");
    }

    private static List<Unmatched> readUnmatched(DataInput in, int jobSize) throws IOException {
        List<Unmatched> entries = new ArrayList<>();
        for (int left = readIn(0, RankSnapshot.MAX_ENTRIES, in); left > 0; left--) {
            entries.add(new Unmatched(in.readUTF(), readPeer(in, jobSize), in.readInt(), in.readLong()));
        }
        return entries;
    }

    private static int readPeer(DataInput in, int jobSize) throws IOException {
        return readIn(RankSnapshot.ANY, jobSize - 1, in);
    }

    private static int readIn(int least, int most, DataInput in) throws IOException {
        int value = in.readInt();
        if (value < least || value > most) {
            throw new ProtocolException("read " + value + " where " + least + " to " + most + " is allowed");
        }
        return value;
    }
}
