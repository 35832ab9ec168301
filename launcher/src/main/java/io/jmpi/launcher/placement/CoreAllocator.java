package io.jmpi.launcher.placement;

import io.jmpi.launcher.base.LaunchException;
import io.jmpi.launcher.hosts.Host;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

/**
 * Gives the ranks of one host their cores, one rank after the other. A rank is mapped to an object, takes the least
 * used cores in it, and is bound to the objects that hold those cores.
 */
final class CoreAllocator {
    private final Policy policy;
    private final Host host;
    private final CpuTopology topology;
    private final List<BitSet> cores;
    private final int coresPerRank;

    /** For each object of the mapping's level, the indexes of its cores. */
    private final List<List<Integer>> objects;

    private final int[] ranksOnCore;
    private int next;
    private boolean overloaded;

    /**
     * A rank's share of its host.
     *
     * @param object the index of the object that it is mapped to
     * @param rankObject the index of the object of {@code --rank-by} that holds its first core
     */
    record Allocation(int object, int rankObject, BitSet binding) {}

    CoreAllocator(Policy policy, Host host, CpuTopology whole) {
        this.policy = policy;
        this.host = host;
        this.topology = policy.usable(whole, host.name());
        this.cores = topology.objects(policy.unit());
        this.coresPerRank = Objects.requireNonNullElse(policy.coresPerRank, 1);
        this.ranksOnCore = new int[cores.size()];
        this.objects = topology.objects(policy.mapLevel).stream()
                .map(object -> IntStream.range(0, cores.size())
                        .filter(core -> cores.get(core).intersects(object))
                        .boxed()
                        .toList())
                .toList();
    }

    int objectCount() {
        return objects.size();
    }

    /** How many ranks fit without sharing a core. */
    int capacity() {
        return objects.stream().mapToInt(object -> object.size() / coresPerRank).sum();
    }

    /** Whether ranks that are bound to cores share one. */
    boolean isOverloaded() {
        return overloaded && policy.bindLevel != null && policy.bindLevel.compareTo(Level.CORE) >= 0;
    }

    Allocation allocate() {
        int object = nextObject();
        List<Integer> own = objects.get(object);
        if (own.size() < coresPerRank) {
            throw new LaunchException("PE=" + coresPerRank + " needs that many " + policy.unit() + "s in a "
                    + policy.mapLevel + ", and on " + host + " one has " + own.size() + "; lower PE");
        }
        List<Integer> taken = own.stream()
                .sorted(Comparator.comparingInt(core -> ranksOnCore[core]))
                .limit(coresPerRank)
                .toList();
        BitSet processors = new BitSet();
        for (int core : taken) {
            overloaded |= ranksOnCore[core]++ > 0;
            processors.or(cores.get(core));
        }
        if (overloaded && policy.binds() && policy.overload == Policy.Overload.REFUSE) {
            throw new LaunchException("the ranks on " + host + " need more " + policy.unit() + "s than the "
                    + cores.size() + " that the job may use there; run fewer ranks there, lower PE, or give --bind-to "
                    + policy.bindLevel + ":overload-allowed");
        }
        return new Allocation(object, indexOfHolder(cores.get(taken.getFirst())), bindingOf(processors));
    }

    /** With {@code ppr}, objects are filled one after the other. Otherwise they take turns, while they have room. */
    private int nextObject() {
        if (policy.perObject != null) {
            return next++ / policy.perObject % objects.size();
        }
        int chosen = IntStream.range(next, next + objects.size())
                .map(turn -> turn % objects.size())
                .filter(this::hasRoom)
                .findFirst()
                .orElse(next % objects.size());
        next = chosen + 1;
        return chosen;
    }

    private boolean hasRoom(int object) {
        return objects.get(object).stream()
                        .filter(core -> ranksOnCore[core] == 0)
                        .count()
                >= coresPerRank;
    }

    private int indexOfHolder(BitSet core) {
        List<BitSet> holders = topology.objects(policy.rankLevel);
        return IntStream.range(0, holders.size())
                .filter(index -> holders.get(index).intersects(core))
                .findFirst()
                .orElseThrow();
    }

    private BitSet bindingOf(BitSet processors) {
        BitSet binding = new BitSet();
        if (policy.bindLevel != null) {
            topology.objects(policy.bindLevel).stream()
                    .filter(processors::intersects)
                    .forEach(binding::or);
        }
        return binding;
    }
}
