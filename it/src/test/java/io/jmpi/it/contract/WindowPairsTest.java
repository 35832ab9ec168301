package io.jmpi.it.contract;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.Window;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Windows update complex numbers, and values with an index, each as a whole. */
@ParameterizedClass(name = "{0}")
@MethodSource("io.jmpi.it.contract.Network#sampled")
record WindowPairsTest(Network network) {
    private static final int RANKS = 3;

    @Test
    void maxlocAndMinlocKeepTheLowestIndexOfATie() {
        int count = 5000;
        network.run(RANKS, mpi -> {
            Communicator world = mpi.world();
            MpiBuffer operands = mpi.allocate(Datatype.DOUBLE_INT, count);
            for (int i = 0; i < count; i++) {
                operands.segment().setAtIndex(JAVA_DOUBLE, 2L * i, Math.min(world.rank(), 1) * (i % 2 == 0 ? 5 : -5));
                operands.segment().setAtIndex(JAVA_INT, 4L * i + 2, world.rank());
                operands.segment().setAtIndex(JAVA_INT, 4L * i + 3, -1);
            }
            try (Window window = Window.allocate(world, Datatype.DOUBLE_INT, count)) {
                window.fence();
                window.accumulate(operands, 0, 0, Op.MAXLOC);
                window.accumulate(operands, 1, 0, Op.MINLOC);
                window.fence();
                MemorySegment pairs = window.buffer().segment();
                for (int i = 0; i < count; i++) {
                    boolean changed = i % 2 == world.rank();
                    assertThat(pairs.getAtIndex(JAVA_DOUBLE, 2L * i) + 0.0)
                            .isEqualTo(!changed ? 0 : i % 2 == 0 ? 5 : -5);
                    assertThat(pairs.getAtIndex(JAVA_INT, 4L * i + 2)).isEqualTo(changed ? 1 : 0);
                    assertThat(pairs.getAtIndex(JAVA_INT, 4L * i + 3))
                            .as("padding")
                            .isZero();
                }
            }
        });
    }

    @Test
    void noProductOfComplexNumbersIsLostOrSeenInPart() {
        int rounds = 99;
        network.run(RANKS, mpi -> {
            try (Window window = Window.allocate(mpi.world(), Datatype.DOUBLE_COMPLEX, 1)) {
                window.buffer().segment().set(JAVA_DOUBLE, 0, 1);
                MpiBuffer twiceI = MpiBuffer.of(new double[] {0, 2}).as(Datatype.DOUBLE_COMPLEX);
                double[] before = new double[2];
                window.fence();
                for (int round = 0; round < rounds; round++) {
                    window.fetchAndOp(twiceI, MpiBuffer.of(before).as(Datatype.DOUBLE_COMPLEX), 0, 0, Op.PROD);
                    window.flush(0);
                    assertThat(before[0] == 0).isNotEqualTo(before[1] == 0);
                }
                window.fence();
                if (mpi.world().rank() == 0) {
                    assertThat(window.buffer().segment().getAtIndex(JAVA_DOUBLE, 1))
                            .isEqualTo(Math.scalb(1.0, RANKS * rounds));
                }
            }
        });
    }
}
