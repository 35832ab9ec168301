package io.jmpi.runtime.coll.plan;

import io.jmpi.runtime.coll.plan.Row.Place;
import io.jmpi.runtime.coll.plan.Row.Run;
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Moves the stripes of a {@link Row}, to another host or within this one. Messages to another host are only started.
 * The work within a host has ended when its method returns, and does not wait for them.
 */
final class Stripes {
    /** How many rows are under way at a time. The others keep the network busy while a rank works on one. */
    static final int STRANDS = 4;

    final ScheduleBuilder plan;
    final int hostCount;
    final int host;
    private final int[][] hosts;
    private final int[] local;
    private final int index;

    private Stripes(ScheduleBuilder plan, int[][] hosts) {
        this.plan = plan;
        this.hosts = hosts;
        this.hostCount = hosts.length;
        this.host = hostOf(plan.rank);
        this.local = hosts[host];
        this.index = Subgroup.indexOf(local, plan.rank);
    }

    static Stripes byHost(ScheduleBuilder plan) {
        Subgroup group = plan.group;
        int[][] hosts =
                IntStream.range(0, group.hostCount()).mapToObj(group::ranksOn).toArray(int[][]::new);
        return new Stripes(plan, hosts);
    }

    /** Treats each rank as a host, so that it carries whole rows. */
    static Stripes byRank(ScheduleBuilder plan) {
        int[] order = plan.group.byHost();
        int[][] alone = IntStream.of(order).mapToObj(rank -> new int[] {rank}).toArray(int[][]::new);
        return new Stripes(plan, alone);
    }

    /** Treats each run of consecutive ranks that share memory as a host. */
    static Stripes inRankOrder(ScheduleBuilder plan) {
        int[] starts = IntStream.rangeClosed(0, plan.size)
                .filter(rank -> rank % plan.size == 0 || plan.group.hostOf(rank) != plan.group.hostOf(rank - 1))
                .toArray();
        int[][] runs = IntStream.range(1, starts.length)
                .mapToObj(run -> IntStream.range(starts[run - 1], starts[run]).toArray())
                .toArray(int[][]::new);
        return new Stripes(plan, runs);
    }

    /** The host that many places after this one, round the ring. */
    int after(int distance) {
        return Math.floorMod(host + distance, hostCount);
    }

    int[] ranksOn(int someHost) {
        return hosts[someHost];
    }

    int hostOf(int rank) {
        int found = 0;
        while (Arrays.binarySearch(hosts[found], rank) < 0) {
            found++;
        }
        return found;
    }

    /** The length of a row in which no rank's stripe is longer than a segment, as scratch memory requires. */
    long shortRow() {
        return plan.segment()
                * Stream.of(hosts).mapToInt(ranks -> ranks.length).min().orElseThrow();
    }

    /** The length of a row in which no rank's stripe is shorter than a segment. */
    long longRow() {
        return plan.segment() * mostRanks();
    }

    /** How many elements of each block to take at a time, so that those of one host make a row of about that length. */
    long perBlock(Blocks blocks, long row) {
        long longest = blocks.longest(plan.size);
        long limit = Math.max(1, row / mostRanks());
        while (limit < longest && longestRow(blocks, 2 * limit) <= row) {
            limit *= 2;
        }
        return limit;
    }

    long longestRow(Blocks blocks, long perBlock) {
        Blocks first = blocks.part(0, perBlock);
        return Stream.of(hosts)
                .mapToLong(ranks -> IntStream.of(ranks).mapToLong(first::count).sum())
                .max()
                .orElseThrow();
    }

    /** The most elements that this rank carries of a row of that length. */
    long capacity(long row) {
        return Math.ceilDiv(row, local.length);
    }

    boolean isAlone() {
        return local.length == 1;
    }

    Row own(Row row) {
        return row.stripe(index, local.length);
    }

    /** Starts to send this rank's stripe to the ranks that carry it on the next host. */
    void sendOn(Row row, Place from) {
        int[] peers = hosts[after(1)];
        Row own = own(row);
        for (int peer = 0; peer < peers.length; peer++) {
            for (Run run : own.sharedWith(row, peer, peers.length).runs()) {
                plan.send(peers[peer], from.of(run), run.count());
            }
        }
    }

