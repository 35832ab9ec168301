package io.jmpi.compat.job;

import static java.nio.charset.StandardCharsets.UTF_8;
import static mpi.MPI.ERR_COMM;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.compat.Backstage;
import io.jmpi.compat.Fault;
import io.jmpi.compat.comm.Consensus;
import io.jmpi.compat.comm.Link;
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
public final class Bridging {
    private static final int CARD_LONGS = 3;

    private final Universe universe;
    private final Link local;
    private final List<Card> ours;
    private @Nullable Hosting hosting;

    /** What each process brings: a context in the job of its world, in case that will do. */
    private record Card(ProcessId process, long context) {}

    private Bridging(Universe universe, Link local, List<Card> ours) {
        this.universe = universe;
        this.local = local;
        this.ours = ours;
    }

    /** Only the leader asks for the liaison. */
    public static Link join(Universe universe, Link local, int leader, Supplier<Liaison> liaison) {
        Link.checkRoot(leader, local.size());
        Job home = universe.home();
        long context = Backstage.RUNTIME.reserveContext(home.mpi());
        long[] own = {home.self().world(), home.self().rank(), context};
        byte[] cards = new byte[local.size() * CARD_LONGS * Long.BYTES];
        Link link = null;
        try {
            ByteBuffer card = ByteBuffer.allocate(CARD_LONGS * Long.BYTES);
            card.asLongBuffer().put(own);
            local.communicator().allGather(MpiBuffer.of(card.array()), MpiBuffer.of(cards));
            link = new Bridging(universe, local, decode(cards)).run(leader, liaison, cards);
            return link;
        } finally {
            if (link == null || !link.job().equals(home)) {
                Backstage.RUNTIME.giveUpContext(home.mpi(), context);
            }
        }
    }

    private Link run(int leader, Supplier<Liaison> liaison, byte[] cards) {
        try {
            ByteBuffer news = ByteBuffer.wrap(Consensus.fromRoot(local.communicator(), leader, () -> {
                try (Liaison line = liaison.get()) {
                    return negotiate(line, cards, leader);
                }
            }));
            byte[] theirCards = new byte[news.getInt()];
            List<Card> theirs = decode(fill(news, theirCards));
            List<Card> low = comesFirst(theirs) ? ours : theirs;
            List<Card> both = Stream.concat(low.stream(), (comesFirst(theirs) ? theirs : ours).stream())
                    .toList();
            if (areOfOneWorld(theirs)) {
                return Link.inter(universe.home(), assemble(both), low.size());
            }
            int host = news.getInt();
            String ticket = new String(fill(news, new byte[news.remaining()]), UTF_8);
            Job job = universe.join(ticket, both.indexOf(ours.get(local.rank())), host, hosting);
            return Link.inter(job, job.mpi().world(), low.size());
        } catch (RuntimeException e) {
            universe.abandon(hosting);
            throw e;
        }
    }

    /** Returns the other group's cards, and for a joint job its host and its ticket. */
    private byte[] negotiate(Liaison line, byte[] cards, int leader) {
        byte[] theirCards = line.swap(cards);
        List<Card> theirs = decode(theirCards);
        Set<ProcessId> known = ours.stream().map(Card::process).collect(Collectors.toSet());
        if (theirs.isEmpty() || theirs.stream().map(Card::process).anyMatch(known::contains)) {
            throw new Fault(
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
        Hosting host = universe.host(local.job(), size);
        hosting = host;
        byte[] ticket = host.ticket().getBytes(UTF_8);
        return ByteBuffer.allocate(Integer.BYTES + ticket.length)
                .putInt(leader)
                .put(ticket)
                .array();
    }

    private Communicator assemble(List<Card> both) {
        Job home = universe.home();
        return Backstage.RUNTIME.assemble(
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
