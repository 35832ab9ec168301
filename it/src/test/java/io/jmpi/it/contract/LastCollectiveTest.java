package io.jmpi.it.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.it.Jmpirun;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Neighbours compare their collectives when they close, also if they have never talked to each other before. */
class LastCollectiveTest {
    @ParameterizedTest
    @MethodSource("io.jmpi.it.contract.Network#sampled")
    void ranksThatAgreeCloseWithoutAnError(Network network) {
        network.run(4, mpi -> {
            int[] value = {mpi.world().rank() + 7};
            mpi.world().broadcast(MpiBuffer.of(value), 0);
            assertThat(value).containsExactly(7);
        });
    }

    @ParameterizedTest
    @MethodSource("io.jmpi.it.contract.Network#sampled")
    void aRankThatSkipsItFailsTheJob(Network network) {
        assertThatThrownBy(() -> network.run(4, mpi -> {
                    if (mpi.world().rank() != 3) {
                        mpi.world().broadcast(MpiBuffer.of(new int[1]), 0);
                    }
                }))
                .isInstanceOf(MpiException.class)
                .hasMessageContaining("rank 3 called none");
    }

    @Test
    void twoRootsGiveTheJobANonZeroExitCode() {
        Jmpirun.Result result = Jmpirun.of("-n", "2", "--transport", "sm")
                .program(LastCollectiveTest.class)
                .run()
                .assertExitCode(1);
        assertThat(result.stderr()).contains("disagree on collective number 1", "from root 0", "from root 1");
    }

    public static void main(String[] args) {
        try (Mpi mpi = Mpi.init()) {
            mpi.world().broadcast(MpiBuffer.of(new int[1]), mpi.world().rank());
        }
    }
}
