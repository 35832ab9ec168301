package io.jmpi.compat.dpm;

import static io.jmpi.compat.base.ErrorClass.ERR_COMM;
import static io.jmpi.runtime.spi.RuntimeAccess.RUNTIME;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.compat.base.MpiError;
import io.jmpi.compat.comm.CollectiveErrorCheck;
import io.jmpi.compat.comm.CommHandle;
import io.jmpi.compat.comm.Job;
import io.jmpi.compat.comm.ProcessId;
import io.jmpi.sys.FieldReader;
import io.jmpi.sys.FieldWriter;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One collective joining of two groups into an intercommunicator. If all are of one world, they need only tell each
 * other their contexts. Otherwise they form a joint job.
 */
public final class IntercommCreate {
    private static final int MEMBER_BYTES = 2 * Long.BYTES + Integer.BYTES;

    private final Universe universe;
    private final CommHandle local;
    private final List<Card> ours;
    private @Nullable SpawnServer hosting;

    /** A process, and a context that it has reserved in its home job in case both groups are of one world. */
    private record Card(ProcessId process, long context) {}

    private IntercommCreate(Universe universe, CommHandle local, List<Card> ours) {
        this.universe = universe;
        this.local = local;
        this.ours = ours;
    }

    /** Collective over {@code local}. Only its leader opens the channel to the other leader. */
    public static CommHandle join(Universe universe, CommHandle local, int leader, Supplier<LeaderChannel> liaison) {
        CommHandle.checkRoot(leader, local.size());
        Job home = universe.home();
        long context = RUNTIME.reserveContext(home.mpi());
        FieldWriter own = new FieldWriter()
                .putLong(home.self().world())
                .putInt(home.self().rank())
                .putLong(context);
        byte[] cards = new byte[local.size() * MEMBER_BYTES];
        CommHandle link = null;
        try {

            local.communicator().allGather(MpiBuffer.of(own.toByteArray()), MpiBuffer.of(cards));
            link = new IntercommCreate(universe, local, decode(cards)).run(leader, liaison, cards);
            return link;
        } finally {
            if (link == null || !link.job().equals(home)) {
                RUNTIME.giveUpContext(home.mpi(), context);
            }
        }
    }

    private CommHandle run(int leader, Supplier<LeaderChannel> liaison, byte[] cards) {
        try {
            FieldReader news = new FieldReader(CollectiveErrorCheck.fromRoot(local.communicator(), leader, () -> {
                try (LeaderChannel line = liaison.get()) {
                    return negotiate(line, cards, leader);
                }
            }));

            List<Card> theirs = decode(news.getBytes());
            List<Card> low = comesFirst(theirs) ? ours : theirs;
            List<Card> both = Stream.concat(low.stream(), (comesFirst(theirs) ? theirs : ours).stream())
                    .toList();
            if (areOfOneWorld(theirs)) {
                return CommHandle.inter(universe.home(), assemble(both), low.size());
            }
            FieldReader invitation = new FieldReader(news.getBytes());
            int host = invitation.getInt();
            String ticket = invitation.getString();
            Job job = universe.join(ticket, both.indexOf(ours.get(local.rank())), host, hosting);
            return CommHandle.inter(job, job.mpi().world(), low.size());
        } catch (RuntimeException e) {
            universe.abandon(hosting);
            throw e;
        }
    }

    /** Returns the other group's cards, and for a joint job its host and its ticket. */
    private byte[] negotiate(LeaderChannel line, byte[] cards, int leader) {
        byte[] theirCards = line.swap(cards);
        List<Card> theirs = decode(theirCards);
        Set<ProcessId> known = ours.stream().map(Card::process).collect(Collectors.toSet());
        if (theirs.isEmpty() || theirs.stream().map(Card::process).anyMatch(known::contains)) {
            throw new MpiError(
                    ERR_COMM, "the two groups of an intercommunicator overlap; check the remote leader and the tag");
        }
        byte[] invitation = {};
        if (!areOfOneWorld(theirs) && comesFirst(theirs)) {
            invitation = invite(leader, ours.size() + theirs.size());
            line.swap(invitation);
        } else if (!areOfOneWorld(theirs)) {
            invitation = line.swap(invitation);
        }
        return new FieldWriter().putBytes(theirCards).putBytes(invitation).toByteArray();
    }

    private byte[] invite(int leader, int size) {
        hosting = universe.host(local.job(), size);
        return new FieldWriter().putInt(leader).putString(hosting.ticket()).toByteArray();
    }

    private Communicator assemble(List<Card> both) {
        Job home = universe.home();
        return RUNTIME.assemble(
                home.mpi(),
                both.stream().map(Card::process).mapToInt(home::peerOf).toArray(),
                both.stream().mapToLong(Card::context).toArray());
    }

    private boolean comesFirst(List<Card> theirs) {
        return ours.getFirst().process.compareTo(theirs.getFirst().process) < 0;
    }

    private boolean areOfOneWorld(List<Card> theirs) {
        long world = ours.getFirst().process.world();
        return Stream.concat(ours.stream(), theirs.stream()).allMatch(card -> card.process.world() == world);
    }

    private static List<Card> decode(byte[] cards) {
        FieldReader in = new FieldReader(cards);
        return Stream.generate(() -> new Card(new ProcessId(in.getLong(), in.getInt()), in.getLong()))
                .limit(cards.length / MEMBER_BYTES)
                .toList();
    }
}
