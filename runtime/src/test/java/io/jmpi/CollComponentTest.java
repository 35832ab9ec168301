package io.jmpi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A component that the product does not know gets its calls, and inherits the handling of every kind of failure. */
@Timeout(60)
class CollComponentTest {
    private final PairingComponent component = new PairingComponent();

    @Test
    void itServesTheCallsThatItTakesAndTheSchedulesServeTheRest() {
        Mpi.runThreads(6, mpi -> {
            try (Communicator ranks = withComponent(mpi)) {
                long[] value = new long[1];
                MpiBuffer buffer = MpiBuffer.of(value);
                PersistentRequest persistent = ranks.allReduceInit(buffer, Op.SUM);
                for (int round = 0; round < 30; round++) {
                    value[0] = round + ranks.rank();
                    if (round % 3 == 0) {
                        persistent.start().await();
                    } else {
                        sum(ranks, buffer, (round + ranks.rank()) % 2 == 0);
                    }
                    assertThat(value).containsExactly(6L * round + 15);
                }

                value[0] = ranks.rank();
                ranks.allReduce(buffer, Op.MAX);
                assertThat(value).containsExactly(5);
                try (Communicator three = ranks.split(ranks.rank() / 3, 0)) {
                    three.allReduce(buffer, Op.SUM);
                    assertThat(value).containsExactly(15);
                }
            }
        });
        assertThat(component.runs).hasValue(6 * 30);
        assertThat(component.closedSelectors).hasValue(6);
        assertThat(component.closedRanks).hasValue(6);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aMismatchIsFoundThoughNoMessageIsSent(boolean blocking) {
        Mpi.runThreads(2, mpi -> {
            Communicator ranks = withComponent(mpi);
            MpiBuffer buffer = MpiBuffer.of(new long[1]);
            assertThatThrownBy(() -> {
                        if (ranks.rank() == 0) {
                            sum(ranks, buffer, blocking);
                        } else {
                            ranks.broadcast(buffer, 0);
                        }
                    })
                    .hasMessageContainingAll("disagree", "allReduce of 1 LONG with SUM", "broadcast of 1 LONG");
        });
    }

    @Test
    void aTimeoutAbandonsTheCollectiveAtAllRanks() {
        Mpi.runThreads(2, mpi -> {
            Communicator ranks = withComponent(mpi);
            MpiBuffer buffer = MpiBuffer.of(new long[1]);
            if (ranks.rank() == 0) {
                assertThatThrownBy(() -> ranks.allReduce(buffer, Op.SUM, Duration.ofMillis(20)))
                        .isInstanceOf(MpiTimeoutException.class);
            }
            mpi.world().barrier();
            assertThatThrownBy(() -> ranks.allReduce(buffer, Op.SUM)).hasMessageContaining("rank 0 abandoned");
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRevocationEndsTheWait(boolean blocking) {
        Mpi.runThreads(2, mpi -> {
            Communicator ranks = withComponent(mpi);
            if (ranks.rank() == 0) {
                assertThatThrownBy(() -> sum(ranks, MpiBuffer.of(new long[1]), blocking))
                        .isInstanceOf(RevokedException.class);
            } else {
                component.firstRun.await();
                ranks.revoke();
            }
            mpi.world().barrier();
        });
    }

    @Test
    void aRankThatFailsEndsTheWait() {
        Mpi.runThreads(2, mpi -> {
            Communicator ranks = withComponent(mpi);
            if (ranks.rank() == 0) {
                assertThatThrownBy(() -> ranks.allReduce(MpiBuffer.of(new long[1]), Op.SUM))
                        .isInstanceOf(PeerFailedException.class)
                        .hasMessageContaining("rank 1 failed");
            } else {
                component.firstRun.await();
                ranks.owner.fail("the test ends it");
            }
        });
    }

    @Test
    void aRankThatStopsWaitsUntilTheComponentHasDrained() {
        Mpi.runThreads(2, mpi -> {
            Communicator ranks = withComponent(mpi);
            if (ranks.rank() == 0) {
                component.drainsLeft.set(10);
                Request request = ranks.iallReduce(MpiBuffer.of(new long[1]), Op.SUM);
                ranks.owner.fail("the test ends it");
                assertThat(request.isDone()).isTrue();
                assertThat(component.drainsLeft).hasValueLessThanOrEqualTo(0);
            } else {
                assertThatThrownBy(() -> ranks.recv(MpiBuffer.of(new long[1]), 0, 0))
                        .isInstanceOf(PeerFailedException.class);
            }
        });
    }

    private Communicator withComponent(Mpi mpi) {
        mpi.world().owner.collectives().register(component);
        return mpi.world().dup();
    }

    private static void sum(Communicator ranks, MpiBuffer buffer, boolean blocking) {
        if (blocking) {
            ranks.allReduce(buffer, Op.SUM);
        } else {
            ranks.iallReduce(buffer, Op.SUM).await();
        }
    }
}
