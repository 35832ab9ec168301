package io.jmpi.runtime.diagnosis;

import static io.jmpi.runtime.diagnosis.RankSnapshot.ANY;
import static io.jmpi.runtime.diagnosis.RankSnapshot.MAX_ENTRIES;

import io.jmpi.runtime.diagnosis.RankSnapshot.Dependency;
import io.jmpi.runtime.diagnosis.RankSnapshot.Kind;
import io.jmpi.runtime.diagnosis.RankSnapshot.Unmatched;
import io.jmpi.runtime.diagnosis.RankSnapshot.Wait;
import io.jmpi.sys.FieldReader;
import io.jmpi.sys.FieldWriter;
import java.util.List;

/** Encodes a {@link RankSnapshot}, in less than 48 KiB, and less than 112 KiB more for its stacks. */
public final class SnapshotCodec {
    private static final int MAX_CHARS = 300;

    private SnapshotCodec() {}

    public static void write(RankSnapshot snapshot, FieldWriter out) {
        out.putList(snapshot.waits(), wait -> {
            out.putEnum(wait.kind()).putString(wait.call(), MAX_CHARS).putString(wait.communicator(), MAX_CHARS);
            out.putInt(wait.peer()).putInt(wait.tag()).putLong(wait.number());
            out.putLong(wait.millis()).putString(wait.line(), MAX_CHARS);
        });
        out.putList(snapshot.remarks(), remark -> out.putString(remark, MAX_CHARS));
        write(snapshot.unexpected(), out);
        write(snapshot.posted(), out);
        out.putList(
                snapshot.dependencies(),
                edge -> out.putInt(edge.waiter()).putInt(edge.awaited()).putBoolean(edge.alternative()));
        out.putList(
                snapshot.collectivesBegun().entrySet(),
                begun -> out.putString(begun.getKey(), MAX_CHARS).putLong(begun.getValue()));
        out.putList(snapshot.stacks(), stack -> out.putString(stack.thread()).putString(stack.frames()));
    }

    public static RankSnapshot read(FieldReader in, int jobSize) {
        int lastRank = jobSize - 1;
        return new RankSnapshot(
                in.getList(MAX_ENTRIES, () -> readWait(in, lastRank)),
                in.getList(MAX_ENTRIES, in::getString),
                readUnmatched(in, lastRank),
                readUnmatched(in, lastRank),
                in.getList(
                        RankSnapshot.MAX_DEPENDENCIES,
                        () -> new Dependency(in.getInt(0, lastRank), in.getInt(0, lastRank), in.getBoolean())),
                in.getMap(RankSnapshot.MAX_COMMUNICATORS, in::getLong),
                in.getList(ThreadStack.MAX_STACKS, () -> new ThreadStack(in.getString(), in.getString())));
    }

    private static void write(List<Unmatched> entries, FieldWriter out) {
        out.putList(entries, entry -> {
            out.putString(entry.communicator(), MAX_CHARS);
            out.putInt(entry.source()).putInt(entry.tag()).putLong(entry.count());
        });
    }

    private static List<Unmatched> readUnmatched(FieldReader in, int lastRank) {
        return in.getList(
                MAX_ENTRIES, () -> new Unmatched(in.getString(), in.getInt(ANY, lastRank), in.getInt(), in.getLong()));
    }

    private static Wait readWait(FieldReader in, int lastRank) {
        return new Wait(
                in.getEnum(Kind.values()),
                in.getString(),
                in.getString(),
                in.getInt(ANY, lastRank),
                in.getInt(),
                in.getLong(),
                in.getLong(),
                in.getString());
    }
}
