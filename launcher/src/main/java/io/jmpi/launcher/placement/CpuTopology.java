package io.jmpi.launcher.placement;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * The processors of a host that the job may use. Sets of processors hold the kernel's numbers. Users name objects by
 * their logical index instead, as in hwloc, which is their place in {@link #objects}.
 */
public record CpuTopology(List<Processor> processors) {
    /**
     * One hardware thread.
     *
     * @param owners for each {@link Level}, the lowest processor of the object that holds this one
     */
    public record Processor(List<Integer> owners) implements Comparable<Processor> {
        int number() {
            return owner(Level.HWTHREAD);
        }

        @SuppressWarnings("EnumOrdinal") // The owners are in the order of the levels.
        int owner(Level level) {
            return owners.get(level.ordinal());
        }

        @Override
        public int compareTo(Processor other) {
            for (Level level : Level.values()) {
                if (owner(level) != other.owner(level)) {
                    return Integer.compare(owner(level), other.owner(level));
                }
            }
            return 0;
        }
    }

    public CpuTopology {
        processors = processors.stream().sorted().toList();
    }

    /** The processors of each object of a level, in logical order. */
    List<BitSet> objects(Level level) {
        Map<Integer, BitSet> objects = new LinkedHashMap<>();
        for (Processor processor : processors) {
            objects.computeIfAbsent(processor.owner(level), _ -> new BitSet()).set(processor.number());
        }
        return List.copyOf(objects.values());
    }

    CpuTopology restrictTo(BitSet allowed) {
        return new CpuTopology(processors.stream()
                .filter(processor -> allowed.get(processor.number()))
                .toList());
    }

    /** As in "socket 1, cores 4-5 (processors 4-5,12-13)". */
    public String describe(BitSet binding) {
        return indexes(Level.SOCKET, binding) + ", " + indexes(Level.CORE, binding) + " (processor"
                + (binding.cardinality() == 1 ? " " : "s ") + ranges(binding) + ")";
    }

    /** The kernel's form of a list, such as {@code 0-3,8}. */
    public static String ranges(BitSet numbers) {
        List<int[]> ranges = new ArrayList<>();
        for (int first = numbers.nextSetBit(0); first >= 0; first = numbers.nextSetBit(numbers.nextClearBit(first))) {
            ranges.add(new int[] {first, numbers.nextClearBit(first) - 1});
        }
        return ranges.stream()
                .map(range -> range[0] + (range[0] == range[1] ? "" : "-" + range[1]))
                .collect(joining(","));
    }

    private String indexes(Level level, BitSet binding) {
        List<BitSet> objects = objects(level);
        BitSet indexes = new BitSet();
        IntStream.range(0, objects.size())
                .filter(index -> objects.get(index).intersects(binding))
                .forEach(indexes::set);
        return level + (indexes.cardinality() == 1 ? " " : "s ") + ranges(indexes);
    }
}
