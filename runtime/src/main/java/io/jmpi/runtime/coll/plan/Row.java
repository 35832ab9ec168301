package io.jmpi.runtime.coll.plan;

import java.util.ArrayList;
import java.util.List;

/**
 * The elements that one host passes to another in one round, or some of them. A host cuts a row evenly among its ranks,
 * and each rank carries its <em>stripe</em> across the network. Positions count from the start of the whole row.
 */
record Row(List<Run> runs, long start, long end) {
    static final int NOBODY = -1;

    /**
     * Elements that are contiguous in the call's buffers.
     *
     * @param owner the one rank that has them at the start or needs them at the end, or {@link #NOBODY}
     */
    record Run(int owner, long position, long count, BufferOffset in, BufferOffset out) {}

    /** Where the runs of a stripe lie. */
    @FunctionalInterface
    interface Place {
        BufferOffset of(Run run);
    }

    static Row of(int owner, BufferOffset in, BufferOffset out, long count) {
        return new Row(List.of(new Run(owner, 0, count, in, out)), 0, count);
    }

    /** The blocks of those ranks, one after another. The blocks of {@code in} give the lengths. */
    static Row of(int[] owners, Blocks in, Blocks out) {
        List<Run> runs = new ArrayList<>();
        long end = 0;
        for (int owner : owners) {
            runs.add(new Run(owner, end, in.count(owner), in.at(owner), out.at(owner)));
            end += in.count(owner);
        }
        return new Row(runs, 0, end);
    }

    Row ownedBy(int owner) {
        return new Row(
                runs.stream()
                        .map(run -> new Run(owner, run.position, run.count, run.in, run.out))
                        .toList(),
                start,
                end);
    }

    /** One of that many stripes. */
    Row stripe(int index, int stripes) {
        return sharedWith(this, index, stripes);
    }

    /** What this has in common with a stripe of the whole row. It has no empty runs. */
    Row sharedWith(Row whole, int index, int stripes) {
        long from = whole.end * index / stripes;
        long to = whole.end * (index + 1) / stripes;
        List<Run> clipped = new ArrayList<>();
        for (Run run : runs) {
            long first = Math.max(from, run.position);
            long count = Math.min(to, run.position + run.count) - first;
            if (count > 0) {
                long skipped = first - run.position;
                clipped.add(new Run(run.owner, first, count, run.in.plus(skipped), run.out.plus(skipped)));
            }
        }
        return new Row(clipped, Math.max(from, start), Math.min(to, end));
    }

    /** Puts the runs back to back in scratch memory. */
    Place packedAt(BufferOffset scratch) {
        return run -> scratch.plus(run.position - start);
    }
}
