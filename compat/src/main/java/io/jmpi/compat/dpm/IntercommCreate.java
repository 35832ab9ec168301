package io.jmpi.compat.dpm;

import static io.jmpi.compat.base.ErrorClass.ERR_COMM;

import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import io.jmpi.compat.comm.CollectiveErrorCheck;
import io.jmpi.compat.comm.CommHandle;
import io.jmpi.compat.comm.Job;
import io.jmpi.compat.comm.ProcessId;
import io.jmpi.runtime.spi.RuntimeAccess;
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
    private final List<Member> ours;
    private @Nullable SpawnServer server;

    /** A process, and a context that it has reserved in its home job in case both groups are of one world. */
    private record Member(ProcessId process, long context) {}

    private IntercommCreate(Universe universe, CommHandle local, List<Member> ours) {
        this.universe = universe;
        this.local = local;
        this.ours = ours;
    }

    /** Collective over {@code local}. Only its leader opens the channel to the other leader. */
    public static CommHandle join(Universe universe, CommHandle local, int leader, Supplier<LeaderChannel> channel) {
        CommHandle.checkRoot(leader, local.size());
        Job home = universe.home;
        long context = RuntimeAccess.contextsOf(home.mpi).reserve();
        FieldWriter own = new FieldWriter()
                .putLong(home.self().world())
                .putInt(home.self().rank())
                .putLong(context);
        byte[] members = new byte[local.size() * MEMBER_BYTES];
        CommHandle comm = null;
        try {

            local.communicator.allGather(MpiBuffer.of(own.toByteArray()), MpiBuffer.of(members));
            comm = new IntercommCreate(universe, local, decode(members)).run(leader, channel, members);
            return comm;
        } finally {
            if (comm == null || !comm.job.equals(home)) {
                RuntimeAccess.contextsOf(home.mpi).giveUp(context);
            }
        }
    }

    private CommHandle run(int leader, Supplier<LeaderChannel> channel, byte[] members) {
        try {
            FieldReader answer = new FieldReader(CollectiveErrorCheck.fromRoot(local.communicator, leader, () -> {
                try (LeaderChannel leaders = channel.get()) {
                    return negotiate(leaders, members, leader);
                }
            }));

            List<Member> theirs = decode(answer.getBytes());
            List<Member> low = comesFirst(theirs) ? ours : theirs;
            List<Member> both = Stream.concat(low.stream(), (comesFirst(theirs) ? theirs : ours).stream())
                    .toList();
            if (areOfOneWorld(theirs)) {
                return CommHandle.inter(universe.home, assemble(both), low.size());
            }
            FieldReader invitation = new FieldReader(answer.getBytes());
            int host = invitation.getInt();
            String ticket = invitation.getString();
            Job job = universe.join(ticket, both.indexOf(ours.get(local.rank())), host, server);
            return CommHandle.inter(job, job.mpi.world(), low.size());
        } catch (RuntimeException e) {
            universe.abandon(server);
            throw e;
        }
    }

    /** Returns the other group's members, and for a joint job its host and its ticket. */
    private byte[] negotiate(LeaderChannel leaders, byte[] members, int leader) {
        byte[] theirMembers = leaders.swap(members);
        List<Member> theirs = decode(theirMembers);
        Set<ProcessId> known = ours.stream().map(Member::process).collect(Collectors.toSet());
        if (theirs.isEmpty() || theirs.stream().map(Member::process).anyMatch(known::contains)) {
            throw ERR_COMM.error("the two groups of an intercommunicator overlap; check the remote leader and the tag");
        }
        byte[] invitation = {};
        if (!areOfOneWorld(theirs) && comesFirst(theirs)) {
            invitation = invite(leader, ours.size() + theirs.size());
            leaders.swap(invitation);
        } else if (!areOfOneWorld(theirs)) {
            invitation = leaders.swap(invitation);
        }
        return new FieldWriter().putBytes(theirMembers).putBytes(invitation).toByteArray();
    }

    private byte[] invite(int leader, int size) {
        server = universe.host(local.job, size);
        return new FieldWriter().putInt(leader).putString(server.ticket()).toByteArray();
    }

    private Communicator assemble(List<Member> both) {
        Job home = universe.home;
        return RuntimeAccess.assemble(
                home.mpi,
                both.stream().map(Member::process).mapToInt(home::peerOf).toArray(),
                both.stream().mapToLong(Member::context).toArray());
    }

    private boolean comesFirst(List<Member> theirs) {
        return ours.getFirst().process.compareTo(theirs.getFirst().process) < 0;
    }

    private boolean areOfOneWorld(List<Member> theirs) {
        long world = ours.getFirst().process.world();
        return Stream.concat(ours.stream(), theirs.stream()).allMatch(member -> member.process.world() == world);
    }

    private static List<Member> decode(byte[] members) {
        FieldReader in = new FieldReader(members);
        return Stream.generate(() -> new Member(new ProcessId(in.getLong(), in.getInt()), in.getLong()))
                .limit(members.length / MEMBER_BYTES)
                .toList();
    }
}
