package io.jmpi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;

/** The engine reuses the receive of a request that has been awaited, which the request must not notice. */
class ReusedReceiveTest {
    private final MpiBuffer one = MpiBuffer.of(new int[1]);
    private final MpiBuffer two = MpiBuffer.of(new int[2]);

    @Test
    void anOldRequestKeepsItsResultAndCannotCancelANewOne() {
        Mpi.runThreads(1, mpi -> {
            Communicator self = mpi.world();
            Request old = self.irecv(two, 0, Communicator.ANY_TAG);
            self.send(one, 0, 5);
            Status result = old.await();

            Request next = self.irecv(two, 0, Communicator.ANY_TAG);
            assertThat(old.cancel()).isFalse();
            self.send(MpiBuffer.of(new int[2]), 0, 6);

            assertThat(next.await().tag()).isEqualTo(6);
            assertThat(List.of(
                            old.await(),
                            old.toFuture().join(),
                            Request.awaitAll(old).getFirst()))
                    .containsOnly(result);
            assertThat(result.tag()).isEqualTo(5);
        });
    }

    @Test
    void aFailureAmongManyLeavesTheOthersTheirResults() {
        Mpi.runThreads(1, mpi -> {
            Communicator self = mpi.world();
            List<Request> requests = List.of(self.irecv(one, 0, 1), self.irecv(one, 0, 2), self.irecv(one, 0, 3));
            for (int tag = 1; tag <= 3; tag++) {
                self.send(MpiBuffer.of(new int[tag == 2 ? 2 : 1]), 0, tag);
            }

            assertThatThrownBy(() -> Request.awaitAll(requests)).isInstanceOf(TruncatedException.class);
            assertThat(requests.getFirst().await().tag()).isEqualTo(1);
            assertThat(requests.getLast().await().tag()).isEqualTo(3);
        });
    }
}
