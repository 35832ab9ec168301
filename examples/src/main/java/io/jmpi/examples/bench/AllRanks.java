package io.jmpi.examples.bench;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;

/** Combines one number from each rank, so that all ranks take the same decisions. Every method is collective. */
final class AllRanks implements AutoCloseable {
    private final Communicator world;
    private final MpiBuffer cell;

    AllRanks(Mpi mpi) {
        world = mpi.world();
        cell = mpi.allocate(Datatype.DOUBLE, 1);
    }

    double min(double value) {
        return reduce(value, Op.MIN);
    }

    double max(double value) {
        return reduce(value, Op.MAX);
    }

    /** The mean over the ranks that pass true for {@code counts}. */
    double mean(double value, boolean counts) {
        return reduce(counts ? value : 0, Op.SUM) / reduce(counts ? 1 : 0, Op.SUM);
    }

    boolean any(boolean value) {
        return max(value ? 1 : 0) > 0;
    }

    @Override
    public void close() {
        cell.close();
    }

    private double reduce(double value, Op op) {
        cell.segment().set(JAVA_DOUBLE, 0, value);
        world.allReduce(cell, op);
        return cell.segment().get(JAVA_DOUBLE, 0);
    }
}
