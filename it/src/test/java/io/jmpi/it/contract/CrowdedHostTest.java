package io.jmpi.it.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.it.Jmpirun;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Far more processes than cores. Ranks that spun while they waited would need many times the deadline. */
class CrowdedHostTest {
    private static final int RANKS = 32;
    private static final int ROUNDS = 1_000;

    @Test
    void thirtyTwoProcessesFinishAThousandAllReduces() {
        List<String> lines = Jmpirun.of("-n", Integer.toString(RANKS))
                .program(CrowdedHostTest.class)
                .deadline(Duration.ofSeconds(110))
                .run()
                .assertSuccess()
                .lines();

        assertThat(lines).containsExactly(Long.toString((long) ROUNDS * RANKS * (RANKS - 1) / 2));
    }

    public static void main(String[] args) {
        try (Mpi mpi = Mpi.init()) {
            long total = 0;
            for (int round = 0; round < ROUNDS; round++) {
                long[] sum = {mpi.world().rank()};
                mpi.world().allReduce(MpiBuffer.of(sum), Op.SUM);
                total += sum[0];
            }
            if (mpi.world().rank() == 0) {
                System.out.println(total);
            }
        }
    }
}
