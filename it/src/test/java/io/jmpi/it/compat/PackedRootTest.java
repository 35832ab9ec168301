package io.jmpi.it.compat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.it.Jmpirun;
import java.nio.ByteBuffer;
import mpi.Datatype;
import mpi.Intracomm;
import mpi.MPI;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** With four ranks, a short gather or scatter uses a tree, in which rank 2 passes on the block of rank 3. */
class PackedRootTest {
    private static final int RANKS = 4;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void eachBlockNeedOnlyMatchTheRootsType(boolean checked) {
        Jmpirun.Result result = Jmpirun.of("-n", "" + RANKS, "--transport", "sm", "-Djmpi.coll.check=" + checked)
                .program(Program.class)
                .run()
                .assertSuccess();
        assertThat(result.lines()).containsExactly("passed");
    }

    static final class Program {
        private Program() {}

        public static void main(String[] args) {
            MPI.Init(args);
            Intracomm world = MPI.COMM_WORLD;
            world.setErrhandler(MPI.ERRORS_RETURN);
            int rank = world.getRank();
            Datatype type = rank == 3 ? MPI.FLOAT : MPI.INT;
            ByteBuffer own = MPI.newByteBuffer(4).putInt(0, 10 + rank);
            ByteBuffer back = MPI.newByteBuffer(4);
            ByteBuffer all = MPI.newByteBuffer(4 * RANKS);

            world.gather(own, 1, type, all, 4, MPI.PACKED, 0);
            world.iScatter(all, 4, MPI.PACKED, back, 1, type, 0).waitFor();
            assertThat(back).isEqualTo(own);

            Intracomm gathering = world.dup();
            assertThatThrownBy(() -> {
                        gathering.gather(own, 1, type, all, 1, MPI.INT, 0);
                        gathering.barrier();
                    })
                    .hasMessageContainingAll("disagree", "gather of 1 INT per rank", "4 bytes of differing types");
            Intracomm scattering = world.dup();
            assertThatThrownBy(() -> {
                        scattering.scatter(all, 1, MPI.INT, back, 1, type, 0);
                        scattering.barrier();
                    })
                    .hasMessageContainingAll("disagree", "scatter of 1 INT", "scatter of 1 FLOAT");
            if (rank == 0) {
                System.out.println("passed");
            }
            MPI.Finalize();
        }
    }
}
