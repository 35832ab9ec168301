package io.jmpi.runtime.bootstrap;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jmpi.runtime.diagnosis.StatementWire;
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
final class Wire {
    static final int LENGTH_BYTES = Integer.BYTES;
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
    private static final Notice BEAT_NOTICE = new Notice.Beat();

    private Wire() {}

    /** A vote has two sets of ranks, of a bit each, and at worst a run of contexts for each rank. */
    static int maxReportBytes(int jobSize) {
        return MAX_FIXED_BYTES + 2 * (jobSize / Byte.SIZE) + jobSize * (Integer.BYTES + Long.BYTES);
    }

    static byte[] encode(Report report) {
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

    static byte[] encode(Notice notice) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try {
            write(notice, new DataOutputStream(bytes));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    /** Reads a report whose length has been taken off. */
    static Report readReport(DataInput in, int jobSize) throws IOException {
        byte type = in.readByte();
        return switch (type) {
            case HELLO -> new Report.Hello(in.readUTF(), in.readInt(), in.readLong());
            case CARD -> new Report.Card(readBytes(Report.MAX_CARD_BYTES, in));
            case BEAT -> new Report.Beat(Duration.ofMillis(Math.max(1, readUpTo(Integer.MAX_VALUE, in))));
            case CAST -> new Report.Cast(PollWire.readVote(in, jobSize));
            case REVOKE -> new Report.Revoke(PollWire.readId(in), PollWire.readContexts(in, jobSize));
            case REMIND -> new Report.Remind(PollWire.readPoll(in));
            case ABSTAIN -> new Report.Abstain(PollWire.readPoll(in));
            case IDLE -> new Report.Idle(readIdleness(in));
            case SIGNALLED -> new Report.Signalled(in.readInt());
            case ASK -> new Report.Ask(in.readInt(), Duration.ofMillis(readUpTo(Integer.MAX_VALUE, in)));
            case ANSWER -> new Report.Answer(in.readInt(), StatementWire.read(in, jobSize));
            case TRACE -> new Report.Trace(in.readUTF());
            case LEAVE -> new Report.Leave();
            case FAIL -> new Report.Fail(in.readUTF());
            case ABORT -> new Report.Abort(in.readInt(), in.readUTF());
            default -> throw new ProtocolException("unknown report " + type);
        };
    }

    static Notice readNotice(DataInput in, int jobSize) throws IOException {
        byte type = in.readByte();
        return switch (type) {
            case CARDS -> new Notice.Cards(readCards(in, jobSize));
            case BEAT -> BEAT_NOTICE;
            case LEFT -> new Notice.Left(readRanks(in, jobSize));
            case FAILED -> new Notice.Failed(readUpTo(jobSize - 1, in), in.readUTF());
            case SEAT -> new Notice.Seat(in.readLong(), readUpTo(jobSize - 1, in), readUpTo(jobSize, in));
            case DECIDED -> new Notice.Decided(PollWire.readVerdict(in, jobSize));
            case REVOKED -> new Notice.Revoked(PollWire.readContexts(in, jobSize), readUpTo(jobSize - 1, in));
            case REMINDER -> new Notice.Reminder(PollWire.readPoll(in), in.readLong());
            case DEADLOCKED -> new Notice.Deadlocked(in.readBoolean());
            case INQUIRY -> new Notice.Inquiry(in.readInt());
            case FINDINGS -> new Notice.Findings(in.readInt(), new String(readBytes(MAX_FINDINGS_BYTES, in), UTF_8));
            case ENDED -> new Notice.Ended(in.readUTF());
            case TIMED_OUT -> new Notice.TimedOut(in.readUTF());
            default -> throw new ProtocolException("unknown notice " + type);
        };
    }

    private static void write(Report report, DataOutput out) throws IOException {
        if (report instanceof Report.Hello hello) {
            out.writeByte(HELLO);
            writeText(hello.version(), out);
            out.writeInt(hello.rank());
            out.writeLong(hello.jobId());
        } else if (report instanceof Report.Card card) {
            out.writeByte(CARD);
            writeBytes(card.bytes(), out);
        } else if (report instanceof Report.Beat beat) {
            out.writeByte(BEAT);
            out.writeInt(Math.toIntExact(beat.limit().toMillis()));
        } else if (report instanceof Report.Cast cast) {
            out.writeByte(CAST);
            PollWire.write(cast.vote(), out);
        } else if (report instanceof Report.Revoke revoke) {
            out.writeByte(REVOKE);
            PollWire.write(revoke.communicator(), out);
            PollWire.write(revoke.members(), out);
        } else if (report instanceof Report.Remind remind) {
            out.writeByte(REMIND);
            PollWire.write(remind.poll(), out);
        } else if (report instanceof Report.Abstain abstain) {
            out.writeByte(ABSTAIN);
            PollWire.write(abstain.poll(), out);
        } else if (report instanceof Report.Idle idle) {
            out.writeByte(IDLE);
            writeIdleness(idle.state(), out);
        } else if (report instanceof Report.Signalled signalled) {
            out.writeByte(SIGNALLED);
            out.writeInt(signalled.number());
        } else if (report instanceof Report.Ask ask) {
            out.writeByte(ASK);
            out.writeInt(ask.number());
            out.writeInt(Math.clamp(ask.unlessWithin().toMillis(), 0, Integer.MAX_VALUE));
        } else if (report instanceof Report.Answer answer) {
            out.writeByte(ANSWER);
            out.writeInt(answer.inquiry());
            StatementWire.write(answer.statement(), out);
        } else if (report instanceof Report.Trace trace) {
            out.writeByte(TRACE);
            out.writeUTF(trace.events());
        } else if (report instanceof Report.Fail fail) {
            out.writeByte(FAIL);
            writeText(fail.cause(), out);
        } else if (report instanceof Report.Abort abort) {
            out.writeByte(ABORT);
            out.writeInt(abort.exitCode());
            writeText(abort.reason(), out);
        } else {
            out.writeByte(LEAVE);
        }
    }

    private static void write(Notice notice, DataOutput out) throws IOException {
        if (notice instanceof Notice.Cards cards) {
            out.writeByte(CARDS);
            out.writeInt(cards.byRank().size());
            for (byte[] card : cards.byRank()) {
                writeBytes(card, out);
            }
        } else if (notice instanceof Notice.Beat) {
            out.writeByte(BEAT);
        } else if (notice instanceof Notice.Left left) {
            out.writeByte(LEFT);
            out.writeInt(left.ranks().size());
            for (int rank : left.ranks()) {
                out.writeInt(rank);
            }
        } else if (notice instanceof Notice.Failed failed) {
            out.writeByte(FAILED);
            out.writeInt(failed.rank());
            writeText(failed.cause(), out);
        } else if (notice instanceof Notice.Seat seat) {
            out.writeByte(SEAT);
            out.writeLong(seat.jobId());
            out.writeInt(seat.rank());
            out.writeInt(seat.size());
        } else if (notice instanceof Notice.Decided decided) {
            out.writeByte(DECIDED);
            PollWire.write(decided.verdict(), out);
        } else if (notice instanceof Notice.Revoked revoked) {
            out.writeByte(REVOKED);
            PollWire.write(revoked.members(), out);
            out.writeInt(revoked.byRank());
        } else if (notice instanceof Notice.Reminder reminder) {
            out.writeByte(REMINDER);
            PollWire.write(reminder.poll(), out);
            out.writeLong(reminder.context());
        } else if (notice instanceof Notice.Deadlocked deadlocked) {
            out.writeByte(DEADLOCKED);
            out.writeBoolean(deadlocked.now());
        } else if (notice instanceof Notice.Inquiry inquiry) {
            out.writeByte(INQUIRY);
            out.writeInt(inquiry.number());
        } else if (notice instanceof Notice.Findings findings) {
            out.writeByte(FINDINGS);
            out.writeInt(findings.number());
            writeBytes(findings.report().getBytes(UTF_8), out);
        } else if (notice instanceof Notice.TimedOut timedOut) {
            out.writeByte(TIMED_OUT);
            writeText(timedOut.cause(), out);
        } else {
            out.writeByte(ENDED);
            writeText(((Notice.Ended) notice).cause(), out);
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
            cards.add(readBytes(Report.MAX_CARD_BYTES, in));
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
