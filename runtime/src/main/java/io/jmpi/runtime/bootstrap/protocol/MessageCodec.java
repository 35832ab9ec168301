package io.jmpi.runtime.bootstrap.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jmpi.runtime.diagnosis.SnapshotCodec;
import java.io.ByteArrayOutputStream;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of reports and notices: a type byte, then the fields as {@link DataOutput} writes them. A report has its
 * length in front, so that the coordinator can wait for a whole one without blocking. Every length and rank that is
 * read is checked first. {@code Hello} and {@code Ended} must keep their form in every version.
 */
@SuppressWarnings("IfChainToSwitch") // Linking a pattern switch would slow every rank's start.
public final class MessageCodec {
    public static final int LENGTH_BYTES = Integer.BYTES;
    private static final int MAX_FIXED_BYTES = 48 << 10;
    private static final int MAX_FINDINGS_BYTES = 1 << 20;

    /** At three bytes a character, this much text still fits a report. */
    private static final int MAX_TEXT_CHARS = 2000;

    private static final byte HELLO = 1;
    private static final byte CARD = 2;
    private static final byte LEAVE = 3;
    private static final byte FAIL = 4;
    private static final byte ABORT = 5;
    private static final byte BEAT = 6;
    private static final byte CAST = 7;
    private static final byte REVOKE = 8;
    private static final byte ASK = 21;
    private static final byte ANSWER = 22;
    private static final byte TRACE = 23;
    private static final byte REMIND = 24;
    private static final byte ABSTAIN = 25;
    private static final byte IDLE = 26;
    private static final byte SIGNALLED = 27;

    private static final byte ENDED = 11;
    private static final byte CARDS = 12;
    private static final byte LEFT = 13;
    private static final byte FAILED = 14;
    private static final byte TIMED_OUT = 15;
    private static final byte SEAT = 16;
    private static final byte DECIDED = 17;
    private static final byte REVOKED = 18;
    private static final byte INQUIRY = 19;
    private static final byte FINDINGS = 20;
    private static final byte REMINDER = 28;
    private static final byte DEADLOCKED = 29;

    /** Reading one allocates nothing, so that a rank whose heap is full for a while stays in its job. */
    private static final ServerMessage BEAT_NOTICE = new ServerMessage.Beat();

    private MessageCodec() {}

    /** A vote has two sets of ranks, of a bit each, and at worst a run of contexts for each rank. */
    public static int maxReportBytes(int jobSize) {
        return MAX_FIXED_BYTES + 2 * (jobSize / Byte.SIZE) + jobSize * (Integer.BYTES + Long.BYTES);
    }

    public static byte[] encode(ClientMessage report) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try {
            write(report, new DataOutputStream(bytes));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return ByteBuffer.allocate(LENGTH_BYTES + bytes.size())
                .putInt(bytes.size())
                .put(bytes.toByteArray())
                .array();
    }

