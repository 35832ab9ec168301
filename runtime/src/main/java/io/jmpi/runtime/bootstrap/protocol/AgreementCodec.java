package io.jmpi.runtime.bootstrap.protocol;

import io.jmpi.runtime.bootstrap.protocol.Decision.Ballot;
import io.jmpi.runtime.bootstrap.protocol.Decision.Successor;
import io.jmpi.runtime.bootstrap.protocol.Vote.Motion;
import io.jmpi.sys.FieldReader;
import io.jmpi.sys.FieldWriter;
import java.util.Arrays;
import java.util.BitSet;

/** The part of {@link MessageCodec} that carries votes and decisions. */
final class AgreementCodec {
    private AgreementCodec() {}

    static void write(Vote vote, FieldWriter out) {
        write(vote.round(), out);
        write(vote.members(), out);
        out.putBytes(vote.lost().toByteArray()).putEnum(vote.motion()).putLong(vote.value());
    }

    static Vote readVote(FieldReader in, int size) {
        return new Vote(
                readRound(in), readContexts(in, size), in.getBitSet(size), in.getEnum(Motion.values()), in.getLong());
    }

    static void write(Decision decision, FieldWriter out) {
        Successor successor = decision.successor();
        write(decision.round(), out);
        out.putList(
                decision.ballots(),
                ballot -> out.putInt(ballot.rank()).putEnum(ballot.motion()).putLong(ballot.value()));
        out.putInt(decision.outsider()).putBoolean(successor != null);
        if (successor != null) {
            out.putLong(successor.jobId()).putInt(successor.size());
        }
    }

    static Decision readDecision(FieldReader in, int size) {
        return new Decision(
                readRound(in),
                in.getList(size, () -> new Ballot(in.getInt(0, size - 1), in.getEnum(Motion.values()), in.getLong())),
                in.getInt(),
                in.getBoolean() ? new Successor(in.getLong(), in.getInt(0, JobUri.MAX_SIZE)) : null);
    }

    static void write(CommunicatorId id, FieldWriter out) {
        out.putInt(id.leader()).putLong(id.context());
    }

    static CommunicatorId readId(FieldReader in) {
        return new CommunicatorId(in.getInt(), in.getLong());
    }

    /** Contexts travel as runs of equal ones, since most communicators have the same context at all of their ranks. */
    static void write(ContextMap members, FieldWriter out) {
        out.putBytes(members.ranks().toByteArray());
        long[] contexts = members.contexts();
        for (int start = 0, end = 0; start < contexts.length; start = end) {
            while (end < contexts.length && contexts[end] == contexts[start]) {
                end++;
            }
            out.putInt(end - start).putLong(contexts[start]);
        }
    }

    static ContextMap readContexts(FieldReader in, int size) {
        BitSet ranks = in.getBitSet(size);
        long[] contexts = new long[ranks.cardinality()];
        for (int start = 0, end; start < contexts.length; start = end) {
            end = start + in.getInt(1, contexts.length - start);
            Arrays.fill(contexts, start, end, in.getLong());
        }
        return new ContextMap(ranks, contexts);
    }

    static void write(Vote.RoundId round, FieldWriter out) {
        write(round.communicator(), out);
        out.putLong(round.number());
    }

    static Vote.RoundId readRound(FieldReader in) {
        return new Vote.RoundId(readId(in), in.getLong());
    }
}
