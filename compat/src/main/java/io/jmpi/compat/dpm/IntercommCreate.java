package io.jmpi.compat.dpm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static mpi.MPI.ERR_COMM;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.compat.base.MpiError;
import io.jmpi.compat.comm.CollectiveErrorCheck;
import io.jmpi.compat.comm.CommHandle;
import io.jmpi.compat.comm.Job;
import io.jmpi.compat.comm.ProcessId;
import io.jmpi.runtime.spi.RuntimeAccess;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.ArrayList;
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
    private static final int CARD_LONGS = 3;

    private final Universe universe;
    private final CommHandle local;
    private final List<Card> ours;
    private @Nullable SpawnServer hosting;

    /** What each process brings: a context in the job of its world, in case that will do. */
    private record Card(ProcessId process, long context) {}

    private IntercommCreate(Universe universe, CommHandle local, List<Card> ours) {
        this.universe = universe;
        this.local = local;
        this.ours = ours;
    }

    /** Only the leader asks for the liaison. */
    public static CommHandle join(Universe universe, CommHandle local, int leader, Supplier<LeaderChannel> liaison) {
        CommHandle.checkRoot(leader, local.size());
        Job home = universe.home();
        long context = RuntimeAccess.RUNTIME.reserveContext(home.mpi());
        long[] own = {home.self().world(), home.self().rank(), context};
        byte[] cards = new byte[local.size() * CARD_LONGS * Long.BYTES];
        CommHandle link = null;
        try {
            ByteBuffer card = ByteBuffer.allocate(CARD_LONGS * Long.BYTES);
            card.asLongBuffer().put(own);
            local.communicator().allGather(MpiBuffer.of(card.array()), MpiBuffer.of(cards));
            link = new IntercommCreate(universe, local, decode(cards)).run(leader, liaison, cards);
            return link;
        } finally {
            if (link == null || !link.job().equals(home)) {
                RuntimeAccess.RUNTIME.giveUpContext(home.mpi(), context);
            }
        }
    }

    private CommHandle run(int leader, Supplier<LeaderChannel> liaison, byte[] cards) {
        try {
            ByteBuffer news = ByteBuffer.wrap(CollectiveErrorCheck.fromRoot(local.communicator(), leader, () -> {
                try (LeaderChannel line = liaison.get()) {
                    return negotiate(line, cards, leader);
                }
            }));
            byte[] theirCards = new byte[news.getInt()];
            List<Card> theirs = decode(fill(news, theirCards));
            List<Card> low = comesFirst(theirs) ? ours : theirs;
            List<Card> both = Stream.concat(low.stream(), (comesFirst(theirs) ? theirs : ours).stream())
                    .toList();
            if (areOfOneWorld(theirs)) {
                return CommHandle.inter(universe.home(), assemble(both), low.size());
            }
            int host = news.getInt();
            String ticket = new String(fill(news, new byte[news.remaining()]), UTF_8);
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
        return ByteBuffer.allocate(Integer.BYTES + theirCards.length + invitation.length)
                .putInt(theirCards.length)
                .put(theirCards)
                .put(invitation)
                .array();
    }

    private byte[] invite(int leader, int size) {
        SpawnServer host = universe.host(local.job(), size);
        hosting = host;
        byte[] ticket = host.ticket().getBytes(UTF_8);
        return ByteBuffer.allocate(Integer.BYTES + ticket.length)
                .putInt(leader)
                .put(ticket)
                .array();
    }

    private Communicator assemble(List<Card> both) {
        Job home = universe.home();
        return RuntimeAccess.RUNTIME.assemble(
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

    private static byte[] fill(ByteBuffer from, byte[] array) {
        from.get(array);
        return array;
    }

    private static List<Card> decode(byte[] cards) {
        LongBuffer longs = ByteBuffer.wrap(cards).asLongBuffer();
        List<Card> decoded = new ArrayList<>();
        while (longs.remaining() >= CARD_LONGS) {
            decoded.add(new Card(new ProcessId(longs.get(), (int) longs.get()), longs.get()));
        }
        return decoded;
    }
}