    public static byte[] encode(ServerMessage notice) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try {
            write(notice, new DataOutputStream(bytes));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    /** Reads a report whose length has been taken off. */
    public static ClientMessage readReport(DataInput in, int jobSize) throws IOException {
        byte type = in.readByte();
        return switch (type) {
            case HELLO -> new ClientMessage.Hello(in.readUTF(), in.readInt(), in.readLong());
            case CARD -> new ClientMessage.Card(readBytes(ClientMessage.MAX_CARD_BYTES, in));
            case BEAT -> new ClientMessage.Beat(Duration.ofMillis(Math.max(1, readUpTo(Integer.MAX_VALUE, in))));
            case CAST -> new ClientMessage.Cast(AgreementCodec.readVote(in, jobSize));
            case REVOKE ->
                new ClientMessage.Revoke(AgreementCodec.readId(in), AgreementCodec.readContexts(in, jobSize));
            case REMIND -> new ClientMessage.Remind(AgreementCodec.readPoll(in));
            case ABSTAIN -> new ClientMessage.Abstain(AgreementCodec.readPoll(in));
            case IDLE -> new ClientMessage.Idle(readIdleness(in));
            case SIGNALLED -> new ClientMessage.Signalled(in.readInt());
            case ASK -> new ClientMessage.Ask(in.readInt(), Duration.ofMillis(readUpTo(Integer.MAX_VALUE, in)));
            case ANSWER -> new ClientMessage.Answer(in.readInt(), SnapshotCodec.read(in, jobSize));
            case TRACE -> new ClientMessage.Trace(in.readUTF());
            case LEAVE -> new ClientMessage.Leave();
            case FAIL -> new ClientMessage.Fail(in.readUTF());
            case ABORT -> new ClientMessage.Abort(in.readInt(), in.readUTF());
            default -> throw new ProtocolException("unknown report " + type);
        };
    }

    public static ServerMessage readNotice(DataInput in, int jobSize) throws IOException {
        byte type = in.readByte();
        return switch (type) {
            case CARDS -> new ServerMessage.Cards(readCards(in, jobSize));
            case BEAT -> BEAT_NOTICE;
            case LEFT -> new ServerMessage.Left(readRanks(in, jobSize));
            case FAILED -> new ServerMessage.Failed(readUpTo(jobSize - 1, in), in.readUTF());
            case SEAT -> new ServerMessage.Seat(in.readLong(), readUpTo(jobSize - 1, in), readUpTo(jobSize, in));
            case DECIDED -> new ServerMessage.Decided(AgreementCodec.readVerdict(in, jobSize));
            case REVOKED ->
                new ServerMessage.Revoked(AgreementCodec.readContexts(in, jobSize), readUpTo(jobSize - 1, in));
            case REMINDER -> new ServerMessage.Reminder(AgreementCodec.readPoll(in), in.readLong());
            case DEADLOCKED -> new ServerMessage.Deadlocked(in.readBoolean());
            case INQUIRY -> new ServerMessage.Inquiry(in.readInt());
            case FINDINGS ->
                new ServerMessage.Findings(in.readInt(), new String(readBytes(MAX_FINDINGS_BYTES, in), UTF_8));
            case ENDED -> new ServerMessage.Ended(in.readUTF());
            case TIMED_OUT -> new ServerMessage.TimedOut(in.readUTF());
            default -> throw new ProtocolException("unknown notice " + type);
        };
    }

    private static void write(ClientMessage report, DataOutput out) throws IOException {
        if (report instanceof ClientMessage.Hello hello) {
            out.writeByte(HELLO);
            writeText(hello.version(), out);
            out.writeInt(hello.rank());
            out.writeLong(hello.jobId());
        } else if (report instanceof ClientMessage.Card card) {
            out.writeByte(CARD);
            writeBytes(card.bytes(), out);
        } else if (report instanceof ClientMessage.Beat beat) {
            out.writeByte(BEAT);
            out.writeInt(Math.toIntExact(beat.limit().toMillis()));
        } else if (report instanceof ClientMessage.Cast cast) {
            out.writeByte(CAST);
            AgreementCodec.write(cast.vote(), out);
        } else if (report instanceof ClientMessage.Revoke revoke) {
            out.writeByte(REVOKE);
            AgreementCodec.write(revoke.communicator(), out);
            AgreementCodec.write(revoke.members(), out);
        } else if (report instanceof ClientMessage.Remind remind) {
            out.writeByte(REMIND);
            AgreementCodec.write(remind.poll(), out);
        } else if (report instanceof ClientMessage.Abstain abstain) {
            out.writeByte(ABSTAIN);
            AgreementCodec.write(abstain.poll(), out);
        } else if (report instanceof ClientMessage.Idle idle) {
            out.writeByte(IDLE);
            writeIdleness(idle.state(), out);
        } else if (report instanceof ClientMessage.Signalled signalled) {
            out.writeByte(SIGNALLED);
            out.writeInt(signalled.number());
        } else if (report instanceof ClientMessage.Ask ask) {
            out.writeByte(ASK);
            out.writeInt(ask.number());
            out.writeInt(Math.clamp(ask.unlessWithin().toMillis(), 0, Integer.MAX_VALUE));
        } else if (report instanceof ClientMessage.Answer answer) {
            out.writeByte(ANSWER);
            out.writeInt(answer.inquiry());
            SnapshotCodec.write(answer.statement(), out);
        } else if (report instanceof ClientMessage.Trace trace) {
            out.writeByte(TRACE);
            out.writeUTF(trace.events());
        } else if (report instanceof ClientMessage.Fail fail) {
            out.writeByte(FAIL);
            writeText(fail.cause(), out);
        } else if (report instanceof ClientMessage.Abort abort) {
            out.writeByte(ABORT);
            out.writeInt(abort.exitCode());
            writeText(abort.reason(), out);
        } else {
            out.writeByte(LEAVE);
        }
    }

    private static void write(ServerMessage notice, DataOutput out) throws IOException {
        if (notice instanceof ServerMessage.Cards cards) {
            out.writeByte(CARDS);
            out.writeInt(cards.byRank().size());
            for (byte[] card : cards.byRank()) {
                writeBytes(card, out);
            }
        } else if (notice instanceof ServerMessage.Beat) {
            out.writeByte(BEAT);
        } else if (notice instanceof ServerMessage.Left left) {
            out.writeByte(LEFT);
            out.writeInt(left.ranks().size());
            for (int rank : left.ranks()) {
                out.writeInt(rank);
            }
        } else if (notice instanceof ServerMessage.Failed failed) {
            out.writeByte(FAILED);
            out.writeInt(failed.rank());
            writeText(failed.cause(), out);
        } else if (notice instanceof ServerMessage.Seat seat) {
            out.writeByte(SEAT);
            out.writeLong(seat.jobId());
            out.writeInt(seat.rank());
            out.writeInt(seat.size());
        } else if (notice instanceof ServerMessage.Decided decided) {
            out.writeByte(DECIDED);
            AgreementCodec.write(decided.verdict(), out);
        } else if (notice instanceof ServerMessage.Revoked revoked) {
            out.writeByte(REVOKED);
            AgreementCodec.write(revoked.members(), out);
            out.writeInt(revoked.byRank());
        } else if (notice instanceof ServerMessage.Reminder reminder) {
            out.writeByte(REMINDER);
            AgreementCodec.write(reminder.poll(), out);
            out.writeLong(reminder.context());
        } else if (notice instanceof ServerMessage.Deadlocked deadlocked) {
            out.writeByte(DEADLOCKED);
            out.writeBoolean(deadlocked.now());
        } else if (notice instanceof ServerMessage.Inquiry inquiry) {
            out.writeByte(INQUIRY);
            out.writeInt(inquiry.number());
        } else if (notice instanceof ServerMessage.Findings findings) {
            out.writeByte(FINDINGS);
            out.writeInt(findings.number());
            writeBytes(findings.report().getBytes(UTF_8), out);
        } else if (notice instanceof ServerMessage.TimedOut timedOut) {
            out.writeByte(TIMED_OUT);
            writeText(timedOut.cause(), out);
        } else {
            out.writeByte(ENDED);
            writeText(((ServerMessage.Ended) notice).cause(), out);
        }
    }

    private static void writeIdleness(@Nullable Idleness state, DataOutput out) throws IOException {
        out.writeBoolean(state != null);
        if (state != null) {
            out.writeInt(state.departuresKnown());
            out.writeLong(state.activity());
            out.writeBoolean(state.endless());
            out.writeBoolean(state.overdue());
            out.writeBoolean(state.subscribed());
        }
    }

    private static @Nullable Idleness readIdleness(DataInput in) throws IOException {
        return in.readBoolean()
                ? new Idleness(in.readInt(), in.readLong(), in.readBoolean(), in.readBoolean(), in.readBoolean())
                : null;
    }

    private static void writeText(String text, DataOutput out) throws IOException {
        out.writeUTF(text.length() <= MAX_TEXT_CHARS ? text : text.substring(0, MAX_TEXT_CHARS) + "...");
    }

    private static void writeBytes(byte[] bytes, DataOutput out) throws IOException {
        out.writeInt(bytes.length);
        out.write(bytes);
    }

    private static byte[] readBytes(int most, DataInput in) throws IOException {
        byte[] bytes = new byte[readUpTo(most, in)];
        in.readFully(bytes);
        return bytes;
    }

    private static List<byte[]> readCards(DataInput in, int jobSize) throws IOException {
        List<byte[]> cards = new ArrayList<>();
        for (int count = readUpTo(jobSize, in); count > 0; count--) {
            cards.add(readBytes(ClientMessage.MAX_CARD_BYTES, in));
        }
        return List.copyOf(cards);
    }

    private static List<Integer> readRanks(DataInput in, int jobSize) throws IOException {
        List<Integer> ranks = new ArrayList<>();
        for (int count = readUpTo(jobSize, in); count > 0; count--) {
            ranks.add(readUpTo(jobSize - 1, in));
        }
        return ranks;
    }

    static int readUpTo(int limit, DataInput in) throws IOException {
        int value = in.readInt();
        if (value < 0 || value > limit) {
            throw new ProtocolException("read " + value + " where 0 to " + limit + " is allowed");
        }
        return value;
    }
}
