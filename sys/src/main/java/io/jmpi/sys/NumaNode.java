package io.jmpi.sys;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;

/**
 * The NUMA node on which a rank wants its shared memory. Linux would put each page on the node of whoever touches it
 * first, which for a ring is the sender.
 *
 * @param number the kernel's, or -1 to leave the choice to the kernel
 */
public record NumaNode(int number) {
    public static final NumaNode NONE = new NumaNode(-1);

    private static final String NODES = "/sys/devices/system/node";
    private static final int MPOL_DEFAULT = 0;
    private static final int MPOL_PREFERRED = 1;

    /** The node within which this process is bound, unless its user has chosen a policy, as with numactl. */
    public static NumaNode ofProcess() {
        if (listIn(NODES + "/online").cardinality() < 2) {
            return NONE;
        }
        return hasOwnPolicy() ? NONE : containing(Cpus.allowed(), NODES);
    }

    /** The node that has memory and all of {@code cpus}, in a folder like {@code /sys/devices/system/node}. */
    static NumaNode containing(BitSet cpus, String folder) {
        BitSet nodes = listIn(folder + "/has_memory");
        for (int node = nodes.nextSetBit(0); node >= 0 && !cpus.isEmpty(); node = nodes.nextSetBit(node + 1)) {
            BitSet elsewhere = (BitSet) cpus.clone();
            elsewhere.andNot(listIn(folder + "/node" + node + "/cpulist"));
            if (elsewhere.isEmpty()) {
                return new NumaNode(node);
            }
        }
        return NONE;
    }

    /**
     * Has the pages of a new mapping come from this node while it has room. For a memory file that holds in every
     * process that maps it. A refusal, as by a container's security profile, only costs speed.
     */
    public void prefer(long address, long length) {
        if (number >= 0) {
            int words = number / Long.SIZE + 1;
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment mask = arena.allocate(JAVA_LONG, words);
                mask.setAtIndex(JAVA_LONG, words - 1L, 1L << (number % Long.SIZE));
                // The kernel reads one bit fewer than it is told.
                Syscall.MBIND.call(address, length, MPOL_PREFERRED, mask.address(), (long) words * Long.SIZE + 1, 0);
            }
        }
    }

    private static boolean hasOwnPolicy() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment mode = arena.allocate(JAVA_INT);
            Syscall.GET_MEMPOLICY.call(mode.address(), 0, 0, 0, 0, 0);
            return mode.get(JAVA_INT, 0) != MPOL_DEFAULT;
        }
    }

    /** Empty if the kernel has no such file, as without support for NUMA. */
    private static BitSet listIn(String file) {
        try (InputStream in = new FileInputStream(file)) {
            String list = new String(in.readAllBytes(), ISO_8859_1);
            return list.isBlank() ? new BitSet() : Cpus.parse(list);
        } catch (IOException absent) {
            return new BitSet();
        }
    }
}