    /** Starts to receive this rank's stripe from the previous host. */
    void receive(Row row, Place into) {
        int[] peers = hosts[after(-1)];
        Row own = own(row);
        for (int peer = 0; peer < peers.length; peer++) {
            for (Run run : own.sharedWith(row, peer, peers.length).runs()) {
                plan.receive(peers[peer], into.of(run), run.count());
            }
        }
    }

    /** The owners, which are on this host, give each rank its stripe. A rank's own runs stay where they are. */
    void deal(Row row, Place into) {
        plan.atOnce(() -> {
            startAsOwner(row, local, true);
            startAsCarrier(row, into, false);
        });
    }

    /** The reverse of {@link #deal}. */
    void deliver(Row row, Place from) {
        plan.atOnce(() -> {
            startAsOwner(row, local, false);
            startAsCarrier(row, from, true);
        });
    }

    /** Starts to send or receive the runs that this rank owns, and that others among those ranks carry. */
    void startAsOwner(Row row, int[] carriers, boolean sends) {
        Row owned = new Row(
                row.runs().stream().filter(run -> run.owner() == plan.rank).toList(), 0, row.end());
        for (int each = 0; each < carriers.length; each++) {
            for (Run run : owned.sharedWith(row, each, carriers.length).runs()) {
                start(carriers[each], sends ? run.in() : run.out(), run.count(), sends);
            }
        }
    }

    /** Starts to send or receive the runs that this rank carries, and that others own. */
    void startAsCarrier(Row row, Place stripe, boolean sends) {
        for (Run run : own(row).runs()) {
            start(run.owner(), stripe.of(run), run.count(), sends);
        }
    }

    /**
     * Gives every rank of this host the stripes of the others. An owner's buffer is not written, and may be read-only.
     */
    void share(Row row) {
        Row own = own(row);
        plan.atOnce(() -> {
            for (int distance = 1; distance < local.length; distance++) {
                int to = local[neighbour(distance)];
                int from = neighbour(-distance);
                for (Run run : own.runs()) {
                    if (run.owner() != to) {
                        plan.send(to, run.out(), run.count());
                    }
                }
                for (Run run : row.stripe(from, local.length).runs()) {
                    if (run.owner() != plan.rank) {
                        plan.receive(local[from], run.out(), run.count());
                    }
                }
                plan.awaitAfter(Linear.MESSAGES_AT_ONCE);
            }
        });
    }

    /**
     * Combines this rank's stripe over the ranks of this host.
     *
     * @return where the combination lies, in the working type. That is {@code sum}, or the input of a rank that is
     *     alone
     */
    Place combine(Row row, BufferOffset landing, BufferOffset sum) {
        Row own = own(row);
        Place landed = own.packedAt(landing);
        Place summed = own.packedAt(sum);
        if (isAlone()) {
            if (landing.width() == sum.width()) {
                return Run::in;
            }
            own.runs().forEach(run -> plan.copy(run.in(), summed.of(run), run.count()));
        }
        plan.atOnce(() -> {
            for (int distance = 1; distance < local.length; distance++) {
                int to = neighbour(distance);
                for (Run run : row.stripe(to, local.length).runs()) {
                    plan.send(local[to], run.in(), run.count());
                }
                for (Run run : own.runs()) {
                    BufferOffset value = distance == 1 ? run.in() : summed.of(run);
                    plan.receiveAndCombine(
                            local[neighbour(-distance)], landed.of(run), value, summed.of(run), run.count());
                }
                plan.await();
            }
        });
        return summed;
    }

    private void start(int peer, BufferOffset at, long count, boolean sends) {
        if (peer == plan.rank) {
            return;
        }
        if (sends) {
            plan.send(peer, at, count);
        } else {
            plan.receive(peer, at, count);
        }
    }

    private int neighbour(int distance) {
        return Math.floorMod(index + distance, local.length);
    }

    private int mostRanks() {
        return Stream.of(hosts).mapToInt(ranks -> ranks.length).max().orElseThrow();
    }
}
