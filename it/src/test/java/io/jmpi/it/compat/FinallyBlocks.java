package io.jmpi.it.compat;

import java.time.Duration;
import mpi.File;
import mpi.Intercomm;
import mpi.Intracomm;
import mpi.MPI;

/** A program whose rank 0 reaches a {@code finally} block without the others. The argument says what they do. */
public final class FinallyBlocks {
    static final String BUG = "the program's own bug";

    private static final Intracomm WORLD = MPI.COMM_WORLD;

    /** Longer than Finalize waits while an exception is propagating. */
    private static final Duration LATENESS = Duration.ofSeconds(6);

    private FinallyBlocks() {}

    public static void main(String[] args) throws InterruptedException {
        MPI.Init(args);
        try {
            switch (args[0]) {
                case "allReduce" -> throwOr(() -> WORLD.allReduce(new int[1], 1, MPI.INT, MPI.SUM));
                case "file" -> throwWithAFileOpen();
                case "parent" -> throwWithAChild();
                case "child" -> Intercomm.getParent().recv(new int[1], 1, MPI.INT, 0, 0);
                case "late" -> Thread.sleep(LATENESS.multipliedBy(WORLD.getRank()));
                default -> throw new IllegalArgumentException(args[0]);
            }
        } finally {
            MPI.Finalize();
        }
    }

    private static void throwWithAFileOpen() {
        File file = new File(WORLD, "data", MPI.MODE_CREATE | MPI.MODE_RDWR);
        try {
            throwOr(() -> WORLD.recv(new int[1], 1, MPI.INT, 0, 0));
        } finally {
            file.close();
        }
    }

    private static void throwWithAChild() {
        WORLD.spawn("java", new String[] {FinallyBlocks.class.getName(), "child"}, 1, MPI.INFO_NULL, 0, null);
        throw new ArithmeticException(BUG);
    }

    private static void throwOr(Runnable atOtherRanks) {
        if (WORLD.getRank() == 0) {
            throw new ArithmeticException(BUG);
        }
        atOtherRanks.run();
    }
}
