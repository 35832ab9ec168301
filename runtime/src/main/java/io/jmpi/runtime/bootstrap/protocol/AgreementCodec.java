package io.jmpi.runtime.bootstrap.protocol;

import io.jmpi.runtime.bootstrap.server.JobState;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/** The part of {@link MessageCodec} that carries votes and verdicts. */
@SuppressWarnings("EnumOrdinal") // Both ends run one version.
final class AgreementCodec {
    private AgreementCodec() {}

    static void write(Vote vote, DataOutput out) throws IOException {
        write(vote.poll(), out);
        write(vote.electorate(), out);
        write(vote.lost(), out);
        out.writeInt(vote.motion().ordinal());
        out.writeLong(vote.value());
    }

    static Vote readVote(DataInput in, int jobSize) throws IOException {
        return new Vote(readPoll(in), readContexts(in, jobSize), readRanks(in, jobSize), readMotion(in), in.readLong());
    }

    static void write(Decision verdict, DataOutput out) throws IOException {
        write(verdict.poll(), out);
        out.writeInt(verdict.ballots().size());
        for (Decision.Ballot ballot : verdict.ballots()) {
            out.writeInt(ballot.rank());
            out.writeInt(ballot.motion().ordinal());
            out.writeLong(ballot.value());
        }
        out.writeInt(verdict.outsider());
        Decision.Successor successor = verdict.successor();
        out.writeBoolean(successor != null);
        if (successor != null) {
            out.writeLong(successor.jobId());
            out.writeInt(successor.size());
        }
    }

    static Decision readVerdict(DataInput in, int jobSize) throws IOException {
        Vote.Poll poll = readPoll(in);
        List<Decision.Ballot> ballots = new ArrayList<>();
        for (int count = MessageCodec.readUpTo(jobSize, in); count > 0; count--) {
            ballots.add(new Decision.Ballot(MessageCodec.readUpTo(jobSize - 1, in), readMotion(in), in.readLong()));
        }
        return new Decision(
                poll,
                ballots,
                in.readInt(),
                in.readBoolean()
                        ? new Decision.Successor(in.readLong(), MessageCodec.readUpTo(JobState.MAX_SIZE, in))
                        : null);
    }

    static void write(CommunicatorId id, DataOutput out) throws IOException {
        out.writeInt(id.leader());
        out.writeLong(id.context());
    }

    static CommunicatorId readId(DataInput in) throws IOException {
        return new CommunicatorId(in.readInt(), in.readLong());
    }

    /** Contexts travel as runs of equal ones, since most communicators have the same context at all of their ranks. */
    static void write(ContextMap members, DataOutput out) throws IOException {
        write(members.ranks(), out);
        long[] contexts = members.contexts();
        for (int start = 0, end = 0; start < contexts.length; start = end) {
            while (end < contexts.length && contexts[end] == contexts[start]) {
                end++;
            }
            out.writeInt(end - start);
            out.writeLong(contexts[start]);
        }
    }

    static ContextMap readContexts(DataInput in, int jobSize) throws IOException {
        BitSet ranks = readRanks(in, jobSize);
        long[] contexts = new long[ranks.cardinality()];
        for (int start = 0; start < contexts.length; ) {
            int end = start + MessageCodec.readUpTo(contexts.length - start, in);
            Arrays.fill(contexts, start, end, in.readLong());
            start = end;
        }
        return new ContextMap(ranks, contexts);
    }

    private static void write(BitSet ranks, DataOutput out) throws IOException {
        byte[] bits = ranks.toByteArray();
        out.writeInt(bits.length);
        out.write(bits);
    }

    private static BitSet readRanks(DataInput in, int jobSize) throws IOException {
        byte[] bits = new byte[MessageCodec.readUpTo(Math.ceilDiv(jobSize, Byte.SIZE), in)];
        in.readFully(bits);
        BitSet ranks = BitSet.valueOf(bits);
        if (ranks.length() > jobSize) {
            throw new ProtocolException("read rank " + (ranks.length() - 1) + " in a job of " + jobSize);
        }
        return ranks;
    }

    static void write(Vote.Poll poll, DataOutput out) throws IOException {
        write(poll.communicator(), out);
        out.writeLong(poll.round());
    }

    static Vote.Poll readPoll(DataInput in) throws IOException {
        return new Vote.Poll(readId(in), in.readLong());
    }

    private static Vote.Motion readMotion(DataInput in) throws IOException {
        Vote.Motion[] motions = Vote.Motion.values();
        return motions[MessageCodec.readUpTo(motions.length - 1, in)];
    }
}
